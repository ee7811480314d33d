// One operator, a real API server and many tables: its memory, the delay of an edit, and whether a poll is quiet.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { systemClock } from "../src/model/clock.ts";
import { type Call, Sandbox, serveSandbox } from "../src/sandbox/index.ts";
import { Cluster } from "../test/operator/cluster.ts";
import { namesOf, REGIONS } from "./contenders.ts";
import { median } from "./measure.ts";
import { type OperatorProcess, startOperator, sumOf } from "./operator-process.ts";
import { PROGRAM } from "./processes.ts";

const [SMALL, LARGE] = [1000, Number(process.argv[2] ?? 10_000)];
/** At 100,000 tables this is the default poll. */
const POLL_SECONDS = Math.max(30, Math.round(LARGE * 0.006));
const EDITS = 41;
/** An account has at most 2,500 tables in a region. */
const ACCOUNTS = namesOf("account", 11);
const TEAMS = 97;
const TABLES = "/apis/dynamodb.evenkeel.dev/v1beta1/namespaces/default/tables";

const cluster = await Cluster.start();
const sandbox = new Sandbox({ clock: systemClock, speed: Number.POSITIVE_INFINITY, rateLimits: false });
const server = await serveSandbox(sandbox, 0);

/** The whole log would not fit in memory, so each call is given to this and dropped. */
let onCall = (_call: Call): unknown => undefined;
const draining = setInterval(() => {
  for (const call of sandbox.calls.splice(0)) onCall(call);
}, 20);

async function post(path: string, object: object): Promise<void> {
  const { status, body } = await cluster.request("POST", path, object);
  assert.equal(status, 201, body.message);
}

async function addAccount(name: string, at: number): Promise<void> {
  const ini = `[default]\naws_access_key_id = ${100_000_000_000 + at}\naws_secret_access_key = bench\n`;
  await post("/api/v1/namespaces/default/secrets", { metadata: { name }, stringData: { ini } });
  await post("/apis/aws.evenkeel.dev/v1beta1/namespaces/default/providerconfigs", {
    apiVersion: "aws.evenkeel.dev/v1beta1",
    kind: "ProviderConfig",
    metadata: { name },
    spec: { credentials: { source: "Secret", secretRef: { name, key: "ini" } } },
  });
}

/** No two tables have the same spec, and neighbours differ in account, region and team. */
function tableOf(number: number): object {
  const name = `table-${number}`;
  const forProvider = {
    region: REGIONS[number % REGIONS.length],
    hashKey: "id",
    attribute: [{ name: "id", type: "S" }],
    billingMode: "PAY_PER_REQUEST",
    tags: { team: `team-${number % TEAMS}`, name },
  };
  const providerConfigRef = { kind: "ProviderConfig", name: ACCOUNTS[number % ACCOUNTS.length] };
  return {
    apiVersion: "dynamodb.evenkeel.dev/v1beta1",
    kind: "Table",
    metadata: { name },
    spec: { providerConfigRef, forProvider },
  };
}

async function grow(operator: OperatorProcess, from: number, to: number): Promise<void> {
  const startedAt = Date.now();
  await pLimit(8).map(Array(to - from).keys(), (at) => post(TABLES, tableOf(from + at)));
  for (const gauge of ["ready", "synced"])
    await operator.until(new RegExp(`^crossplane_managed_resource_${gauge}.*Kind=Table"`), to);
  console.log(
    `${to} tables were Ready after ${Math.round((Date.now() - startedAt) / 1000)} s, in ${operator.peakMebibytes()} MiB.`,
  );
  // Events are sent after the statuses.
  for (
    let before = -1, now = await writesToKubernetes();
    now !== before;
    [before, now] = [now, await writesToKubernetes()]
  )
    await sleep(5000);
}

/** The median time, in milliseconds, from sending an edit until AWS has its first write. */
async function editDelay(size: number): Promise<number> {
  const delays: number[] = [];
  for (let edit = 0; edit < EDITS; edit++) {
    const name = `table-${Math.floor((edit * size) / EDITS)}`;
    const written = new Promise<number>((resolve) => {
      onCall = ({ at, write, input }) => write && String(input.ResourceArn).endsWith(`/${name}`) && resolve(at);
    });
    const sentAt = Date.now();
    await cluster.request("PATCH", `${TABLES}/${name}`, { spec: { forProvider: { tags: { edit: `${size}` } } } });
    delays.push((await written) - sentAt);
    await sleep(500);
  }
  console.log(
    `  An edit reaches AWS after ${median(delays)} ms; the slowest of ${EDITS} took ${Math.max(...delays)} ms.`,
  );
  return median(delays);
}

async function writesToKubernetes(): Promise<number> {
  const { body } = await cluster.request("GET", "/metrics");
  return sumOf(
    body,
    /^apiserver_request_total.*resource="(tables|secrets|events)".*verb="(POST|PUT|PATCH|APPLY|DELETE)"/,
  );
}

/** Waits until every table has been read, and fails if anything is written meanwhile. */
async function poll(operator: OperatorProcess): Promise<void> {
  const [startedAt, before, read] = [Date.now(), await writesToKubernetes(), new Set<unknown>()];
  let writes = 0;
  onCall = ({ action, write, input }) => (write ? writes++ : action === "DescribeTable" && read.add(input.TableName));
  while (read.size < LARGE && Date.now() < startedAt + 3000 * POLL_SECONDS) await sleep(1000);
  const toKubernetes = (await writesToKubernetes()) - before;
  console.log(
    `  A poll read ${read.size} in ${Math.round((Date.now() - startedAt) / 1000)} s, with ${writes} writes to AWS and ${toKubernetes} to Kubernetes.`,
  );
  const hasLostLease = operator.warnings.includes("deposed");
  console.log(`  Peak memory: ${operator.peakMebibytes()} MiB. The Lease was ${hasLostLease ? "LOST" : "never lost"}.`);
  if (read.size < LARGE || writes + toKubernetes > 0 || hasLostLease) process.exitCode = 1;
}

try {
  await cluster.kubectl(
    ["apply", "--server-side", "-f", "-"],
    execFileSync(process.execPath, [PROGRAM, "crds"], { encoding: "utf8" }),
  );
  await cluster.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  await Promise.all(ACCOUNTS.map(addAccount));
  const operator = await startOperator(cluster.kubeconfig, server.url, POLL_SECONDS);
  await grow(operator, 0, SMALL);
  const small = await editDelay(SMALL);
  await grow(operator, SMALL, LARGE);
  console.log(`  That is ${((await editDelay(LARGE)) / small).toFixed(2)} times as long as with ${SMALL}.`);
  await sleep(10_000);
  await poll(operator);
  await operator.stop();

  const restartedAt = Date.now();
  const successor = await startOperator(cluster.kubeconfig, server.url, POLL_SECONDS);
  await successor.until(/action="DescribeTable",result="ok"/, 1);
  console.log(
    `After a restart, it was polling within ${Math.round((Date.now() - restartedAt) / 1000)} s, in ${successor.peakMebibytes()} MiB.`,
  );
  await poll(successor);
  await successor.stop();
} finally {
  clearInterval(draining);
  await server.close();
  await cluster.stop();
}
