// On the virtual clock, with AWS's limits on: how close does a run come to the least time that they allow?
import { HOUR, SECOND } from "../src/model/clock.ts";
import { DELAYS } from "../src/sandbox/dynamodb/limits.ts";
import { RATES } from "../src/sandbox/dynamodb/rates.ts";
import { Rig, type RunResult } from "../src/testing/rig.ts";
import { namesOf, tableWithTtlYaml, tableYaml } from "./contenders.ts";

const TABLES = 1000;

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

const leastFor = ({ burst, perSecond }: { burst: number; perSecond: number }, calls = TABLES): number =>
  ((calls - burst) / perSecond) * SECOND;

function report(work: string, { elapsed, calls }: RunResult, least: number): void {
  const throttled = calls.filter(({ error }) => error?.code === "ThrottlingException").length;
  console.log(
    `${work} ${TABLES} tables within the quotas: ${Math.round(elapsed / SECOND)} s, ${(elapsed / least).toFixed(2)} times the least, ` +
      `${Math.round(least / SECOND)} s. ${calls.length} calls, ${throttled} throttled`,
  );
}

export async function reportQuotas(): Promise<void> {
  const manifestsOf = (yamlOf: (name: string) => string): string =>
    namesOf("table", TABLES)
      .map((name) => yamlOf(name))
      .join("---\n");
  const [rig, manifests] = [new Rig(), manifestsOf(tableYaml)];
  report("Create", await rig.settle(manifests), leastFor(RATES.mutations) + DELAYS.create);
  // Turning TTL on is a second change to each table.
  const withTtl = await new Rig().settle(manifestsOf(tableWithTtlYaml));
  report("Create, with TTL,", withTtl, leastFor(RATES.mutations, 2 * TABLES));
  rig.clock.advance(HOUR);
  // Only the documented limits have one for tag reads.
  const documented = new Rig({ quirks: { connectionThrottles: false } }, rig);
  report("Check", await documented.settle(manifests), leastFor(RATES.tagReads));
}
