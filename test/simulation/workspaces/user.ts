// The user, who follows the page on recovering a Workspace, and checks only what evenkeel has named.
import type { Bed } from "../evenkeel-process.ts";
import { addressOf } from "./declared.ts";
import { UNLOCKED, UNTRACKED } from "./excuses.ts";
import type { Judge } from "./judge.ts";
import { parseState } from "./planning.ts";
import type { Stack } from "./scenario.ts";
import type { World } from "./world.ts";

export class User {
  readonly #bed: Bed;
  readonly #world: World;
  readonly #judge: Judge;
  /** By the Workspace's address: all that evenkeel has said of it since its last apply began. */
  readonly #heard = new Map<string, string>();
  readonly #backends = new Set<string>();
  #hasLostEvidence = false;

  constructor(bed: Bed, world: World, judge: Judge) {
    [this.#bed, this.#world, this.#judge] = [bed, world, judge];
  }

  noteDeclared(stack: Stack) {
    for (const [slot, { backend }] of Object.entries(stack)) if (backend) this.#backends.add(slot);
  }

  hasHadBackend(slot: string) {
    return this.#backends.has(slot);
  }

  /** A run's log is out of reach, since its folder has gone or is on another machine. */
  noteLostEvidence() {
    this.#hasLostEvidence = true;
  }

  noteApply(slot: string) {
    this.#heard.delete(addressOf(slot));
  }

  read(address: string, said: unknown) {
    this.#heard.set(address, (this.#heard.get(address) ?? "") + JSON.stringify(said));
  }

  /** What the user does before asking for a retry. */
  deleteUntracked() {
    for (const thing of this.#world.things) {
      const { workspace: slot, address, attributes } = thing;
      const held = this.#bed.store.record(addressOf(slot))?.external?.privateState?.state;
      const states = [held, this.#world.states.get(slot)].map((text) => ({ text, ...parseState(text) }));
      // Of two states, the backend's counts unless it is the older.
      const [own, backend] = states;
      const latest = own.lineage === backend.lineage && own.serial <= backend.serial ? [backend] : states;
      const isTracked = latest.some(({ text }) => text?.includes(attributes.id));
      if (isTracked || !this.#heard.get(addressOf(slot))?.includes(address)) continue;
      this.#bed.tell(`the user deletes ${address} of ${slot}`);
      this.#judge.excuse(slot, UNTRACKED);
      this.#world.remove(thing);
    }
  }

  /** evenkeel must release the others by itself. */
  releaseLocks() {
    for (const [slot, { holder }] of this.#world.locks) {
      if (holder?.hasBegun && !this.#hasLostEvidence) continue;
      this.#bed.tell(`the user releases the lock of ${slot}`);
      this.#judge.excuse(slot, UNLOCKED);
      this.#world.locks.delete(slot);
    }
  }
}
