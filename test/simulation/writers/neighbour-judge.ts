// Holds two stacks to their own resources. The owner tag in the sandbox says whose each is.
import { SECOND } from "../../../src/model/clock.ts";
import type { Call } from "../../../src/sandbox/index.ts";
import { Violation } from "../violation.ts";
import { RACED } from "./excuses.ts";
import type { Process } from "./process.ts";
import { slotOfSort, sortOfCall, type Thing } from "./resources.ts";

/** No API lets a write be conditional on what was read, and reads show a new tag late. */
const RACE = 10 * SECOND;

export class NeighbourJudge {
  /** The sorts that one stack has adopted from the other. */
  readonly adopted = new Set<string>();
  readonly #adopts: (stack: string) => boolean;
  readonly #allow: (slot: string, excuse: string) => void;
  /** By sort and stack: when it last created or tagged one. */
  readonly #claimedAt = new Map<string, number>();
  /** A scaling policy takes no tags, so it belongs to the stack that put it first. */
  #policyOwner: string | undefined;

  constructor(adopts: (stack: string) => boolean, allow: (slot: string, excuse: string) => void) {
    this.#adopts = adopts;
    this.#allow = allow;
  }

  /** `things` are as they were just before the write. `readBefore` is when its sender can last have read. */
  judge({ stack, name }: Process, call: Call, things: readonly Thing[], readBefore: number) {
    if (call.error) return;
    const sort = sortOfCall(call);
    const thing = things.find((one) => one.sort === sort);
    const isNew = !thing || call.action === "CreateResource";
    if (sort === "policy" && isNew) this.#policyOwner = stack;
    const owner = sort === "policy" ? this.#policyOwner : thing?.owner;
    const isClaim = isNew || JSON.stringify(call.input).includes(`${stack}/`);
    if (isClaim) this.#claimedAt.set(`${sort} ${stack}`, call.at);
    if (isNew || owner === undefined || owner === stack) return;
    // An adoption may begin with any write, a replacement's deletion included.
    if (this.#adopts(stack)) {
      this.adopted.add(sort);
      return;
    }
    if (readBefore - (this.#claimedAt.get(`${sort} ${owner}`) ?? 0) < RACE) return this.#allow(slotOfSort(sort), RACED);
    throw new Violation("neighbourly", `${name} sent ${call.action} for the ${sort} of ${owner}`);
  }
}
