import { rmSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../../model/json.ts";
import { readIfThere } from "../state/state-file.ts";
import { itemsIn } from "../tofu/hcl.ts";
import type { Folder } from "./folder.ts";

export const LOCK_FILE = ".terraform.lock.hcl";

const CONFLICT = /locked provider (\S+) \S+ does not match configured version constraint/g;

/** Each provider's block, by its source address. */
function entriesOf(lock = ""): Map<string, string> {
  const sources = [...lock.matchAll(/^provider\s+"([^"]+)"/gm)];
  return new Map(
    sources.map(({ 1: source = "", index }, at) => {
      const [{ text = "" } = {}] = itemsIn(lock.slice(index, sources[at + 1]?.index));
      return [source, `provider "${source}" {\n  ${text}\n}\n`];
    }),
  );
}

/** The providers whose locked version `init` has refused, because the module asks for another. */
export function conflictsIn(output: string): string[] {
  return [...output.matchAll(CONFLICT)].map(([, source = ""]) => source);
}

/** The dependency lock file in a Workspace's folder. It pins each provider until the module asks for another version. */
export class LockFile {
  readonly #folder: Folder;
  readonly #path: string;
  readonly #stored: string | undefined;

  /** `stored` is the lock file of the module as it was last applied. */
  constructor(folder: Folder, entry: string, stored: string | undefined) {
    this.#folder = folder;
    this.#path = join(entry, LOCK_FILE);
    this.#stored = stored;
  }

  /** Puts back what `init` last wrote, which a checkout may have replaced. False if that was for another module or lock file. */
  restore(inputs: string): boolean {
    const { lock, initialised } = this.#folder.metadata;
    // An earlier release has initialised this folder.
    if (!lock) return initialised === inputs && readIfThere(this.#path) !== undefined;
    const isCurrent = lock.inputs === inputs && (lock.stored === this.#digest || lock.text === this.#stored);
    if (isCurrent) this.#write(lock.text);
    return isCurrent;
  }

  /** Starts from the module's own lock file, and adds the stored entry of each provider that it leaves out. */
  reset(shipped: string | undefined, isReadOnly: boolean): void {
    const { lock } = this.#folder.metadata;
    // An earlier release stored none for a module that had nothing to apply, and left it only in the folder.
    const [own, stored] = [entriesOf(shipped), this.#stored ?? (lock ? lock.text : readIfThere(this.#path))];
    const others = [...entriesOf(stored)].flatMap(([source, entry]) => (own.has(source) ? [] : entry));
    this.#write(shipped === undefined ? stored : [shipped, ...(isReadOnly ? [] : others)].join("\n"));
  }

  /** Lets `init` choose a version of these providers, where `-upgrade` would move them all. False if none was pinned. */
  unpin(sources: readonly string[]): boolean {
    const entries = entriesOf(readIfThere(this.#path));
    const removed = sources.filter((source) => entries.delete(source));
    if (removed.length > 0) this.#write([...entries.values()].join("\n"));
    return removed.length > 0;
  }

  /** After an `init` that has worked. */
  note(inputs: string): void {
    this.#folder.saveMetadata({ lock: { inputs, stored: this.#digest, text: readIfThere(this.#path) } });
  }

  get #digest(): string {
    return digestOf(this.#stored ?? null);
  }

  #write(text: string | undefined): void {
    if (text === undefined) rmSync(this.#path, { force: true });
    else if (text !== readIfThere(this.#path)) this.#folder.write(this.#path, text);
  }
}

export function pins(lock: string | undefined, source: string): boolean {
  return entriesOf(lock).has(source);
}
