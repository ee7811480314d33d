import { UserError } from "../model/user-error.ts";

export type FieldPath = readonly (string | number)[];

/** Something wrong with, or worth knowing about, the input. */
export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly file: string;
  readonly line?: number;
  readonly field?: string;
  /** What is wrong, and the remedy. */
  readonly message: string;
}

export const startsWith = (path: FieldPath, start: FieldPath): boolean =>
  start.every((key, depth) => path[depth] === key);

export function formatPath(path: FieldPath): string {
  const segment = (key: string | number): string =>
    typeof key === "number" ? `[${key}]` : /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return path.map(segment).join("").replace(/^\./, "");
}

export function formatDiagnostic({ severity, file, line, field, message }: Diagnostic): string {
  return [line === undefined ? file : `${file}:${line}`, severity, field, message].filter(Boolean).join(": ");
}

export class InvalidInput extends UserError {
  readonly diagnostics: readonly Diagnostic[];

  constructor(message: string, diagnostics: readonly Diagnostic[]) {
    super(message);
    this.diagnostics = diagnostics;
  }
}

/** Marks the errors that a composed resource can have only because a sibling does not exist yet. */
export type ErrorReason = "neededAtOnce" | "missingTarget";

/** Takes a field's path, and finds the file and line. A dialect's paths start below `forProvider`. */
export interface Report {
  error(path: FieldPath, message: string, reason?: ErrorReason): void;
  warn(path: FieldPath, message: string): void;
}

export const SILENT: Report = { error: () => undefined, warn: () => undefined };
