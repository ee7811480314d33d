import { expect, it } from "vitest";
import { StateCache } from "../../src/engine/state-cache.ts";
import { Watcher } from "../../src/engine/watch.ts";
import { arnOf } from "../../src/kinds/cloudcontrol/arn.ts";
import { compileSchema } from "../../src/kinds/cloudcontrol/schema/type-schema.ts";
import { MINUTE } from "../../src/model/clock.ts";
import { toBase64 } from "../../src/operator/kube/objects.ts";
import { type SecretData, secretDataOf } from "../../src/operator/status/connection-secret.ts";
import { resource } from "../support/cloud-control.ts";
import { load, type Manifests, Rig } from "../support/rig.ts";

class PublishingRig extends Rig {
  /** What the operator would put in the connection Secret. */
  async published(manifests: Manifests): Promise<SecretData | undefined> {
    const { runtime, store } = this.process({});
    let data: SecretData | undefined;
    const watcher = new Watcher(runtime, await StateCache.open(store, runtime.kinds), {
      poll: 10 * MINUTE,
      onEvent: () => undefined,
      onFault: () => undefined,
      onConnection: (_address, found) => {
        data = secretDataOf(found);
      },
    });
    await watcher.update({ resources: load(manifests) });
    await this.clock.sleep(MINUTE);
    await watcher.engine.stop();
    return data;
  }
}

const [OWN, OTHER] = ["arn:aws:shop:::own", "arn:aws:shop:::other"];
const pointers = (names: string[]) => names.map((name) => `/properties/${name}`);

it("a resource publishes its ARN for a connection Secret", async () => {
  const rig = new PublishingRig();
  const found = await rig.published([resource("jobs", "AWS::SQS::Queue", { QueueName: "jobs" })]);
  const arn = String(rig.sandbox.cloudResources()[0]?.properties.Arn);
  expect([arn, found?.arn]).toEqual([expect.stringMatching(/^arn:/), toBase64(arn)]);
});

it.each([
  ["Arn, beside that of its stream", "Table", "id", { StreamArn: OTHER, Arn: OWN }, OWN],
  ["a property named for the type", "DBInstance", "id", { KmsKeyArn: OTHER, DBInstanceArn: OWN }, OWN],
  ["ResourceArn", "Cluster", "id", { CoreNetworkArn: OTHER, ResourceArn: OWN }, OWN],
  ["its identifier", "Secret", OWN, {}, OWN],
  ["nowhere, if only its parent has one", "TablePolicy", "id", { TableBucketARN: OTHER }, undefined],
])("a resource's ARN is taken from %s", (_, noun, identifier, properties, expected) => {
  const names = ["Id", ...Object.keys(properties)];
  const schema = compileSchema({
    typeName: `Test::Shop::${noun}`,
    properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])),
    primaryIdentifier: pointers(["Id"]),
    readOnlyProperties: pointers(names),
  });
  expect(arnOf(schema, { identifier, properties })).toBe(expected);
});
