import { SECOND } from "../../../src/model/clock.ts";
import type { Suite } from "../suite.ts";
import { EXCUSES } from "./excuses.ts";
import { Play } from "./play.ts";
import { type Scenario, scenarioOf } from "./scenario.ts";

const FLAGS = ["consent", "rollsBack", "prune", "retryNow", "elsewhere", "losesFolder", "sharedState"];

const suite: Suite<Scenario, Play> = {
  scenarioOf,
  historyOf: (scenario) => new Play(scenario),
  excuses: EXCUSES,
  plainest: {
    ...{ pause: 10 * SECOND, command: "apply", meanwhile: undefined, storeFault: undefined, removalFault: undefined },
    ...Object.fromEntries(FLAGS.map((name) => [name, false])),
  },
};

export default suite;
