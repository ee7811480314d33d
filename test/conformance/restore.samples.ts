import { SECOND } from "../../src/model/clock.ts";
import { ON_DEMAND, table } from "../support/manifests.ts";
import { copy, FROM_S3, RECOVERABLE } from "../support/restores.ts";
import type { Sample } from "./suite.ts";

const strong = (regionName: string) => ({ regionName, consistencyMode: "STRONG" });

/** Each poll adds points to kill at, and one poll is like the next. At this speed a restore is still polled twice. */
const quick = { speed: 10, quirks: { restoreDuration: 12 * SECOND } };

export const restoreSamples: Sample[] = [
  {
    name: "a table that is restored from a point in time",
    versions: [
      [table(RECOVERABLE)],
      [table(RECOVERABLE), copy({ tags: { team: "shop" }, ttl: { enabled: true, attributeName: "expires" } })],
    ],
    ...quick,
  },
  {
    name: "a table that is imported",
    versions: [[table({ ...ON_DEMAND, ...FROM_S3 })]],
    quirks: { importDuration: 45 * SECOND },
  },
  {
    name: "a strongly consistent table with a witness",
    versions: [
      [table({ ...ON_DEMAND, replica: [strong("eu-west-2")], globalTableWitness: { regionName: "eu-west-3" } })],
    ],
    makes: 2,
    speed: 50,
  },
];
