// What has happened so far, from which the judges know what evenkeel may do.
import type { Excuse } from "./excuses.ts";
import { callsFunction, isBroken, partIn, type Wanted, wantedIn } from "./model.ts";
import { type ClaimName, type Files, NO_FILES } from "./scenario.ts";
import type { Thing } from "./world.ts";

const NAMESAKES = [
  ["orders", "namesake"],
  ["namesake", "orders"],
] as const;

export class History {
  files = NO_FILES;
  wanted = new Map<string, Wanted>();
  consent = false;
  prune = false;
  /** Whether the function fails at every call of this run. */
  isFunctionDown = false;
  /** Each slot that has been declared, with its claim. */
  readonly slots = new Map<string, ClaimName>();
  /** The claim of each output that a resource has had. */
  readonly outputs = new Map<string, ClaimName>();
  /** The slot of each name that a resource has had. */
  readonly holders = new Map<string, string>();
  /** The name of each table, until a run is asked to prune it. */
  readonly tableNames = new Map<string, string>();
  /** The names of what existed when the state was lost, and has not settled since. */
  readonly forgotten = new Set<string>();
  /** The slots whose claim was paused, and which have not settled since. */
  readonly paused = new Set<string>();
  /** The names of what existed when the state was lost, whether or not it has settled since. */
  readonly survivors = new Set<string>();
  /** The claims that have had no uid while only AWS knew of a table of their namesake. */
  readonly inDoubt = new Set<ClaimName>();
  /** The slots that an allowance has kept from failing the seed. */
  readonly allowed = new Map<string, Excuse>();

  beginRun(files: Files, consent: boolean, prune: boolean, isFunctionDown: boolean) {
    Object.assign(this, { files, wanted: wantedIn(files), consent, prune, isFunctionDown });
    for (const { slot, claim } of this.wanted.values()) this.slots.set(slot, claim);
    for (const { slot, claim } of this.wanted.values()) if (files.claims[claim]?.paused) this.paused.add(slot);
    for (const slot of this.tableNames.keys()) if (prune && !this.wanted.has(slot)) this.tableNames.delete(slot);
    for (const [claim, namesake] of NAMESAKES) {
      const hasLostTable = [...this.forgotten].some((name) => this.holders.get(name)?.startsWith(`table ${namesake}.`));
      if (hasLostTable && files.claims[claim] && !files.claims[claim].hasUid) this.inDoubt.add(claim);
    }
  }

  /** Whether nothing of the claim may be written to. */
  isHeld(name: ClaimName) {
    const claim = this.files.claims[name];
    if (!claim) return false;
    return claim.paused || isBroken(this.files, claim) || (this.isFunctionDown && callsFunction(this.files, claim));
  }

  /** Whether Crossplane's function would skip a required patch that has no value. Call it only where the seed would fail. */
  allowsSkip({ slot, claim, part, byFunction }: Wanted) {
    const hasExisted = [...this.holders.values()].some((one) => this.slots.get(one) === claim && partIn(one) === part);
    const isAllowed = hasExisted && !byFunction && callsFunction(this.files, this.files.claims[claim] ?? {});
    if (isAllowed) this.allowed.set(slot, "a required patch is skipped for a resource that exists");
    return isAllowed;
  }

  /** The claims of which a resource has left the files while its record may still say that it is paused. */
  removedWhilePaused() {
    return [...this.paused].filter((slot) => !this.wanted.has(slot)).map((slot) => this.slots.get(slot));
  }

  loseState(things: Thing[]) {
    for (const { name } of things) for (const names of [this.forgotten, this.survivors]) names.add(name);
  }

  /** A resource whose id AWS chose cannot be found again, so another takes its slot. */
  isLost({ kind, name }: Thing) {
    return kind === "key" && this.forgotten.has(name);
  }
}
