import { isObject, type Json, type JsonObject } from "../../../model/json.ts";
import type { Need } from "../../../model/links.ts";
import type { Change, Problem } from "../../../model/step.ts";
import { type Hold, holdOn } from "../../appautoscaling/held-capacity.ts";
import { definitionDigestOf } from "../../appautoscaling/rebuilt-index.ts";
import { indexSideEffect } from "../../appautoscaling/side-effects.ts";
import { type RebuildObstacles, rebuildObstacles } from "../../dynamodb/table/rebuild-scaling.ts";
import { named } from "../../dynamodb/table/spec.ts";
import type { PatchOperation } from "../compare/patch.ts";
import { memberOf, memberPath } from "../schema/paths.ts";
import { valueAt } from "../schema/values.ts";
import type { Draft, Edit, Edits } from "./overrides.ts";
import { capacitiesIn, INDEXES, indexesIn, mapsIn, structureOf, THROUGHPUT } from "./table-state.ts";

const STREAM = "StreamSpecification";

const isWithin = (path: string, outer: string): boolean =>
  path === outer || /^[.[]/.test(path.startsWith(outer) ? path.slice(outer.length) : "");

/** The paths of the definitions of the attributes that a table or an index is keyed by. */
function attributesOf(holder: JsonObject | undefined): string[] {
  return mapsIn(holder?.KeySchema).map(({ AttributeName }) =>
    memberPath("AttributeDefinitions", String(AttributeName)),
  );
}

/** What cannot change about an index. Null if the state has no such index. */
function definitionIn(state: JsonObject, name: string): Json {
  const { attributes, globalIndexes } = structureOf(state);
  const index = named(globalIndexes, name);
  return index ? (definitionDigestOf(index, attributes) ?? indexesIn(state).get(name) ?? null) : null;
}

/** By path, for each dimension that has capacity now. */
function holdsIn({ region, found, inspection, neighbours }: Draft): Map<string, Hold> {
  const provisioned = capacitiesIn(region, found.identifier, found.properties).filter(({ units }) => units > 0);
  return new Map(provisioned.map((one) => [one.path, holdOn(one.path, one, inspection.scalers, neighbours)]));
}

/** AWS will not end the stream of a table that has replicas, not even to change its view type (D24). */
function streamHolds({ desired, found, inspection }: Draft): [string, Hold][] {
  if (!inspection.replicas?.length) return [];
  if (desired[STREAM] === undefined)
    return [[STREAM, { is: "held", note: "the stream stays, since the table's replicas need it" }]];
  const problem = {
    cause: "StreamViewType cannot change while the table has replicas",
    remedy: `Set it to ${valueAt(found.properties, [STREAM, "StreamViewType"])}.`,
  };
  return [[`${STREAM}.StreamViewType`, { is: "unknown", problem }]];
}

/**
 * As for a Table, the billing mode and capacity are let go when the manifest drops them, since AWS refuses a provisioned
 * table without capacity. Declaring capacity without a billing mode means provisioned.
 */
function isLetGo(path: string, { desired, found }: Draft): boolean {
  const isOnDemand = found.properties.BillingMode === "PAY_PER_REQUEST";
  if (path === "BillingMode") return desired.BillingMode === undefined && !(isOnDemand && desired[THROUGHPUT]);
  if (isOnDemand || desired.BillingMode === "PAY_PER_REQUEST") return false;
  const holders = [...indexesIn(desired)].map(([name, index]) => [`${memberPath(INDEXES, name)}.`, index] as const);
  return [["", desired] as const, ...holders].some(
    ([prefix, holder]) => path === prefix + THROUGHPUT && holder[THROUGHPUT] === undefined,
  );
}

/** Capacity whose target this run removes is ours again once that is done. */
function freedEdit(changes: readonly Change[], holds: ReadonlyMap<string, Hold>): Edit {
  const needsOf = ({ path }: Change): readonly Need[] => {
    const hold = holds.get(path);
    return hold?.is === "free" ? hold.needs : [];
  };
  const freed = changes.filter((change) => needsOf(change).length > 0);
  return {
    id: "capacity",
    summary: "set the capacity that was autoscaled",
    changes: freed,
    needs: freed.flatMap(needsOf),
  };
}

function reportLeftAlone(
  leftAlone: readonly Change[],
  holds: ReadonlyMap<string, Hold>,
): Pick<Edits, "problems" | "unplanned" | "notes"> {
  const [problems, unplanned, notes]: [Problem[], Change[], string[]] = [[], [], []];
  for (const change of leftAlone) {
    const hold = holds.get(change.path);
    if (hold?.is === "held") notes.push(hold.note);
    if (hold?.is !== "unknown") continue;
    problems.push(hold.problem);
    unplanned.push(change);
  }
  return { problems, unplanned, notes };
}

/** The settings whose change may lose data go by themselves, so that the rest need not wait for consent. */
function lossyEdits(changes: readonly Change[], { desired, found: { properties: live } }: Draft): Edit[] {
  const isOn = (state: JsonObject, ...names: string[]): boolean => String(valueAt(state, names)) === "true";
  const recovery = ["PointInTimeRecoverySpecification", "PointInTimeRecoveryEnabled"];
  const shortens = changes.some(
    ({ path, from, to }) => path.endsWith("RecoveryPeriodInDays") && to !== null && Number(to) < Number(from),
  );
  const edit = (id: string, property: string, loses: string | false, changing?: string[]): Edit => {
    const own = changes.filter(({ path }) => isWithin(path, property));
    return { id, summary: `change ${property}`, changes: own, loses: loses || undefined, changing };
  };
  const retypes = changes.some(({ path }) => /^StreamSpecification(\.StreamViewType)?$/.test(path));
  const endsStream = retypes && isObject(live.StreamSpecification);
  return [
    {
      ...edit("stream", STREAM, endsStream && "the stream and its unread records", ["StreamArn"]),
      lossKey: [live.StreamArn ?? null, valueAt(desired, [STREAM, "StreamViewType"]) ?? null],
    },
    edit(
      "recovery",
      recovery[0] ?? "",
      isOn(live, ...recovery) && (shortens || String(valueAt(desired, recovery)) === "false") && "recovery points",
    ),
    edit(
      "ttl",
      "TimeToLiveSpecification",
      isOn(desired, "TimeToLiveSpecification", "Enabled") && "items whose time has passed",
    ),
  ];
}

/** One patch may add or drop only one index (D8), and its attribute definitions go with it (D9). */
function indexEdits(
  changes: readonly Change[],
  draft: Draft,
  rebuilt: readonly string[],
): { drops: Edit[]; builds: Edit[] } {
  const { desired, found, owned, compare } = draft;
  const [live, wanted] = [indexesIn(found.properties), indexesIn(desired)];
  const changesTo = (paths: readonly string[], all = changes): Change[] =>
    all.filter((change) => paths.some((path) => isWithin(change.path, path)));
  const drop = (name: string): Edit => {
    const path = memberPath(INDEXES, name);
    const others = [
      found.properties,
      ...mapsIn(found.properties.LocalSecondaryIndexes),
      ...[...live].filter(([other]) => other !== name).map(([, index]) => index),
    ];
    const freed = attributesOf(live.get(name)).filter((attribute) => !others.flatMap(attributesOf).includes(attribute));
    const comparison = compare({
      desired: {},
      initial: {},
      owned: [...owned.filter((other) => other === path), path, ...freed],
    });
    const summary = `delete index ${name}`;
    return {
      id: `index:${name}:delete`,
      summary,
      changes: changesTo([path, ...freed], comparison.changes),
      loses: `index ${name}`,
      // The changes lack what is to take its place, and hold capacity that may be autoscaled.
      lossKey: [found.properties, desired].map((state) => definitionIn(state, name)),
      comparison,
    };
  };
  const removed = [...live.keys()].filter(
    (name) => !wanted.has(name) && changesTo([memberPath(INDEXES, name)]).length > 0,
  );
  const build = (name: string): Edit => ({
    id: `index:${name}:create`,
    summary: `create index ${name}`,
    ...indexSideEffect(name, draft.region, wanted.get(name)?.[THROUGHPUT] ? (draft.inspection.replicas ?? []) : []),
    changes: changesTo([memberPath(INDEXES, name), ...attributesOf(wanted.get(name))]).filter(({ to }) => to !== null),
    after: [
      "update",
      ...[...removed, ...rebuilt].map((other) => `index:${other}:delete`).filter((id) => id === `index:${name}:delete`),
    ],
  });
  return {
    drops: [...removed, ...rebuilt].map(drop),
    builds: [...wanted.keys()].filter((name) => !live.has(name) || rebuilt.includes(name)).map(build),
  };
}

/** Going on-demand forbids any capacity (D11), whoever set it. */
function withoutCapacity(live: JsonObject): Edit["amend"] {
  return (patch) => {
    const isAbout =
      (name: string) =>
      ({ path }: PatchOperation): boolean =>
        path.split("/")[1] === name;
    const listed = patch.find(isAbout(INDEXES));
    const indexes = mapsIn(listed && "value" in listed ? listed.value : live[INDEXES]);
    const value = indexes.map(({ [THROUGHPUT]: _capacity, ...index }) => index);
    return [
      ...patch.filter((operation) => !isAbout(THROUGHPUT)(operation) && !isAbout(INDEXES)(operation)),
      ...(live[THROUGHPUT] ? [{ op: "remove", path: `/${THROUGHPUT}` } as const] : []),
      ...(indexes.length > 0 ? [{ op: "replace", path: `/${INDEXES}`, value } as const] : []),
    ];
  };
}

function obstaclesTo(
  { region, desired, found, inspection, neighbours }: Draft,
  dropped: (name: string) => boolean,
): RebuildObstacles {
  const isOnDemand = found.properties.BillingMode === "PAY_PER_REQUEST";
  if (desired.BillingMode === "PAY_PER_REQUEST" || (isOnDemand && !desired[THROUGHPUT])) return {};
  const { writeScaled, replicas: replicaRegions = [] } = inspection;
  const staying = [...indexesIn(found.properties).keys()].filter((name) => !dropped(name));
  const table = { name: found.identifier, region, writeScaled, isOnDemand, replicaRegions };
  return rebuildObstacles(table, staying, neighbours);
}

export function editTable(draft: Draft): Edits {
  const { desired, found, compare } = draft;
  const live = found.properties;
  const leaving = desired.BillingMode === "PAY_PER_REQUEST" && live.BillingMode !== "PAY_PER_REQUEST";
  const holds = new Map([...(leaving ? [] : holdsIn(draft)), ...streamHolds(draft)]);
  const comparison = compare({
    leaveAlone: (path) => (holds.get(path)?.is ?? "free") !== "free" || isLetGo(path, draft),
  });
  const { changes, leftAlone } = comparison;

  const retyped = changes.filter(({ path }) => /^AttributeDefinitions\[.*\]\.AttributeType$/.test(path));
  const retypes = (holder: JsonObject): Change[] =>
    retyped.filter(({ path }) => attributesOf(holder).includes(memberOf(path) ?? ""));
  const fixed = changes.filter(({ path }) => /^(KeySchema|LocalSecondaryIndexes)\b/.test(path));
  const replace = [
    ...new Set([...comparison.replace, ...fixed, ...[live, ...mapsIn(live.LocalSecondaryIndexes)].flatMap(retypes)]),
  ];
  const reshaped = (name: string): boolean =>
    ["KeySchema", "Projection"].some((part) =>
      changes.some(({ path }) => isWithin(path, `${memberPath(INDEXES, name)}.${part}`)),
    );
  const rebuilt = [...indexesIn(live)]
    .filter(([name, index]) => indexesIn(desired).has(name) && (reshaped(name) || retypes(index).length > 0))
    .map(([name]) => name);

  const { drops, builds } = indexEdits(changes, draft, rebuilt);
  const isDropped = (name: string): boolean => drops.some(({ id }) => id === `index:${name}:delete`);
  const { problem, needs }: RebuildObstacles = rebuilt.length > 0 ? obstaclesTo(draft, isDropped) : {};
  const isOfRebuild = ({ id }: Edit): boolean => rebuilt.some((name) => id.startsWith(`index:${name}:`));
  const isRefused = (edit: Edit): boolean => problem !== undefined && isOfRebuild(edit);
  // An index that stays as it is still needs its capacity.
  const isKeptCapacity = (path: string): boolean =>
    problem !== undefined && rebuilt.some((name) => isWithin(path, `${memberPath(INDEXES, name)}.${THROUGHPUT}`));
  const apart = [...lossyEdits(changes, draft), freedEdit(changes, holds)];
  const taken = [...drops, ...builds, ...apart].flatMap((edit) => edit.changes.map(({ path }) => path));
  const rest = changes.filter(
    ({ path }) =>
      isKeptCapacity(path) ||
      (!path.startsWith("AttributeDefinitions") && !taken.some((other) => isWithin(path, other))),
  );
  const { problems = [], unplanned = [], notes } = reportLeftAlone(leftAlone, holds);
  const edits = [
    ...drops.map((edit) => (isOfRebuild(edit) ? { ...edit, needs } : edit)),
    { id: "update", summary: "update it", changes: rest, amend: leaving ? withoutCapacity(live) : undefined },
    ...apart,
    ...builds,
  ];
  return {
    comparison,
    replace,
    edits: edits.filter((edit) => edit.changes.length > 0 && !isRefused(edit)),
    problems: problem ? [...problems, problem] : problems,
    unplanned: [...unplanned, ...builds.filter(isRefused).flatMap((edit) => edit.changes)],
    notes,
  };
}
