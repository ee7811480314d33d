import { existsSync } from "node:fs";
import { EXTERNAL_NAME } from "../manifests/annotations.ts";
import type { Condition, ResourceRecord } from "../model/record.ts";
import { UserError } from "../model/user-error.ts";
import { readSqliteStore } from "../stores/sqlite.ts";
import { type Options, statePathOf } from "./options.ts";

/** For a command that has nothing to work on without a state. */
export function existingStatePath(options: Options): string {
  const path = statePathOf(options);
  if (existsSync(path)) return path;
  throw new UserError(`There is no state at ${path}. Check --state, and the folder that you are in.`);
}

export async function storedRecords(options: Options): Promise<ResourceRecord[]> {
  const store = readSqliteStore(statePathOf(options), options);
  try {
    return (await store.list()).map(({ record }) => record);
  } finally {
    await store.close();
  }
}

export function conditionOf(record: ResourceRecord, type: Condition["type"]): Condition | undefined {
  return record.status.conditions.find((condition) => condition.type === type);
}

/** The record as the Kubernetes object that Crossplane's users would expect to see. */
export function objectOf({ manifest, holding, generation, status }: ResourceRecord): object {
  const { metadata } = manifest;
  const annotations = holding?.externalName
    ? { ...metadata.annotations, [EXTERNAL_NAME]: holding.externalName }
    : metadata.annotations;
  return {
    ...manifest,
    metadata: { ...metadata, annotations, generation },
    status: { ...status, observedGeneration: generation },
  };
}
