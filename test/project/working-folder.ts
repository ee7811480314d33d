import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { formatDiagnostic, InvalidInput } from "../../src/manifests/diagnostic.ts";
import { readResources } from "../../src/stack/input/read.ts";
import type { Settings } from "../../src/stack/settings.ts";

type Entry = string | Uint8Array | { readonly link: string } | { readonly apiVersion?: string };

export function write(files: Readonly<Record<string, Entry>>): void {
  for (const [path, entry] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    if (typeof entry === "string" || entry instanceof Uint8Array) writeFileSync(path, entry);
    else if ("link" in entry) symlinkSync(entry.link, path);
    else writeFileSync(path, JSON.stringify(entry));
  }
}

/** Works in a new folder until the test ends, so the test must not be concurrent. `..` is the test's own too. */
export function workIn(files: Readonly<Record<string, Entry>>): void {
  const [before, root] = [process.cwd(), mkdtempSync(join(tmpdir(), "evenkeel-"))];
  onTestFinished(() => {
    process.chdir(before);
    rmSync(root, { recursive: true, force: true });
  });
  mkdirSync(join(root, "project"));
  process.chdir(join(root, "project"));
  write(files);
}

/** The names of the resources that are read, and every message. There are no names if the input is refused. */
export async function read(settings: Settings): Promise<{ names?: string[]; messages: string[] }> {
  const messages: string[] = [];
  try {
    const log = { diagnostic: (found) => messages.push(formatDiagnostic(found)), skipped: () => undefined };
    const { resources } = await readResources(settings, log);
    return { names: resources.map(({ manifest }) => manifest.metadata.name), messages };
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    return { messages: [...messages, error.message] };
  }
}
