import { expect, it } from "vitest";
import { readResources } from "../../src/stack/input/read.ts";
import { storedRecords, withOneRead } from "../../src/stack/state/stored.ts";

const TABLE = {
  apiVersion: "dynamodb.evenkeel.dev/v1beta1",
  kind: "Table",
  metadata: { name: "orders" },
  spec: {
    forProvider: {
      region: "eu-west-1",
      billingMode: "PAY_PER_REQUEST",
      hashKey: "id",
      attribute: [{ name: "id", type: "S" }],
    },
  },
};

function countingState() {
  const operator = {
    namespace: "default",
    reads: 0,
    read: async () => {
      operator.reads++;
      return { stackId: "shop", exists: true, list: async () => [], close: async () => {} };
    },
  };
  return operator;
}

it("reads the state once while it loads the input, however many checks need it", async () => {
  const operator = countingState();
  const settings = { operator, described: [{ value: TABLE, file: "orders" }], prune: true, compose: true };
  await readResources(settings, { diagnostic: () => {}, skipped: () => {} });
  expect(operator.reads).toBe(1);
});

it("reads it afresh for a later rendering", async () => {
  const operator = countingState();
  const kept = await withOneRead({ operator }, (settings) => storedRecords(settings).then(() => settings));
  await storedRecords(kept);
  expect(operator.reads).toBe(2);
});
