import * as z from "zod";
import type { Declaration, Translation } from "../../../manifests/dialect.ts";
import { fields } from "../../../manifests/field-schemas.ts";
import { referringIn } from "../../../manifests/references.ts";
import { unservedReference } from "../../shared/dialects.ts";
import { IAM_ROLE, roleFields, tagsField } from "../../shared/fields.ts";
import type { MayIgnoreFields } from "../../shared/ignored-fields.ts";
import { declaredTags, readTags, type Tags } from "../../shared/tags.ts";
import { targetLinks } from "../links.ts";
import { resourceId, scalableDimension, serviceNamespace } from "../parameters.ts";
import { checkScaled, type Scaled } from "../scaled.ts";

export const TARGET = "appautoscaling.Target";

const suspendedState = fields({
  dynamicScalingInSuspended: z.boolean().describe("Stops policies from scaling in."),
  dynamicScalingOutSuspended: z.boolean().describe("Stops policies from scaling out."),
  scheduledScalingSuspended: z.boolean().describe("Stops scheduled actions."),
}).describe("Which kinds of scaling are suspended.");

export interface TargetSpec extends Scaled, MayIgnoreFields {
  readonly minCapacity?: number;
  readonly maxCapacity?: number;
  readonly roleArn?: string;
  readonly suspendedState?: z.infer<typeof suspendedState>;
  readonly tags?: Tags;
}

export const targetFields = fields({
  serviceNamespace,
  resourceId,
  scalableDimension,
  minCapacity: z.int().min(0).describe("The least that scaling may set."),
  maxCapacity: z.int().min(0).describe("The most that scaling may set."),
  ...roleFields,
  suspendedState,
  tags: tagsField,
});

export type TargetParameters = z.infer<typeof targetFields> & { readonly region: string };

function checkBounds({ merged, mayCreate, report }: Declaration<TargetParameters>): void {
  const { minCapacity, maxCapacity, serviceNamespace } = merged;
  for (const field of ["minCapacity", "maxCapacity"] as const) {
    if (mayCreate && merged[field] === undefined) report.error([field], "is required");
  }
  if (serviceNamespace === "dynamodb" && minCapacity === 0)
    report.error(["minCapacity"], "must be at least 1 for DynamoDB");
  if (Number(maxCapacity) < Number(minCapacity))
    report.error(["maxCapacity"], `must be at least minCapacity, ${minCapacity}`);
}

export function translateTarget(declaration: Declaration<TargetParameters>): Translation<TargetSpec> | undefined {
  const { forProvider, merged, externalName, report } = declaration;
  const { region, serviceNamespace: namespace, resourceId = externalName, scalableDimension: dimension } = merged;
  checkBounds(declaration);
  for (const [field, value] of Object.entries({
    serviceNamespace: namespace,
    resourceId,
    scalableDimension: dimension,
  })) {
    if (value === undefined) report.error([field], "is required");
  }
  if (namespace === undefined || resourceId === undefined || dimension === undefined) return undefined;
  if (externalName !== undefined && externalName !== resourceId)
    declaration.reportName(`must be the resourceId, ${resourceId}, or be left out`);

  const scaled: Scaled = { region, namespace, resourceId, dimension };
  checkScaled(scaled, report);
  const tags = readTags(merged.tags, report);
  const specOf = ({ minCapacity, maxCapacity, roleArn, suspendedState, tags: given }: TargetParameters): TargetSpec => {
    return { ...scaled, minCapacity, maxCapacity, roleArn, suspendedState, tags: declaredTags(tags, given) };
  };
  return {
    spec: specOf(forProvider),
    initial: specOf(merged),
    unresolved: unservedReference("roleArn", IAM_ROLE.kind, referringIn(merged, "roleArn")),
    links: targetLinks(scaled),
  };
}
