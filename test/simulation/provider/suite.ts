import { SECOND } from "../../../src/model/clock.ts";
import type { Suite } from "../suite.ts";
import { EXCUSES } from "./excuses.ts";
import { Play } from "./play.ts";
import { type Scenario, scenarioOf } from "./scenario.ts";

const suite: Suite<Scenario, Play> = {
  scenarioOf,
  historyOf: (scenario) => new Play(scenario),
  excuses: EXCUSES,
  plainest: {
    ...{ pause: 10 * SECOND, times: 1, consent: false, prune: false, ownerTag: true, orphans: false, onlyPlans: false },
    ...{ rollsBack: false, meanwhile: undefined, storeFault: undefined, removalFault: undefined },
  },
};

export default suite;
