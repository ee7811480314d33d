import type { Diagnostic } from "./types.ts";

/** The input, the options, the credentials or the state are at fault, and the message says how to mend that. */
export class EvenkeelError extends Error {
  override readonly name: string = "EvenkeelError";
  readonly diagnostics: readonly Diagnostic[];

  constructor(message: string, diagnostics: readonly Diagnostic[] = []) {
    super(message);
    this.diagnostics = diagnostics;
  }
}
