import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { dump, load } from "js-yaml";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { catalogue } from "../../src/kinds/registry.ts";
import { MINUTE } from "../../src/model/clock.ts";
import { servedOf } from "../../src/operator/crds/served.ts";
import { Metrics } from "../../src/operator/monitoring/metrics.ts";
import { findPromtool, loopbackEnvironment } from "../support/programs.ts";
import { prefix as kubernetes } from "./cluster.ts";

const promtool = findPromtool();
const CHART = fileURLToPath(new URL("../../charts/evenkeel", import.meta.url));

/** In minutes. Until the failure begins, each measure stays just under its threshold. */
const [FAILURE_BEGINS, LEADER_LOST, END] = [70, 150, 175];
const OF_A_LEADER = [
  "EvenkeelCallsFailing",
  "EvenkeelFallingBehind",
  "EvenkeelHoldsDeletions",
  "EvenkeelQueueNotDraining",
  "EvenkeelResourcesBlocked",
  "EvenkeelResourcesNotReady",
  "EvenkeelResourcesNotSynced",
  "EvenkeelThrottled",
];
const FIRING: [number, string[]][] = [
  [FAILURE_BEGINS - 1, []],
  [FAILURE_BEGINS + 5, ["EvenkeelHoldsDeletions"]],
  [FAILURE_BEGINS + 20, ["EvenkeelHoldsDeletions", "EvenkeelResourcesBlocked"]],
  [LEADER_LOST - 1, OF_A_LEADER],
  [END, ["EvenkeelHasNoLeader"]],
];

const firingAt = ([minute, names]: [number, string[]]) => ({
  expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
  eval_time: `${minute}m`,
  exp_samples: names.map((name) => ({ labels: `{alertname="${name}"}`, value: 1 })),
});

/** One pod's metrics as Prometheus labels them, each with its value. */
const seriesOf = (pod: string, text: string) =>
  [...text.matchAll(/^((?:evenkeel|crossplane)\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name, own, value]) => [
    `${name}{${[`job="evenkeel-metrics",namespace="ops",pod="${pod}"`, own ?? []].flat()}}`,
    value,
  ]);

/** What the operator's own exporter gives on a leader and on a standby: each series, with its value at each minute. */
async function history(): Promise<Map<string, (string | undefined)[]>> {
  const kinds = servedOf(catalogue).managed.slice(0, 1);
  const [first, standby, series] = [new Metrics(kinds), await new Metrics(kinds).render(undefined), new Map()];
  for (let minute = 0; minute <= END; minute++) {
    const isWell = minute < FAILURE_BEGINS;
    const calls = { ok: 30, permanent: isWell ? 10 : 20, throttled: isWell ? 5 : 7 };
    for (const [result, count] of minute < LEADER_LOST ? Object.entries(calls) : [])
      for (let call = 0; call < count; call++)
        first.noteCall(
          { service: "dynamodb", action: "DescribeTable" },
          result === "ok" ? undefined : { class: result },
        );
    const objects = [{ api: kinds[0], isReady: isWell, synced: { status: isWell ? "True" : "False" } }];
    const stats = isWell
      ? { objects, depth: 500, lag: 10 * MINUTE, blocked: 0, held: 0 }
      : { objects, depth: 501, lag: 11 * MINUTE, blocked: 1, held: 1 };
    const replicas = { first: await first.render(minute < LEADER_LOST ? stats : undefined), standby };
    for (const [pod, { text }] of Object.entries(replicas))
      for (const [key, value] of seriesOf(pod, text))
        series.set(key, Object.assign(series.get(key) ?? [], { [minute]: value }));
  }
  return series;
}

describe.skipIf(!kubernetes || !promtool)("the chart's alerts", () => {
  let folder: string;
  const options = () => ({ cwd: folder, env: loopbackEnvironment({ HOME: folder }) });
  const run = async (program: string, ...args: string[]) =>
    (await promisify(execFile)(program, args, options())).stdout;

  async function writeRules(file: string, ...values: string[]) {
    const flags = [
      "-n",
      "ops",
      "--set=prometheusRule.enabled=true",
      "--show-only=templates/prometheus-rule.yaml",
      ...values,
    ];
    const { spec } = load(await run(join(kubernetes ?? "", "bin", "helm"), "template", "evenkeel", CHART, ...flags));
    writeFileSync(join(folder, file), dump(spec));
  }

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "evenkeel-alerts-"));
    await writeRules("rules.yaml");
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  it("pass promtool's check, and each is one that is seen to fire", async () => {
    const checked = await run(promtool ?? "", "check", "rules", "--lint-fatal", "rules.yaml");
    expect(checked).toContain(`SUCCESS: ${new Set(FIRING.flatMap(([, names]) => names)).size} rules found`);
  });

  it("fire only once their cause has lasted, on the metrics that the operator exports", async () => {
    const test = {
      interval: "1m",
      input_series: [...(await history())].map(([key, values]) => ({
        series: key,
        values: Array.from(values, (value) => value ?? "_").join(" "),
      })),
      promql_expr_test: FIRING.map(firingAt),
    };
    writeFileSync(join(folder, "test.yaml"), dump({ rule_files: ["rules.yaml"], tests: [test] }));
    expect(await run(promtool ?? "", "test", "rules", "test.yaml")).toContain("SUCCESS");
  });

  it("add up the objects of sharded replicas, and report an account that none has", async () => {
    await writeRules("sharded.yaml", "--set=shardBy=account");
    const kinds = servedOf(catalogue).managed.slice(0, 1);
    const objectsOf = (...ready: boolean[]) =>
      ready.map((isReady) => ({ api: kinds[0], isReady, synced: { status: "True" } }));
    const shards = { accounts: new Map(), unassigned: 1 };
    // The largest count of objects equals the largest count of Ready ones.
    const replicas = Object.entries({ a: objectsOf(true, true), b: objectsOf(false) }).map(async ([pod, objects]) => {
      const { text } = await new Metrics(kinds).render({ objects, shards, depth: 0, lag: 0, blocked: 0, held: 0 });
      return seriesOf(pod, text).map(([series, value]) => ({ series, values: `${value}x70` }));
    });
    const firing = ["EvenkeelAccountsUnassigned", "EvenkeelResourcesNotReady"];
    const test = {
      interval: "1m",
      input_series: (await Promise.all(replicas)).flat(),
      promql_expr_test: [firingAt([65, firing])],
    };
    writeFileSync(join(folder, "sharded-test.yaml"), dump({ rule_files: ["sharded.yaml"], tests: [test] }));
    expect(await run(promtool ?? "", "test", "rules", "sharded-test.yaml")).toContain("SUCCESS");
  });
});
