// One round's faults, which strike at the scripted tofu's points.
import { SECOND } from "../../../src/model/clock.ts";
import type { Bed } from "../evenkeel-process.ts";
import type { Child } from "./child.ts";
import type { ScriptedMachine } from "./machine.ts";
import { TofuError } from "./planning.ts";
import type { Fault } from "./scenario.ts";

/** Long enough for tofu to save, and for a run that follows a crash to find it still at work. */
const SLOW = 21 * SECOND;
/** Longer than the deadline, and than that with the time to stop. */
const [HANG, FREEZE] = [50 * SECOND, 170 * SECOND];

const isForSave = ({ type }: Fault) => type.endsWith("-save");

export class Faults {
  readonly #bed: Bed;
  readonly #machine: ScriptedMachine;
  readonly #left: Set<Fault>;
  readonly #points = { apply: 0, read: 0 };

  constructor(bed: Bed, machine: ScriptedMachine, faults: readonly Fault[]) {
    [this.#bed, this.#machine, this.#left] = [bed, machine, new Set(faults)];
  }

  async point(child: Child, name: string): Promise<string | undefined> {
    const sort = child.args[0] === "apply" ? "apply" : "read";
    const number = this.#points[sort]++;
    const fault = [...this.#left].find(
      (one) => one.in === sort && one.at <= number && (name === "save" ? one.type !== "fail" : !isForSave(one)),
    );
    if (fault) {
      this.#left.delete(fault);
      this.#bed.count(`${fault.type} in ${sort === "apply" ? "an apply" : "another command"}`);
      this.#bed.tell(`  ${fault.type}`);
      if (isForSave(fault)) return fault.type;
      await this.#strike(child, fault.type);
    }
    await child.sleep(0);
    if (child.interruption.signal.aborted && name !== "save") throw new TofuError("execution halted");
    return undefined;
  }

  async #strike(child: Child, type: string) {
    if (type === "fail") throw new TofuError("The provider has failed");
    if (type === "interrupt") child.parent.stop.abort();
    if (type === "crash" || type === "power-cut") child.parent.kill();
    if (type === "power-cut") for (const one of this.#machine.children) one.end(null);
    if (type === "kill") child.end(null);
    if (type === "slow" || type === "crash") await child.sleep(SLOW);
    if (type === "hang") await child.sleep(HANG, child.interruption.signal);
    if (type === "freeze") await child.sleep(FREEZE);
  }
}
