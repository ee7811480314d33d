// Scaling outlives its index, and does nothing for a new one of that name until it is sent again (S7). AWS gives an index
// no id, so the private state has a digest of its definition, or says that it was missing.
import { digestOf, isObject, type JsonObject } from "../../model/json.ts";
import type { Observation, ObserveRequest } from "../../model/kind.ts";
import type { Need, Neighbours } from "../../model/links.ts";
import { isKnown } from "../../model/values.ts";
import { attributesOf, type Index, type TableSpec } from "../dynamodb/table/spec.ts";
import { indexKey, scalingResourceId } from "../shared/link-keys.ts";
import type { Scaled, ScaledTable } from "./scaled-resource.ts";

export const NO_INDEX = "missing";

/** A digest of the immutable fields of an index. Undefined if some are not given. */
export function definitionDigestOf(
  { keys, projection }: Index,
  attributes: TableSpec["attributes"],
): string | undefined {
  const types = attributesOf(keys).map((name) => attributes[name]);
  if (!keys || !projection || types.includes(undefined)) return undefined;
  const definition = [keys.hash, keys.range, types, projection.type, projection.attributes];
  return isKnown(definition) ? digestOf(definition) : undefined;
}

/** The link keys by which a provisioned table says how it declares its global indexes. */
export function indexKeysOf({
  name,
  region,
  attributes,
  globalIndexes,
}: Pick<TableSpec, "name" | "region" | "attributes" | "globalIndexes">): string[] {
  return globalIndexes.flatMap((index) => {
    const [resourceId, digest] = [scalingResourceId(name, index.name), definitionDigestOf(index, attributes)];
    return digest === undefined ? [] : [indexKey(region, resourceId), indexKey(region, resourceId, digest)];
  });
}

/** Whether a table in the files declares the index, and has yet to build it that way. */
function isToBeBuilt({ region, resourceId }: Scaled, table: ScaledTable | undefined, neighbours: Neighbours): boolean {
  const isDeclared = (digest?: string): boolean =>
    neighbours(indexKey(region, resourceId, digest)).some(
      ({ disposition, assured }) => disposition === "managed" && assured,
    );
  return table?.index !== undefined && isDeclared() && !isDeclared(table.index);
}

export function indexNeeds(scaled: Scaled, table: ScaledTable | undefined, neighbours: Neighbours): Need[] {
  if (table?.lacks !== undefined || !isToBeBuilt(scaled, table, neighbours)) return [];
  const keys = [indexKey(scaled.region, scaled.resourceId)];
  return [{ keys, cause: `${scaled.resourceId} is to be rebuilt`, remedy: "Rebuild it first." }];
}

/**
 * What to remember of the index for which scaling is sent. `outdated` means that its table declares another and has not
 * built it, as under a policy that forbids updates. The scaling is then not sent over and over.
 */
export function indexStateOf(scaled: Scaled, table: ScaledTable | undefined, neighbours: Neighbours): JsonObject {
  return { index: table?.index, outdated: isToBeBuilt(scaled, table, neighbours) || undefined };
}

export function predatesIndex(
  { spec, privateState, neighbours }: Pick<ObserveRequest<Scaled, unknown>, "spec" | "privateState" | "neighbours">,
  table: ScaledTable | undefined,
): boolean {
  if (table?.index === undefined || !isObject(privateState) || privateState.index === undefined) return false;
  if (isToBeBuilt(spec, table, neighbours)) return table.index === NO_INDEX || !privateState.outdated;
  return table.index !== NO_INDEX && privateState.index !== table.index;
}

/** Keeps the private state up to date. Scaling that is first seen with an index is assumed to have been sent for that one. */
export function recordingIndex<Live extends { readonly table?: ScaledTable }>(
  observation: Observation<Live>,
  { spec, privateState: stored, neighbours, intent }: ObserveRequest<Scaled, Live>,
): Observation<Live> {
  if (observation.state !== "present" || observation.live.table?.index === undefined) return observation;
  const { stateUpdate, live } = observation;
  const privateState = [stateUpdate.privateState, stored].find((one): one is JsonObject => isObject(one)) ?? {};
  const now = indexStateOf(spec, live.table, neighbours);
  const isKept = privateState.index !== undefined && now.index !== NO_INDEX;
  // A create waits for a rebuild that is due, so one whose reply was lost was sent before this one was declared.
  const first = intent ? { index: now.index } : now;
  const noted = isKept ? { outdated: now.outdated && privateState.outdated } : first;
  return { ...observation, stateUpdate: { ...stateUpdate, privateState: { ...privateState, ...noted } } };
}
