import { optional } from "../small/arbitraries.ts";
import type { Suite } from "../suite.ts";
import { EXCUSES } from "./excuses.ts";
import { Play } from "./play.ts";
import { type Scenario, scenarioOf } from "./scenario.ts";

const suite: Suite<Scenario, Play> = {
  scenarioOf,
  historyOf: (scenario) => new Play(scenario),
  excuses: EXCUSES,
  plainest: { startsAfter: 0, command: "apply", skew: 0, adopts: false, ...optional("omits") },
};

export default suite;
