import { beforeAll, describe, it } from "vitest";
import { hasPrograms } from "../support/moto.ts";
import { type Bed, REGIONS, startBed } from "../support/rig.ts";
import { goThroughLifeCycle } from "./cycle.ts";
import { killAtEveryWrite } from "./kills.ts";
import type { Sample } from "./samples.ts";
import { Subject } from "./subject.ts";

/** moto's GetResources fails in these. */
const WITHOUT_TAGGING_API = ["ap-east-1", "ap-southeast-4", "eu-south-2"];

export function describeSamples(samples: readonly Sample[], killed: readonly Sample[]): void {
  let bed: Bed;
  const free = REGIONS.filter((region) => !WITHOUT_TAGGING_API.includes(region));

  beforeAll(async () => {
    if (!hasPrograms) return undefined;
    bed = await startBed({ MOTO_IAM_LOAD_MANAGED_POLICIES: "false" });
    return bed.stop;
  });

  async function inRegion(sample: Sample, work: (fresh: () => Subject) => Promise<void>): Promise<void> {
    const region = free.shift();
    if (!region) throw new Error("more samples are running than there are regions");
    await work(() => new Subject(sample, bed.rig(region))).finally(() => free.push(region));
  }

  describe.skipIf(!hasPrograms).concurrent("on moto,", () => {
    for (const sample of samples)
      it(`${sample.kind} goes through its life cycle`, () => inRegion(sample, (fresh) => goThroughLifeCycle(fresh())));
    for (const sample of killed)
      it(`${sample.kind} survives a kill at every write`, () => inRegion(sample, killAtEveryWrite));
  });
}
