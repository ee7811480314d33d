import { gunzipSync, gzipSync } from "node:zlib";
import type { Address } from "../../model/address.ts";
import { systemRandom } from "../../model/random.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { MalformedRecord, parseRecord, serializeRecord } from "../../model/record-format.ts";
import type { Revision, StoredRecord } from "../../model/store.ts";
import { explained } from "./client.ts";
import type { Item, Partition } from "./partition.ts";

// A record is gzipped JSON. Its head item holds the first piece, and chunks that never change hold any others.

export const HEAD = "record#";
export const CHUNK = "chunk#";
/** An item holds 400 KB, with its keys and the names of its attributes. */
const PIECE_BYTES = 350_000;
/** The id of the write, and the number of its chunks. */
const REVISION = /^[\da-f]+\.(\d{1,5})$/;

interface Packed {
  readonly revision: Revision;
  readonly first: Uint8Array;
  /** By key. */
  readonly chunks: ReadonlyMap<string, Uint8Array>;
}

export function chunkKeysOf(revision: Revision | undefined): string[] {
  const length = Number(REVISION.exec(revision ?? "")?.[1] ?? 0);
  return Array.from({ length }, (_, at) => `${CHUNK}${revision}#${at}`);
}

export function pack(record: ResourceRecord): Packed {
  const bytes = gzipSync(serializeRecord(record));
  const piece = (at: number): Uint8Array => bytes.subarray(at * PIECE_BYTES, (at + 1) * PIECE_BYTES);
  const revision = `${systemRandom.id()}.${Math.ceil(bytes.length / PIECE_BYTES) - 1}`;
  return { revision, first: piece(0), chunks: new Map(chunkKeysOf(revision).map((key, at) => [key, piece(at + 1)])) };
}

export function addressOf(head: Item): Address {
  return head.key?.S?.slice(HEAD.length) ?? "";
}

function decompressed(address: Address, pieces: readonly Uint8Array[]): string {
  try {
    return gunzipSync(Buffer.concat(pieces)).toString();
  } catch {
    throw new MalformedRecord(address, "it cannot be decompressed");
  }
}

/** Undefined if the record was removed while it was being read. */
async function unpack(items: Partition, head: Item): Promise<StoredRecord | undefined> {
  const [address, revision = "", first] = [addressOf(head), head.revision?.S, head.data?.B];
  if (!first || !REVISION.test(revision) || head.epoch?.N === undefined)
    throw new MalformedRecord(address, "its item lacks an attribute");
  const pieces = [first];
  for (const key of chunkKeysOf(revision)) {
    const piece = (await items.get(key))?.data?.B;
    if (!piece) {
      // A writer deletes chunks only after it has replaced their head.
      const latest = await items.get(HEAD + address);
      if (latest?.revision?.S === revision) throw new MalformedRecord(address, "a part of it is missing");
      return latest && unpack(items, latest);
    }
    pieces.push(piece);
  }
  return { record: parseRecord(decompressed(address, pieces), address), revision };
}

export async function listRecords(items: Partition): Promise<StoredRecord[]> {
  try {
    const heads = await items.startingWith(HEAD);
    return (await Promise.all(heads.map((head) => unpack(items, head)))).filter((stored) => stored !== undefined);
  } catch (error) {
    throw explained(items.name, "read", error);
  }
}
