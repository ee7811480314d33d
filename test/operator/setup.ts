import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, type TestContext } from "vitest";
import { systemClock } from "../../src/model/clock.ts";
import { Sandbox, type SandboxOptions, serveSandbox } from "../../src/sandbox/index.ts";
import { eventually, REGION } from "../support/cli.ts";
import { loopbackEnvironment } from "../support/programs.ts";
import { Cluster } from "./cluster.ts";

export const PROGRAM = fileURLToPath(new URL("../../dist/evenkeel.js", import.meta.url));
export const CHART = fileURLToPath(new URL("../../charts/evenkeel", import.meta.url));
export const HOME = "evenkeel-system";

export function table(name: string, fields: object = {}, { spec = {}, ...metadata }: Record<string, object> = {}) {
  const keys = { hashKey: "id", attribute: [{ name: "id", type: "S" }] };
  return {
    apiVersion: "dynamodb.evenkeel.dev/v1beta1",
    kind: "Table",
    metadata: { name, ...metadata },
    spec: { ...spec, forProvider: { region: REGION, ...keys, readCapacity: 1, writeCapacity: 1, ...fields } },
  };
}

export function object(service: string, kind: string, name: string, forProvider: object) {
  return { apiVersion: `${service}.evenkeel.dev/v1beta1`, kind, metadata: { name }, spec: { forProvider } };
}

export type SetupOf = ReturnType<typeof withCluster>;

export const conditionOf = (found, type: string) => found.status?.conditions?.find((one) => one.type === type);
export const isSettled = (found) =>
  found.status?.observedGeneration === found.metadata.generation &&
  ["Ready", "Synced"].every((type) => conditionOf(found, type)?.status === "True");

/** One process of the built operator. */
class Operator {
  readonly child: ChildProcess;
  readonly ended: Promise<number | null>;
  log = "";

  constructor(args: string[], cwd: string, env: NodeJS.ProcessEnv) {
    this.child = spawn(process.execPath, [PROGRAM, "operator", ...args], {
      cwd,
      env,
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.child.stderr?.setEncoding("utf8").on("data", (text) => {
      this.log += text;
    });
    this.ended = once(this.child, "close").then(([code]) => code);
  }

  entries(event: string) {
    const lines = this.log
      .split("\n")
      .slice(0, -1)
      .filter((line) => line.startsWith("{"));
    return lines.map((line) => JSON.parse(line)).filter((entry) => entry.event === event);
  }

  logs(event: string, times = 1) {
    return eventually(
      () => this.entries(event)[times - 1] ?? Promise.reject(new Error(`no ${event} in:\n${this.log}`)),
    );
  }

  async fetch(path: string) {
    return fetch((await this.logs("started")).url + path);
  }

  stop(signal: NodeJS.Signals = "SIGTERM") {
    this.child.kill(signal);
    return this.ended;
  }
}

/** A cluster for one file of tests, with the definitions and the chart installed. Operators run on the chart's account. */
export function withCluster({ serve = [] as string[], controllers = false, values = [] as string[] } = {}) {
  const shared = {} as { cluster: Cluster; account: string; definitions: string };
  const serving = serve.flatMap((group) => ["--serve", group]);
  let namespaces = 0;
  beforeAll(async () => {
    const cluster = await Cluster.start({ controllers });
    shared.cluster = cluster;
    const printing = spawn(process.execPath, [PROGRAM, "crds", ...serving]);
    shared.definitions = (await printing.stdout.setEncoding("utf8").toArray()).join("");
    await cluster.kubectl(["apply", "--server-side", "-f", "-"], shared.definitions);
    const settings = ["workspaces.enabled=true", ...values, ...(serve.length > 0 ? [`serve={${serve}}`] : [])];
    await cluster.helm([
      "install",
      "evenkeel",
      CHART,
      "-n",
      HOME,
      "--create-namespace",
      ...settings.flatMap((value) => ["--set", value]),
    ]);
    await cluster.kubectl(["wait", "--for=condition=Established", "--timeout=90s", "crd", "--all"]);
    shared.account = await cluster.kubeconfigFor(HOME, "evenkeel");
  });
  afterAll(() => shared.cluster?.stop());

  /** A namespace and a sandbox for one test. Its operators are a shard of that namespace, unless told otherwise. */
  return async (test: TestContext, options: Partial<SandboxOptions> = {}) => {
    const { cluster, account, definitions } = shared;
    const namespace = `team-${++namespaces}`;
    await cluster.request("POST", "/api/v1/namespaces", { metadata: { name: namespace } });
    const sandbox = new Sandbox({ clock: systemClock, speed: Number.POSITIVE_INFINITY, ...options });
    const server = await serveSandbox(sandbox, 0);
    const folder = mkdtempSync(join(cluster.folder, "operator-"));
    const environment = loopbackEnvironment({ AWS_ENDPOINT_URL: server.url, HOME: folder, KUBECONFIG: account });
    const started: Operator[] = [];
    test.onTestFailed(() => console.error(started.map(({ log }) => log.slice(-6000)).join("\n---\n")));
    test.onTestFinished(async () => {
      await Promise.all(started.map((operator) => operator.stop("SIGKILL")));
      await server.close();
    });
    const kubectl = (args: string, input?: object[]) =>
      cluster.kubectl(["-n", namespace, ...args.split(" ")], input?.map((one) => JSON.stringify(one)).join("\n"));
    const pathOf = (name: string, kind = "dynamodb/tables") =>
      `/apis/${kind.split("/")[0]}.evenkeel.dev/v1beta1/namespaces/${namespace}/${kind.split("/")[1]}/${name}`;
    const get = async (name: string, kind?: string) => (await cluster.request("GET", pathOf(name, kind))).body;
    const until = (name: string, check: (found) => unknown, kind?: string) =>
      eventually(async () => {
        const found = await get(name, kind);
        if (!check(found)) throw new Error(`${name} is not there yet: ${JSON.stringify(found.status ?? found)}`);
        return found;
      });
    return {
      cluster,
      definitions,
      namespace,
      sandbox,
      folder,
      environment,
      kubectl,
      get,
      until,
      start(flags: string[] = [], shard = ["--namespace", namespace], variables: NodeJS.ProcessEnv = {}) {
        const operator = new Operator(
          ["--listen", "127.0.0.1:0", "--lease-duration", "6s", ...serving, ...shard, ...flags],
          folder,
          { ...environment, ...variables },
        );
        started.push(operator);
        return operator;
      },
      apply: (...objects: object[]) => kubectl("apply --server-side -f -", objects),
      patch: (name: string, change: object, kind?: string) => cluster.request("PATCH", pathOf(name, kind), change),
      remove: (name: string, kind?: string) => cluster.request("DELETE", pathOf(name, kind)),
      settled: (name: string, kind?: string) => until(name, isSettled, kind),
      gone: (name: string, kind?: string) => until(name, (found) => found.code === 404, kind),
      /** Waits for a Synced message with this text, and returns all of it. */
      says: async (name: string, text: string, kind?: string): Promise<string> =>
        conditionOf(await until(name, (found) => conditionOf(found, "Synced")?.message?.includes(text), kind), "Synced")
          .message,
      events: async () => (await cluster.request("GET", `/api/v1/namespaces/${namespace}/events`)).body.items,
      /** Every write that was sent, accepted or not. */
      writes: () => sandbox.calls.filter((call) => call.write).map((call) => call.action),
      tableNames: () =>
        sandbox
          .tables()
          .map(({ description }) => description.TableName)
          .sort(),
      /** Waits until every table has been read again, twice over. */
      polled: async () => {
        const from = sandbox.calls.length;
        const reads = () => sandbox.calls.slice(from).filter(({ action }) => action === "DescribeTable").length;
        await eventually(() => reads() >= 3 * sandbox.tables().length || Promise.reject(new Error("no polls")));
      },
    };
  };
}
