import type { Suite } from "../suite.ts";
import { EXCUSES } from "./excuses.ts";
import { Play } from "./play.ts";
import { type Scenario, scenarioOf } from "./scenario.ts";

const suite: Suite<Scenario, Play> = {
  scenarioOf,
  historyOf: (scenario) => new Play(scenario),
  excuses: EXCUSES,
  plainest: {
    ...{ credentials: "operator", limit: 0, calm: 60_000, restarts: false, lastOrder: undefined },
    ...{ after: 40_000, gap: 0, lag: 0, down: 0, skip: 0, times: 1 },
  },
};

export default suite;
