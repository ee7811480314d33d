import { SECOND } from "../../../src/model/clock.ts";
import type { Suite } from "../suite.ts";
import { EXCUSES } from "./excuses.ts";
import { Play } from "./play.ts";
import { type Scenario, scenarioOf } from "./scenario.ts";

const TRAITS = ["choosesIds", "storesOwner", "isRepeatable", "isSlow", "losesData", "lagsLong", "mutates"];

const suite: Suite<Scenario, Play> = {
  scenarioOf,
  historyOf: (scenario) => new Play(scenario),
  excuses: EXCUSES,
  plainest: {
    ...{ pause: SECOND, times: 1, value: 0, crash: undefined, storeFault: undefined },
    ...Object.fromEntries([...TRAITS, "consent", "prune", "lands", "releases"].map((name) => [name, false])),
  },
};

export default suite;
