// What the user and the outsider have done so far, from which the judges know what evenkeel may do.
import type { Excuse } from "./excuses.ts";
import { type Act, kindOf, type Scenario, type Slot, type Stack } from "./scenario.ts";
import { Refusal, type Service } from "./service.ts";

export class History {
  stack: Stack = {};
  consent = false;
  prune = false;
  /** Whether the files say to keep every resource when it is removed. */
  isReleasing = false;
  /** For each slot, whether it is protected. A run that was disturbed may or may not have stored its own answer. */
  readonly protections = new Map<Slot, Set<boolean>>();
  /** The slots for which a create has taken effect. */
  readonly created = new Set<Slot>();
  /** Those that have been created since they last settled. */
  readonly unsettled = new Set<Slot>();
  /** The token of each that the outsider deleted while that was so. */
  readonly deletedUnread = new Map<Slot, string | undefined>();
  /** The topics that the hook has named. */
  readonly targets = new Set<string | undefined>();
  readonly drifted = new Set<Slot>();
  /** Those whose last write of a password may not be in the state. */
  readonly unacknowledged = new Set<Slot>();
  /** Each allowance that has kept a slot from failing the seed. */
  readonly allowed = new Map<string, Excuse>();
  readonly apis: Scenario["apis"];
  readonly service: Service;

  constructor(apis: Scenario["apis"], service: Service) {
    [this.apis, this.service] = [apis, service];
  }

  allow(slot: Slot, excuse: Excuse) {
    this.allowed.set(`${slot} ${excuse}`, excuse);
    return true;
  }

  declare(stack: Stack) {
    this.stack = stack;
    this.targets.add(stack.hook?.target);
    for (const [slot, { protect = false }] of Object.entries(stack))
      this.protections.set(slot as Slot, new Set([...(this.protections.get(slot as Slot) ?? []), protect]));
  }

  noteSettled(slot: Slot) {
    this.unsettled.delete(slot);
    const settings = this.stack[slot];
    if (settings) this.protections.set(slot, new Set([settings.protect ?? false]));
  }

  /** Says whether the service has accepted it. */
  meddle({ slot, act }: Act) {
    const { service } = this;
    const { choosesIds, storesOwner } = this.apis[kindOf(slot)];
    const [thing] = service.in(slot);
    // A plugin shows no fingerprint, so only the owner tells a namesake from the resource that evenkeel has asked for.
    const maySquat = !choosesIds && !this.created.has(slot) && (storesOwner || !this.protections.has(slot));
    if (act === "squat" ? !maySquat : !thing) return false;
    try {
      if (act === "squat") service.create(slot, { zone: "theirs" }, { isForeign: true });
      else if (act === "delete") service.delete(thing.id);
      else service.update(thing.id, act === "drift" ? { size: 9 } : { note: "theirs" });
    } catch (error) {
      if (error instanceof Refusal) return false;
      throw error;
    }
    if (act === "drift") this.drifted.add(slot);
    if (act === "delete" && this.unsettled.has(slot)) this.deletedUnread.set(slot, thing.token);
    return true;
  }
}
