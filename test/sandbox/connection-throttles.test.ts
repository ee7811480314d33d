import { Agent } from "node:http";
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { describe, expect, it, onTestFinished } from "vitest";
import { serveSandbox } from "../../src/sandbox/index.ts";
import { clientConfig, Harness, ResourceArn, TableName } from "./harness.ts";

const READS = {
  TTL: (db: DynamoDB) => db.describeTimeToLive({ TableName }),
  backup: (db: DynamoDB) => db.describeContinuousBackups({ TableName }),
  tag: (db: DynamoDB) => db.listTagsOfResource({ ResourceArn }),
};

/** Makes the reads one after another, and returns which were throttled. */
async function burst(harness: Harness, read: () => Promise<unknown>, calls: number, perSecond: number) {
  const from = harness.sandbox.calls.length;
  for (let n = 0; n < calls; n++) {
    await read().catch(() => undefined);
    harness.clock.advance(1000 / perSecond);
  }
  return harness.sandbox.calls.slice(from).map(({ error }) => error?.message === "Rate exceeded");
}

describe("the bursts that ACK 403 recorded", () => {
  it.each([
    { read: "TTL", calls: 30, perSecond: 120.5, answered: 4, firstThrottled: 4 },
    { read: "TTL", calls: 30, perSecond: 9.2, answered: 5, firstThrottled: 4 },
    { read: "TTL", calls: 20, perSecond: 3.8, answered: 6, firstThrottled: 4 },
    { read: "backup", calls: 30, perSecond: 79.6, answered: 13, firstThrottled: 11 },
    { read: "tag", calls: 100, perSecond: 184.2, answered: 100, firstThrottled: -1 },
  ] as const)(
    "on one connection, $answered of $calls $read reads at $perSecond a second are answered",
    async ({ read, calls, perSecond, answered, firstThrottled }) => {
      const harness = await Harness.withTable({}, { rateLimits: true });
      const throttled = await burst(harness, () => READS[read](harness.db), calls, perSecond);
      expect([throttled.filter((was) => !was).length, throttled.indexOf(true)]).toEqual([answered, firstThrottled]);
    },
  );

  it.each([
    { keepAlive: true, answered: 4 },
    { keepAlive: false, answered: 30 },
  ])(
    "over HTTP with keep-alive $keepAlive, $answered of 30 TTL reads are answered",
    async ({ keepAlive, answered }) => {
      const harness = await Harness.withTable({}, { rateLimits: true });
      const server = await serveSandbox(harness.sandbox, 0);
      onTestFinished(() => server.close());
      const requestHandler = { httpAgent: new Agent({ keepAlive, maxSockets: 1 }) };
      const db = new DynamoDB({ ...clientConfig(harness.sandbox), endpoint: server.url, requestHandler });
      const throttled = await burst(harness, () => READS.TTL(db), 30, 27.1);
      expect(throttled.filter((was) => !was)).toHaveLength(answered);
    },
  );
});
