// On the virtual clock, with AWS's limits on: how close does a run come to the least time that they allow?
import { HOUR, SECOND } from "../src/model/clock.ts";
import { DELAYS, RATES } from "../src/sandbox/dynamodb/limits.ts";
import { Rig, type RunResult } from "../src/testing/rig.ts";
import { namesOf, tableYaml } from "./contenders.ts";

const TABLES = 1000;

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

const leastFor = ({ burst, perSecond }: { burst: number; perSecond: number }): number =>
  ((TABLES - burst) / perSecond) * SECOND;

function report(work: string, { elapsed, calls }: RunResult, least: number): void {
  const throttled = calls.filter(({ error }) => error?.code === "ThrottlingException").length;
  console.log(
    `${work} ${TABLES} tables within the quotas: ${Math.round(elapsed / SECOND)} s, ${(elapsed / least).toFixed(2)} times the least, ` +
      `${Math.round(least / SECOND)} s. ${calls.length} calls, ${throttled} throttled`,
  );
}

export async function reportQuotas(): Promise<void> {
  const rig = new Rig();
  const manifests = namesOf("table", TABLES)
    .map((name) => tableYaml(name))
    .join("---\n");
  report("Create", await rig.settle(manifests), leastFor(RATES.mutations) + DELAYS.create);
  rig.clock.advance(HOUR);
  report("Check", await rig.settle(manifests), leastFor(RATES.tagReads));
}
