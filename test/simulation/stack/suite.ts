import { SECOND } from "../../../src/model/clock.ts";
import type { Suite } from "../suite.ts";
import { ALLOWANCES, CEILINGS, ENDINGS } from "./excuses.ts";
import { Play } from "./play.ts";
import { type Scenario, scenarioOf } from "./scenario.ts";

const OPTIONAL = ["watch", "meanwhile", "crash", "storeFault", "removalFault"];
const QUIRKS = ["emptyPages", "notFoundAfterCreate", "notFoundAfterCloudControlCreate", "replicaEntryDelay"];

const suite: Suite<Scenario, Play> = {
  scenarioOf,
  historyOf: (scenario) => new Play(scenario),
  excuses: Object.fromEntries(
    Object.entries({ ...ENDINGS, allowed: ALLOWANCES }).map(([group, names]) => [
      group,
      { names, ceiling: CEILINGS[group] },
    ]),
  ),
  plainest: {
    ...{ pause: 10 * SECOND, times: 1, consent: false, prune: false, ownerTag: true, unreturned: false },
    ...Object.fromEntries([...OPTIONAL, ...QUIRKS].map((name) => [name, undefined])),
  },
};

export default suite;
