import { randomBytes } from "node:crypto";
import { describe, expect, it, type TestContext } from "vitest";
import { HOUR, SECOND } from "../../src/model/clock.ts";
import { RecordEditor } from "../../src/operator/store/record-editor.ts";
import { SecretClient } from "../../src/operator/store/secret-client.ts";
import { restore } from "../../src/operator/store/transfer.ts";
import { LINK, ref } from "../support/cloud-control.ts";
import { REGION } from "../support/rig.ts";
import { object } from "./setup.ts";
import { atEachPoint, SealableStore, TransferRig, wasKilled } from "./transfer-rig.ts";

const cloud = (name: string, typeName: string, desiredState: object, spec = {}) => {
  const made = object("cloudcontrol", "Resource", name, { region: REGION, typeName, desiredState });
  return { ...made, spec: { ...made.spec, ...spec } };
};
const keyOf = (name = "key", Description = "one", spec = {}) => cloud(name, "AWS::KMS::Key", { Description }, spec);
const key = keyOf();
const alias = cloud("alias", "AWS::KMS::Alias", { AliasName: "alias/shop", TargetKeyId: ref("key#id") });
const both = [key, alias];
const [KEY, RENAMED] = ["cloudcontrol.Resource/shop/key", "cloudcontrol.Resource/shop/renamed"];
const says = (text: string) => expect.stringContaining(text);
const inNamespace = (namespace: string) => (one) => ({ ...one, metadata: { ...one.metadata, namespace } });

/** The command line has applied these, and an operator runs. */
async function applied(test: TestContext, manifests: object[] = both) {
  const rig = new TransferRig(test);
  await rig.cli.settle(manifests);
  rig.newWrites();
  rig.operator.start();
  return { rig, states: (...some) => some.map((one) => rig.operator.stateOf(one)) };
}

/** The operator has made these. */
async function running(test: TestContext, manifests: object[] = both) {
  const made = await applied(test, []);
  await made.rig.apply(...manifests);
  made.rig.newWrites();
  return made;
}

describe("a move to the operator", () => {
  it("keeps records that have no objects yet, and then changes only the owner tags", async (test) => {
    const { rig, states } = await applied(test);
    const copy = rig.cli.store.copy();
    await rig.import();
    await rig.operator.stop();
    rig.operator.start();
    await rig.operator.wait(HOUR);
    await rig.apply(...both);
    expect([states(...both), rig.keyOwners(), rig.newWrites()]).toEqual([["settled", "settled"], ["stack-a"], []]);

    const stale = await rig.cli.apply([keyOf("key", "two")], { store: copy });
    await rig.cli.destroy({ store: copy, only: "key" });
    expect([stale.problems, rig.newWrites()]).toEqual([says("stack stack-a has adopted"), []]);
    await rig.remove(...both);
    expect(rig.operator.sandbox.cloudResources()).toEqual([]);
  });

  it("is finished by running it again after a kill at any point, and never has two managers", async (test) => {
    const points = await atEachPoint(async (point) => {
      const { rig, states } = await applied(test);
      const file = rig.export();
      rig.killAt = point;
      const killed = await wasKilled(rig.import(file));
      expect(rig.cli.store.seal !== undefined || (await rig.records()).length === 0).toBe(true);
      // Objects that come once their addresses are reserved wait for their records.
      if (rig.cli.store.seal?.isReserved) await rig.apply(...both);
      await rig.import(file);
      await rig.apply(...both);
      expect([states(...both), rig.newWrites(), await rig.import(file)]).toEqual([["settled", "settled"], [], 0]);
      await rig.operator.stop();
      return killed;
    });
    expect(points).toBe(12);
  });

  it("refuses an export that the state has gone past, and changes neither side", async (test) => {
    const { rig } = await applied(test);
    const file = rig.export();
    await rig.cli.settle([keyOf("key", "two"), alias, keyOf("new")]);
    await expect(rig.import(file)).rejects.toThrow(/Resource\/key.*Resource\/new changed in the state/);
    expect([rig.cli.store.seal, await rig.records()]).toEqual([undefined, []]);
  });

  it("does not bring back the record of a resource that the operator has deleted", async (test) => {
    const { rig } = await applied(test, [key]);
    await rig.import();
    await rig.apply(key);
    await rig.remove(key);
    await expect(rig.import()).rejects.toThrow("has been removed since");
    expect(await rig.records()).toEqual([]);
  });

  it("recovers as the guide says from objects that were applied first", async (test) => {
    const adopting = { ...alias, metadata: { ...alias.metadata, annotations: { "evenkeel.dev/adopt": "true" } } };
    const { rig, states } = await applied(test);
    const contents = () =>
      rig.operator.sandbox.cloudResources().map(({ properties }) => [properties.KeyId, properties.TargetKeyId]);
    const before = contents();
    await rig.apply(key, adopting);
    expect(contents()).toHaveLength(3);
    await expect(rig.import()).rejects.toThrow(/The operator already (has|manages)/);

    await rig.forget("cloudcontrol.Resource/shop/alias");
    await rig.cli.settle(both, { adopt: "alias" });
    await rig.remove(key, adopting);
    await rig.import();
    await rig.apply(...both);
    expect([states(...both), contents()]).toEqual([["settled", "settled"], before]);
  });

  it("gives each shard its own records, and takes them back from both", async (test) => {
    const manifests = [key, inNamespace("team")(keyOf("other"))];
    const { rig, states } = await applied(test, manifests);
    await rig.operator.stop();
    await rig.import();
    rig.operator.apply(...manifests);
    const runShard = async (namespace: string) => {
      rig.operator.start({ namespaces: [namespace] });
      await rig.operator.wait();
      await rig.operator.stop();
    };
    await runShard("shop");
    expect([states(...manifests), rig.keyOwners().sort()]).toEqual([
      ["settled", "not answered"],
      ["laptop", "stack-a"],
    ]);
    await runShard("team");
    expect(states(...manifests)).toEqual(["settled", "settled"]);
    await rig.moveBack();
    await rig.cli.settle(manifests);
    rig.operator.remove(...manifests);
    for (const namespace of ["shop", "team"]) await runShard(namespace);
    expect([states(...manifests), rig.newWrites(), rig.keyOwners()]).toEqual([
      ["gone", "gone"],
      [],
      ["laptop", "laptop"],
    ]);
  });

  it.for([
    ["with an owner tag", key],
    ["with no tags", cloud("link", LINK.typeName, { Zone: "a" })],
  ])("takes a create %s that was killed at any point, and makes it once", async ([, manifest], test) => {
    const points = await atEachPoint(async (killAt) => {
      const rig = new TransferRig(test);
      rig.operator.sandbox.addSchema(LINK);
      const { killed } = await rig.cli.apply([manifest], { killAt });
      const records = rig.cli.store.records();
      // Later points differ only in how often the request has been polled.
      if (records[0]?.external?.externalName !== undefined && records[0].history.length > 0) return false;
      if (records.length === 0) return true;
      rig.operator.start();
      await rig.import();
      rig.operator.apply(manifest);
      await rig.operator.wait(HOUR / 4);
      expect([rig.operator.stateOf(manifest), rig.operator.sandbox.cloudResources().length]).toEqual(["settled", 1]);
      await rig.operator.stop();
      return killed;
    });
    expect(points).toBeGreaterThan(6);
  });

  it("reaches a leader that is loading its records at that moment", async (test) => {
    const { rig, states } = await applied(test);
    const file = rig.export();
    rig.killAt = 8;
    await wasKilled(rig.import(file));
    await rig.apply(...both);
    expect(states(key)).toEqual([says("waits for its record")]);
    await rig.operator.stop();
    const { kube } = rig.operator;
    const send = kube.send.bind(kube);
    kube.send = async (method, path, sending) => {
      const reply = await send(method, path, sending);
      if (path.includes("labelSelector=evenkeel.dev")) await rig.import(file).then(() => rig.operator.wait(SECOND));
      return reply;
    };
    rig.operator.start();
    await rig.operator.wait();
    expect([states(...both), rig.newWrites()]).toEqual([["settled", "settled"], []]);
  });

  it("takes a deposed instance along, and the key of a ProviderConfig", async (test) => {
    const keys = { ini: "[default]\naws_access_key_id = 222222222222\naws_secret_access_key = hush\n" };
    const credentials = { source: "Secret", secretRef: { name: "keys", key: "ini" } };
    const sources = [
      { apiVersion: "v1", kind: "Secret", metadata: { name: "keys" }, stringData: keys },
      {
        apiVersion: "aws.evenkeel.dev/v1beta1",
        kind: "ProviderConfig",
        metadata: { name: "prod" },
        spec: { credentials },
      },
    ];
    const link = (Zone: string) => cloud("link", LINK.typeName, { Zone }, { providerConfigRef: { name: "prod" } });
    const rig = new TransferRig(test);
    rig.operator.sandbox.addSchema(LINK);
    await rig.cli.settle([...sources, link("a")]);
    await rig.cli.apply([...sources, link("b")], {
      allowDestroy: "*",
      killAfter: ({ action }) => action === "CreateResource",
    });
    rig.newWrites();
    rig.operator.start();
    await rig.import();
    const records = await rig.records();
    expect(records.map(({ replacedBy, providerConfig }) => [replacedBy, providerConfig])).toEqual([
      [undefined, "shop/prod@aws.evenkeel.dev"],
      ["cloudcontrol.Resource/shop/link", "shop/prod@aws.evenkeel.dev"],
    ]);
    await rig.apply(...sources, link("b"));
    await rig.operator.wait(HOUR / 4);
    const approvalDigest = rig.operator.get(link("b")).status.approvalDigest;
    rig.operator.patch(link("b"), { metadata: { annotations: { "evenkeel.dev/approve": approvalDigest } } });
    await rig.operator.wait();
    const zones = rig.operator.sandbox.cloudResources().map(({ properties }) => properties.Zone);
    expect([zones, rig.operator.stateOf(link("b"))]).toEqual([["b"], "settled"]);
  });

  it("refuses objects that have made resources of their own, and takes a second stack in another namespace", async (test) => {
    const { rig, states } = await applied(test, [key]);
    const second = new SealableStore("other");
    await rig.cli.settle([key], { store: second });
    await rig.import();
    await rig.apply(key);
    await expect(rig.import(rig.export(second), { state: second })).rejects.toThrow(
      `already has another resource as ${KEY}`,
    );
    expect(second.seal).toBeUndefined();
    rig.newWrites();
    await rig.import(rig.export(second), { state: second, namespace: "team" });
    await rig.apply(inNamespace("team")(key));
    expect([states(key, inNamespace("team")(key)), rig.newWrites()]).toEqual([["settled", "settled"], []]);
    expect(rig.keyOwners()).toEqual(["stack-a", "stack-a"]);
  });

  it("refuses a copy of a state whose resources it already has", async (test) => {
    const { rig } = await applied(test);
    const copy = new SealableStore("laptop");
    for (const record of rig.cli.store.records()) await copy.put(record, undefined);
    await rig.import();
    await expect(rig.import(rig.export(copy), { state: copy, namespace: "team" })).rejects.toThrow(
      "already manages the resource",
    );
  });

  it("can be undone, after a kill too, until the operator has worked with a record", async (test) => {
    const { rig } = await applied(test);
    await atEachPoint(async (point) => {
      rig.killAt = 10;
      await wasKilled(rig.import());
      rig.killAt = point;
      const killed = await wasKilled(rig.undo());
      if (rig.cli.store.seal) await rig.undo();
      expect([await rig.records(), rig.cli.store.seal]).toEqual([[], undefined]);
      return killed;
    });
    expect((await rig.cli.settle(both)).writes).toEqual([]);
    await rig.import();
    await rig.apply(key);
    await expect(rig.undo()).rejects.toThrow(`has taken over ${KEY}`);
    expect([rig.cli.store.seal?.left, (await rig.records()).filter(({ fence }) => fence)]).toEqual([
      expect.anything(),
      [],
    ]);
  });
});

describe("a move back", () => {
  it("leaves the operator nothing to do when the objects are edited, deleted and applied again", async (test) => {
    const other = keyOf("other");
    const { rig, states } = await running(test, [...both, other]);
    await rig.moveBack({ manifests: both });
    await rig.cli.settle(both);
    await rig.apply(keyOf("key", "two"));
    expect(states(key, other)).toEqual([says("was moved to the state laptop.db"), "settled"]);
    await rig.operator.stop();
    rig.operator.start();
    await rig.remove(...both);
    expect(states(...both)).toEqual(["gone", "gone"]);
    await rig.apply(...both);
    expect([states(key), rig.newWrites(), rig.keyOwners().sort()]).toEqual([
      [says("was moved")],
      [],
      ["laptop", "stack-a"],
    ]);

    await rig.import();
    await rig.operator.wait();
    expect([states(...both), rig.newWrites()]).toEqual([["settled", "settled"], []]);
  });

  it("is finished by running it again after a kill at any point", async (test) => {
    const points = await atEachPoint(async (point) => {
      const { rig } = await running(test);
      const file = await rig.exportBack();
      rig.killAt = point;
      const killed = await wasKilled(rig.importBack(file));
      await rig.operator.wait();
      // Until it has every record, the state is sealed.
      const isStopped = (await rig.records()).some(({ fence }) => fence);
      expect(!isStopped || rig.cli.store.seal !== undefined || rig.cli.store.records().length === 2).toBe(true);
      // A pipe exports again.
      await rig.importBack(point % 2 ? file : await rig.exportBack());
      expect(await rig.importBack(file)).toBe(0);
      await rig.cli.settle(both);
      await rig.remove(...both);
      expect([rig.newWrites(), rig.keyOwners()]).toEqual([[], ["laptop"]]);
      await rig.operator.stop();
      return killed;
    });
    expect(points).toBe(12);
  });

  it.for([
    ["name no namespace", both],
    ["name their namespace", both.map(inNamespace("shop"))],
  ])("needs no -f for manifests that %s, after a kill of the first apply too", async ([, manifests], test) => {
    const points = await atEachPoint(async (killAt) => {
      const { rig } = await running(test);
      await rig.moveBack();
      await rig.operator.stop();
      const { killed } = await rig.cli.apply(manifests, { killAt, prune: true });
      await rig.cli.settle(manifests, { prune: true });
      expect([rig.newWrites(), rig.keyOwners(), rig.cli.store.records().length]).toEqual([[], ["laptop"], 2]);
      return killed && killAt < 10;
    });
    expect(points).toBeGreaterThan(2);
  });

  it("takes a deposed instance to the manifest that names no namespace", async (test) => {
    const link = (Zone: string) => cloud("link", LINK.typeName, { Zone });
    const rig = new TransferRig(test);
    rig.operator.sandbox.addSchema(LINK);
    await rig.cli.settle([link("a")]);
    await rig.cli.apply([link("b")], { allowDestroy: "*", killAfter: ({ action }) => action === "CreateResource" });
    await rig.import();
    await rig.moveBack();
    await rig.cli.settle([link("b")], { allowDestroy: "*" });
    const zones = rig.operator.sandbox.cloudResources().map(({ properties }) => properties.Zone);
    expect([zones, rig.cli.store.records().map(({ address }) => address)]).toEqual([
      ["b"],
      ["cloudcontrol.Resource/link"],
    ]);
  });

  it("gives a manifest with no namespace the record from --namespace, among those of its name", async (test) => {
    const { rig } = await running(test, [key, inNamespace("team")(keyOf("key", "two"))]);
    await rig.moveBack({ namespace: "team" });
    await rig.cli.settle([inNamespace("shop")(key), keyOf("key", "two")]);
    const descriptions = rig.operator.sandbox.cloudResources().map(({ properties }) => properties.Description);
    expect([descriptions.sort(), rig.newWrites(), rig.keyOwners()]).toEqual([["one", "two"], [], ["laptop", "laptop"]]);
  });

  it("refuses an export that the operator has gone past, but not for a check, and moves to one state only", async (test) => {
    const { rig, states } = await running(test);
    const early = await rig.exportBack();
    await rig.apply(keyOf("new"));
    await expect(rig.importBack(early)).rejects.toThrow("shop/new changed in the operator");
    expect([states(...both), rig.cli.store.seal]).toEqual([["settled", "settled"], undefined]);
    const file = await rig.exportBack();
    await rig.operator.wait(HOUR);
    expect(await rig.importBack(file)).toBe(3);
    const state = new SealableStore("second");
    await expect(rig.importBack(file, { state })).rejects.toThrow("was moved to the state laptop.db");
    expect([state.records(), state.seal]).toEqual([[], undefined]);
  });

  it("does not overwrite the state of a move that has not reached the operator", async (test) => {
    const { rig } = await applied(test);
    // Both rigs draw the same ids, so the operator's first ones are used up.
    await rig.apply(...both.map(inNamespace("team")));
    await rig.remove(...both.map(inNamespace("team")));
    await rig.apply(keyOf("other"));
    rig.killAt = 2;
    await wasKilled(rig.import());
    await expect(rig.moveBack()).rejects.toThrow("has not ended");
    expect(rig.cli.store.records()).toHaveLength(2);
  });

  it("knows the first stack's owner tag, where the operator never rewrote it", async (test) => {
    const { rig } = await applied(test);
    await rig.import();
    const store = new SealableStore("third");
    await rig.moveBack({ state: store });
    await rig.cli.settle(both, { store });
    expect([rig.newWrites(), rig.keyOwners()]).toEqual([[], ["third"]]);
  });

  it("can be undone after an import that was interrupted, and the operator goes on", async (test) => {
    const { rig, states } = await running(test);
    const file = await rig.exportBack();
    rig.killAt = 8;
    await wasKilled(rig.importBack(file));
    await rig.apply(keyOf("key", "two"));
    rig.killAt = 4;
    await wasKilled(rig.undo());
    await expect(rig.importBack(file)).rejects.toThrow("the undoing of a move was interrupted");
    await rig.undo();
    await rig.operator.wait();
    const [{ properties }] = rig.operator.sandbox.cloudResources("AWS::KMS::Key");
    expect([states(...both), properties.Description]).toEqual([["settled", "settled"], "two"]);
    expect([rig.cli.store.records(), rig.cli.store.seal]).toEqual([[], undefined]);
  });

  it("refuses a state that is in use, manifests with no record, and leaving part of a stack behind", async (test) => {
    const { rig } = await applied(test);
    await expect(rig.moveBack()).rejects.toThrow("never overwrites");
    await rig.import();
    await expect(rig.moveBack({ manifests: [...both, keyOf("new")] })).rejects.toThrow(
      "no record of cloudcontrol.Resource/shop/new",
    );
    await expect(rig.moveBack({ manifests: [key] })).rejects.toThrow("shop/alias came from this state");
    expect((await rig.records()).filter(({ fence }) => fence)).toEqual([]);
  });
});

describe("a backup of the operator", () => {
  it("restores the records that are missing, and overwrites none", async (test) => {
    const { rig, states } = await running(test, [key, keyOf("other")]);
    const backup = await rig.records();
    await rig.apply(keyOf("other", "two"));
    await rig.operator.stop();
    rig.operator.patch(key, { metadata: { annotations: null } });
    rig.operator.remove(rig.operator.recordOf(KEY));
    rig.newWrites();
    expect(await restore(rig.editor(), backup)).toBe(1);
    rig.operator.start();
    await rig.operator.wait(HOUR / 4);
    expect([states(key), rig.newWrites()]).toEqual([["settled"], []]);
  });
});

describe("a reader that takes no lock", () => {
  it("reads a large record again if the leader replaces its parts meanwhile", async (test) => {
    const { rig } = await running(test, [key]);
    await rig.operator.stop();
    const withNote = (note: string) => (record) => ({ ...record, status: { ...record.status, notes: [note] } });
    await rig.editor().edit(KEY, withNote(randomBytes(1_000_000).toString("base64")));
    const { kube } = rig.operator;
    kube.intercept = (request) => /evenkeel-record-\w+-/.test(request) && rig.editor().edit(KEY, withNote("small"));
    const records = await new RecordEditor(new SecretClient(kube, "evenkeel-system"), "stack-a").list();
    expect(records.map(({ status }) => status.notes)).toEqual([["small"]]);
  });
});

describe("forget --cluster", () => {
  it("holds the object across a restart, lets it go with no call, and a new one starts afresh", async (test) => {
    const { rig, states } = await running(test, [key]);
    expect((await rig.forget(KEY)).held).toEqual([KEY]);
    await rig.apply(keyOf("key", "two"));
    await rig.operator.stop();
    rig.operator.start();
    await rig.operator.wait(HOUR);
    expect(states(key)).toEqual([says("its record was forgotten")]);
    await rig.remove(key);
    expect([states(key), await rig.records(), rig.newWrites()]).toEqual([["gone"], [], []]);
    await rig.apply(key);
    expect([states(key), rig.newWrites()]).toEqual([["settled"], ["CreateResource"]]);
  });

  it("does not hold an object that was made again while no operator ran", async (test) => {
    const { rig, states } = await running(test, [key]);
    await rig.operator.stop();
    await rig.forget(KEY);
    rig.operator.patch(key, { metadata: { finalizers: [] } });
    rig.operator.remove(key);
    rig.operator.start();
    await rig.apply(key);
    expect(states(key)).toEqual(["settled"]);
  });

  it("does not wait for ever for the reply to a write whose sender has died", async (test) => {
    const { rig } = await running(test, [key]);
    await rig.operator.stop();
    const sent = { id: "update", changes: [], touches: [], showBy: 0, accepted: false };
    await rig.editor().edit(KEY, (record) => ({ ...record, external: { ...record.external, sent } }));
    await rig.forget(KEY);
    expect((await rig.records()).map(({ fence }) => fence.type)).toEqual(["forgotten"]);
  });

  it("deletes nothing when the object is deleted before the leader has heard of it", async (test) => {
    const { rig, states } = await running(test, [key]);
    const { kube, clock } = rig.operator;
    let reads = 0;
    kube.intercept = (request) =>
      /^GET .*secrets\/evenkeel-record/.test(request) && reads++ === 0 && clock.sleep(20 * SECOND);
    await rig.forget(KEY);
    await rig.remove(key);
    expect([states(key), rig.newWrites(), reads > 0]).toEqual([["gone"], [], true]);
  });
});

describe("move --cluster", () => {
  const renamed = keyOf("renamed");

  it("is finished by running it again after a kill at any point", async (test) => {
    const points = await atEachPoint(async (point) => {
      const { rig, states } = await running(test, [key]);
      rig.killAt = point;
      const killed = await wasKilled(rig.move(KEY, RENAMED));
      await rig.operator.wait();
      await rig.move(KEY, RENAMED);
      await rig.apply(renamed);
      expect(states(key, renamed)).toEqual([says(`was moved to ${RENAMED}`), "settled"]);
      await rig.remove(key);
      expect([rig.newWrites(), (await rig.records()).map(({ address }) => address)]).toEqual([[], [RENAMED]]);
      await rig.operator.stop();
      return killed;
    });
    expect(points).toBe(6);
  });

  it("loses nothing, at whatever moment of a create it comes", async (test) => {
    let waits = 0;
    for (let delay = 0; delay < 12 * SECOND; delay += SECOND) {
      const { rig, states } = await applied(test, []);
      rig.operator.awsDelay = 2 * SECOND;
      rig.operator.apply(key);
      while ((await rig.records()).length === 0) await rig.operator.wait(100);
      await rig.operator.wait(delay);
      const isInFlight = (await rig.records())[0].external?.sent?.accepted === false;
      await rig.move(KEY, RENAMED);
      const [moved] = (await rig.records()).filter(({ address }) => address === RENAMED);
      // The reply to the create is in the record that moved.
      if (isInFlight) expect(moved.history).toHaveLength(1);
      waits += Number(isInFlight);
      await rig.apply(renamed);
      await rig.remove(key);
      expect([states(renamed), rig.newWrites()]).toEqual([["settled"], ["CreateResource"]]);
      await rig.operator.stop();
    }
    expect(waits).toBeGreaterThan(0);
  });

  it("refuses an address that has a resource, and leaves both objects managed", async (test) => {
    const { rig, states } = await running(test, [key, renamed]);
    await expect(rig.move(KEY, RENAMED)).rejects.toThrow("already holds a resource");
    await rig.operator.wait();
    expect(states(key, renamed)).toEqual(["settled", "settled"]);
  });

  it("gives the old object its record back if the new one has made a resource since a kill", async (test) => {
    const { rig, states } = await running(test, [key]);
    rig.killAt = 2;
    await wasKilled(rig.move(KEY, RENAMED));
    await rig.apply(renamed);
    await expect(rig.move(KEY, RENAMED)).rejects.toThrow("already holds a resource");
    await rig.operator.wait();
    expect([states(key, renamed), rig.newWrites()]).toEqual([["settled", "settled"], ["CreateResource"]]);
  });
});
