// The rules that every single write must keep.
import { HOUR, MINUTE, SECOND } from "../../../src/model/clock.ts";
import type { Call } from "../../../src/sandbox/index.ts";
import { Violation } from "../violation.ts";
import { AWAY, HOME, RETRY_AFTER_MINUTES, SERVICE_SCALING } from "./declared.ts";
import { type Facts, scalingFactOf } from "./facts.ts";
import type { Sent } from "./faulty-rig.ts";
import type { History } from "./history.ts";
import { THEIR_INDEX } from "./outsider.ts";
import { isTable, type Slot } from "./scenario.ts";
import { SERVICE } from "./types.ts";

/** No API lets a write be conditional on what was read, so one that closely follows an outsider's may undo it. */
const RACE = 10 * SECOND;

/** A denial is tried again for 2 minutes after a dependency has changed, by a clock that may jump back 12. */
const PROPAGATION = 14 * MINUTE;

/** The slots whose resources the resource behind a write can depend on. */
function upstreamOf({ service, region, input }: Call, slot: Slot): Slot[] {
  if (service === "organizations") return ["organization", "top", "apps", "guard"];
  if (slot === "link") return ["database"];
  const isScaling = service === "application-autoscaling" || /Scal/.test(String(input.TypeName));
  return isScaling || region !== HOME || input.ReplicaUpdates ? [slot] : [];
}

export function slotIn({ input }: Call, facts: Facts): Slot | undefined {
  const text = JSON.stringify(input);
  const named = /orders|carts|ledger|Database|Link|Queue|(?<=ECS::)Service|service(?=\/main|:Desired)/
    .exec(text)?.[0]
    .toLowerCase();
  const id = input.PolicyId ?? input.AccountId ?? input.OrganizationalUnitId ?? input.ResourceId;
  const holder = [...facts].find(([fact, value]) => value === id && fact.endsWith(" id"))?.[0].split(" ")[0];
  return (named ?? holder ?? input.AccountName ?? input.Name) as Slot | undefined;
}

function lossesOfPatch(slot: Slot, patch: { op: string; path: string; value }[], facts: Facts): string[] {
  const indexes = [...facts.keys()].filter((fact) => fact.startsWith(`${slot} index `));
  return patch.flatMap(({ op, path, value }) => {
    if (path === "/GlobalSecondaryIndexes")
      return indexes.filter((fact) => !JSON.stringify(value ?? []).includes(`by-${fact.at(-1)}`));
    if (/^\/GlobalSecondaryIndexes\/\d+$/.test(path) && op === "remove") return [`${slot} index`];
    if (path.startsWith("/StreamSpecification") && facts.has(`${slot} stream`)) return [`${slot} stream`];
    if (path.startsWith("/TimeToLive") && /true/.test(JSON.stringify(value)) && !facts.has(`${slot} ttl`))
      return [`${slot} ttl`];
    return path.startsWith("/PointInTime") && /false/.test(JSON.stringify(value)) ? [`${slot} recovery`] : [];
  });
}

/** The facts that stand for the data which a write would lose. */
export function lossesOf({ action, input }: Call & { input }, slot: Slot, facts: Facts): string[] {
  switch (action) {
    case "DeleteTable":
    case "CloseAccount":
      return [slot];
    case "DeleteResource":
      if (/Scal/.test(input.TypeName)) return [];
      return [slot === "database" ? `${slot} ${input.Identifier}` : slot];
    case "UpdateResource":
      return lossesOfPatch(slot, JSON.parse(input.PatchDocument), facts);
    case "UpdateContinuousBackups":
      return input.PointInTimeRecoverySpecification.PointInTimeRecoveryEnabled ? [] : [`${slot} recovery`];
    case "UpdateTimeToLive":
      return input.TimeToLiveSpecification.Enabled ? [`${slot} ttl`] : [];
    case "UpdateTable":
      return [
        ...(input.GlobalSecondaryIndexUpdates ?? []).flatMap(({ Delete }) =>
          Delete ? `${slot} index ${Delete.IndexName.slice(3)}` : [],
        ),
        ...(input.ReplicaUpdates ?? []).flatMap(({ Delete }) => (Delete ? `${slot} replica ${Delete.RegionName}` : [])),
        ...(input.StreamSpecification?.StreamEnabled === false ? [`${slot} stream`] : []),
      ];
    default:
      return [];
  }
}

/** The capacities that a write changes, each with the target that could hold it. */
function capacitiesSetBy({ action, input }: Call & { input }, slot: Slot, facts: Facts) {
  if (slot === "service")
    return /DesiredCount/.test(input.PatchDocument ?? "") && input.TypeName === SERVICE.typeName
      ? [{ fact: "service count", target: SERVICE_SCALING }]
      : [];
  if (action !== "UpdateTable" || input.BillingMode || !input.ProvisionedThroughput) return [];
  return ["Read", "Write"]
    .filter((unit) => input.ProvisionedThroughput[`${unit}CapacityUnits`] !== facts.get(`${slot} ${unit}`))
    .map((unit) => ({ fact: `${slot} ${unit}`, target: `${slot} scaling ${HOME} table ${unit}` }));
}

export class WriteJudge {
  readonly #history: History;
  /** By the write itself: when it may be sent again, and whether that holds for a later run too. */
  readonly #failures = new Map<
    string,
    { slot: Slot; failedAt: number; until: number; untilIfWhole: number; lasts: boolean; deniedSince?: number }
  >();
  /** The slots that were edited, written to or meddled with, and have not been settled for an hour since. */
  readonly recentlyChanged = new Set<Slot>();

  constructor(history: History) {
    this.#history = history;
  }

  /** A new run tries once more, and after one with a fault, a failure may not have been stored. */
  endRun(wasStored: boolean) {
    for (const [key, { lasts }] of this.#failures) if (!lasts || !wasStored) this.#failures.delete(key);
  }

  noteEdit(slot: Slot) {
    this.recentlyChanged.add(slot);
    for (const [key, failure] of this.#failures)
      if (failure.slot === slot || !isTable(slot)) this.#failures.delete(key);
  }

  judge(sent: Sent) {
    const { call, facts } = sent;
    const slot = slotIn(call, facts);
    if (!slot) return;
    const history = this.#history;
    const isRacing = () =>
      call.at - (history.meddledAt.get(slot) ?? 0) < RACE && history.allow(slot, "a write raced with the outsider's");
    const isMisled = () => sent.isMisled && history.allow(slot, "a stale read or a clock jump hid an earlier write");
    if (/Replica/.test(JSON.stringify(call.input))) history.replicated.add(slot);
    this.#judgeRetries(sent, slot);
    if (/will not change|already (en|dis)abled/.test(call.error?.message ?? "") && !isRacing() && !isMisled())
      throw new Violation("quiet", `${call.action} would have changed nothing on ${slot}`);
    if (call.error) return;
    this.recentlyChanged.add(slot);
    if (call.region === HOME && String(call.input.ResourceId).endsWith(`/index/by-${THEIR_INDEX}`))
      throw new Violation("neighbourly", `${call.action} was sent for someone else's index of ${slot}`);
    // Registering with no tags is an upsert, so it overwrites a target that is too new for reads to show.
    const overwritten = call.action === "RegisterScalableTarget" ? scalingFactOf(call.region, call.input) : "";
    if (history.foreign.has(overwritten) && isRacing()) history.foreign.delete(overwritten);
    if (call.action === "CreateResource" && String(call.input.TypeName).endsWith("::ScalableTarget"))
      history.targetRequestedAt.set(scalingFactOf(call.region, JSON.parse(String(call.input.DesiredState))), call.at);
    const isOfTable = call.service === "dynamodb" && call.region === HOME;
    if (isOfTable && history.foreign.has(`${slot} id`) && facts.has(slot) && !isRacing())
      throw new Violation("neighbourly", `${call.action} was sent to someone else's ${slot}`);
    if (isOfTable && !history.stack[slot] && !history.prune)
      throw new Violation("neighbourly", `${call.action} was sent to ${slot}, which is not in the files`);
    const scaled = capacitiesSetBy(call, slot, facts).find(
      ({ target }) => facts.has(target) && (history.foreign.has(target) || history.wanted().has(target)),
    );
    // A role that may not ask Auto Scaling must still be able to set a service's count.
    const isHidden = () =>
      slot === "service" &&
      sent.isScalingHidden &&
      history.foreign.has(scaled.target) &&
      history.allow(slot, "the read of a service's scalable target was denied");
    if (scaled && !isRacing() && !isHidden())
      throw new Violation("neighbourly", `${scaled.fact} was changed under its autoscaler`);
    for (const fact of lossesOf(call, slot, facts)) {
      this.#judgeLoss(fact, slot, facts);
      const wanted = history.wanted();
      if (history.has(`${slot} copy`) && wanted.get(fact) && wanted.get(`${slot} billing`) === "PROVISIONED")
        history.droppedUnderReplica.add(fact);
    }
  }

  #judgeRetries({ call, at, fault, storeFailedAt }: Sent, slot: Slot) {
    const key = JSON.stringify([call.region, call.action, call.input], (name, value) =>
      name === "ClientToken" ? undefined : value,
    );
    const { failedAt, until = 0, untilIfWhole = 0, deniedSince } = this.#failures.get(key) ?? {};
    const wasLost = () =>
      failedAt === storeFailedAt && this.#history.allow(slot, "a failure could not be stored, so its delay was lost");
    const mayPropagate = () =>
      deniedSince !== undefined &&
      at >= (failedAt ?? at) + SECOND &&
      call.at < deniedSince + PROPAGATION &&
      upstreamOf(call, slot).some((other) => this.recentlyChanged.has(other)) &&
      this.#history.allow(slot, "a denial came just after a dependency had changed");
    if (at < until && !wasLost() && !mayPropagate())
      throw new Violation("polite", `${call.action} on ${slot} was tried again ${(until - at) / SECOND} s early`);
    if (at >= until && at < untilIfWhole) this.#history.allow(slot, "a pruned part kept its own retry interval");
    this.#failures.delete(key);
    // A part that has left the files keeps the retry policy that it had.
    const isOfPart = /Deregister|DeleteScalingPolicy|DetachPolicy|"Delete":\{"RegionName|DeleteResource.*Scal/.test(
      key,
    );
    const settings = this.#history.stack[slot] as { slow?: boolean } | undefined;
    const isSlow = settings?.slow === true && (fault === "deny" || fault === "fail");
    const wait = isSlow ? RETRY_AFTER_MINUTES * MINUTE : fault === "deny" && settings ? HOUR : SECOND;
    const failure = {
      slot,
      failedAt: at,
      until: at + (isOfPart ? SECOND : wait),
      untilIfWhole: at + wait,
      lasts: isSlow && !isOfPart,
      // The user's own interval holds even then.
      deniedSince: fault === "deny" && !isSlow ? (deniedSince ?? call.at) : undefined,
    };
    // That a token is taken is the answer that a repeated create asks for, and no failure.
    if (call.error && call.error.code !== "ClientTokenConflictException") this.#failures.set(key, failure);
  }

  #judgeLoss(fact: string, slot: Slot, facts: Facts) {
    const history = this.#history;
    const wanted = history.wanted();
    // Expiry on a table that is still being made has nothing to expire.
    if (fact.endsWith(" ttl") && !history.inService.has(facts.get(`${slot} id`))) return;
    // Consent to a replacement that creates first also covers the old one's deletion, in whichever run that comes.
    const isSuperseded = (slot === "link" || slot === "database") && history.isAgreed(slot);
    if (!history.consent && !isSuperseded) throw new Violation("consent", `${fact} was lost without consent`);
    const isWhole = fact === slot || slot === "database";
    if (isWhole && !history.beingReplaced.has(slot) && history.mustBeKept(slot))
      throw new Violation("consent", `${fact} was deleted against its policy`);
    if (slot === "database") history.forgetDatabase(fact);
    const isReplaced = wanted.get(slot) !== facts.get(slot) && (fact === slot || fact === `${slot} replica ${AWAY}`);
    if (
      wanted.get(fact) !== undefined &&
      wanted.get(fact) === facts.get(fact) &&
      !isReplaced &&
      !facts.has(`${fact} twin`)
    )
      throw new Violation("neighbourly", `${fact} was deleted, though it is as the files declare it`);
  }
}
