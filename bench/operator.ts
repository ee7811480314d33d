// One operator, a real API server and many tables: how long until all are Ready, in how much memory, and is it then quiet?

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { Cluster } from "../test/operator/cluster.ts";
import { loopbackEnvironment } from "../test/support/programs.ts";
import { REGIONS } from "./contenders.ts";
import { PROGRAM, peakMemoryOf, startSandbox } from "./processes.ts";

const TABLES = Number(process.argv[2] ?? 10_000);
const POLL_SECONDS = Math.max(10, TABLES / 40);
const PATH = "/apis/dynamodb.evenkeel.dev/v1beta1/namespaces/default/tables";

function tableOf(number: number): object {
  const keys = { hashKey: "id", attribute: [{ name: "id", type: "S" }] };
  const forProvider = {
    region: REGIONS[number % REGIONS.length],
    ...keys,
    billingMode: "PAY_PER_REQUEST",
    tags: { team: "shop" },
  };
  return {
    apiVersion: "dynamodb.evenkeel.dev/v1beta1",
    kind: "Table",
    metadata: { name: `table-${number}` },
    spec: { forProvider },
  };
}

async function startOperator(cluster: Cluster, endpoint: string) {
  const env = loopbackEnvironment({ AWS_ENDPOINT_URL: endpoint, KUBECONFIG: cluster.kubeconfig });
  const args = [
    PROGRAM,
    "operator",
    "--listen",
    "127.0.0.1:0",
    "--poll",
    `${POLL_SECONDS}s`,
    "--operator-namespace",
    "default",
  ];
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "ignore", "pipe"] });
  process.on("exit", () => child.kill("SIGKILL"));
  const lines = createInterface({ input: child.stderr });
  const { url } = JSON.parse((await once(lines, "line"))[0]);
  lines.on("line", (line) => line.includes('"level":"info"') || console.error(line));
  const until = async (metric: RegExp, least: (first: number) => number): Promise<void> => {
    const read = async (): Promise<number> =>
      Number(metric.exec(await (await fetch(`${url}/metrics`)).text())?.[1] ?? 0);
    for (const goal = least(await read()); (await read()) < goal; ) await sleep(2000);
  };
  return { child, until };
}

const cluster = await Cluster.start();
const sandbox = await startSandbox();
try {
  await cluster.kubectl(
    ["apply", "--server-side", "-f", "-"],
    execFileSync(process.execPath, [PROGRAM, "crds"], { encoding: "utf8" }),
  );
  await cluster.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  const operator = await startOperator(cluster, sandbox.url);
  const startedAt = Date.now();
  await pLimit(8).map(Array(TABLES).keys(), async (number) =>
    assert.equal((await cluster.request("POST", PATH, tableOf(number))).status, 201),
  );
  const gauge = (name: string): RegExp => new RegExp(`^crossplane_managed_resource_${name}.*Kind=Table"} (\\d+)`, "m");
  for (const name of ["ready", "synced"]) await operator.until(gauge(name), () => TABLES);
  console.log(
    `${TABLES} tables were Ready after ${Math.round((Date.now() - startedAt) / 1000)} s, in ${Math.round(peakMemoryOf(operator.child.pid))} MiB.`,
  );

  const versions = (): Promise<string> =>
    cluster.kubectl(["get", "tables,secrets", "-o", "jsonpath={..metadata.resourceVersion}"]);
  const [before, from] = [await versions(), (await sandbox.calls()).length];
  await sleep(POLL_SECONDS * 1100);
  const [after, calls] = [await versions(), (await sandbox.calls()).slice(from)];
  const read = new Set(calls.filter(({ action }) => action === "DescribeTable").map(({ input }) => input.TableName));
  const writes = calls.filter(({ write }) => write).length;
  console.log(
    `In the next poll, ${read.size} were read, with ${calls.length} calls and ${writes} writes. Objects and records ${before === after ? "did not change" : "CHANGED"}.`,
  );
  console.log(`Peak memory: ${Math.round(peakMemoryOf(operator.child.pid))} MiB.`);
  operator.child.kill();
  await once(operator.child, "close");

  const successor = await startOperator(cluster, sandbox.url);
  await successor.until(/action="DescribeTable",result="ok"} (\d+)/, () => TABLES / 10);
  console.log(`After a restart, and a tenth of a poll: ${Math.round(peakMemoryOf(successor.child.pid))} MiB.`);
  successor.child.kill();
  assert.deepEqual([read.size, writes, before === after], [TABLES, 0, true]);
} finally {
  sandbox.stop();
  await cluster.stop();
}
