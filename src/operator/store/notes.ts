import type { Json } from "../../model/json.ts";
import { StoreError } from "../../model/store.ts";
import { fromBase64, toBase64 } from "../kube/objects.ts";
import { checkFormat, FORMAT, FORMAT_KEY, SECRET_TYPE } from "./packing.ts";
import { Conflict, type SecretClient } from "./secret-client.ts";

// Small facts that belong to no one record, each in a Secret of its own.

export const STACK = "evenkeel-stack";

export async function readNote(
  secrets: SecretClient,
  name: string,
): Promise<{ readonly value: unknown; readonly version: string } | undefined> {
  const secret = await secrets.find(name);
  if (!secret) return undefined;
  checkFormat(secret);
  try {
    return { value: JSON.parse(fromBase64(secret.data?.["note.json"])), version: secret.metadata.resourceVersion };
  } catch {
    throw new StoreError(`The Secret ${secrets.namespace}/${name} is damaged. Restore it from a backup.`);
  }
}

export function writeNote(
  secrets: SecretClient,
  name: string,
  value: Json,
  expected: string | undefined,
): Promise<string> {
  const metadata = { name, annotations: { [FORMAT_KEY]: FORMAT } };
  return secrets.write(
    { type: SECRET_TYPE, metadata, data: { "note.json": toBase64(JSON.stringify(value)) } },
    expected,
  );
}

export async function readStackId(secrets: SecretClient): Promise<string | undefined> {
  const note = await readNote(secrets, STACK);
  return note && String(note.value);
}

/** All the operators in one namespace are one stack, so that an object can move from one shard to another. */
export async function claimStackId(secrets: SecretClient, newStackId: string): Promise<string> {
  const stored = await readStackId(secrets);
  if (stored !== undefined) return stored;
  try {
    await writeNote(secrets, STACK, newStackId, undefined);
    return newStackId;
  } catch (error) {
    if (error instanceof Conflict) return claimStackId(secrets, newStackId);
    throw error;
  }
}
