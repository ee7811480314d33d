import type { Diagnostic } from "./types.ts";

/** An error in the input, the options, the credentials or the state. The message says how to fix it. */
export class EvenkeelError extends Error {
  override readonly name: string = "EvenkeelError";
  readonly diagnostics: readonly Diagnostic[];

  constructor(message: string, diagnostics: readonly Diagnostic[] = []) {
    super(message);
    this.diagnostics = diagnostics;
  }
}
