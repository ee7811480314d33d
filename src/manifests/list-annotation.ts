import type { Report } from "./dialect.ts";
import type { Envelope } from "./envelope.ts";

const LONGEST = 8192;
/** A comma inside quotes is part of a key, as in `Tags["a,b"]`. */
const ENTRY = /(?:"(?:[^"\\\r\n]|\\.)*"|[^,\r\n])+/g;

export interface ListAnnotation {
  readonly entries: readonly string[];
  error(message: string): void;
  warn(message: string): void;
}

/** An annotation whose entries are separated by commas or line breaks. */
export function readListAnnotation({ metadata }: Envelope, name: string, report: Report): ListAnnotation {
  const [text, at] = [metadata.annotations?.[name] ?? "", ["metadata", "annotations", name]];
  const isTooLong = text.length > LONGEST;
  if (isTooLong) report.error(at, `may have at most ${LONGEST} characters. Remove some entries.`);
  return {
    entries: isTooLong ? [] : (text.match(ENTRY) ?? []).map((entry) => entry.trim()).filter(Boolean),
    error: (message) => report.error(at, message),
    warn: (message) => report.warn(at, message),
  };
}
