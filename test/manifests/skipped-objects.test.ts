import { describe, expect, it } from "vitest";
import type { TableSpec } from "../../src/kinds/dynamodb/table/spec.ts";
import { ON_DEMAND, table } from "../support/manifests.ts";
import { load } from "../support/rig.ts";

const arnOf = (id: string) => `arn:aws:kms:eu-west-1:111111111111:key/${id}`;

function key(id: string, metadata: object = {}, apiVersion = "kms.aws.upbound.io/v1beta1") {
  const named = { name: "main", labels: { use: "tables" }, ...metadata };
  return { apiVersion, kind: "Key", metadata: named, status: { atProvider: { arn: arnOf(id) } } };
}

const ownedBy = (uid: string) => ({ ownerReferences: [{ kind: "XApp", name: uid, uid, controller: true }] });

/** The key of a table in the namespace `shop`, whose controller is `ours`. */
function keyTaken(reference: object, ...keys: object[]) {
  const { spec } = table({ ...ON_DEMAND, serverSideEncryption: { enabled: true, ...reference } });
  const user = {
    apiVersion: "dynamodb.evenkeel.dev/v1beta1",
    kind: "Table",
    metadata: { name: "orders", namespace: "shop", ...ownedBy("ours") },
    spec,
  };
  return (load([user, ...keys])[0]?.spec as TableSpec | undefined)?.encryption?.key;
}

const BY_NAME = { kmsKeyArnRef: { name: "main" } };
const BY_LABELS = { kmsKeyArnSelector: { matchLabels: { use: "tables" } } };

describe("a reference to a skipped object", () => {
  it("looks in its own namespace and at cluster scope, or in the namespace that it names", () => {
    const elsewhere = key("bank", { namespace: "bank" });
    expect(keyTaken(BY_NAME, elsewhere, key("shop", { namespace: "shop" }))).toBe(arnOf("shop"));
    expect(keyTaken(BY_LABELS, elsewhere, key("wide"))).toBe(arnOf("wide"));
    expect(keyTaken(BY_NAME, elsewhere)).toBeUndefined();
    expect(keyTaken({ kmsKeyArnRef: { name: "main", namespace: "bank" } }, elsewhere)).toBe(arnOf("bank"));
  });

  it("takes nothing when several objects match", () => {
    expect(keyTaken(BY_LABELS, key("a"), key("b", { name: "other" }))).toBeUndefined();
    expect(keyTaken(BY_NAME, key("a"), key("b", { namespace: "shop" }))).toBeUndefined();
    expect(keyTaken(BY_NAME, key("a"), key("b", {}, "kms.aws.crossplane.io/v1alpha1"))).toBeUndefined();
  });

  it("obeys matchControllerRef", () => {
    const selector = { kmsKeyArnSelector: { matchControllerRef: true } };
    const theirs = key("theirs", { name: "other", ...ownedBy("theirs") });
    expect(keyTaken(selector, theirs)).toBeUndefined();
    expect(keyTaken(selector, theirs, key("ours", ownedBy("ours")))).toBe(arnOf("ours"));
  });

  it("takes nothing from another cloud's kind of the same name", () => {
    expect(keyTaken(BY_NAME, key("a", {}, "kms.gcp.upbound.io/v1beta1"))).toBeUndefined();
  });

  it("never outranks the field's own value", () => {
    const reference = { kmsKeyArn: arnOf("own"), kmsKeyArnRef: { name: "main", policy: { resolve: "Always" } } };
    expect(keyTaken(reference, key("a"))).toBe(arnOf("own"));
  });

  it("is followed in each item of a list", () => {
    const replicated = table({
      ...ON_DEMAND,
      streamEnabled: true,
      streamViewType: "NEW_AND_OLD_IMAGES",
      serverSideEncryption: { enabled: true, kmsKeyArn: arnOf("own") },
      replica: [{ regionName: "us-east-1", ...BY_NAME }],
    });
    const arn = arnOf("a").replace("eu-west-1", "us-east-1");
    const [resource] = load([replicated, { ...key("a"), status: { atProvider: { arn } } }]);
    expect(resource).toMatchObject({ spec: { replicas: [{ key: arn }] }, unresolved: [] });
  });
});
