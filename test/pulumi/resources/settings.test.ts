import { expect, it } from "vitest";
import { MINUTE } from "../../../src/model/clock.ts";
import { Stack, TOKENS } from "./stack.ts";

const QUEUE = "AWS::SQS::Queue";

it.for([
  [undefined, 0],
  ["50", 1],
] as const)("with maxRetries %s, twenty minutes of throttling leave %i queues", async ([maxRetries, count]) => {
  const stack = new Stack();
  const { sandbox, clock } = stack.rig;
  stack.settings = { maxRetries };
  const until = clock.now() + 20 * MINUTE;
  sandbox.addFault({
    match: { action: "CreateResource", when: () => clock.now() < until },
    times: Number.POSITIVE_INFINITY,
    effect: { error: { code: "ThrottlingException", message: "Rate exceeded" } },
  });
  await stack.up("jobs", TOKENS.queue, {});
  expect(stack.properties(QUEUE)).toHaveLength(count);
});

it("warns that maxRetryRateTokens has no effect, and goes on", async () => {
  const stack = new Stack();
  stack.settings = { maxRetryRateTokens: "5000" };
  await stack.up("jobs", TOKENS.queue, {});
  expect(stack.properties(QUEUE)).toHaveLength(1);
  expect(stack.warnings).toEqual([expect.stringContaining("maxRetryRateTokens has no effect")]);
});

it("keeps the name of a killed create, though pulumi:autonaming then proposes another", async () => {
  const stack = new Stack();
  let proposals = 0;
  stack.naming = () => ({ mode: "propose", name: `jobs-${++proposals}` });
  await stack.up("jobs", TOKENS.queue, {}, { killAt: 4 });
  expect([stack.rig.sandbox.cloudRequests().length, stack.state.size]).toEqual([1, 0]);
  await stack.up("jobs", TOKENS.queue, {});
  expect(stack.properties(QUEUE)).toMatchObject([{ QueueName: "jobs-1" }]);
  expect(stack.old("jobs").inputs).toEqual({ queueName: "jobs-1" });
});

it("names the variable of a state that it cannot read, and creates nothing", async () => {
  const stack = new Stack();
  stack.store = undefined;
  stack.environment = { EVENKEEL_PULUMI_STATE: "s3://states/shop" };
  const { error, writes } = await stack.up("jobs", TOKENS.queue, {});
  expect([error, writes]).toEqual([expect.stringContaining("EVENKEEL_PULUMI_STATE"), []]);
});
