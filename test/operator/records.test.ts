import { describe, expect, it } from "vitest";
import { wasSeen } from "../../src/model/lifecycle.ts";
import { identityOf, parseIdentity, restoredRecord } from "../../src/operator/objects/identity.ts";
import { stateShortfall } from "../../src/operator/objects/workspace-records.ts";
import { objectStatusOf } from "../../src/operator/status/object-status.ts";
import { isUnmanaged } from "../../src/operator/sync/deletion.ts";
import { DATABASE, database, propertiesOf, rigWithTypes } from "../support/cloud-control.ts";
import { index, ON_DEMAND, table } from "../support/manifests.ts";
import { load, Rig } from "../support/rig.ts";
import { hostOf, prefix as tofu, traced, workspace } from "../workspace/setup.ts";

const CONSENT = { prune: true, allowDestroy: "*" };
describe.skipIf(!tofu)("a Workspace has managed its resources, so its deletion destroys them,", () => {
  it("though every apply has failed, and while that deletion waits for approval", async (test) => {
    const [rig, { workspaces }] = [new Rig(), hostOf(test)];
    const unmanaged = (record = rig.record("app")) => isUnmanaged({ api: { group: "tf.evenkeel.dev" } }, record);
    for (const _ of [1, 2]) await rig.apply([workspace(traced("a", "false"))], { workspaces, retryNow: true });
    expect([wasSeen(rig.record("app").external.lifecycle), unmanaged()]).toEqual([true, false]);
    const adopted = () => {
      const record = rig.record("app");
      return { ...record, external: { ...record.external, lifecycle: { phase: "managed" }, privateState: undefined } };
    };
    expect(unmanaged(adopted())).toBe(true);
    expect((await rig.apply([], { workspaces, prune: true })).problems).toContain("consent");
    expect([unmanaged(), unmanaged(adopted())]).toEqual([false, false]);
  });
});

describe("a record that is made again from the identity annotation", () => {
  class RestoringRig extends Rig {
    async restore(manifests: object[]) {
      const [[resource], [{ record, revision }]] = [load(manifests), await this.store.list()];
      const { kinds } = this.process({}).runtime;
      await kinds.load([record.kind]);
      const kind = kinds.require(record.kind);
      const identity = identityOf(record, kind, this.store.stackId, undefined);
      await this.store.put(restoredRecord(identity, resource, kind, record.external.location), revision);
    }
  }

  it.for([
    ["a create-only value in another form", { Engine: "postgres-16" }],
    ["an updatable value in another form", { Storage: "arn:storage/GP3" }],
    ["no create-only value", { Engine: undefined }],
    ["no updatable value", { Storage: undefined }],
  ])("writes nothing to a resource whose reads return %s", async ([, values]) => {
    const [rig, manifests] = [new RestoringRig({}, rigWithTypes()), [database({ Storage: "gp3", Password: "hush" })]];
    const onPoint = () => {
      if (propertiesOf(rig).length > 0)
        rig.sandbox.editCloudResource(DATABASE.typeName, "shop", (live) => Object.assign(live, values));
    };
    await rig.settle(manifests, { ...CONSENT, onPoint });
    await rig.restore(manifests);
    expect((await rig.apply(manifests, { ...CONSENT, onPoint })).writes).toEqual([]);
  });

  it("has the same approval digest as the one that was lost, and not an earlier one", async () => {
    const rig = new RestoringRig();
    const [indexed, plain] = [[table({ ...ON_DEMAND, globalSecondaryIndex: [index("a")] })], [table()]];
    const digests: unknown[] = [];
    for (const _ of [1, 2]) {
      await rig.settle(plain, CONSENT);
      await rig.settle(indexed);
      digests.push((await rig.plan(plain))[0]?.approvalDigest);
    }
    await rig.restore(indexed);
    expect([(await rig.plan(plain))[0]?.approvalDigest, new Set(digests).size]).toEqual([digests[1], 2]);
  });
});

describe("what the operator writes on an object", () => {
  it("names an ignored field once", async () => {
    const rig = new Rig();
    await rig.settle([table({ ...ON_DEMAND, readCapacity: 1 })]);
    const message = "has no effect while billingMode is PAY_PER_REQUEST";
    const warnings = [{ path: ["spec", "forProvider", "readCapacity"], message }];
    const notesWith = (disposition: object) =>
      objectStatusOf({ generation: 1, createdAt: 0, api: { dialects: [] } }, disposition, [rig.record()], 0).notes;
    expect([notesWith({ warnings }), notesWith({})]).toEqual([
      [`spec.forProvider.readCapacity: ${message}`],
      [expect.stringContaining("readCapacity")],
    ]);
  });

  it("fits in an annotation however large a Workspace's state is, and still shows an older one", () => {
    const recordOf = (serial: number) => {
      const resources = Array.from({ length: 5000 }, (_, at) => ({
        mode: "managed",
        type: "aws_iam_role_policy_attachment",
        name: `attachment_of_the_service_${at}`,
        instances: [{ attributes: { id: `${serial}` } }],
      }));
      const privateState = { state: JSON.stringify({ version: 4, lineage: "one", serial, resources }) };
      const location = { endpoint: "local" };
      const external = {
        intentId: "1",
        lifecycle: { phase: "managed" },
        since: 0,
        location,
        tagged: false,
        owned: [],
        losses: 0,
      };
      return {
        address: "tf.Workspace/app",
        kind: "tf.Workspace",
        external: { ...external, externalName: "app", privateState },
      };
    };
    const identity = identityOf(
      recordOf(2),
      { identify: () => ({}), exportState: async () => undefined },
      "stack",
      undefined,
    );
    expect(identity.length).toBeLessThan(32 * 1024);
    const { state } = parseIdentity(identity);
    expect([stateShortfall(recordOf(2), state), stateShortfall(recordOf(1), state)]).toEqual([
      undefined,
      expect.stringMatching(/serial 1.*untracked: aws_iam/),
    ]);
  });
});
