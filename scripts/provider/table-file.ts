import { writeFileSync } from "node:fs";

/** One line for each entry, in order, so that a change to the table is a small diff. */
export function writeTable(path: string, entries: readonly (readonly [string, unknown])[]): void {
  const lines = [...new Map(entries)].map(([key, value]) => `${JSON.stringify(key)}:${JSON.stringify(value)}`).sort();
  writeFileSync(path, `{\n${lines.join(",\n")}\n}\n`);
}
