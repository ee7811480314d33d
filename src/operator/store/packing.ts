import { createHash, randomBytes } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import type { Address } from "../../model/address.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { parseRecord, serializeRecord } from "../../model/record-format.ts";
import { StoreError } from "../../model/store.ts";
import { messageOf } from "../../model/user-error.ts";
import type { KubeObject } from "../kube/objects.ts";

// How a record is laid out in Secrets. All of these names are part of the stored format.

export const FORMAT = "1";
/** Format 1 with a fence. A release that would ignore the fence refuses the record, and so holds its object too. */
const FENCED_FORMAT = "2";
export const FORMAT_KEY = "evenkeel.dev/format";
/** On the first Secret of each record. Its value is the same for all the records of one object. */
export const RECORD_LABEL = "evenkeel.dev/record";
export const SECRET_TYPE = "evenkeel.dev/state";
const ADDRESS_KEY = "evenkeel.dev/address";
/** The names of the Secrets that hold the rest, in order. */
const PARTS_KEY = "evenkeel.dev/parts";
/** Rises with each write, so that a restored copy can be told from another operator's newer one. Absent means 0. */
const SERIAL_KEY = "evenkeel.dev/serial";
/** A Secret holds at most 1 MiB. */
const PART_SIZE = 900 * 1024;

export interface SecretBody {
  readonly type: string;
  readonly metadata: Pick<KubeObject["metadata"], "name" | "labels" | "annotations">;
  readonly data: Readonly<Record<string, string>>;
}

const hashOf = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 32);

/** A deposed instance's record belongs to the object that replaced it. */
export const objectAddressOf = (address: Address): Address => address.replace(/~.*/, "");
export const secretNameOf = (address: Address): string => `evenkeel-record-${hashOf(address)}`;
export const labelOf = (address: Address): string => hashOf(objectAddressOf(address));
export const addressIn = ({ metadata }: KubeObject): Address => metadata.annotations?.[ADDRESS_KEY] ?? metadata.name;
export const serialOf = ({ metadata }: KubeObject): number => Number(metadata.annotations?.[SERIAL_KEY]) || 0;
export const partsOf = ({ metadata }: Pick<SecretBody, "metadata">): string[] =>
  metadata.annotations?.[PARTS_KEY]?.split(",") ?? [];

/** Parts get new names each time, so that the one conditional write of the head switches to them all at once. */
export function pack(
  record: ResourceRecord,
  serial = 0,
): { readonly head: SecretBody; readonly parts: readonly SecretBody[] } {
  const [bytes, name] = [gzipSync(serializeRecord(record)), secretNameOf(record.address)];
  const annotations = { [FORMAT_KEY]: record.fence ? FENCED_FORMAT : FORMAT, [ADDRESS_KEY]: record.address };
  const dataAt = (index: number): SecretBody["data"] => ({
    "record.json.gz": bytes.toString("base64", index * PART_SIZE, (index + 1) * PART_SIZE),
  });
  const parts = Array.from({ length: Math.ceil(bytes.length / PART_SIZE) - 1 }, (_, index) => ({
    type: SECRET_TYPE,
    metadata: { name: `${name}-${randomBytes(6).toString("hex")}`, annotations },
    data: dataAt(index + 1),
  }));
  const listed = parts.length > 0 && { [PARTS_KEY]: parts.map(({ metadata }) => metadata.name).join() };
  const metadata = {
    name,
    labels: { [RECORD_LABEL]: labelOf(record.address) },
    annotations: { ...annotations, ...listed, [SERIAL_KEY]: String(serial) },
  };
  return { head: { type: SECRET_TYPE, metadata, data: dataAt(0) }, parts };
}

export function hasKnownFormat({ metadata }: KubeObject): boolean {
  return [FORMAT, FENCED_FORMAT].includes(metadata.annotations?.[FORMAT_KEY] ?? "");
}

export function checkFormat(secret: KubeObject): void {
  if (hasKnownFormat(secret)) return;
  const { annotations, namespace, name } = secret.metadata;
  const format = annotations?.[FORMAT_KEY];
  throw new StoreError(
    `The Secret ${namespace}/${name} has format ${format ?? "(none)"}, and this evenkeel reads up to ${FENCED_FORMAT}. Use the evenkeel that wrote it, or a later one.`,
  );
}

export function unpack(head: KubeObject, parts: readonly (KubeObject | undefined)[]): ResourceRecord {
  checkFormat(head);
  try {
    const pieces = [head, ...parts].map((secret) => Buffer.from(secret?.data?.["record.json.gz"] ?? "", "base64"));
    return parseRecord(gunzipSync(Buffer.concat(pieces)).toString(), addressIn(head));
  } catch (error) {
    const { namespace, name } = head.metadata;
    throw new StoreError(`The Secret ${namespace}/${name} is damaged: ${messageOf(error)}. Restore it from a backup.`);
  }
}
