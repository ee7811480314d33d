import { SECOND } from "../../../src/model/clock.ts";
import { optional } from "../small/arbitraries.ts";
import type { Suite } from "../suite.ts";
import { Play } from "./play.ts";
import { type Scenario, scenarioOf } from "./scenario.ts";

const suite: Suite<Scenario, Play> = {
  scenarioOf,
  historyOf: (scenario) => new Play(scenario),
  excuses: {},
  plainest: {
    ...{
      pause: 10 * SECOND,
      command: "apply",
      prune: true,
      isAbrupt: false,
      undoes: false,
      isLeft: false,
      startsSettled: false,
      times: 1,
    },
    ...optional("drift", "echo", "removalEcho", "fault", "crash", "storeFault"),
  },
};

export default suite;
