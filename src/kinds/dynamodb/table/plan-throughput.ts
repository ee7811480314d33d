import type { UpdateGlobalSecondaryIndexAction } from "@aws-sdk/client-dynamodb";
import { DAY, HOUR } from "../../../model/clock.ts";
import type { Need } from "../../../model/links.ts";
import type { Change } from "../../../model/step.ts";
import { dimensionOf, holdOn } from "../../appautoscaling/held-capacity.ts";
import { CAPACITY_MEMBERS, globalIndexPath, THROUGHPUT_PATHS } from "./fields.ts";
import type { LiveIndex, LiveThroughput } from "./live.ts";
import type { PlanBuilder, StepDetails, TableStep } from "./plan-builder.ts";
import { dropStepId, type IndexWork } from "./plan-indexes.ts";
import { capacityOf, hasCapacity, warmBaseline } from "./requests.ts";
import { type BillingMode, named, type Throughput } from "./spec.ts";

const FREE_DECREASES_A_DAY = 4;

/** The table itself or one global index: each has its own throughput. */
interface Part {
  readonly indexName?: string;
  readonly label: string;
  readonly live: LiveThroughput;
  readonly declared: Throughput;
  readonly initial: Throughput;
  pathOf(member: keyof Throughput): string;
}

function partsOf({ live, request: { spec, initial } }: PlanBuilder, indexes: readonly LiveIndex[]): Part[] {
  const ofIndex = (index: LiveIndex): Part => ({
    indexName: index.name,
    label: `index ${index.name}`,
    live: index,
    declared: named(spec.globalIndexes, index.name) ?? {},
    initial: named(initial.globalIndexes, index.name) ?? {},
    pathOf: (member) => `${globalIndexPath(index.name)}.${THROUGHPUT_PATHS[member]}`,
  });
  const table: Part = {
    label: "the table",
    live,
    declared: spec,
    initial,
    pathOf: (member) => THROUGHPUT_PATHS[member],
  };
  return [table, ...indexes.map(ofIndex)];
}

function updatePart(
  builder: PlanBuilder,
  { indexName }: Part,
  members: Omit<UpdateGlobalSecondaryIndexAction, "IndexName">,
  details: StepDetails,
): void {
  if (indexName === undefined) builder.update(members, { after: ["billing"], ...details });
  else {
    const input = { GlobalSecondaryIndexUpdates: [{ Update: { IndexName: indexName, ...members } }] };
    builder.update(input, { after: ["billing"], ...details, id: `index:${indexName}:${details.id}` });
  }
}

function numberIn(changes: readonly Change[], path: string): number | undefined {
  const to = changes.find((change) => change.path === path)?.to;
  return typeof to === "number" ? to : undefined;
}

/** The billing mode that the table will have. A switch that cannot be made is reported, and the mode stays. */
export function billingModeOf(builder: PlanBuilder): BillingMode {
  const { live, comparison, request } = builder;
  const wanted = request.spec.billingMode ?? live.billingMode;
  if (wanted === live.billingMode || wanted === "PAY_PER_REQUEST") return wanted;
  const staying = live.globalIndexes.filter((index) => !comparison.removed(globalIndexPath(index.name)));
  const lacking = partsOf(builder, staying).filter((part) => !hasCapacity(part.initial));
  if (lacking.length === 0) return wanted;
  const problem = {
    cause: `billingMode cannot become PROVISIONED without capacity for ${lacking.map((part) => part.label).join(" and ")}`,
    remedy: "Declare read and write capacity for the table and every global index, in forProvider or initProvider.",
  };
  builder.refuse(problem, [{ path: "billingMode", from: live.billingMode, to: wanted }]);
  return live.billingMode;
}

/** Going provisioned needs the capacity of the table and of every index in one call; going on-demand forbids it (D11). */
function planBillingSwitch(builder: PlanBuilder, work: IndexWork, mode: BillingMode): void {
  const changes: Change[] = [{ path: "billingMode", from: builder.live.billingMode, to: mode }];
  if (mode === "PAY_PER_REQUEST") {
    builder.update({ BillingMode: mode }, { id: "billing", summary: "switch to on-demand billing", changes });
    return;
  }
  const parts = partsOf(builder, work.keep);
  for (const { initial, pathOf } of parts) {
    changes.push({ path: pathOf("readCapacity"), from: null, to: initial.readCapacity ?? null });
    changes.push({ path: pathOf("writeCapacity"), from: null, to: initial.writeCapacity ?? null });
  }
  const updates = parts.flatMap(({ indexName: IndexName, initial }) =>
    IndexName === undefined ? [] : { Update: { IndexName, ProvisionedThroughput: capacityOf(initial) } },
  );
  builder.update(
    {
      BillingMode: mode,
      ProvisionedThroughput: capacityOf(builder.request.initial),
      GlobalSecondaryIndexUpdates: updates.length > 0 ? updates : undefined,
    },
    {
      id: "billing",
      summary: "switch to provisioned billing",
      changes,
      after: work.drop.map(({ index }) => dropStepId(index.name)),
    },
  );
}

/** After the day's free decreases, AWS allows one an hour until midnight UTC (D13). */
function decreaseQuota({ decreasesToday = 0, lastDecreaseAt }: LiveThroughput, now: number): TableStep["notBefore"] {
  if (decreasesToday < FREE_DECREASES_A_DAY || lastDecreaseAt === undefined) return undefined;
  const at = Math.min(lastDecreaseAt + HOUR, (Math.floor(lastDecreaseAt / DAY) + 1) * DAY);
  return at > now ? { at, reason: "AWS allows four decreases a day, then one an hour" } : undefined;
}

/** The capacity changes that are ours to make. */
function unscaledChanges(builder: PlanBuilder, { indexName, pathOf }: Part): { changes: Change[]; needs: Need[] } {
  const { live, comparison, request } = builder;
  const result = { changes: [] as Change[], needs: [] as Need[] };
  for (const [unit, member] of CAPACITY_MEMBERS) {
    const change = comparison.change(pathOf(member));
    if (!change) continue;
    const dimension = dimensionOf(live.region, live.name, unit, indexName);
    const hold = holdOn(change.path, dimension, live.scalers, request.neighbours);
    if (hold.is === "held") builder.notes.push(hold.note);
    else if (hold.is === "unknown") builder.refuse(hold.problem, [change]);
    else {
      result.changes.push(change);
      result.needs.push(...hold.needs);
    }
  }
  return result;
}

function planCapacity(builder: PlanBuilder, part: Part): void {
  const [readPath, writePath] = [part.pathOf("readCapacity"), part.pathOf("writeCapacity")];
  const { changes, needs } = unscaledChanges(builder, part);
  const send = (changes: Change[], details: Omit<StepDetails, "changes">): void => {
    if (changes.length === 0) return;
    // AWS demands both numbers, so the one that is not changing goes at its live value.
    const readCapacity = numberIn(changes, readPath) ?? part.live.readCapacity;
    const writeCapacity = numberIn(changes, writePath) ?? part.live.writeCapacity;
    updatePart(
      builder,
      part,
      { ProvisionedThroughput: capacityOf({ readCapacity, writeCapacity }) },
      { ...details, changes, needs },
    );
  };
  const decreases = changes.filter(({ from, to }) => Number(to) < Number(from));
  const increases = changes.filter((change) => !decreases.includes(change));
  const notBefore = decreaseQuota(part.live, builder.request.now);
  if (!notBefore || decreases.length === 0) {
    send(changes, { id: "capacity", summary: `set the capacity of ${part.label}` });
    return;
  }
  // An increase may be urgent, and must not wait an hour for the decrease beside it.
  send(increases, { id: "capacity:raise", summary: `raise the capacity of ${part.label}` });
  send(decreases, { id: "capacity", summary: `lower the capacity of ${part.label}`, notBefore });
}

/** Caps merge member by member, and -1 clears one (D23). */
function planCaps(builder: PlanBuilder, part: Part): void {
  const [readPath, writePath] = [part.pathOf("maxRead"), part.pathOf("maxWrite")];
  const changes = builder.comparison.changes([readPath, writePath], null);
  if (changes.length === 0) return;
  const units = (path: string): number | undefined =>
    changes.some((change) => change.path === path) ? (numberIn(changes, path) ?? -1) : undefined;
  const OnDemandThroughput = { MaxReadRequestUnits: units(readPath), MaxWriteRequestUnits: units(writePath) };
  updatePart(
    builder,
    part,
    { OnDemandThroughput },
    { id: "caps", summary: `set the on-demand caps of ${part.label}`, changes },
  );
}

/** Billing mode, capacity and on-demand caps, of the table and of the indexes that stay. */
export function planThroughput(builder: PlanBuilder, work: IndexWork, mode: BillingMode): void {
  const switching = mode !== builder.live.billingMode;
  if (switching) planBillingSwitch(builder, work, mode);
  for (const part of partsOf(builder, work.keep)) {
    const { readCapacity, writeCapacity, maxRead, maxWrite } = part.declared;
    if (mode === "PAY_PER_REQUEST") planCaps(builder, part);
    else if (!switching) planCapacity(builder, part);
    if (mode === "PAY_PER_REQUEST" && (readCapacity || writeCapacity)) {
      builder.notes.push(`the capacity of ${part.label} does not apply while billing is on-demand`);
    }
    if (mode === "PROVISIONED" && (maxRead || maxWrite)) {
      builder.notes.push(`the on-demand caps of ${part.label} do not apply while billing is provisioned`);
    }
  }
}

/** Warm throughput is a floor: AWS raises it by itself, and never lowers it (D23). */
export function planWarmThroughput(builder: PlanBuilder, work: IndexWork, mode: BillingMode): void {
  for (const part of partsOf(builder, work.keep)) {
    const { live, declared, initial, label } = part;
    const { readCapacity = live.readCapacity, writeCapacity = live.writeCapacity } =
      mode === builder.live.billingMode ? declared : initial;
    const baseline = warmBaseline({ readCapacity, writeCapacity }, mode);
    const floors = { warmRead: baseline.read, warmWrite: baseline.write };
    const changes = (["warmRead", "warmWrite"] as const).flatMap((member): Change[] => {
      const [from, to] = [Math.max(live[member] ?? 0, floors[member]), declared[member]];
      if (to !== undefined && to < from) {
        builder.notes.push(`${part.pathOf(member)} is ${from}, above the declared ${to}: AWS never lowers it`);
      }
      return to !== undefined && to > from ? [{ path: part.pathOf(member), from: live[member] ?? null, to }] : [];
    });
    if (changes.length === 0) continue;
    const WarmThroughput = {
      ReadUnitsPerSecond: numberIn(changes, part.pathOf("warmRead")),
      WriteUnitsPerSecond: numberIn(changes, part.pathOf("warmWrite")),
    };
    updatePart(
      builder,
      part,
      { WarmThroughput },
      { id: "warm", summary: `raise the warm throughput of ${label}`, changes },
    );
  }
}
