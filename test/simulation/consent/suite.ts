import { SECOND } from "../../../src/model/clock.ts";
import { optional } from "../small/arbitraries.ts";
import type { Suite } from "../suite.ts";
import { ADOPTED_UNLIKE, NAME_TAKEN, Play } from "./play.ts";
import { type Scenario, scenarioOf } from "./scenario.ts";

const suite: Suite<Scenario, Play> = {
  scenarioOf,
  historyOf: (scenario) => new Play(scenario),
  excuses: { "stopped for a person": { names: [ADOPTED_UNLIKE, NAME_TAKEN], ceiling: 5 } },
  plainest: {
    ...{ pause: 10 * SECOND, command: "apply", times: 1, isNamed: false, tidies: false, adopts: false, repeats: false },
    ...optional("losesState", "between", "meanwhile", "afterwards", "fault", "crash", "storeFault"),
  },
};

export default suite;
