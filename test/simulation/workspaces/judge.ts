// Judges each process and each of its acts, and the world after each run.
import { HOUR } from "../../../src/model/clock.ts";
import type { Bed } from "../evenkeel-process.ts";
import { Violation } from "../violation.ts";
import type { Child } from "./child.ts";
import { addressOf, SECRET, thingsOf } from "./declared.ts";
import { RACED, UNFINISHED, UNSTORED } from "./excuses.ts";
import type { Stack } from "./scenario.ts";
import type { Thing, World } from "./world.ts";

/** What the user has let one run do. A process that outlives its run is still judged by this. */
export interface Permission {
  onlyPlans?: boolean;
  consent?: boolean;
  /** The changes of the saved plan, by Workspace. */
  shown?: Map<string, readonly { path: string; from: unknown }[]>;
}

export function judgeSecrecy(what: string, value: unknown) {
  if (JSON.stringify(value)?.includes(SECRET)) throw new Violation("secrecy", `${what} has a secret in the clear`);
}

/** OpenTofu's own state is stored as it is. */
export const judgeRecord = ({ external, ...record }) =>
  judgeSecrecy("a record", [record, { ...external, privateState: { ...external?.privateState, state: undefined } }]);

export class Judge {
  /** By slot and excuse, so that each counts once for a slot. */
  readonly excused = new Map<string, { slot: string; excuse: string }>();
  /** The slots that the outsider has changed during this round. */
  readonly meddled = new Set<string>();
  readonly #bed: Bed;
  readonly #world: World;
  /** By slot: the time before which no process may start, and whether that binds later runs too. */
  readonly #waits = new Map<string, { until: number; settings: string; isLasting: boolean }>();
  #stack: Stack = {};

  constructor(bed: Bed, world: World) {
    [this.#bed, this.#world] = [bed, world];
  }

  excuse(slot: string, excuse: string) {
    this.excused.set(`${slot} ${excuse}`, { slot, excuse });
  }

  /** `keepsWaits` is false if the user asks for a retry, or the last run may not have stored its failure. */
  beginRun(stack: Stack, keepsWaits: boolean) {
    this.#stack = stack;
    for (const [slot, { settings, isLasting }] of this.#waits)
      if (!keepsWaits || !isLasting || settings !== JSON.stringify(stack[slot])) this.#waits.delete(slot);
  }

  noteFailure({ workspace: slot }: Child) {
    const isLasting = Boolean(this.#stack[slot]?.slow);
    const until = this.#bed.clock.now() + (isLasting ? 2 * HOUR : HOUR);
    this.#waits.set(slot, { until, settings: JSON.stringify(this.#stack[slot]), isLasting });
  }

  judgeStart(child: Child, others: readonly Child[], { onlyPlans }: Permission) {
    const { workspace: slot, args } = child;
    const writes = /^(apply|force-unlock|state push)/.test(args.join(" "));
    if (onlyPlans && writes) throw new Violation("quiet", `a plan ran tofu ${args[0]}`);
    if (onlyPlans) return;
    if (others.some((one) => one !== child && !one.hasEnded && one.cwd === child.cwd && one.args[0] === "apply"))
      throw new Violation("accountable", `tofu ${args[0]} began in the folder of an apply that is still running`);
    // A destroy that cannot refresh is tried again without.
    if (args.includes("-refresh=false")) this.#waits.delete(slot);
    if (this.#bed.clock.now() >= (this.#waits.get(slot)?.until ?? 0)) return;
    if (child.parent.hasStoreFailed) this.excuse(slot, UNSTORED);
    else throw new Violation("polite", `tofu ${args[0]} ran for ${slot} too soon after a failure`);
  }

  judgeAct(slot: string, { consent, shown }: Permission, act: string, address = "", thing?: Thing) {
    this.#bed.count(`acts: ${act}`);
    if (act === "apply nothing") throw new Violation("quiet", `a plan of ${slot} that has no change was applied`);
    if (act === "unlock") {
      if (this.#world.locks.get(slot).holder?.hasEnded) return;
      throw new Violation("neighbourly", `the lock of ${slot} was released while its holder was at work`);
    }
    const [twin] = act === "create" ? this.#world.of(slot, address) : [];
    if (twin)
      throw new Violation("accountable", `${address} of ${slot} was created although ${twin.attributes.id} exists`);
    const isShown = ({ path, from }) =>
      act === "delete" ? path === address && from !== null : path.startsWith(address);
    if (shown && !shown.get(addressOf(slot))?.some(isShown))
      throw new Violation("consent", `the saved plan of ${slot} does not ${act} ${address}`);
    if (act !== "delete" || consent) return;
    if (!thing.isUnfinished) throw new Violation("consent", `${address} of ${slot} was deleted without consent`);
    this.excuse(slot, UNFINISHED);
  }

  /** How the slot's things and outputs differ from its module. */
  differenceOf(slot: string): string | undefined {
    const wanted = this.#stack[slot] ? thingsOf(this.#stack[slot]) : {};
    const things = this.#world.of(slot);
    const found = things.map(({ address, attributes: { zone, size, password } }) => [
      address,
      { zone, size, password },
    ]);
    const text = JSON.stringify(found.sort(([a], [b]) => (a < b ? -1 : 1)));
    if (text !== JSON.stringify(Object.entries(wanted))) return text;
    if (things.some(({ isUnfinished }) => isUnfinished)) return "a thing is unfinished";
    const { id } = this.#bed.store.record(addressOf(slot))?.status.atProvider?.outputs ?? {};
    return id === this.#world.of(slot, "thing.a")[0]?.attributes.id ? undefined : `its output id is ${id}`;
  }

  /** For a slot that a whole run has left `Synced`. */
  judgeSynced(slot: string) {
    const difference = this.differenceOf(slot);
    if (difference && this.meddled.has(slot)) this.excuse(slot, RACED);
    else if (difference) throw new Violation("honest", `${slot} is Synced, and differs: ${difference}`);
  }
}
