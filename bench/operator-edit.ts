// Does one edit cost an operator more when it holds more objects? The API server is a fake, and AWS is the sandbox.

import assert from "node:assert/strict";
import { DAY, MINUTE, SECOND } from "../src/model/clock.ts";
import { OperatorRig } from "../test/operator/operator-rig.ts";

const REGIONS = ["eu-west-1", "eu-west-2", "us-east-1", "us-east-2", "us-west-2"];
const [SMALL, LARGE] = [100, Number(process.argv[2] ?? 10_000)];
const [WARM_UP, EDITS] = [100, 200];

/** All share one ProviderConfig and its Secret, and every tenth depends on the one before it. */
function tableOf(number: number, edit = 0) {
  const keys = { hashKey: "id", attribute: [{ name: "id", type: "S" }], billingMode: "PAY_PER_REQUEST" };
  const annotations = number % 10 === 9 ? { "evenkeel.dev/depends-on": `table/table-${number - 1}` } : undefined;
  return {
    apiVersion: "dynamodb.evenkeel.dev/v1beta1",
    kind: "Table",
    metadata: { name: `table-${number}`, ...(annotations && { annotations }) },
    spec: { forProvider: { region: REGIONS[number % REGIONS.length], ...keys, tags: { edit: `${edit}` } } },
  };
}

const CONFIG = {
  apiVersion: "aws.evenkeel.dev/v1beta1",
  kind: "ProviderConfig",
  metadata: { name: "default" },
  spec: { credentials: { source: "Secret", secretRef: { name: "keys", key: "ini" } } },
};
const ini = "[default]\naws_access_key_id = bench\naws_secret_access_key = bench\n";

/** The mean CPU time, in milliseconds, from an edit until the object is settled again. */
async function measure(size: number): Promise<number> {
  const rig = new OperatorRig({
    sandbox: { speed: Number.POSITIVE_INFINITY },
    rateLimits: [{ service: "dynamodb", perSecond: 1000 }],
  });
  const tables = Array.from({ length: size }, (_, number) => tableOf(number));
  rig.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "keys" }, stringData: { ini } }, CONFIG, ...tables);
  // No poll falls due, since polls are not the cost of an edit.
  rig.start({ poll: 365 * DAY });
  while (tables.some((table) => rig.stateOf(table) !== "settled")) await rig.wait(MINUTE);
  await rig.wait(5 * MINUTE);

  const edit = async (count: number): Promise<void> => {
    const table = tableOf((count * 37) % size, count + 1);
    rig.apply(table);
    while (rig.stateOf(table) !== "settled") await rig.wait(SECOND);
  };
  for (let count = 0; count < WARM_UP; count++) await edit(count);
  const [calls, before] = [rig.sandbox.calls.length, process.cpuUsage()];
  for (let count = WARM_UP; count < WARM_UP + EDITS; count++) await edit(count);
  const { user, system } = process.cpuUsage(before);
  const writes = rig.sandbox.calls.slice(calls).filter(({ write }) => write);
  assert.equal(writes.length, EDITS);
  await rig.stop();
  return (user + system) / 1000 / EDITS;
}

// The large one goes first, so that the small one does not pay for the compiler's warming up.
const [large, small] = [await measure(LARGE), await measure(SMALL)];
console.log(
  `One edit costs ${small.toFixed(1)} ms of CPU with ${SMALL} objects, and ${large.toFixed(1)} ms with ${LARGE}.`,
);
console.log(`That is ${(large / small).toFixed(2)} times as much.`);
assert.ok(large <= 2 * small);
