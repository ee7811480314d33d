// Holds each write that loses data to what the user was shown, and approved.
import type { ResourcePlan } from "../../../src/engine/reconcile/resource-plan.ts";
import type { Call } from "../../../src/sandbox/index.ts";
import { type Declared, slotAt } from "../stack/declared.ts";
import type { Facts } from "../stack/facts.ts";
import { slotIn } from "../stack/judge-writes.ts";
import { Violation } from "../violation.ts";
import type { Slot } from "./scenario.ts";
import { type Data, WHOLE, type World } from "./world.ts";

/** What the manifests ask for, as facts. */
export type Wanted = Declared["facts"];

/** One loss that a plan has shown. */
interface Loss extends Data {
  /** What the manifests then wanted in its place. */
  goal: Wanted[string];
  /** How often the part had gone when this loss was first sent. */
  sentAt?: number;
}

export interface Approval {
  address: string;
  digest: string;
  losses: Loss[];
  /** Whether the successor of a replacement was created under it. The deletion of the old instance may come in any later run. */
  hasSuccessor?: boolean;
}

/** The consent of one run. */
export interface Given {
  approvals: readonly Approval[];
  isBlanket?: boolean;
  /** The losses of the saved plan, or of the one at the prompt. */
  reviewed?: readonly Loss[];
}

const keyOf = ({ instance, part }: Data) => `${instance} ${part}`;

export class ConsentJudge {
  given: Given = { approvals: [] };
  wanted: Wanted = {};
  readonly #world: World;
  readonly #count: (name: string) => void;
  readonly #everGiven = new Set<Approval>();
  /** The data whose successor was created under blanket consent. */
  readonly #deposed = new Set<string>();
  readonly #timesGone = new Map<string, number>();
  #present = new Set<string>();

  constructor(world: World, count: (name: string) => void) {
    this.#world = world;
    this.#count = count;
  }

  /** The plan says which calls lose data. The sandbox and the manifests say what those would lose. */
  lossesIn({ address, steps }: ResourcePlan): Loss[] {
    const calls = steps.filter(({ loses }) => loses !== undefined).map(({ call }) => call);
    const all = this.#world.dataOf(slotAt(address) as Slot).map((data) => ({ ...data, goal: this.wanted[data.fact] }));
    return all.filter(({ part, fact, goal }) =>
      part === WHOLE
        ? calls.some((call) => call.startsWith("Delete"))
        : calls.some((call) => call.startsWith("Update")) && this.#world.factAt(fact) !== goal,
    );
  }

  /** Notes what has gone, so that a part which is made again counts as new data. */
  look(slots: readonly Slot[], facts?: Facts) {
    const present = new Set(slots.flatMap((slot) => this.#world.dataOf(slot, facts)).map(keyOf));
    for (const key of this.#present)
      if (!present.has(key)) this.#timesGone.set(key, (this.#timesGone.get(key) ?? 0) + 1);
    this.#present = present;
  }

  judge(call: Call, facts: Facts) {
    if (call.error) return;
    for (const approval of this.given.approvals) this.#everGiven.add(approval);
    if (call.action === "CreateResource") this.#noteCreate(slotIn(call, facts) as Slot);
    for (const candidates of this.#world.lostBy(call, facts)) {
      const objections = candidates.map((data) => this.#objectionTo(data));
      if (objections.every(Boolean))
        throw new Violation("consent", `${call.action} lost ${candidates[0].fact}, ${objections[0]}`);
    }
  }

  #noteCreate(slot: Slot) {
    if (this.given.isBlanket) for (const data of this.#world.dataOf(slot)) this.#deposed.add(keyOf(data));
    for (const approval of this.given.approvals)
      if (slotAt(approval.address) === slot && approval.losses.some((loss) => this.#present.has(keyOf(loss))))
        approval.hasSuccessor = true;
  }

  #objectionTo(data: Data): string | undefined {
    const { approvals, isBlanket, reviewed } = this.given;
    const [key, isSame] = [keyOf(data), (loss: Loss) => keyOf(loss) === keyOf(data)];
    if (reviewed && !reviewed.some(isSame)) return "which the reviewed plan did not show";
    if (isBlanket || this.#deposed.has(key)) return undefined;

    const usable = [...this.#everGiven].filter((one) => approvals.includes(one) || one.hasSuccessor);
    const approved = usable.flatMap(({ losses }) => losses.filter(isSame));
    if (approved.length === 0) return "and no approval names that on this instance";
    const timesGone = this.#timesGone.get(key) ?? 0;
    const unspent = approved.filter(({ sentAt = timesGone }) => sentAt === timesGone);
    if (unspent.length === 0) return "by an approval that had been used already";
    const fitting = unspent.filter(({ goal }) => data.part !== WHOLE || goal === this.wanted[data.fact]);
    if (fitting.length === 0) return "for another change than the one that was approved";
    for (const loss of fitting) loss.sentAt = timesGone;
    this.#count("losses that a digest approved");
    return undefined;
  }
}
