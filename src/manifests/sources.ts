import { closeSync, openSync, readdirSync, readSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { isObject, type Json } from "../model/json.ts";
import { messageOf } from "../model/user-error.ts";
import type { Diagnostic } from "./diagnostic.ts";
import { Exclusions } from "./exclusions.ts";
import { describeFile } from "./other-tools.ts";

/** What a program called a Cloud Control resource. Its object may get another name, if that one is shared. */
export interface GivenName {
  readonly name: string;
  readonly namespace?: string;
  readonly typeName: string;
  /** The address in the program's own references. */
  readonly address: string;
  /** Set once all programs have run, for the library's caller to read. */
  finalAddress?: string;
}

/** One export of a program: its value in a manifest's notation, or why it has none. */
export type Exported = { readonly name: string } & ({ readonly value: Json } | { readonly problem: string });

/** A manifest that a program has made, and the line that made it. */
export interface Described {
  readonly value: unknown;
  readonly file: string;
  readonly line?: number;
  /** Where in it the program's own fields begin. */
  readonly fieldsAt?: readonly string[];
  readonly given?: GivenName;
}

export interface Source {
  readonly file: string;
  readonly text: string;
  /** In place of the text. */
  readonly described?: readonly Described[];
  readonly exported?: readonly Exported[];
  /** True if it was found in a folder, and not named itself. */
  readonly inFolder?: boolean;
}

const STANDARD_INPUT = "(standard input)";
export const MANIFEST_NAME = /\.(ya?ml|json)$/i;
const PIPE_POLL_MILLISECONDS = 5;
const LARGEST_FILE = 64 * 1024 * 1024;

function readPiece(descriptor: number, piece: Buffer): number {
  for (;;) {
    try {
      return readSync(descriptor, piece);
    } catch (error) {
      const code = isObject(error) ? error.code : undefined;
      // Windows ends a pipe with an error.
      if (code === "EOF") return 0;
      if (code !== "EAGAIN") throw error;
      // Node has made standard input non-blocking, and the command before the pipe is still at work.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PIPE_POLL_MILLISECONDS);
    }
  }
}

/** A pipe has no size to ask for, and may have no end. */
function readBounded(path: string): Uint8Array {
  const descriptor = path === "-" ? 0 : openSync(path, "r");
  const piece = Buffer.allocUnsafe(64 * 1024);
  const pieces: Buffer[] = [];
  try {
    for (let total = 0; total <= LARGEST_FILE; ) {
      const length = readPiece(descriptor, piece);
      if (length === 0) return Buffer.concat(pieces);
      pieces.push(Buffer.from(piece.subarray(0, length)));
      total += length;
    }
    throw new Error("is larger than 64 MiB; split it");
  } finally {
    if (path !== "-") closeSync(descriptor);
  }
}

/** Whether a text could hold anything that evenkeel reads. */
export function mayConcernUs(text: string): boolean {
  return /upbound\.io|crossplane\.io|evenkeel|forProvider/.test(text);
}

function decode(bytes: Uint8Array, named: boolean): string {
  const [first, second] = bytes;
  // Windows tools write UTF-16, with or without a byte order mark. YAML starts with ASCII, so a zero byte tells.
  const littleEndian = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0);
  const bigEndian = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0);
  const decoded = (fatal: boolean): string =>
    new TextDecoder(littleEndian ? "utf-16le" : bigEndian ? "utf-16be" : "utf-8", { fatal }).decode(bytes);
  const text = decoded(false);
  return text.includes("\ufffd") && (named || mayConcernUs(text)) ? decoded(true) : text;
}

function explain(error: unknown): string {
  switch (isObject(error) ? error.code : undefined) {
    case "ENOENT":
      return "there is no such file or folder";
    case "EACCES":
      return "permission to read it was denied";
    case "ERR_ENCODING_INVALID_ENCODED_DATA":
      return "is not UTF-8 or UTF-16 text; save it as UTF-8";
    default:
      return messageOf(error);
  }
}

/** Reads files, folders (to any depth, in name order) and `-`. A file that is named twice is read once. */
export function readSources(
  paths: readonly string[],
  exclusions = new Exclusions(),
): { sources: Source[]; diagnostics: Diagnostic[] } {
  const sources: Source[] = [];
  const diagnostics: Diagnostic[] = [];
  const seen = new Set<string>();

  const read = (path: string, root: string): void => {
    const named = path === root;
    const file = path === "-" ? STANDARD_INPUT : path;
    let bytes: Uint8Array | undefined;
    try {
      const stats = path === "-" ? undefined : statSync(path, { throwIfNoEntry: named || MANIFEST_NAME.test(path) });
      if (!named && !stats?.isDirectory() && !MANIFEST_NAME.test(path)) return;
      // A pipe, as from `<(helm template)`, has no real path.
      const identity = stats?.isFile() || stats?.isDirectory() ? realpathSync(path) : path;
      if (seen.has(identity)) return;
      seen.add(identity);
      if (stats?.isDirectory()) {
        const names = readdirSync(path).filter((name) => !name.startsWith(".") && name !== "node_modules");
        for (const entry of names.sort().map((name) => join(path, name)))
          if (!exclusions.excludes(root, entry)) read(entry, root);
        return;
      }
      bytes = readBounded(path);
      sources.push({ file, inFolder: !named, text: decode(bytes, named) });
    } catch (error) {
      const wrongFile = named && bytes && describeFile(file, Buffer.from(bytes.subarray(0, 64)).toString("latin1"));
      diagnostics.push({ severity: "error", file, message: wrongFile || explain(error) });
    }
  };
  for (const path of paths) read(path, path);
  return { sources, diagnostics };
}
