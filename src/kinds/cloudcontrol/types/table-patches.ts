// Turns the table planner's operations into Cloud Control patches. Their ids, changes and loss keys are stored or go into
// approval digests, so they never change.
import type { Json, JsonObject } from "../../../model/json.ts";
import type { Change, Problem } from "../../../model/step.ts";
import { definitionDigestOf } from "../../appautoscaling/rebuilt-index.ts";
import type { Action, Operation } from "../../dynamodb/planner/decisions.ts";
import { replacementChanges } from "../../dynamodb/planner/immutables.ts";
import { dropStepId } from "../../dynamodb/planner/indexes.ts";
import type { PlannerInput } from "../../dynamodb/planner/input.ts";
import { planUpdate } from "../../dynamodb/planner/plan.ts";
import { attributesOf, type Index, named } from "../../dynamodb/table/spec.ts";
import type { StateComparison } from "../compare/compare-state.ts";
import type { PatchOperation } from "../compare/patch.ts";
import { memberPath, overlaps, propertyOf } from "../schema/paths.ts";
import { valueAt } from "../schema/values.ts";
import type { Draft, Edit, Edits } from "./overrides.ts";
import { isNoLongerManaged, plannerInputOf } from "./table-input.ts";
import { ATTRIBUTES, CAPACITY, CAPS, INDEXES, RECOVERY, STREAM, TTL } from "./table-paths.ts";
import { mapsIn, tableIn } from "./table-state.ts";

/** The patch for all that loses nothing and waits for nothing, such as tags. */
const UPDATE = "update";

/** A setting that can lose data has a patch of its own, so that the rest need not wait for consent. */
const SETTING_PATCHES: Readonly<Record<string, string>> = { ttl: TTL, recovery: RECOVERY, stream: STREAM };

interface Context {
  readonly draft: Draft;
  readonly input: PlannerInput;
  /** The differences that are neither left alone nor refused. */
  readonly changes: readonly Change[];
}

function changesAt(changes: readonly Change[], paths: readonly string[]): Change[] {
  return changes.filter((change) => paths.some((path) => overlaps(change.path, path)));
}

const definitionPaths = ({ keys }: Index): string[] => attributesOf(keys).map((name) => memberPath(ATTRIBUTES, name));

/** Cloud Control's handler makes several calls for one patch, so operations share a patch unless one has to wait. */
function patchIdOf({ id, action, needs = [] }: Operation, billingWaits: boolean): string {
  const throughput = billingWaits ? "billing" : UPDATE;
  switch (action.type) {
    case "setProtection":
    case "setClass":
      return UPDATE;
    case "disableTtl":
    case "enableTtl":
      return "ttl";
    case "setRecovery":
      return "recovery";
    case "disableStream":
    case "enableStream":
      return "stream";
    case "setCapacity":
      return needs.length > 0 ? "capacity" : throughput;
    case "switchBilling":
    case "setCaps":
    case "raiseWarmThroughput":
      return throughput;
    case "deleteIndex":
    case "createIndex":
      return id;
  }
}

/** By patch id. Each operation's `after` then names patches. */
function groupIntoPatches(operations: readonly Operation[]): Map<string, Operation[]> {
  const billingWaits = operations.some(({ action, after = [] }) => action.type === "switchBilling" && after.length > 0);
  const patchIds = new Map(operations.map((operation) => [operation.id, patchIdOf(operation, billingWaits)]));
  const patches = new Map<string, Operation[]>();
  for (const operation of operations) {
    const id = patchIdOf(operation, billingWaits);
    const after = (operation.after ?? []).flatMap((earlier) => patchIds.get(earlier) ?? []);
    patches.set(id, [...(patches.get(id) ?? []), { ...operation, after: after.filter((other) => other !== id) }]);
  }
  // These properties have members that the planner does not know, such as a stream's policy.
  for (const id of Object.keys(SETTING_PATCHES)) if (!patches.has(id)) patches.set(id, []);
  return patches;
}

/** What cannot change about an index. Null if the state has no such index. */
function definitionIn(state: JsonObject, name: string): Json {
  const { attributes, globalIndexes } = tableIn("", "", state);
  const index = named(globalIndexes, name);
  const asGiven = mapsIn(state[INDEXES]).find(({ IndexName }) => IndexName === name);
  return (index && definitionDigestOf(index, attributes)) ?? asGiven ?? null;
}

/** Removes the index, and the attribute definitions that only it uses (D9). */
function indexDeletion(
  { draft, input: { live } }: Context,
  name: string,
): Pick<Edit, "changes" | "lossKey" | "comparison"> {
  const path = memberPath(INDEXES, name);
  const isDropped = (index: Index): boolean => index.name === name;
  const staying = [live, ...live.localIndexes, ...live.globalIndexes.filter((index) => !isDropped(index))];
  const stillUsed = staying.flatMap(definitionPaths);
  const unused = live.globalIndexes
    .filter(isDropped)
    .flatMap(definitionPaths)
    .filter((attribute) => !stillUsed.includes(attribute));
  // In a rebuild the manifest still declares the index, so its removal needs a comparison with an empty state.
  const comparison = draft.compare({ desired: {}, initial: {}, owned: [path, ...unused], exclusive: undefined });
  return {
    comparison,
    changes: changesAt(comparison.changes, [path, ...unused]),
    // The changes lack the index that replaces it, and include capacity that may be autoscaled.
    lossKey: [draft.found.properties, draft.desired].map((state) => definitionIn(state, name)),
  };
}

const isOn =
  (property: string) =>
  ({ path }: PatchOperation): boolean =>
    path.split("/")[1] === property;

function omit(holder: JsonObject, property: string): JsonObject {
  const { [property]: _omitted, ...rest } = holder;
  return rest;
}

/** Adds the index and its attribute definitions, without the throughput that its billing mode forbids (D11). */
function indexCreation(
  { changes }: Context,
  { index, mode }: Extract<Action, { type: "createIndex" }>,
): Pick<Edit, "changes" | "amend"> {
  const forbidden = mode === "PAY_PER_REQUEST" ? CAPACITY : CAPS;
  const allowed = (one: JsonObject): JsonObject => (one.IndexName === index.name ? omit(one, forbidden) : one);
  const paths = [memberPath(INDEXES, index.name), ...definitionPaths(index)];
  return {
    changes: changesAt(changes, paths).filter(({ to }) => to !== null),
    amend: (patch) =>
      patch.map((part) =>
        isOn(INDEXES)(part) && "value" in part ? { ...part, value: mapsIn(part.value).map(allowed) } : part,
      ),
  };
}

/** A switch to on-demand must remove all capacity (D11), whoever set it. */
function withoutCapacity(live: JsonObject): Edit["amend"] {
  return (patch) => {
    const listed = patch.find(isOn(INDEXES));
    const indexes = mapsIn(listed && "value" in listed ? listed.value : live[INDEXES]);
    const value = indexes.map((index) => omit(index, CAPACITY));
    return [
      ...patch.filter((part) => !isOn(CAPACITY)(part) && !isOn(INDEXES)(part)),
      ...(live[CAPACITY] ? [{ op: "remove", path: `/${CAPACITY}` } as const] : []),
      ...(indexes.length > 0 ? [{ op: "replace", path: `/${INDEXES}`, value } as const] : []),
    ];
  };
}

/** The paths of these properties in each index that exists and is declared. */
function indexPaths({ live, spec }: PlannerInput, properties: readonly string[]): string[] {
  return live.globalIndexes
    .filter(({ name }) => named(spec.globalIndexes, name))
    .flatMap(({ name }) => properties.map((property) => `${memberPath(INDEXES, name)}.${property}`));
}

/** Caps limit the bill until the table is provisioned, so they go only with that switch. */
const capPaths = (input: PlannerInput): string[] => [CAPS, ...indexPaths(input, [CAPS])];

/** The properties that belong to a patch, so that no other patch changes them. */
function propertiesOf({ input }: Context, id: string, operations: readonly Operation[]): string[] {
  const setting = SETTING_PATCHES[id];
  if (setting !== undefined) return [setting];
  const paths = operations.flatMap(({ action, changes }) =>
    action.type === "deleteIndex"
      ? memberPath(INDEXES, action.indexName)
      : changes.map(({ path }) => input.terms.pathOf(path)),
  );
  return id === "billing" ? [...paths, ...capPaths(input)] : paths;
}

/** A patch loses what any of its operations loses, and waits for all that they wait for. */
function separatePatch(context: Context, id: string, operations: readonly Operation[]): Edit {
  const { draft, changes } = context;
  const [first] = operations;
  const edit: Edit = {
    id,
    summary: id === "capacity" ? "set the capacity that was autoscaled" : `change ${SETTING_PATCHES[id]}`,
    changes: changesAt(changes, propertiesOf(context, id, operations)),
    loses: operations.find(({ loses }) => loses !== undefined)?.loses,
    after: [...new Set(operations.flatMap(({ after = [] }) => after))],
    needs: operations.flatMap(({ needs = [] }) => needs),
  };
  switch (first?.action.type) {
    case "deleteIndex":
      return { ...edit, summary: first.summary, ...indexDeletion(context, first.action.indexName) };
    case "createIndex":
      return { ...edit, summary: first.summary, sideEffect: first.sideEffect, ...indexCreation(context, first.action) };
    case "switchBilling":
      return { ...edit, summary: first.summary };
    case "disableStream":
    case "enableStream": {
      const viewType = valueAt(draft.desired, [STREAM, "StreamViewType"]) ?? null;
      return { ...edit, lossKey: [draft.found.properties.StreamArn ?? null, viewType], changing: ["StreamArn"] };
    }
    default:
      return edit;
  }
}

/**
 * An approval digest lists a plan's losses in order, so the patches that can lose data have a fixed order of their own.
 * Whatever the planner says must wait still waits, by `after`.
 */
function inSendingOrder(edits: readonly Edit[], { live, spec }: PlannerInput): Edit[] {
  const names = live.globalIndexes.map(({ name }) => name);
  const isDeclared = (name: string): boolean => named(spec.globalIndexes, name) !== undefined;
  const drops = [...names.filter((name) => !isDeclared(name)), ...names.filter(isDeclared)].map(dropStepId);
  const dropsWait = edits.some(({ id, after }) => drops.includes(id) && after?.includes(UPDATE));
  const order = [...(dropsWait ? [UPDATE] : []), ...drops, UPDATE, "billing", "stream", "recovery", "ttl", "capacity"];
  const rank = ({ id }: Edit): number => (order.includes(id) ? order.indexOf(id) : order.length);
  return edits.toSorted((a, b) => rank(a) - rank(b));
}

function renderPatches(context: Context, operations: readonly Operation[]): Edit[] {
  const separate = [...groupIntoPatches(operations)].filter(([id]) => id !== UPDATE);
  // Attribute definitions change only along with an index (D9).
  const reserved = [ATTRIBUTES, ...separate.flatMap(([id, members]) => propertiesOf(context, id, members))];
  const taken = changesAt(context.changes, reserved);
  const goesOnDemand = operations.some(
    ({ action }) => action.type === "switchBilling" && action.mode === "PAY_PER_REQUEST",
  );
  const update: Edit = {
    id: UPDATE,
    summary: "update it",
    changes: context.changes.filter((change) => !taken.includes(change)),
    amend: goesOnDemand ? withoutCapacity(context.draft.found.properties) : undefined,
  };
  const edits = [update, ...separate.map(([id, members]) => separatePatch(context, id, members))];
  return inSendingOrder(edits, context.input).filter(({ changes }) => changes.length > 0);
}

/** Cloud Control's own changes behind the planner's reasons for a new table, in the order that digests have them. */
function replacement({ changes, replace }: StateComparison, input: PlannerInput): Change[] {
  const paths = replacementChanges(input).map(({ path }) => input.terms.pathOf(path));
  const isRetyping = (path: string): boolean => propertyOf(path) === ATTRIBUTES;
  const structural = changesAt(changes, paths.filter((path) => !isRetyping(path)).map(propertyOf));
  const retyped = changesAt(changes, paths.filter(isRetyping));
  const { live } = input;
  const byKey = [live, ...live.localIndexes].flatMap((holder) => changesAt(retyped, definitionPaths(holder)));
  return [...new Set([...replace, ...structural, ...byKey])];
}

/** A Table would switch, but a patch cannot carry a billing mode that the manifest has never declared. */
function undeclaredModeProblems({ desired }: Draft, { spec }: PlannerInput): Problem[] {
  if (desired.BillingMode !== undefined || spec.billingMode !== "PAY_PER_REQUEST" || !spec.readCapacity) return [];
  const cause = `${CAPACITY} is declared, but the table is on-demand`;
  return [{ cause, remedy: `Set BillingMode to PROVISIONED, or remove ${CAPACITY}.` }];
}

/** Edits that leave a key or projection the same for the planner, such as another order. No patch may carry them (D10). */
function rewordedStructure({ input, changes }: Context, operations: readonly Operation[]): Change[] {
  const dropped = operations.flatMap(({ action }) =>
    action.type === "deleteIndex" ? memberPath(INDEXES, action.indexName) : [],
  );
  const rebuilt = changesAt(changes, dropped);
  const paths = ["KeySchema", "LocalSecondaryIndexes", ...indexPaths(input, ["KeySchema", "Projection"])];
  return changesAt(changes, paths).filter((change) => !rebuilt.includes(change));
}

const rewordingProblem = ({ path }: Change): Problem => ({
  cause: `${path} cannot be changed in place, and the change calls for no new table or index`,
  remedy: "Declare it as the table has it.",
});

export function editTable(draft: Draft): Edits {
  const compareWithout = (paths: readonly string[]): StateComparison =>
    draft.compare({ leaveAlone: (path) => paths.includes(path) || isNoLongerManaged(path, draft) });
  const whole = compareWithout([]);
  const input = plannerInputOf(draft, whole);
  const { pathOf } = input.terms;
  const { decisions, billingMode } = planUpdate(input);

  const leftAlone = decisions.filter((decision) => decision.is === "leftAlone");
  const exempt = leftAlone.flatMap(({ paths }) => paths.map(pathOf));
  const comparison = exempt.length > 0 ? compareWithout(exempt) : whole;
  const refusals = decisions.filter((decision) => decision.is === "refusal");
  const refused = refusals.flatMap(({ changes }) => changes.map(({ path }) => pathOf(path)));
  const isSwitchRefused = billingMode !== input.spec.billingMode;
  const withheld = changesAt(comparison.changes, [...refused, ...(isSwitchRefused ? capPaths(input) : [])]);
  const allowed = comparison.changes.filter((change) => !withheld.includes(change));
  const operations = decisions.filter((decision) => decision.is === "operation");
  const replace = replacement(comparison, input);
  const reworded = replace.length > 0 ? [] : rewordedStructure({ draft, input, changes: allowed }, operations);
  const changes = allowed.filter((change) => !reworded.includes(change));
  return {
    comparison,
    replace,
    edits: renderPatches({ draft, input, changes }, operations),
    problems: [
      ...refusals.map(({ problem }) => problem),
      ...reworded.map(rewordingProblem),
      ...undeclaredModeProblems(draft, input),
    ],
    unplanned: [...withheld, ...reworded],
    notes: leftAlone.map(({ note }) => note),
  };
}
