import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import type { Address } from "../../../model/address.ts";
import { Failure } from "../../../model/failure.ts";
import { digestOf } from "../../../model/json.ts";
import type { LeftState } from "../host.ts";
import { isEmpty, parseState, readIfThere } from "../state/state-file.ts";

/** What the folder remembers between runs. Losing it costs a download and an `init`. */
interface Metadata {
  /** The files that evenkeel put beside the module, so that those no longer wanted can be deleted. */
  readonly written?: readonly string[];
  readonly source?: string;
  readonly commit?: string;
  readonly initialised?: string;
  /** The lock file that `init` last left, with digests of the module and of the stored lock file that it started from. */
  readonly lock?: { readonly inputs: string; readonly stored: string; readonly text?: string };
}

function isInside(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return !isAbsolute(way) && way.split(/[/\\]/)[0] !== "..";
}

/** One Workspace's private folder. */
export class Folder {
  readonly root: string;
  /** The module, or its repository. */
  readonly module: string;
  /** OpenTofu's own data: providers and child modules. */
  readonly data: string;
  /** Where `init` records the backend and its settings. */
  readonly backendRecord: string;
  /** Variables, the saved plan and the log. Every run that changes something names a file in here. */
  readonly scratch: string;
  readonly log: string;
  readonly plan: string;

  constructor(root: string) {
    this.root = root;
    this.module = join(root, "module");
    this.data = join(root, "data");
    this.backendRecord = join(this.data, "terraform.tfstate");
    this.scratch = join(root, "scratch");
    this.log = join(this.scratch, "log");
    this.plan = join(this.scratch, "saved.tfplan");
  }

  static of(parent: string, address: Address): Folder {
    return new Folder(resolve(parent, `${address.split("/").at(-1)?.slice(0, 40)}-${digestOf(address)}`));
  }

  make(): void {
    for (const folder of [this.module, this.data, this.scratch]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true });
  }

  emptyScratch(): void {
    for (const name of existsSync(this.scratch) ? readdirSync(this.scratch) : [])
      rmSync(join(this.scratch, name), { recursive: true, force: true });
  }

  get metadata(): Metadata {
    try {
      return JSON.parse(readIfThere(join(this.root, "notes.json")) ?? "{}");
    } catch {
      return {};
    }
  }

  saveMetadata(changes: Metadata): void {
    writeFileSync(join(this.root, "notes.json"), JSON.stringify({ ...this.metadata, ...changes }));
  }

  /** A repository's links may lead anywhere, so the nearest folder that exists is judged by its real path. */
  contains(path: string): boolean {
    return existsSync(path) ? isInside(realpathSync(path), realpathSync(this.module)) : this.contains(dirname(path));
  }

  entry(entrypoint: string, mustExist: boolean): string {
    const path = join(this.module, entrypoint);
    if (!this.contains(path) || (mustExist && !existsSync(path))) {
      const message = `The repository has no folder ${entrypoint} of its own`;
      throw new Failure({ class: "permanent", message, remedy: "Check entrypoint, and the ref." });
    }
    mkdirSync(path, { recursive: true });
    return path;
  }

  /** Replaces whatever is there, and never writes through a link. */
  write(path: string, content: string | Uint8Array): void {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    rmSync(path, { force: true });
    writeFileSync(path, content, { flag: "wx", mode: 0o600 });
  }

  /** The latest state that `clearState` kept because no record had it. */
  findOrphanedState(): LeftState | undefined {
    const [parent, prefix] = [dirname(this.root), `${basename(this.root)}.`];
    const files = readdirSync(parent).filter((name) => name.startsWith(prefix) && name.endsWith(".tfstate"));
    const [where] = files.map((name) => join(parent, name)).sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
    return where === undefined ? undefined : { where, state: readFileSync(where, "utf8") };
  }

  /** Deletes a state file. If it may be newer than the stored state, it is moved beside the folder instead. */
  clearState(file: string, stored: string | undefined): void {
    // A local backend that points elsewhere is the user's own.
    if (!this.contains(file)) return;
    const text = readIfThere(file);
    const [found, known] = [parseState(text), parseState(stored)];
    const superseded =
      !found || isEmpty(found) || (found.lineage === known?.lineage && found.serial <= (known?.serial ?? 0));
    if (!superseded) renameSync(file, `${this.root}.${digestOf(text)}.tfstate`);
    for (const path of [file, `${file}.backup`]) rmSync(path, { force: true });
  }
}
