// function-auto-ready.

import type { FieldPath } from "../../manifests/diagnostic.ts";
import type { Observed, Result, StepRequest, StepResponse } from "../step.ts";
import { isValueList, isValueObject, Unknown, type ValueObject } from "../value.ts";

/** The core kinds that have no status to wait for. */
const READY_ONCE_CREATED: readonly unknown[] = ["ConfigMap", "Namespace", "Secret", "ServiceAccount"];
const CEL_FIELDS = ["celHealthCheckCustomization", "celHealthCheckCustomizationFrom"];

function isReady(name: string, { resources, existing }: Observed): boolean {
  const { apiVersion, kind, status } = resources.get(name) ?? {};
  if (apiVersion === "v1" && READY_ONCE_CREATED.includes(kind)) return existing.has(name);
  const member = isValueObject(status) ? status.conditions : undefined;
  const conditions = status instanceof Unknown ? status.at(["conditions"]) : member;
  return (
    isValueList(conditions) && conditions.some((c) => isValueObject(c) && c.type === "Ready" && c.status === "True")
  );
}

export function checkAutoReady(input: ValueObject | undefined, at: FieldPath): Result[] {
  return CEL_FIELDS.filter((field) => input?.[field] !== undefined).map((field) => ({
    severity: "warning",
    message:
      "is ignored by the built-in function-auto-ready. To apply it, run the real one and name it with --function.",
    at: [...at, field],
  }));
}

export function autoReady({ observed, desired, context }: StepRequest): StepResponse {
  const resources = new Map(desired.resources);
  for (const [name, one] of desired.resources)
    if (one.ready === undefined && isReady(name, observed)) resources.set(name, { ...one, ready: true });
  return { desired: { ...desired, resources }, context, results: [] };
}
