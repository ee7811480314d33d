// Builds the table planner's input for an `AWS::DynamoDB::Table`.

import jsonPatch from "fast-json-patch";
import type { JsonObject } from "../../../model/json.ts";
import { terms } from "../../../model/wording.ts";
import type { PlannerInput } from "../../dynamodb/planner/input.ts";
import { fieldsOf } from "../../dynamodb/table/fields.ts";
import { named, type TableSpec } from "../../dynamodb/table/spec.ts";
import { Comparison } from "../../shared/comparison.ts";
import type { StateComparison } from "../compare/compare-state.ts";
import { memberPath } from "../schema/paths.ts";
import type { Draft } from "./overrides.ts";
import { CAPACITY, INDEXES, propertyPaths } from "./table-paths.ts";
import { mapsIn, tableIn, throughputIn } from "./table-state.ts";

/**
 * As for a Table, the billing mode and capacity are no longer managed when the manifest drops them, since AWS refuses a
 * provisioned table without capacity. Declaring capacity without a billing mode means provisioned.
 */
export function isNoLongerManaged(path: string, { desired, found }: Draft): boolean {
  const isOnDemand = found.properties.BillingMode === "PAY_PER_REQUEST";
  if (path === "BillingMode") return desired.BillingMode === undefined && !(isOnDemand && desired[CAPACITY]);
  if (isOnDemand || desired.BillingMode === "PAY_PER_REQUEST") return false;
  const indexes = mapsIn(desired[INDEXES]).map(
    (index) => [`${memberPath(INDEXES, String(index.IndexName))}.`, index] as const,
  );
  return [["", desired] as const, ...indexes].some(
    ([prefix, holder]) => path === prefix + CAPACITY && holder[CAPACITY] === undefined,
  );
}

function patched(live: JsonObject, comparison: StateComparison): JsonObject {
  return jsonPatch.applyPatch(structuredClone(live), comparison.patchFor() as jsonPatch.Operation[]).newDocument;
}

/**
 * The planner is shown the live state with every difference patched, and not the manifest. It then judges exactly what
 * the patches would do, and Cloud Control's own comparison stays the only one that decides what differs and what is ours.
 */
export function plannerInputOf(draft: Draft, comparison: StateComparison): PlannerInput {
  const { region, desired, found, inspection, neighbours } = draft;
  const translate = (state: JsonObject): ReturnType<typeof tableIn> => tableIn(found.identifier, region, state);
  const [live, declared] = [translate(found.properties), translate(desired)];
  const target = translate(patched(found.properties, comparison));

  // The target also holds other owners' indexes and the throughput that AWS chose. Those must not count as declared.
  const spec: TableSpec = {
    ...target,
    ...throughputIn(desired),
    localIndexes: target.localIndexes.filter(({ name }) => named(declared.localIndexes, name)),
    globalIndexes: declared.globalIndexes.map((index) => {
      const { keys, projection } = named(target.globalIndexes, index.name) ?? index;
      return { ...index, keys, projection };
    }),
  };
  const [liveFields, specFields, targetFields] = [fieldsOf(live), fieldsOf(spec), fieldsOf(target)];
  const removed = [...liveFields.keys()].filter((path) => !targetFields.has(path));
  const { replicas = [], scalers, writeScaled } = inspection;
  return {
    live: { ...live, replicas: replicas.map((other) => ({ region: other })), scalers, writeScaled },
    spec,
    // A new index is built from the manifest alone.
    initial: { ...spec, globalIndexes: declared.globalIndexes },
    comparison: new Comparison(specFields, specFields, liveFields, { owned: removed }),
    neighbours,
    terms: { pathOf: propertyPaths([live, spec]), capacityIn: terms().declaredProperties },
  };
}
