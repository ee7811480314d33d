// What the user and the outsider have done so far, from which the judges know what evenkeel may do.
import type { Sandbox } from "../../../src/sandbox/index.ts";
import { type Declared, declaredBy } from "./declared.ts";
import type { Allowance } from "./excuses.ts";
import { type Facts, factsOf, slotOf, thingsOf } from "./facts.ts";
import { meddle } from "./outsider.ts";
import type { Act, Slot, Stack } from "./scenario.ts";

export class History {
  stack: Stack = {};
  declared: Declared[] = [];
  /** Whether reads leave some create-only properties out. */
  hasUnreturned = false;
  consent = false;
  prune = false;
  /** The outsider's own facts, each with its value and the instance that it is on. */
  readonly foreign = new Map<string, { value: unknown; on: unknown }>();
  /** By the sandbox's clock. */
  readonly meddledAt = new Map<Slot, number>();
  /** The policies that a slot's record may hold. A run that was cut short may or may not have stored its own. */
  readonly policies = new Map<Slot, Set<string>>();
  /** Those that a policy may have orphaned. They need adopting, and what they had then is no longer evenkeel's. */
  readonly released = new Set<Slot>();
  /** The settings that each slot had in the last run with consent. */
  readonly #agreed = new Map<Slot, string>();
  /** Those whose replacement began with consent, under a policy that allowed it. A later policy is the successor's. */
  readonly beingReplaced = new Set<Slot>();
  /** The ids of the tables that have settled at least once. */
  readonly inService = new Set<unknown>();
  /** The tables that AWS may have given a stream, for their replicas. */
  readonly replicated = new Set<Slot>();

  /** The indexes that evenkeel dropped for a rebuild, from a table that is to be provisioned and has the outsider's replica. */
  readonly droppedUnderReplica = new Set<string>();

  /** When evenkeel last asked Cloud Control to create each scalable target. */
  readonly targetRequestedAt = new Map<string, number>();

  /** Those in which the outsider has deleted something. */
  readonly deleted = new Set<Slot>();

  /** Those for which a create with no owner tag was sent in a run that had a fault or was cut short. */
  readonly unconfirmed = new Set<Slot>();
  /** Those that were created and have not settled since. */
  readonly unsettledSinceCreate = new Set<Slot>();
  /** Those that the outsider deleted while that was so. */
  readonly deletedUnread = new Set<Slot>();
  /** Those that were renamed while a policy kept them, and have not been Synced since. The policy still holds. */
  readonly renamedWhileKept = new Set<Slot>();
  /** Those for which evenkeel has asked whether its create made them. */
  readonly asked = new Set<Slot>();
  /** Each allowance that has kept a slot from failing the seed. */
  readonly allowed = new Map<string, Allowance>();

  /** The unit that each account's last manifest named. */
  readonly declaredParents = new Map<Slot, string | undefined>();
  readonly #renamed = new Map<Slot, boolean>();

  /** Counts an allowance, once for each slot. Call it only where the seed would otherwise fail. */
  allow(slot: Slot, allowance: Allowance) {
    this.allowed.set(`${slot} ${allowance}`, allowance);
    return true;
  }

  declare(stack: Stack) {
    const next = declaredBy(stack);
    for (const [slot, { renamed = false }] of Object.entries(stack) as [Slot, { renamed?: boolean }][]) {
      if (renamed !== (this.#renamed.get(slot) ?? renamed) && this.mayBeKept(slot)) this.renamedWhileKept.add(slot);
      this.#renamed.set(slot, renamed);
    }
    for (const slot of ["shop", "audit"] as const) if (stack[slot]) this.declaredParents.set(slot, stack[slot].parent);
    [this.stack, this.declared] = [stack, next];
    for (const slot of this.slots())
      this.policies.set(slot, new Set([...(this.policies.get(slot) ?? []), this.#policyOf(slot)]));
  }

  beginRun(consent: boolean, prune: boolean) {
    [this.consent, this.prune] = [consent, prune];
    for (const slot of consent ? this.slots() : []) this.#agreed.set(slot, this.#specOf(slot));
    for (const [slot, policies] of this.policies)
      if (prune && !this.stack[slot] && (policies.has("retain") || this.renamedWhileKept.has(slot)))
        this.released.add(slot);
  }

  endRun(facts: Facts) {
    if (!this.isOutdated("database", facts)) this.beingReplaced.delete("database");
    else if (this.consent && !this.mustBeKept("database")) this.beingReplaced.add("database");
  }

  /** Whether something stands in the slot that only a replacement could make into what is declared. */
  isOutdated(slot: Slot, facts: Facts) {
    const wanted = this.wanted();
    return thingsOf(slot).some(
      (thing) => facts.has(`${thing} twin`) || (facts.has(thing) && facts.get(thing) !== wanted.get(thing)),
    );
  }

  /** Whether the last run with consent had the slot's present settings. */
  isAgreed(slot: Slot) {
    return this.#agreed.get(slot) === this.#specOf(slot);
  }

  /** After a run that nothing disturbed. */
  noteStored() {
    for (const slot of this.slots()) this.policies.set(slot, new Set([this.#policyOf(slot)]));
  }

  slots() {
    return Object.keys(this.stack) as Slot[];
  }

  wanted() {
    return new Map(this.declared.flatMap(({ facts }) => Object.entries(facts)));
  }

  mayBeKept(slot: Slot) {
    return this.released.has(slot) || ["retain", "protect"].some((policy) => this.policies.get(slot)?.has(policy));
  }

  mustBeKept(slot: Slot) {
    return [...(this.policies.get(slot) ?? ["manage"])].every((policy) => policy === "retain" || policy === "protect");
  }

  has(foreign: string) {
    return [...this.foreign.keys()].some((fact) => fact.startsWith(foreign));
  }

  /** Forgets what was on a thing that has since gone. */
  prunePast(facts: Facts) {
    for (const [fact, { on }] of this.foreign)
      if (on !== undefined && bearerOf(fact, facts) !== on) this.foreign.delete(fact);
  }

  /** A database has no id by which to tell one instance from the next, so its deletion is noted instead. */
  forgetDatabase(thing: string) {
    for (const fact of this.foreign.keys()) if (fact.startsWith(`${thing} `)) this.foreign.delete(fact);
  }

  meddle(sandbox: Sandbox, act: Act, now: number) {
    this.meddledAt.set(act.slot, now);
    const before = factsOf(sandbox);
    const fact = meddle(sandbox, act, before);
    const facts = factsOf(sandbox);
    // Deleting a unit also detaches its policies.
    const attachment = `guard on ${act.slot}`;
    if (before.has(attachment) && !facts.has(attachment)) this.meddledAt.set("guard", now);
    if (act.act === "replicate") this.replicated.add(act.slot);
    if (act.act === "delete") this.deleted.add(act.slot);
    if (act.act === "delete" && this.unsettledSinceCreate.has(act.slot)) this.deletedUnread.add(act.slot);
    // The outsider may delete what is its own.
    if (act.act === "delete")
      for (const own of this.foreign.keys())
        if (slotOf(own) === act.slot && (!facts.has(own) || act.slot === "database")) this.foreign.delete(own);
    if (fact) this.foreign.set(fact, { value: facts.get(fact), on: bearerOf(fact, facts) });
  }

  #specOf(slot: Slot) {
    return JSON.stringify(this.declared.filter((one) => one.slot === slot).map(({ manifest }) => manifest.spec));
  }

  #policyOf(slot: Slot): string {
    const { policy = "manage", closes = true } = this.stack[slot] as { policy?: string; closes?: boolean };
    return slot === "organization" || (!closes && policy !== "protect") ? "retain" : policy;
  }
}

/** The instance that a tag, an index or a property goes with. Anything else must outlast whatever evenkeel does. */
function bearerOf(fact: string, facts: Facts) {
  const thing = /^(.*) (tag|index) \w+$/.exec(fact)?.[1];
  return thing === undefined || slotOf(fact) === "database" ? undefined : (facts.get(`${thing} id`) ?? "gone");
}
