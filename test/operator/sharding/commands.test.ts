import { describe, expect, it } from "vitest";
import { forgetInCluster } from "../../../src/operator/store/edit-records.ts";
import { RecordEditor } from "../../../src/operator/store/record-editor.ts";
import { SecretClient } from "../../../src/operator/store/secret-client.ts";
import { receive, reserve } from "../../../src/operator/store/transfer.ts";
import { HOME } from "../operator-rig.ts";
import { TransferRig } from "../transfer-rig.ts";
import { accountId, tableIn, vpcIn, writersTo } from "./accounts.ts";
import { running } from "./rigs.ts";

describe("beside sharded replicas", () => {
  const [vpc, other] = [vpcIn(1, "vpc"), tableIn(2, "other")];

  /** The VPC's record has been forgotten, and its object is still there. */
  async function forgotten(test) {
    const started = await running(test, 2, [vpc, other]);
    const { rig, change } = started;
    const editor = new RecordEditor(new SecretClient(rig.kube, HOME), "stack-a");
    const records = (await editor.list()).filter(({ address }) => address.endsWith("/vpc"));
    await change(() => forgetInCluster(editor, async () => rig.get(vpc).metadata.uid, records));
    return { ...started, editor, records };
  }

  it("forget stops the account's replica, and deleting the object then changes nothing in AWS", async (test) => {
    const { rig, change, states } = await forgotten(test);
    expect(states(vpc, other)).toEqual([expect.stringContaining("forg"), "settled"]);
    await change(() => rig.remove(vpc));
    expect(states(vpc, rig.recordOf("cloudcontrol.Resource/shop/vpc"))).toEqual(["gone", "gone"]);
    expect(rig.writes().sort()).toEqual(["CreateResource", "CreateTable"]);
  });

  it("a state takes the export of every account, and the replicas then leave those resources alone", async (test) => {
    const { rig, change, states } = await running(test, 2, [vpc, other]);
    const transfer = new TransferRig(test, rig);
    await change(() => transfer.moveBack());
    expect(transfer.cli.store.records().map(({ external }) => external?.location.account)).toEqual(
      [1, 2].map(accountId),
    );
    await change(() => rig.apply(tableIn(2, "other", { readCapacity: 2 })));
    await change(() => rig.remove(vpc, other));
    expect([...states(vpc, other), ...rig.writes().sort()]).toEqual(["gone", "gone", "CreateResource", "CreateTable"]);
  });

  it("an object waits for its import, and then goes to its account's replica with its resource", async (test) => {
    const { rig, change, states, editor, records } = await forgotten(test);
    await change(() => rig.remove(vpc));
    const transfer = {
      id: "move-1",
      at: 0,
      destination: "operator",
      from: "a state",
      to: "the operator",
      operator: "stack-a",
      namespace: "shop",
    } as const;
    await reserve(editor, { transfer, records, earlierTransfers: new Set() });
    await change(() => rig.apply(vpc));
    expect(rig.get(vpc).status.shard).toMatchObject({ account: "none", phase: "NotReconciled" });
    await change(() => receive(editor, transfer, records));
    expect([...states(vpc), rig.get(vpc).status.shard.account]).toEqual(["settled", accountId(1)]);
    expect([rig.sandbox.cloudResources().length, writersTo(rig.sandbox.calls, accountId(1)).length]).toEqual([1, 1]);
  });
});
