import { load as parse } from "js-yaml";
import { describe, expect, it, type TestContext } from "vitest";
import { MINUTE } from "../../src/model/clock.ts";
import { checkReadGroups } from "../../src/operator/crds/readable.ts";
import { KubeError } from "../../src/operator/kube/client.ts";
import { pathOf } from "../../src/operator/kube/objects.ts";
import { codeBlocksOf, read } from "../docs/markdown.ts";
import { REGION } from "../support/cli.ts";
import { OperatorRig } from "./operator-rig.ts";
import { object, table } from "./setup.ts";

const [NAMESPACED, CLUSTER] = ["kms.aws.m.upbound.io", "kms.aws.upbound.io"];
const [VALUES, KEY, TABLE] = codeBlocksOf(read("docs/how-to/refer-to-crossplane.md")).map(({ text }) => parse(text));

const arnOf = (digit: number) => `arn:aws:kms:${REGION}:123456789012:key/${digit}234abcd-12ab-34cd-56ef-1234567890ab`;
const keys = (namespace?: string, name?: string) =>
  pathOf({ group: namespace ? NAMESPACED : CLUSTER, version: "v1beta1", plural: "keys" }, namespace, name);
const encrypted = (reference: object, metadata = {}) =>
  table("carts", { serverSideEncryption: { enabled: true, ...reference } }, metadata);
const BY_NAME = encrypted({ kmsKeyArnRef: { name: "carts" } });
const BY_LABEL = encrypted({ kmsKeyArnSelector: { matchLabels: { purpose: "carts" } } });

function addKey(rig: OperatorRig, digit: number, metadata: { namespace?: string; [more: string]: unknown }) {
  const body = { metadata: { name: "carts", ...metadata }, status: { atProvider: { arn: arnOf(digit) } } };
  rig.kube.handle("POST", keys(metadata.namespace), body);
}

const keyOfTable = (rig: OperatorRig) =>
  rig.sandbox.table(REGION, "carts")?.description.SSEDescription?.KMSMasterKeyArn;
const notesOf = (rig: OperatorRig) => String(rig.get(BY_NAME).status.notes);

function started(test: TestContext, readGroups: string[] = [NAMESPACED, CLUSTER]) {
  const rig = new OperatorRig();
  test.onTestFinished(() => rig.stop());
  rig.start({ readGroups });
  return rig;
}

describe("a reference to an object that Crossplane manages", () => {
  it("waits for its status as the how-to page says, follows it, and keeps the key when it goes", async (test) => {
    const rig = started(test, VALUES.readGroups);
    rig.kube.handle("POST", keys("shop"), KEY);
    rig.apply(TABLE);
    await rig.wait();
    expect([rig.writes(), notesOf(rig)]).toEqual([[], expect.stringContaining("has no status.atProvider.arn yet")]);
    for (const digit of [1, 2]) {
      rig.kube.handle("PATCH", keys("shop", "carts"), { status: { atProvider: { arn: arnOf(digit) } } });
      await rig.wait(5 * MINUTE);
      expect([keyOfTable(rig), rig.stateOf(TABLE)]).toEqual([arnOf(digit), "settled"]);
    }
    rig.kube.handle("DELETE", keys("shop", "carts"));
    await rig.wait();
    expect([rig.writes(), notesOf(rig)]).toEqual([
      ["CreateTable", "UpdateTable"],
      expect.stringContaining("no such kms.Key"),
    ]);
  });

  it("selects a cluster-scoped one by its labels, but does not guess between two", async (test) => {
    const rig = started(test);
    const labels = { purpose: "carts" };
    addKey(rig, 1, { name: "a", labels });
    addKey(rig, 2, { name: "b", namespace: "shop", labels });
    addKey(rig, 3, { name: "c", namespace: "bank", labels });
    rig.apply(BY_LABEL);
    await rig.wait();
    expect([rig.writes(), notesOf(rig)]).toEqual([[], expect.stringContaining("more than one kms.Key: a, b.")]);
    rig.kube.handle("DELETE", keys("shop", "b"));
    await rig.wait();
    expect(keyOfTable(rig)).toBe(arnOf(1));
  });

  it("selects the one that has the same controller", async (test) => {
    const rig = started(test);
    const ownedBy = (uid: string) => ({
      ownerReferences: [{ apiVersion: "example.com/v1", kind: "App", name: uid, uid, controller: true }],
    });
    for (const digit of [1, 2])
      addKey(rig, digit, { name: `k${digit}`, namespace: "shop", ...ownedBy(`app-${digit}`) });
    rig.apply(encrypted({ kmsKeyArnSelector: { matchControllerRef: true } }, ownedBy("app-2")));
    await rig.wait();
    expect(keyOfTable(rig)).toBe(arnOf(2));
  });

  it("gives a Cloud Control resource its role", async (test) => {
    const rig = started(test, ["iam.aws.upbound.io"]);
    const arn = "arn:aws:iam::123456789012:role/deploy";
    rig.kube.handle("POST", "/apis/iam.aws.upbound.io/v1beta1/roles", {
      metadata: { name: "deploy" },
      status: { atProvider: { arn } },
    });
    const fields = { region: REGION, typeName: "AWS::SQS::Queue", desiredState: {}, roleArnRef: { name: "deploy" } };
    rig.apply(object("cloudcontrol", "Resource", "jobs", fields));
    await rig.wait();
    expect(rig.sandbox.calls.find(({ action }) => action === "CreateResource")?.input).toMatchObject({ RoleArn: arn });
  });

  it.for([{ kmsKeyArnRef: { name: "carts", namespace: "bank" } }, { kmsKeyArnSelector: { namespace: "bank" } }])(
    "reads nothing in another namespace with %j",
    async (reference, test) => {
      const rig = started(test);
      addKey(rig, 1, { namespace: "bank" });
      rig.apply(encrypted(reference));
      await rig.wait();
      expect([rig.writes(), rig.kube.requests.filter((request) => request.includes("/keys"))]).toEqual([[], []]);
      expect(notesOf(rig)).toContain("only in the object's own namespace");
    },
  );

  it("reads nothing by default, and the status names the chart's value", async (test) => {
    const rig = started(test, []);
    addKey(rig, 1, { namespace: "shop" });
    rig.apply(BY_NAME);
    await rig.wait();
    expect([rig.writes(), rig.kube.requests.filter((request) => request.includes("/keys"))]).toEqual([[], []]);
    expect(rig.stateOf(BY_NAME)).toContain("readGroups");
    expect(notesOf(rig)).toContain(`readGroups, or to --read-group: ${NAMESPACED} or ${CLUSTER}`);
    expect(() => checkReadGroups(["kms.aws.upbound.com"])).toThrow(`Did you mean "${CLUSTER}"?`);
  });

  it("holds its object while the list is refused, even if it is optional", async (test) => {
    const rig = started(test);
    addKey(rig, 1, { namespace: "shop" });
    rig.kube.intercept = (request) => request.includes("/keys") && Promise.reject(new KubeError("forbidden", 403));
    rig.apply(encrypted({ kmsKeyArnRef: { name: "carts", policy: { resolution: "Optional" } } }));
    await rig.wait();
    expect([rig.writes(), rig.stateOf(BY_NAME)]).toEqual([[], expect.stringMatching(/cannot list keys.*readGroups/)]);
    rig.kube.intercept = undefined;
    await rig.wait();
    expect(keyOfTable(rig)).toBe(arnOf(1));
  });

  it("asks only for what it names, writes nothing after a restart, and ends its watch with its last user", async (test) => {
    const rig = started(test, [NAMESPACED]);
    await rig.wait();
    addKey(rig, 1, { namespace: "shop" });
    rig.apply(BY_NAME, { ...BY_NAME, metadata: { name: "other" } });
    // A watch lasts at least a minute, and is then closed for a moment.
    await rig.wait(MINUTE / 2);
    const lists = rig.kube.requests.filter((request) => request.includes("/keys"));
    expect([lists, rig.kube.openWatchesOf("keys")]).toEqual([
      [expect.stringContaining("fieldSelector=metadata.name%3Dcarts")],
      1,
    ]);

    await rig.wait();
    await rig.stop();
    const before = rig.kube.requests.length;
    rig.start({ readGroups: [NAMESPACED] });
    await rig.wait(11 * MINUTE);
    expect(rig.kube.requests.slice(before).filter((request) => !request.startsWith("GET"))).toEqual([]);
    rig.remove(BY_NAME, { ...BY_NAME, metadata: { name: "other" } });
    await rig.wait(5 * MINUTE);
    expect([rig.tableNames(), rig.kube.openWatchesOf("keys")]).toEqual([[], 0]);
  });
});

it("an object that asks to adopt a key without its id creates none", async (test) => {
  const rig = started(test);
  const key = object("cloudcontrol", "Resource", "key", {
    region: REGION,
    typeName: "AWS::KMS::Key",
    desiredState: {},
  });
  rig.apply({ ...key, metadata: { name: "key", annotations: { "evenkeel.dev/adopt": "true" } } });
  await rig.wait(11 * MINUTE);
  expect([rig.writes(), rig.stateOf(key)]).toEqual([[], expect.stringContaining("crossplane.io/external-name")]);
});
