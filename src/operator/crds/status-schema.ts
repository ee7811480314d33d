import type { SchemaNode } from "../../manifests/json-schema.ts";
import type { Condition, Status } from "../../model/record.ts";
import type { Change } from "../../model/step.ts";
import type { ShardStatus } from "../sharding/shard-status.ts";
import { ANY_MAPPING, ANY_VALUE } from "./structural-schema.ts";

/** The API server prunes a field that the schema lacks, so the compiler is made to demand each one. */
function mapping<Shape>(description: string, properties: Record<keyof Shape & string, SchemaNode>): SchemaNode {
  return { description, type: "object", properties };
}

const text = (description: string): SchemaNode => ({ description, type: "string" });
const integer = (description: string): SchemaNode => ({ description, type: "integer" });

// No enumerations: an object taken over from Crossplane has conditions of other types.
const condition = (description: string): SchemaNode =>
  mapping<Condition>(description, {
    type: text(
      "Ready says whether the resource can be used. Synced says whether it is as declared. Reconciling says that it is on its way there, and Stalled that it is not.",
    ),
    status: text("True, False or Unknown."),
    reason: text("The cause, in one word."),
    message: text("The cause, and the remedy if there is one."),
    lastTransitionTime: text("When its status last changed."),
    observedGeneration: integer("The generation of the object that it speaks of."),
  });

/** kstatus takes an object that has no `status.observedGeneration` to be healthy. The API server fills this in. */
const UNOBSERVED = -1;

const STATUS: SchemaNode = mapping<Status & { observedGeneration: number; approvalDigest: string; shard: ShardStatus }>(
  "What evenkeel last found.",
  {
    conditions: {
      description: "Ready and Synced, and until it is settled, Reconciling or Stalled.",
      type: "array",
      items: condition("One condition."),
    },
    observedGeneration: {
      ...integer("The generation of the object that this status speaks of. -1 until the operator has seen it."),
      default: UNOBSERVED,
    },
    atProvider: { description: "The resource as it was last read.", ...ANY_MAPPING },
    drift: {
      description: "Differences that remain between the resource and its spec.",
      type: "array",
      items: mapping<Change>("One difference.", {
        path: text("The field."),
        from: { description: "The value that it has.", ...ANY_VALUE },
        to: { description: "The value that it should have.", ...ANY_VALUE },
      }),
    },
    notes: { description: "What was left alone, or could not be checked.", type: "array", items: { type: "string" } },
    retry: mapping<NonNullable<Status["retry"]>>("Present while a step is failing.", {
      attempts: integer("How many attempts have failed."),
      lastSyncFailed: text("The time of the last failure."),
      lastSyncFailedCondition: condition("The Synced condition that the last failure gave."),
      nextAttemptAt: text("The time of the next attempt. Absent when none is to be made."),
    }),
    approvalDigest: text("The value of the annotation evenkeel.dev/approve that lets the waiting step go ahead."),
    lastHandledReconcileAt: text("The last value of crossplane.io/reconcile-requested-at that was acted on."),
    shard: mapping<ShardStatus>("Written only under --shard-by account, for the operator's other replicas.", {
      format: integer("The version of these fields."),
      account: text("The AWS account whose replica reconciles the object, or none."),
      phase: text("How far that replica has got with it."),
      ready: { description: "Whether other resources may be built on it.", type: "boolean" },
      instance: text("Identifies its external resource."),
      dependsOn: { description: "The objects that it depends on.", type: "array", items: ANY_MAPPING },
    }),
  },
);

export const MANAGED_STATUS: SchemaNode = { ...STATUS, default: { observedGeneration: UNOBSERVED } };

export const CONFIG_STATUS: SchemaNode = { description: "Left to others: evenkeel writes none.", ...ANY_MAPPING };
