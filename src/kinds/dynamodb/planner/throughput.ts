import { DAY, HOUR } from "../../../model/clock.ts";
import type { Need } from "../../../model/links.ts";
import type { Change } from "../../../model/step.ts";
import { type Dimension, dimensionOf, holdOn } from "../../appautoscaling/held-capacity.ts";
import { CAPACITY_MEMBERS, globalIndexPath, throughputPath } from "../table/fields.ts";
import { type BillingMode, named, type TableSpec, type Throughput } from "../table/spec.ts";
import { type Decision, leftAlone, type Operation, operation, type Refusal, refusal } from "./decisions.ts";
import { dropStepId, type IndexDiff } from "./indexes.ts";
import type { CurrentIndex, CurrentThroughput, PlannerInput } from "./input.ts";
import { hasCapacity, warmBaseline } from "./limits.ts";

const FREE_DECREASES_A_DAY = 4;

/** The table itself or one global index: each has its own throughput. */
interface Part {
  readonly indexName?: string;
  readonly label: string;
  readonly live: CurrentThroughput;
  readonly declared: Throughput;
  readonly initial: Throughput;
}

type Details = Pick<Operation, "id" | "summary" | "changes" | "needs" | "notBefore">;

function partsOf({ live, spec, initial }: PlannerInput, indexes: readonly CurrentIndex[]): Part[] {
  const ofIndex = (index: CurrentIndex): Part => ({
    indexName: index.name,
    label: `index ${index.name}`,
    live: index,
    declared: named(spec.globalIndexes, index.name) ?? {},
    initial: named(initial.globalIndexes, index.name) ?? {},
  });
  return [{ label: "the table", live, declared: spec, initial }, ...indexes.map(ofIndex)];
}

function pathsOf({ indexName }: Part, ...members: (keyof Throughput)[]): string[] {
  return members.map((member) => throughputPath(member, indexName));
}

/** Undefined if the member does not change, and null if it is cleared. */
function newValue(
  { indexName }: Part,
  member: keyof Throughput,
  changes: readonly Change[],
): number | null | undefined {
  const to = changes.find(({ path }) => path === throughputPath(member, indexName))?.to;
  return to === null || typeof to === "number" ? to : undefined;
}

function setThroughput(
  type: "setCapacity" | "setCaps" | "raiseWarmThroughput",
  { indexName }: Part,
  throughput: Throughput,
  details: Details,
): Operation {
  const id = indexName === undefined ? details.id : `index:${indexName}:${details.id}`;
  return operation({ type, indexName, throughput }, { ...details, id, after: ["billing"] });
}

/** The billing mode that the table will have. If a switch cannot be made, it is refused and the mode stays. */
export function decideBillingMode(input: PlannerInput): { mode: BillingMode; refusals: Refusal[] } {
  const { live, spec, comparison, terms } = input;
  const mode = spec.billingMode ?? live.billingMode;
  if (mode === live.billingMode || mode === "PAY_PER_REQUEST") return { mode, refusals: [] };
  const staying = live.globalIndexes.filter((index) => !comparison.removed(globalIndexPath(index.name)));
  const lacking = partsOf(input, staying).filter((part) => !hasCapacity(part.initial));
  if (lacking.length === 0) return { mode, refusals: [] };
  const change = { path: "billingMode", from: live.billingMode, to: mode };
  const problem = {
    cause: `${terms.pathOf(change.path)} cannot become PROVISIONED without capacity for ${lacking.map((part) => part.label).join(" and ")}`,
    remedy: `Declare read and write capacity for the table and every global index, in ${terms.capacityIn}.`,
  };
  return { mode: live.billingMode, refusals: [refusal(problem, [change])] };
}

/** Going provisioned needs the capacity of the table and of every index at once; going on-demand forbids it (D11). */
function planBillingSwitch(input: PlannerInput, { keep, drop }: IndexDiff, mode: BillingMode): Operation {
  const change: Change = { path: "billingMode", from: input.live.billingMode, to: mode };
  if (mode === "PAY_PER_REQUEST") {
    const summary = "switch to on-demand billing";
    return operation({ type: "switchBilling", mode, capacities: [] }, { id: "billing", summary, changes: [change] });
  }
  const capacities = partsOf(input, keep).map(({ indexName, initial }) => ({ indexName, throughput: initial }));
  const additions = capacities.flatMap(({ indexName, throughput }) =>
    CAPACITY_MEMBERS.map(([, member]) => ({
      path: throughputPath(member, indexName),
      from: null,
      to: throughput[member] ?? null,
    })),
  );
  return operation(
    { type: "switchBilling", mode, capacities },
    {
      id: "billing",
      summary: "switch to provisioned billing",
      changes: [change, ...additions],
      after: drop.map(({ index }) => dropStepId(index.name)),
    },
  );
}

/** After the day's free decreases, AWS allows one an hour until midnight UTC (D13). */
function decreaseQuota({ decreasesToday = 0, lastDecreaseAt }: CurrentThroughput, now: number): Operation["notBefore"] {
  if (decreasesToday < FREE_DECREASES_A_DAY || lastDecreaseAt === undefined) return undefined;
  const at = Math.min(lastDecreaseAt + HOUR, (Math.floor(lastDecreaseAt / DAY) + 1) * DAY);
  return at > now ? { at, reason: "AWS allows four decreases a day, then one an hour" } : undefined;
}

/** The dimensions for which `planCapacity` will need `scalers`, so that a kind reads only those. */
export function differingCapacity(table: TableSpec, spec: TableSpec): Dimension[] {
  const within = (declared: Throughput | undefined, live: Throughput, index?: string): Dimension[] =>
    CAPACITY_MEMBERS.filter(
      ([, member]) =>
        declared?.[member] !== undefined && live[member] !== undefined && declared[member] !== live[member],
    ).map(([unit]) => dimensionOf(table.region, table.name, unit, index));
  return [
    ...within(spec, table),
    ...table.globalIndexes.flatMap((index) => within(named(spec.globalIndexes, index.name), index, index.name)),
  ];
}

/** Separates the capacity changes that are ours to make from those of dimensions that are autoscaled (S3). */
function unscaledChanges(
  { live, comparison, neighbours, terms }: PlannerInput,
  { indexName }: Part,
): { changes: Change[]; needs: Need[]; skipped: Decision[] } {
  const [changes, needs, skipped]: [Change[], Need[], Decision[]] = [[], [], []];
  for (const [unit, member] of CAPACITY_MEMBERS) {
    const change = comparison.change(throughputPath(member, indexName));
    if (!change) continue;
    const dimension = dimensionOf(live.region, live.name, unit, indexName);
    const hold = holdOn(terms.pathOf(change.path), dimension, live.scalers, neighbours);
    if (hold.is === "held") skipped.push(leftAlone(hold.note, [change.path]));
    else if (hold.is === "unknown") skipped.push(refusal(hold.problem, [change]));
    else {
      changes.push(change);
      needs.push(...hold.needs);
    }
  }
  return { changes, needs, skipped };
}

function planCapacity(input: PlannerInput, part: Part): Decision[] {
  const { changes, needs, skipped } = unscaledChanges(input, part);
  const set = (changes: Change[], details: Omit<Details, "changes">): Operation[] => {
    if (changes.length === 0) return [];
    // AWS demands both numbers, so the one that is not changing keeps its live value.
    const readCapacity = newValue(part, "readCapacity", changes) ?? part.live.readCapacity;
    const writeCapacity = newValue(part, "writeCapacity", changes) ?? part.live.writeCapacity;
    return [setThroughput("setCapacity", part, { readCapacity, writeCapacity }, { ...details, changes, needs })];
  };
  const decreases = changes.filter(({ from, to }) => Number(to) < Number(from));
  const increases = changes.filter((change) => !decreases.includes(change));
  const notBefore = input.time && decreaseQuota(part.live, input.time.now);
  if (!notBefore || decreases.length === 0)
    return [...skipped, ...set(changes, { id: "capacity", summary: `set the capacity of ${part.label}` })];
  // An increase may be urgent, and must not wait an hour for the decrease beside it.
  return [
    ...skipped,
    ...set(increases, { id: "capacity:raise", summary: `raise the capacity of ${part.label}` }),
    ...set(decreases, { id: "capacity", summary: `lower the capacity of ${part.label}`, notBefore }),
  ];
}

/** Caps merge member by member (D23), so only those that change are given. */
function planCaps({ comparison }: PlannerInput, part: Part): Operation[] {
  const changes = comparison.changes(pathsOf(part, "maxRead", "maxWrite"), null);
  if (changes.length === 0) return [];
  const caps = { maxRead: newValue(part, "maxRead", changes), maxWrite: newValue(part, "maxWrite", changes) };
  const summary = `set the on-demand caps of ${part.label}`;
  return [setThroughput("setCaps", part, caps, { id: "caps", summary, changes })];
}

/** The declared values that belong to the other billing mode. AWS refuses them (D11). */
function inapplicableValues(part: Part, mode: BillingMode): Decision[] {
  const { readCapacity, writeCapacity, maxRead, maxWrite } = part.declared;
  if (mode === "PAY_PER_REQUEST" && (readCapacity || writeCapacity)) {
    const note = `the capacity of ${part.label} does not apply while billing is on-demand`;
    return [leftAlone(note, pathsOf(part, "readCapacity", "writeCapacity"))];
  }
  if (mode === "PROVISIONED" && (maxRead || maxWrite)) {
    const note = `the on-demand caps of ${part.label} do not apply while billing is provisioned`;
    return [leftAlone(note, pathsOf(part, "maxRead", "maxWrite"))];
  }
  return [];
}

/** Billing mode, capacity and on-demand caps, of the table and of the indexes that stay. */
export function planThroughput(input: PlannerInput, indexes: IndexDiff, mode: BillingMode): Decision[] {
  const isSwitching = mode !== input.live.billingMode;
  const decisions: Decision[] = isSwitching ? [planBillingSwitch(input, indexes, mode)] : [];
  for (const part of partsOf(input, indexes.keep)) {
    if (mode === "PAY_PER_REQUEST") decisions.push(...planCaps(input, part));
    else if (!isSwitching) decisions.push(...planCapacity(input, part));
    decisions.push(...inapplicableValues(part, mode));
  }
  return decisions;
}

/** Warm throughput is a floor: AWS raises it by itself, and never lowers it (D23). */
export function planWarmThroughput(input: PlannerInput, { keep }: IndexDiff, mode: BillingMode): Decision[] {
  const decisions: Decision[] = [];
  for (const part of partsOf(input, keep)) {
    const { live, declared, initial, label } = part;
    const { readCapacity = live.readCapacity, writeCapacity = live.writeCapacity } =
      mode === input.live.billingMode ? declared : initial;
    const baseline = warmBaseline({ readCapacity, writeCapacity }, mode);
    const floors = { warmRead: baseline.read, warmWrite: baseline.write };
    const changes: Change[] = [];
    for (const member of ["warmRead", "warmWrite"] as const) {
      const path = throughputPath(member, part.indexName);
      const [floor, to] = [Math.max(live[member] ?? 0, floors[member]), declared[member]];
      if (to === undefined || to === floor) continue;
      const note = `${input.terms.pathOf(path)} is ${floor}, above the declared ${to}: AWS never lowers it`;
      if (to < floor) decisions.push(leftAlone(note, [path]));
      else changes.push({ path, from: live[member] ?? null, to });
    }
    if (changes.length === 0) continue;
    const [warmRead, warmWrite] = (["warmRead", "warmWrite"] as const).map(
      (member) => newValue(part, member, changes) ?? undefined,
    );
    const details = { id: "warm", summary: `raise the warm throughput of ${label}`, changes };
    decisions.push(setThroughput("raiseWarmThroughput", part, { warmRead, warmWrite }, details));
  }
  return decisions;
}
