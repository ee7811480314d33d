import { renameSync, rmSync, type WriteFileOptions, writeFileSync } from "node:fs";
import { systemRandom } from "../model/random.ts";

/** Writes a new file and renames it. So a failure leaves the old one whole, and a link at that path is not followed. */
export function writeAtomically(file: string, text: string, options?: WriteFileOptions & object): void {
  const draft = `${file}.${systemRandom.id()}.partial`;
  try {
    writeFileSync(draft, text, { ...options, flag: "wx" });
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}
