import type { TestSuite } from "../../definition.ts";
import { KILL_TESTED, LIFE_CYCLE_TESTED } from "./tested.ts";

export function testSuitesOf(name: string): TestSuite[] {
  if (KILL_TESTED.includes(name)) return ["moto-life-cycle", "moto-kills"];
  return LIFE_CYCLE_TESTED.includes(name) ? ["moto-life-cycle"] : [];
}
