import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { expect, type TestContext } from "vitest";
import { type Clock, VirtualClock } from "../../src/model/clock.ts";
import { type Call, Sandbox, type SandboxOptions, serveSandbox } from "../../src/sandbox/index.ts";
import { loopbackEnvironment } from "../support/programs.ts";
import { parseArguments } from "./arguments.ts";
import { Connection } from "./connection.ts";
import POLICY from "./iam-policy.json" with { type: "json" };
import { Session } from "./session.ts";
import { runSuite } from "./suite.ts";

// For the suite's own tests, which run it against a sandbox on loopback.

export const ACCOUNT = "123456789012";
export const [HOME, AWAY] = ["us-east-1", "us-west-2"];
/** It differs from a run's prefix only in its digits. */
export const BYSTANDER = "evenkeel-test-000000000000-orders";

/** The documented permissions. The sandbox models no conditions, and not every action's resources. */
const MODELLED_POLICY = {
  ...POLICY,
  Statement: POLICY.Statement.map(({ Effect, Action, Resource }) => ({
    Effect,
    Action,
    Resource: Resource.includes(":dynamodb:") ? Resource : "*",
  })),
};

const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

export interface Result {
  readonly code: number | null;
  readonly output: string;
}

export interface Started {
  readonly ended: Promise<Result>;
  output(): string;
  kill(signal: NodeJS.Signals): void;
}

function addBystander(sandbox: Sandbox, advance: () => void): void {
  const send = (service: string, action: string, input: object): void => {
    const authorization = `AWS4-HMAC-SHA256 Credential=outsider/20260101/${HOME}/${service}/aws4_request`;
    const headers = { authorization, "x-amz-target": `Service.${action}` };
    expect(sandbox.receive({ headers, body: JSON.stringify(input) })?.statusCode, action).toBe(200);
    advance();
  };
  send("dynamodb", "CreateTable", {
    TableName: BYSTANDER,
    KeySchema: [{ AttributeName: "id", KeyType: "HASH" }],
    AttributeDefinitions: [{ AttributeName: "id", AttributeType: "S" }],
    ProvisionedThroughput: { ReadCapacityUnits: 1, WriteCapacityUnits: 1 },
  });
  const target = {
    ServiceNamespace: "dynamodb",
    ResourceId: `table/${BYSTANDER}`,
    ScalableDimension: "dynamodb:table:ReadCapacityUnits",
  };
  send("application-autoscaling", "RegisterScalableTarget", { ...target, MinCapacity: 1, MaxCapacity: 2 });
  send("application-autoscaling", "PutScalingPolicy", {
    ...target,
    PolicyName: "reads",
    PolicyType: "TargetTrackingScaling",
    TargetTrackingScalingPolicyConfiguration: {
      TargetValue: 70,
      PredefinedMetricSpecification: { PredefinedMetricType: "DynamoDBReadCapacityUtilization" },
    },
  });
  const DesiredState = JSON.stringify({ LogGroupName: BYSTANDER });
  send("cloudcontrolapi", "CreateResource", { TypeName: "AWS::Logs::LogGroup", DesiredState });
  sandbox.calls.length = 0;
}

/** A served sandbox in which someone else has a scaled table and a log group. By default it keeps virtual time. */
export async function startSetup(
  { onTestFinished }: Pick<TestContext, "onTestFinished">,
  { clock = new VirtualClock(Date.UTC(2026, 0, 1, 12)), ...options }: Partial<SandboxOptions> & { clock?: Clock } = {},
) {
  // The bystander's things are made in the sandbox's past.
  let minutesAgo = 4;
  const sandbox = new Sandbox({
    ...options,
    schemas: pathOf("schemas"),
    policies: [MODELLED_POLICY],
    clock: { now: () => clock.now() - minutesAgo * 60_000 },
  });
  addBystander(sandbox, () => minutesAgo--);
  const server = await serveSandbox(sandbox, 0);
  onTestFinished(() => server.close());
  const world = (): unknown[] => [
    sandbox.tables(),
    sandbox.scalableTargets(),
    sandbox.scalingPolicies(),
    sandbox.cloudResources(),
  ];
  const before = structuredClone(world());
  const flags = ["--endpoint-url", server.url, "--speed", `${options.speed ?? 1}`];
  const interruption = new AbortController();

  return {
    sandbox,
    interrupt: (): void => interruption.abort(),
    writes: (): Call[] => sandbox.calls.filter(({ write }) => write),

    /** Calls back just before the first call that matches is answered. */
    when(matches: (call: Call) => boolean, act: () => void): void {
      let isDone = false;
      const when = (call: Call): boolean => {
        if (!isDone && matches(call)) {
          isDone = true;
          act();
        }
        return false;
      };
      sandbox.addFault({ match: { when }, effect: "drop" });
    },

    /** In this process. */
    async run(...args: string[]): Promise<Result> {
      const lines: string[] = [];
      const host = { clock, environment: {}, interrupted: interruption.signal, print: (it: string) => lines.push(it) };
      return { code: await runSuite([...args, ...flags], host), output: lines.join("\n") };
    },

    /** The suite's parts, without the suite. */
    connect(): { connection: Connection; session: Session } {
      const settings = parseArguments([ACCOUNT, ...flags], {}, [], () => undefined);
      const connection = new Connection(settings);
      onTestFinished(() => connection.close());
      return { connection, session: new Session(connection, settings, clock) };
    },

    /** As `npm run test:aws` does, once it has built the command. */
    start(...args: string[]): Started {
      const program = [pathOf("../../node_modules/.bin/jiti"), pathOf("main.ts")];
      const env = loopbackEnvironment({ AWS_ENDPOINT_URL: server.url });
      const child = spawn(process.execPath, [...program, ...args, ...flags], { env });
      let output = "";
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding("utf8").on("data", (text: string) => {
          output += text;
        });
      }
      onTestFinished(() => void child.kill("SIGKILL"));
      const ended = once(child, "close").then(([code]) => ({ code, output }));
      return { ended, output: () => output, kill: (signal) => child.kill(signal) };
    },

    expectNoTrace(): void {
      expect(sandbox.denials).toEqual([]);
      expect(world()).toEqual(before);
      expect(sandbox.calls.filter(({ input }) => JSON.stringify(input).includes(BYSTANDER))).toEqual([]);
      expect(sandbox.calls.filter(({ service }) => service === "organizations")).toEqual([]);
    },
  };
}
