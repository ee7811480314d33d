// What a record remembers of its sensitive values, and where it cannot have one.

import { canonicalJson, leavesOf, sameJson } from "../../model/json.ts";
import type { Kind, Observation } from "../../model/kind.ts";
import type { ResourceRecord, WriteEntry } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import { holdsSecretPlaceholder, privateDigest, type SensitiveField, type Sensitivity } from "../../model/sensitive.ts";
import type { Change, Problem } from "../../model/step.ts";
import { concealedAt } from "./routes.ts";

export function distinctFields(...lists: (readonly SensitiveField[] | undefined)[]): SensitiveField[] {
  return [...new Map(lists.flatMap((fields = []) => fields.map((field) => [canonicalJson(field), field]))).values()];
}

/** A field that the manifest no longer marks stays, until a read shows that its value has gone. The salt stays for good. */
export function sensitivityOf(record: ResourceRecord | undefined, resource?: Resource): Sensitivity | undefined {
  const stored = record?.sensitive;
  if (!resource?.sensitive) return stored;
  const declared = resource.sensitive.inputs.map(({ field }) => field);
  return {
    salt: stored?.salt ?? privateDigest(["salt", resource.address]),
    fields: distinctFields(stored?.fields, declared),
  };
}

/** A value that has moved from the manifest into a Secret is still in the writes that were made before. */
export function concealedHistory({ history, sensitive }: ResourceRecord, now: Sensitivity): readonly WriteEntry[] {
  if (sameJson(sensitive, now)) return history;
  const routes = now.fields.flatMap(({ changes }) => changes);
  return history.map((entry) => ({ ...entry, changes: entry.changes.map((change) => concealedAt(change, routes)) }));
}

interface Reading {
  readonly observation?: Observation;
  readonly action: string;
  readonly changes: readonly Change[];
  readonly waitingFor?: string;
}

/** Adds the fields that a read has found. The others are dropped only once no change can show their old values. */
export function withFieldsInUse(
  record: ResourceRecord,
  { observation, action, changes, waitingFor }: Reading,
): ResourceRecord {
  const { sensitive } = record;
  const inUse = observation?.state === "present" ? observation.concealed?.fields : undefined;
  if (!sensitive || !inUse) return record;
  // A read of a busy resource may lack some fields, as that of a new table lacks its tags.
  const isSettled = action === "none" && changes.length === 0 && waitingFor === undefined && !record.external?.sent;
  return { ...record, sensitive: { ...sensitive, fields: distinctFields(isSettled ? [] : sensitive.fields, inUse) } };
}

/** Names and links are shown and stored, and `destroy` needs them when no Secret is at hand. */
export function secretInName(kind: Kind, { sensitive, spec, links, source }: Resource): Problem | undefined {
  const names = sensitive ? leavesOf([{ ...kind.identify(spec), alias: undefined }, links]) : [];
  const named = names.filter(holdsSecretPlaceholder).join("\n");
  if (named === "") return undefined;
  const path = sensitive?.inputs.find(({ concealed }) => named.includes(concealed))?.path ?? "a field";
  return {
    cause: `${source()}: ${path} cannot be sensitive, because it names a resource, and plans and the state must show that`,
    remedy: "Give the value itself.",
  };
}
