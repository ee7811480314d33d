import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import type { StateVersions } from "../kinds/workspace/host.ts";
import type { NotedVersion, StateVersion } from "../kinds/workspace/state/state-version.ts";
import type { Address } from "../model/address.ts";
import { canonicalJson, digestOf } from "../model/json.ts";

const schema = z.object({ lineage: z.string(), serial: z.number(), resources: z.record(z.string(), z.string()) });

function noteIn(file: string): NotedVersion[] {
  try {
    return [{ version: schema.parse(JSON.parse(readFileSync(file, "utf8"))), discard: `delete ${file}` }];
  } catch {
    // A note that is missing or torn proves nothing.
    return [];
  }
}

function write(file: string, version: StateVersion): void {
  const text = canonicalJson(version);
  if (canonicalJson(noteIn(file)[0]?.version) === text) return;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, text, { mode: 0o600, flush: true });
}

/**
 * Notes the latest version of each Workspace's state in two files. One is in the user's cache, by lineage, and is found
 * wherever an older state is restored or imported. The other is beside a local state, by address, and is found when the
 * restored state has no record of the Workspace at all.
 */
export class StateVersionFiles implements StateVersions {
  readonly #cache: string;
  readonly #local: string | undefined;
  readonly #writing: boolean;

  /** A shared state has no `local` folder, since another machine may have destroyed the Workspace. */
  constructor(cache: string, local: string | undefined, writing: boolean) {
    this.#cache = cache;
    this.#local = local;
    this.#writing = writing;
  }

  find(address: Address, lineage: string): NotedVersion[] {
    return [...this.#localFiles(address, lineage), join(this.#cache, `${lineage}.json`)].flatMap(noteIn);
  }

  note(address: Address, version: StateVersion, isInRecord: boolean): void {
    if (!this.#writing) return;
    const hasResources = Object.keys(version.resources).length > 0;
    const name = `${digestOf(address)}-${version.lineage}.json`;
    const local = this.#local !== undefined && isInRecord && hasResources ? join(this.#local, name) : undefined;
    if (local) write(local, version);
    for (const file of this.#localFiles(address, version.lineage)) if (file !== local) rmSync(file, { force: true });
    const cached = join(this.#cache, `${version.lineage}.json`);
    try {
      if (hasResources) write(cached, version);
      else rmSync(cached, { force: true });
    } catch {
      // A home folder may be read-only.
    }
  }

  /** For a Workspace that the stack no longer manages, whose address is free for another. */
  release(address: Address): void {
    for (const file of this.#localFiles(address)) rmSync(file, { force: true });
  }

  /** A renamed Workspace's file still has its old address. */
  #localFiles(address: Address, lineage?: string): string[] {
    const [folder, prefix] = [this.#local, `${digestOf(address)}-`];
    if (folder === undefined || !existsSync(folder)) return [];
    return readdirSync(folder)
      .filter((name) => name.startsWith(prefix) || name.endsWith(`-${lineage}.json`))
      .map((name) => join(folder, name));
  }
}
