// Judges each write as it reaches the world, and the world after each run.
import { SECOND } from "../../../src/model/clock.ts";
import type { Bed } from "../evenkeel-process.ts";
import { Violation } from "../violation.ts";
import { type Stack, valuesOf } from "./declared.ts";
import { PUT_BACK, RACED, REPEATED, STALE } from "./excuses.ts";
import { fieldsOf, forcesNew, SECRET, TYPES } from "./types.ts";
import type { Resource, World, Write } from "./world.ts";

export const OWNER_TAG = "tags.evenkeel.dev/owner";

const LOSES_NO_REPLY = ["throttle", "deny", "stale", "hang"];

export interface Run {
  onlyPlans: boolean;
  consent: boolean;
  /** The types of fault that have struck. */
  struck: ReadonlySet<string>;
}

export function judgeSecrecy(what: string, value: unknown) {
  if (JSON.stringify(value)?.includes(SECRET)) throw new Violation("secrecy", `${what} has a secret in the clear`);
}

export class Judge {
  stack: Stack = {};
  /** Each excuse that a slot has had, as `SLOT EXCUSE`. */
  readonly allowed = new Map<string, string>();
  /** The slots with a create whose result evenkeel may not have stored. */
  readonly unanswered = new Set<string>();
  /** The slots that a run has been disturbed in while it was writing them. */
  readonly #interrupted = new Set<string>();
  /** What the provider has been asked to apply in this run. */
  #applies: { method: string; slot: string }[] = [];
  readonly #bed: Bed;
  readonly #world: World;
  #run: Run;
  #wasCutShortWithConsent = false;
  /** As `SLOT PATH`. */
  readonly #everDeclared = new Set<string>();
  /** Those whose replacement has had consent. */
  readonly #agreed = new Set<Resource>();
  /** Those for which a replacement has been made. */
  readonly #succeeded = new Set<Resource>();
  /** The slots in which the outsider has acted since evenkeel's last read there. */
  readonly #unseen = new Set<string>();
  readonly #meddled = new Set<string>();
  readonly #failures = new Map<string, { at: number; isDenied: boolean }>();

  constructor(bed: Bed, world: World) {
    this.#bed = bed;
    this.#world = world;
    world.onWrite = (write) => this.#judgeWrite(write);
  }

  beginRun(stack: Stack, run: Run) {
    [this.stack, this.#run] = [stack, run];
    for (const set of [this.#failures, this.#unseen, this.#meddled]) set.clear();
    for (const [slot, settings] of Object.entries(stack))
      for (const path of Object.keys(valuesOf(slot, settings))) this.#everDeclared.add(`${slot} ${path}`);
  }

  endRun(isWhole: boolean) {
    const { struck, consent } = this.#run;
    const mayHaveLostReply = !isWhole || [...struck].some((type) => !LOSES_NO_REPLY.includes(type));
    for (const { method, slot } of this.#applies.splice(0)) {
      if (!isWhole || struck.size > 0) this.#interrupted.add(slot);
      if (mayHaveLostReply && method === "create") this.unanswered.add(slot);
    }
    for (const one of consent ? this.#world.resources : []) if (this.#needsReplacement(one)) this.#agreed.add(one);
    // It may have stored the intent of a replacement, and got no further.
    if (!isWhole && consent) this.#wasCutShortWithConsent = true;
  }

  noteMeddling(slot: string) {
    for (const one of Object.keys(TYPES).filter((other) => other === slot || TYPES[other].parent?.slot === slot)) {
      this.#unseen.add(one);
      this.#meddled.add(one);
    }
  }

  noteRequest(method: string, slot: string) {
    if (method === "read") this.#unseen.delete(slot);
    else this.#applies.push({ method, slot });
    if (method === "create" && this.#run.consent) for (const one of this.#world.of(slot)) this.#agreed.add(one);
  }

  noteFailure({ action, input }, fault: string | undefined) {
    this.#failures.set(`${action} ${input.Id}`, { at: this.#bed.clock.now(), isDenied: fault === "deny" });
  }

  judgeCall({ slot, action, input, write, at }) {
    if (!write) return;
    if (this.#run.onlyPlans) throw new Violation("quiet", `a plan sent ${action}`);
    if (action === "Touch") throw new Violation("neighbourly", "a write that the provider made during a read was sent");
    const failure = this.#failures.get(`${action} ${input.Id}`);
    // A denial is tried again after 4 s if the parent has just changed, and after 1 s if the provider died before it could tell.
    const isDenied = failure?.isDenied && ![...this.#run.struck].some((type) => type.startsWith("crash"));
    const delay = !isDenied ? SECOND : TYPES[slot].parent ? 4 * SECOND : Number.POSITIVE_INFINITY;
    if (failure && at < failure.at + delay)
      throw new Violation("polite", `${action} was sent ${at - failure.at} ms after it had failed`);
  }

  /** How the slot's newest resource differs from its manifest. */
  differencesOf(slot: string): string[] {
    const [type, resource] = [TYPES[slot], this.#world.of(slot, "evenkeel").at(-1)];
    if (!resource) return ["it does not exist"];
    const declared = this.#declaredValues(slot);
    const restingValue = (path: string) => {
      const field = fieldsOf(type).find(({ key }) => key === path);
      const isLeft = resource.writers[path] !== "evenkeel" || field?.computed || path === OWNER_TAG;
      return isLeft ? resource.values[path] : field?.values[0];
    };
    return Object.keys({ ...resource.values, ...declared }).filter(
      (path) => (resource.values[path] ?? null) !== (declared[path] ?? restingValue(path) ?? null),
    );
  }

  /** For a slot that a whole run has left `Synced`. */
  judgeSynced(slot: string) {
    const differences = this.differencesOf(slot);
    if (differences.length === 0 || this.#excuses(slot, this.#meddled)) return;
    throw new Violation("honest", `${slot} is Synced, and differs: ${differences}`);
  }

  #declaredValues(slot: string) {
    const { parent } = TYPES[slot];
    const within = parent && { [parent.key]: this.#world.of(parent.slot, "evenkeel").at(-1)?.id };
    return { ...valuesOf(slot, this.stack[slot]), ...within };
  }

  #needsReplacement({ slot, values }: Resource) {
    const declared = this.stack[slot] && this.#declaredValues(slot);
    return declared !== undefined && forcesNew(TYPES[slot]).some((key) => values[key] !== declared[key]);
  }

  #allow(slot: string, excuse: string) {
    this.allowed.set(`${slot} ${excuse}`, excuse);
    return true;
  }

  #excuses(slot: string, meddled: ReadonlySet<string>) {
    if (meddled.has(slot)) return this.#allow(slot, RACED);
    return this.#run.struck.has("stale") && this.#allow(slot, STALE);
  }

  #judgeWrite({ verb, resource, values }: Write) {
    const { slot, id, maker } = resource;
    this.#bed.count(`writes: ${verb}`);
    if (maker === "outsider") {
      if (this.#excuses(slot, this.#unseen)) resource.maker = "evenkeel";
      else throw new Violation("neighbourly", `${verb} was sent to the outsider's ${id}`);
    } else if (verb === "create") this.#judgeCreate(resource);
    else if (verb === "delete") this.#judgeDelete(resource);
    else this.#judgeModify(resource, values);
  }

  #judgeCreate({ slot, id, values }: Resource) {
    const last = this.#world.of(slot, "evenkeel").at(-1);
    if (!last) return;
    if (forcesNew(TYPES[slot]).some((key) => last.values[key] !== values[key])) return void this.#succeeded.add(last);
    const mayHaveSuccessor = this.unanswered.has(slot) || this.#succeeded.has(last);
    const isDeposed = this.#bed.store.records().some((one) => one.replacedBy && one.external?.externalName === last.id);
    if (isDeposed && (mayHaveSuccessor || this.#wasCutShortWithConsent)) this.#allow(slot, PUT_BACK);
    else throw new Violation("accountable", `${id} was created although ${last.id} exists`);
  }

  #judgeDelete(resource: Resource) {
    const { slot, id } = resource;
    const isNewest = resource === this.#world.of(slot, "evenkeel").at(-1);
    // An inline policy holds nothing but what its manifest says.
    if (slot !== "policy" && !this.#run.consent && (isNewest || !this.#agreed.has(resource)))
      throw new Violation("consent", `${id} was deleted without consent`);
    if (isNewest && this.stack[slot] && !this.#needsReplacement(resource))
      throw new Violation("consent", `${id} was deleted, although its manifest needs no replacement`);
  }

  #judgeModify(resource: Resource, values: Write["values"]) {
    const { slot, id, writers } = resource;
    const changed = Object.keys(values).filter((path) => (resource.values[path] ?? null) !== values[path]);
    const theirs = changed.find((path) => writers[path] === "outsider" && !this.#everDeclared.has(`${slot} ${path}`));
    if (theirs) throw new Violation("neighbourly", `${theirs} of ${id} is the outsider's, and was changed`);
    if (changed.length > 0 || this.#excuses(slot, this.#meddled)) return;
    if (!this.#interrupted.has(slot) && this.#run.struck.size === 0)
      throw new Violation("quiet", `a write to ${id} changed nothing`);
    this.#allow(slot, REPEATED);
  }
}
