// The things that the modules make, and the backend that may hold their states.
import { SECRET } from "./declared.ts";
import type { Act } from "./scenario.ts";

export interface Thing {
  workspace: string;
  address: string;
  attributes: { id: string; zone: string; size: string | null; password: string | null; token: string };
  /** Whether its create failed after it was made. */
  isUnfinished?: boolean;
}

export interface Lock {
  id: string;
  who: string;
  createdAt: number;
  /** Undefined for the outsider's. */
  holder?: { hasEnded: boolean; hasBegun: boolean };
}

export class World {
  things: Thing[] = [];
  readonly states = new Map<string, string>();
  readonly locks = new Map<string, Lock>();
  #ids = 0;

  id(prefix: string) {
    return `${prefix}-${String(++this.#ids).padStart(4, "0")}`;
  }

  of(workspace: string, address?: string) {
    return this.things.filter((one) => one.workspace === workspace && (address ?? one.address) === one.address);
  }

  find(id: string) {
    return this.things.find(({ attributes }) => attributes.id === id);
  }

  create(workspace: string, address: string, values): Thing {
    const thing = { workspace, address, attributes: { ...values, id: this.id("id"), token: this.id(SECRET) } };
    this.things.push(thing);
    return thing;
  }

  remove(thing: Thing | undefined) {
    this.things = this.things.filter((one) => one !== thing);
  }

  /** The outsider's act. Returns whether it changed anything. `who` is as in a lock. */
  meddle({ slot, thing: name, act }: Act, who: string, now: number): boolean {
    const [thing, text] = [this.of(slot, `thing.${name}`).at(-1), this.states.get(slot)];
    if (act === "lock" || act === "taint") {
      if (text === undefined || this.locks.has(slot)) return false;
      if (act === "lock") return Boolean(this.locks.set(slot, { id: this.id("lock"), who, createdAt: now }));
      const state = JSON.parse(text);
      const resource = state.resources.find((one) => one.name === name);
      if (!resource) return false;
      resource.instances[0].status = "tainted";
      return Boolean(this.states.set(slot, JSON.stringify({ ...state, serial: state.serial + 1 })));
    }
    if (!thing) return false;
    if (act === "delete") this.remove(thing);
    else Object.assign(thing.attributes, act === "move" ? { zone: "z" } : { size: "9" });
    return true;
  }
}
