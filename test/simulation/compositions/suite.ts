import { MINUTE } from "../../../src/model/clock.ts";
import type { Suite } from "../suite.ts";
import { EXCUSES } from "./excuses.ts";
import { Play } from "./play.ts";
import { type Scenario, scenarioOf } from "./scenario.ts";

const OPTIONAL = ["move", "deletion", "functionFault", "crash", "storeFault"];

const suite: Suite<Scenario, Play> = {
  scenarioOf,
  historyOf: (scenario) => new Play(scenario),
  excuses: EXCUSES,
  plainest: {
    ...{ pause: MINUTE, times: 1, consent: false, prune: false, losesState: false, destroys: false },
    ...Object.fromEntries(OPTIONAL.map((name) => [name, undefined])),
  },
};

export default suite;
