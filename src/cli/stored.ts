import { EXTERNAL_NAME } from "../manifests/annotations.ts";
import type { Condition, ResourceRecord } from "../model/record.ts";

export function conditionOf(record: ResourceRecord, type: Condition["type"]): Condition | undefined {
  return record.status.conditions.find((condition) => condition.type === type);
}

/** The record as the Kubernetes object that Crossplane's users would expect to see. */
export function objectOf({ manifest, external, generation, status }: ResourceRecord): object {
  const { metadata } = manifest;
  const annotations = external?.externalName
    ? { ...metadata.annotations, [EXTERNAL_NAME]: external.externalName }
    : metadata.annotations;
  return {
    ...manifest,
    metadata: { ...metadata, annotations, generation },
    status: { ...status, observedGeneration: generation },
  };
}
