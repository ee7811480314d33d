/** Something the user can fix. Its message says how, and is shown without a stack trace. */
export class UserError extends Error {}

/** Takes whatever can be thrown, even by a plugin. */
export function messageOf(error: unknown): string {
  try {
    return String(error instanceof Error ? error.message : error);
  } catch {
    return "a value with no text was thrown";
  }
}
