import { ApplicationAutoScaling } from "@aws-sdk/client-application-auto-scaling";
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import fc from "fast-check";
import { expect, it } from "vitest";
import { DAY, SECOND } from "../../src/model/clock.ts";
import { autoscaling, capacity, foreignIndex, index, indexNames, scaledBy, table } from "../support/manifests.ts";
import { REGION, Rig } from "../support/rig.ts";

const TableName = "orders";
const throughput = (ReadCapacityUnits = 1, WriteCapacityUnits = 1) => ({ ReadCapacityUnits, WriteCapacityUnits });

/** The table's reads are ours to enforce. Its writes are scaled by our Target, and its index's reads by someone else's. */
const version = (read: number) => [
  table({
    ...capacity(read, 1),
    globalSecondaryIndex: [index("ours", capacity(1)), ...(read === 3 ? [index("brief", capacity(1))] : [])],
    tags: { team: "a", ...(read === 3 && { brief: "yes" }) },
    pointInTimeRecovery: { enabled: true },
  }),
  ...autoscaling("Write"),
  ...autoscaling("Write", "by-ours"),
];

const act = fc.record({
  what: fc.constantFrom(
    "tag",
    "index",
    "replica",
    "scale table",
    "scale index",
    "retag ours",
    "untag ours",
    "resize ours",
    "stop recovery",
  ),
  pause: fc.oneof(fc.integer({ min: 0, max: 5 }), fc.integer({ min: 0, max: 400 })),
  amount: fc.integer({ min: 2, max: 9 }),
});

/** Acts as someone else would, and remembers what of theirs must survive. */
class Outsider {
  readonly tags: Record<string, string> = {};
  readonly indexes = new Set<string>();
  readonly replicas = new Set<string>();
  readonly scaled = { table: 1, index: 1 };
  readonly #rig: Rig;
  readonly #aws: DynamoDB;

  constructor(rig: Rig) {
    this.#rig = rig;
    this.#aws = new DynamoDB(rig.outsiderConfig());
  }

  /** AWS refuses much of this while the table is busy, which is as good as not acting. */
  act(what: string, amount: number) {
    return this.#rig.clock.hold(this.#try(what, amount)).catch((error) => {
      if (!error.$metadata) throw error;
    });
  }

  async #try(what: string, amount: number) {
    const aws = this.#aws;
    const { TableArn: ResourceArn, ProvisionedThroughput: live } = this.#rig.table().description;
    if (what === "tag") {
      await aws.tagResource({ ResourceArn, Tags: [{ Key: `theirs-${amount}`, Value: "x" }] });
      this.tags[`theirs-${amount}`] = "x";
    } else if (what === "index") {
      await aws.updateTable(foreignIndex(`theirs${amount}`, { ProvisionedThroughput: throughput() }));
      this.indexes.add(`by-theirs${amount}`);
    } else if (what === "replica") {
      const RegionName = amount % 2 ? "us-east-1" : "us-west-2";
      await aws.updateTable({ TableName, ReplicaUpdates: [{ Create: { RegionName } }] });
      this.replicas.add(RegionName);
    } else if (what === "scale table" || what === "scale index") {
      const part = what === "scale table" ? "table" : "index";
      const { ResourceId, ScalableDimension } = part === "table" ? scaledBy("Write") : scaledBy("Read", "by-ours");
      const units = this.scaled[part] + amount;
      if (this.#rig.sandbox.scale(REGION, ResourceId, ScalableDimension, units)) this.scaled[part] = units;
    } else if (what === "retag ours") await aws.tagResource({ ResourceArn, Tags: [{ Key: "team", Value: "wrong" }] });
    else if (what === "untag ours") await aws.untagResource({ ResourceArn, TagKeys: ["team"] });
    else if (what === "resize ours")
      await aws.updateTable({ TableName, ProvisionedThroughput: throughput(amount + 10, live?.WriteCapacityUnits) });
    else
      await aws.updateContinuousBackups({
        TableName,
        PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: false },
      });
  }
}

it("never undoes what an outsider adds or scales, and always undoes what they change of ours", async () => {
  const seen = new Set<string>();
  const property = fc.asyncProperty(fc.array(act, { minLength: 4, maxLength: 10 }), async (acts) => {
    const rig = new Rig();
    await rig.settle(version(2));
    const theirTarget = { ...scaledBy("Read", "by-ours"), MinCapacity: 1, MaxCapacity: 100 };
    await rig.outsider(() => new ApplicationAutoScaling(rig.outsiderConfig()).registerScalableTarget(theirTarget));

    const outsider = new Outsider(rig);
    const options = { allowDestroy: "*", prune: true };
    const meddle = async () => {
      for (const { what, pause, amount } of acts) {
        await rig.clock.sleep(pause * SECOND);
        await outsider.act(what, amount);
      }
    };
    const reconcile = async () => {
      for (const read of [2, 3, 4, 4]) {
        await rig.clock.sleep(60 * SECOND);
        await rig.apply(version(read), options);
      }
    };
    await Promise.all([meddle(), reconcile()]);
    rig.clock.advance(DAY);
    await rig.settle(version(4), options);

    const { description, tags, pointInTimeRecovery } = rig.table();
    const ours = description.GlobalSecondaryIndexes?.find(({ IndexName }) => IndexName === "by-ours");
    expect(tags).toEqual({ ...outsider.tags, team: "a", "evenkeel.dev/owner": expect.any(String) });
    expect(indexNames(rig)).toEqual(["by-ours", ...outsider.indexes].sort());
    expect((description.Replicas ?? []).map(({ RegionName }) => RegionName).sort()).toEqual(
      [...outsider.replicas].sort(),
    );
    expect(description.ProvisionedThroughput).toMatchObject(throughput(4, outsider.scaled.table));
    expect(ours?.ProvisionedThroughput).toMatchObject(throughput(outsider.scaled.index, 1));
    expect(pointInTimeRecovery.PointInTimeRecoveryStatus).toBe("ENABLED");
    expect((await rig.settle(version(4), options)).writes).toEqual([]);

    const happened = {
      tag: Object.keys(outsider.tags).length,
      index: outsider.indexes.size,
      replica: outsider.replicas.size,
      scaling: outsider.scaled.table * outsider.scaled.index - 1,
    };
    for (const [what, times] of Object.entries(happened)) if (times > 0) seen.add(what);
  });
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 30) });
  expect([...seen].sort()).toEqual(["index", "replica", "scaling", "tag"]);
});
