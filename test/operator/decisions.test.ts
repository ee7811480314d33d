import { describe, expect, it, type TestContext } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../src/model/clock.ts";
import { KubeError } from "../../src/operator/kube/client.ts";
import { DEFINITIONS, pathOf } from "../../src/operator/kube/objects.ts";
import type { Settings } from "../../src/operator/settings.ts";
import { REGION } from "../support/cli.ts";
import { OperatorRig } from "./operator-rig.ts";
import { object, table } from "./setup.ts";

const [OURS, THEIRS] = ["111111111111", "222222222222"];
const ORPHAN = { spec: { deletionPolicy: "Orphan" } };
const SELDOM = { poll: 99 * HOUR };
const FOREVER = Number.POSITIVE_INFINITY;

const named = (name: string) => ({ annotations: { "crossplane.io/external-name": name } });
const after = (name: string) => ({ annotations: { "evenkeel.dev/depends-on": `table/${name}` } });
const using = (name: string, spec = {}) => ({ spec: { providerConfigRef: { name }, ...spec } });
const says = (text: string) => expect.stringContaining(text);
const unit = (name: string, fields = {}, metadata = {}) => ({
  ...object("organizations", "OrganizationalUnit", name, { name, ...fields }),
  metadata: { name, ...metadata },
});
const keys = (id: string, secret = "hush") => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "keys" },
  stringData: { ini: `[default]\naws_access_key_id = ${id}\naws_secret_access_key = ${secret}\n` },
});
const config = (name: string) => ({
  apiVersion: "aws.evenkeel.dev/v1beta1",
  kind: "ProviderConfig",
  metadata: { name },
  spec: { credentials: { source: "Secret", secretRef: { name: "keys", key: "ini" } } },
});
const orders = table("orders");

/** A running operator that has had time to act on these objects. */
async function running(test: TestContext, objects, { serve, ...settings }: Partial<Settings> & { serve? } = {}) {
  const rig = new OperatorRig({ serve });
  test.onTestFinished(() => rig.stop());
  rig.start(settings);
  const change = async (make: () => unknown, time?: number) => {
    make();
    await rig.wait(time);
  };
  await change(() => rig.apply(...objects));
  return { rig, change, states: (...some) => some.map((one) => rig.stateOf(one)) };
}

function refusing(rig: OperatorRig, pattern: RegExp, status = 403) {
  rig.kube.intercept = (request) => pattern.test(request) && Promise.reject(new KubeError("not allowed", status));
}

describe("a deleted object", () => {
  it("has its table deleted, and then loses its record and its finalizer", async (test) => {
    const { rig, change, states } = await running(test, [orders]);
    expect(states(orders)).toEqual(["settled"]);
    await change(() => rig.remove(orders));
    expect(states(orders, rig.recordOf("dynamodb.Table/shop/orders"))).toEqual(["gone", "gone"]);
    expect(rig.writes()).toEqual(["CreateTable", "DeleteTable"]);
  });

  it("waits for the objects that use it, through others that are being deleted too", async (test) => {
    const chain = [orders, table("middle", {}, after("orders")), table("top", {}, after("middle"))];
    const { rig, change, states } = await running(test, chain);
    await change(() => rig.remove(chain[0], chain[1]));
    expect(states(...chain)).toEqual([says("waits for dynamodb.Table/shop/middle"), says("shop/top"), "settled"]);
    expect(rig.tableNames()).toEqual(["middle", "orders", "top"]);
    await change(() => rig.remove(chain[2]), 5 * MINUTE);
    const deleted = rig.sandbox.calls.filter(({ action }) => action === "DeleteTable");
    expect(deleted.map(({ input }) => input.TableName)).toEqual(["top", "middle", "orders"]);
    expect(states(...chain)).toEqual(["gone", "gone", "gone"]);
  });

  it("goes once its user points elsewhere", async (test) => {
    const [apps, other, prod] = [unit("apps"), unit("other"), table("prod", { tags: { of: `\${ref:apps#id}` } })];
    const { rig, change, states } = await running(test, [apps, other, prod]);
    await change(() => rig.remove(apps));
    expect(states(apps)).toEqual([says("which still uses it")]);
    await change(() => rig.apply(table("prod", { tags: { of: `\${ref:other#id}` } })));
    expect(states(apps, prod)).toEqual(["gone", "settled"]);
    expect(rig.sandbox.organization()?.units.map(({ name }) => name)).toEqual(["other"]);
  });

  it("takes no new user", async (test) => {
    const [locked, late] = [table("orders", { deletionProtectionEnabled: true }), table("late", {}, after("orders"))];
    const { rig, change, states } = await running(test, [locked]);
    await change(() => rig.remove(locked));
    await change(() => rig.apply(late));
    expect([states(late), rig.tableNames()]).toEqual([[says("which is being deleted")], ["orders"]]);
  });

  it("has its later edits applied first, since they may allow the deletion", async (test) => {
    const { rig, change, states } = await running(test, [table("orders", { deletionProtectionEnabled: true })]);
    await change(() => rig.remove(orders));
    expect(states(orders)).toEqual([says("rotection")]);
    await change(() => rig.patch(orders, { spec: { forProvider: { deletionProtectionEnabled: false } } }));
    expect([states(orders), rig.writes()]).toEqual([["gone"], ["CreateTable", "UpdateTable", "DeleteTable"]]);
  });

  it("leaves no table behind when it is deleted while its first record is being stored", async (test) => {
    const { rig, change, states } = await running(test, []);
    rig.kube.intercept = async (request) => {
      if (!/^POST .*\/secrets$/.test(request)) return;
      rig.remove(orders);
      await rig.wait(10 * SECOND);
    };
    await change(() => rig.apply(orders));
    expect(states(orders, rig.recordOf("dynamodb.Table/shop/orders"))).toEqual(["gone", "gone"]);
    expect(rig.tableNames()).toEqual([]);
  });

  it("under Orphan leaves its table without the owner tag, and says so", async (test) => {
    const { rig, change, states } = await running(test, [table("orders", {}, ORPHAN)]);
    await change(() => rig.remove(orders));
    expect([states(orders), rig.sandbox.table(REGION, "orders")?.tags]).toEqual([["gone"], {}]);
    expect(rig.events("OrphanedExternalResource")).toEqual([says("table orders: it stays in AWS")]);
  });

  it("under Orphan goes though AWS refuses to take the owner tag off", async (test) => {
    const { rig, change, states } = await running(test, [table("orders", {}, ORPHAN)]);
    const effect = { error: { code: "AccessDeniedException", message: "not you" } };
    rig.sandbox.addFault({ match: { action: "UntagResource" }, times: FOREVER, effect });
    await change(() => rig.remove(orders));
    expect([states(orders), rig.tableNames()]).toEqual([["gone"], ["orders"]]);
    expect(rig.events("OrphanedExternalResource")).toEqual([says("its owner tag could not be taken off")]);
  });

  it("keeps its table and its record when it goes with its definition", async (test) => {
    const { rig, change, states } = await running(test, [orders]);
    rig.kube.handle("DELETE", pathOf(DEFINITIONS, undefined, "tables.dynamodb.evenkeel.dev"));
    await change(() => rig.remove(orders));
    expect([states(orders), rig.events("OrphanedExternalResource")]).toEqual([["gone"], [says("definition")]]);
    await change(() => rig.apply(orders));
    expect([states(orders), rig.writes()]).toEqual([["settled"], ["CreateTable"]]);
  });

  it("gets no record back from a decision that was under way when it went", async (test) => {
    const { rig, change, states } = await running(test, [orders]);
    // Its finalizer stays until the next read of its definition has begun.
    let reads = 0;
    rig.kube.intercept = async (request) => {
      const hasRecord = states(rig.recordOf("dynamodb.Table/shop/orders"))[0] !== "gone";
      if (request.includes("customresourcedefinitions") && !hasRecord && ++reads) await rig.wait(900);
      if (/^PATCH .*orders$/.test(request) && !hasRecord) while (reads === 0) await rig.wait(50);
    };
    await change(() => rig.remove(orders));
    expect([reads > 0, ...states(orders, rig.recordOf("dynamodb.Table/shop/orders"))]).toEqual([true, "gone", "gone"]);
  });

  it("waits while its definition cannot be read", async (test) => {
    const { rig, change, states } = await running(test, [orders]);
    refusing(rig, /customresourcedefinitions/);
    await change(() => rig.remove(orders));
    expect([states(orders), rig.tableNames()]).toEqual([[says("until its definition can be read")], ["orders"]]);
    await change(() => (rig.kube.intercept = undefined), 3 * MINUTE);
    expect([states(orders), rig.tableNames()]).toEqual([["gone"], []]);
  });

  it("that waits for its user is left in peace while its definition is slow to read", async (test) => {
    const { rig, change, states } = await running(test, [orders, table("user", {}, after("orders"))], SELDOM);
    rig.kube.intercept = (request) => request.includes("customresourcedefinitions") && rig.wait(3 * SECOND);
    await change(() => rig.remove(orders));
    const [calls, requests] = [rig.sandbox.calls.length, rig.kube.requests.length];
    await rig.wait(MINUTE);
    expect([rig.sandbox.calls.slice(calls), rig.kube.requests.slice(requests)]).toEqual([[], []]);
    expect(states(orders)).toEqual([says("which still uses it")]);
  });

  it("that is created again at once gets its connection Secret without waiting for a poll", async (test) => {
    const writer = table("orders", {}, { spec: { writeConnectionSecretToRef: { name: "details" } } });
    const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "details" } };
    const { rig, change } = await running(test, [writer], SELDOM);
    rig.patch(writer, { metadata: { finalizers: null } });
    rig.remove(writer, secret);
    await change(() => rig.apply(writer));
    expect(rig.get(secret)?.metadata.ownerReferences).toMatchObject([{ uid: rig.get(writer).metadata.uid }]);
    expect(rig.writes()).toEqual(["CreateTable"]);
  });

  it("beyond the deletion limit waits for approval, however long and across a restart", async (test) => {
    const settings = { deletionLimit: { deletions: 2, window: 10 * MINUTE } };
    const tables = ["one", "two", "three"].map((name) => table(name));
    const { rig, change, states } = await running(test, tables, settings);
    await change(() => rig.remove(...tables), HOUR);
    await rig.stop();
    await change(() => rig.start(settings));
    expect([rig.tableNames().length, rig.leader?.stats().held]).toEqual([1, 1]);
    const held = table(rig.tableNames()[0]);
    const [, digest] = /It is held.*approve=(\S+) --overwrite/.exec(rig.stateOf(held)) ?? [];
    await change(() => rig.patch(held, { metadata: { annotations: { "evenkeel.dev/approve": digest } } }));
    expect([states(...tables), rig.tableNames()]).toEqual([["gone", "gone", "gone"], []]);
  });
});

describe("a renamed object", () => {
  const renamed = table("renamed", {}, named("orders"));

  it("takes its table over with no write", async (test) => {
    const { rig, change, states } = await running(test, [orders]);
    rig.remove(orders);
    await change(() => rig.apply(renamed));
    expect([states(orders, renamed), rig.writes()]).toEqual([["gone", "settled"], ["CreateTable"]]);
  });

  it("keeps the table if it arrives while the old one's batch is being prepared", async (test) => {
    const { rig, change, states } = await running(test, [orders]);
    rig.kube.intercept = (request) => request.includes("customresourcedefinitions") && rig.wait(900);
    await change(() => rig.remove(orders), 600);
    await change(() => rig.apply(renamed));
    expect([states(orders, renamed), rig.writes()]).toEqual([["gone", "settled"], ["CreateTable"]]);
  });

  it.for([300, 600, 5000])("takes the table over if the old one is deleted %i ms later", async (gap, test) => {
    const { rig, change, states } = await running(test, [orders]);
    rig.awsDelay = 150;
    await change(() => rig.apply(renamed), gap);
    await change(() => rig.remove(orders));
    expect([states(orders, renamed), rig.writes()]).toEqual([["gone", "settled"], ["CreateTable"]]);
  });

  it.for([100, 400, 650, 800])("keeps the table if the leader changes after %i ms", async (gap, test) => {
    const { rig, change, states } = await running(test, [orders]);
    rig.kube.intercept = () => rig.wait(40);
    rig.remove(orders);
    await change(() => rig.apply(renamed), gap);
    await rig.stop();
    await change(() => rig.start());
    expect([states(orders, renamed), rig.writes()]).toEqual([["gone", "settled"], ["CreateTable"]]);
  });

  it("holds up the deletion of the old one for as long as it is invalid", async (test) => {
    const { rig, change, states } = await running(test, [orders]);
    rig.remove(orders);
    await change(() => rig.apply(table("renamed", { hashKey: "typo" }, named("orders"))));
    expect(states(orders)).toEqual([says("waits for dynamodb.Table/shop/renamed")]);
    await change(() => rig.apply(renamed));
    expect([states(orders, renamed), rig.writes()]).toEqual([["gone", "settled"], ["CreateTable"]]);
  });

  it.for([
    ["its finalizer", /^PATCH .*\/renamed$/],
    ["its record", /^GET .*evenkeel-record-/],
  ] as const)("keeps the table while Kubernetes is slow with %s", async ([, slow], test) => {
    const { rig, change, states } = await running(test, [orders]);
    rig.kube.intercept = (request) => slow.test(request) && rig.wait(20 * SECOND);
    rig.remove(orders);
    await change(() => rig.apply(renamed), 3 * MINUTE);
    expect([states(orders, renamed), rig.writes()]).toEqual([["gone", "settled"], ["CreateTable"]]);
  });

  it("that is invalid and in another namespace holds nothing up", async (test) => {
    const { rig, change, states } = await running(test, [orders]);
    rig.apply(table("orders", { hashKey: "typo" }, { namespace: "other" }));
    await change(() => rig.remove(orders));
    expect([states(orders), rig.tableNames()]).toEqual([["gone"], []]);
  });
});

it("of two objects with one address in different API groups, the second waits, and then takes over", async (test) => {
  const second = { ...orders, apiVersion: "dynamodb.aws.m.upbound.io/v1beta1" };
  const { rig, change, states } = await running(test, [orders], { serve: ["dynamodb.aws.m.upbound.io"] });
  await change(() => rig.apply(second));
  expect(states(orders, second)).toEqual(["settled", says("already declared by -n shop tables.dynamodb.evenkeel.dev")]);
  await change(() => rig.remove(orders));
  expect([states(orders, second), rig.writes()]).toEqual([["gone", "settled"], ["CreateTable"]]);
});

it("after a restart, an object that has lost its status gets it back from its record, with no read", async (test) => {
  const { rig, change, states } = await running(test, [orders]);
  const { annotations } = rig.get(orders).metadata;
  await rig.stop();
  rig.patch(orders, { status: null, metadata: { annotations: null } });
  rig.awsDelay = SECOND / 2;
  const from = rig.sandbox.calls.length;
  await change(() => rig.start(), 30 * SECOND);
  expect([states(orders), rig.get(orders).metadata.annotations]).toEqual([["settled"], annotations]);
  expect(rig.sandbox.calls.slice(from).map(({ action }) => action)).toEqual(["GetCallerIdentity"]);
});

describe("a lost record", () => {
  const address = "dynamodb.Table/shop/orders";
  const events = (rig: OperatorRig) => rig.log.flatMap(({ event }) => (/^record-/.test(`${event}`) ? event : []));

  it("is written again from memory", async (test) => {
    const { rig, change } = await running(test, [orders]);
    const { data } = rig.get(rig.recordOf(address));
    await change(() => rig.remove(rig.recordOf(address)), 10 * SECOND);
    expect([rig.get(rig.recordOf(address))?.data, events(rig)]).toEqual([data, ["record-rewritten"]]);
  });

  it.for([
    ["stays", "settled", ["CreateTable"]],
    ["is being deleted", "gone", ["CreateTable", "DeleteTable"]],
  ] as const)("is restored from the annotation of an object that %s", async ([, state, writes], test) => {
    const { rig, change, states } = await running(test, [orders]);
    await rig.stop();
    rig.remove(rig.recordOf(address), ...(state === "gone" ? [orders] : []));
    await change(() => rig.start());
    expect([states(orders), rig.writes(), events(rig)]).toEqual([[state], writes, ["record-restored"]]);
  });

  it("is not made up for an invalid object, whose deletion then waits", async (test) => {
    const { rig, change, states } = await running(test, [orders]);
    await rig.stop();
    rig.apply(table("orders", { hashKey: "typo" }));
    rig.remove(rig.recordOf(address), orders);
    await change(() => rig.start());
    expect([states(orders), rig.tableNames()]).toEqual([[says("Its record is missing")], ["orders"]]);
  });

  it("that someone else has written is read again before the next edit", async (test) => {
    const { rig, change, states } = await running(test, [orders]);
    await change(() => rig.patch(rig.recordOf(address), { metadata: { labels: { touched: "yes" } } }));
    await change(() => rig.apply(table("orders", { readCapacity: 2 })));
    expect([states(orders), rig.writes()]).toEqual([["settled"], ["CreateTable", "UpdateTable"]]);
  });
});

describe("a fault stays with its own objects", () => {
  it("when AWS refuses their credentials, until those are replaced", async (test) => {
    const { rig, change, states } = await running(test, []);
    const effect = { error: { code: "InvalidClientTokenId", message: "The token is invalid.", status: 403 } };
    const allow = rig.sandbox.addFault({
      match: { when: ({ accessKeyId }) => accessKeyId === THEIRS },
      times: FOREVER,
      effect,
    });
    const objects = [table("far", {}, using("theirs")), table("next", {}, after("far")), orders];
    await change(() => rig.apply(keys(THEIRS), config("theirs"), ...objects), HOUR);
    expect(states(...objects)).toEqual([
      says("Renew the credentials."),
      says("waits for dynamodb.Table/shop/far"),
      "settled",
    ]);
    expect(rig.leader?.stats().blocked).toBe(1);
    allow();
    await change(() => rig.apply(keys(THEIRS, "renewed")));
    expect(states(...objects)).toEqual(["settled", "settled", "settled"]);
  });

  it("when they wait for each other, until a link is removed", async (test) => {
    const objects = [table("hen", {}, after("egg")), table("egg", {}, after("hen")), orders];
    const { rig, change, states } = await running(test, objects);
    expect(states(...objects)).toEqual([says("wait for each other"), says("wait for each other"), "settled"]);
    expect(rig.tableNames()).toEqual(["orders"]);
    await change(() => rig.patch(objects[0], { metadata: { annotations: null } }));
    expect(rig.tableNames()).toEqual(["egg", "hen", "orders"]);
  });

  it("when the operator may not read their Secret, which it does not call missing", async (test) => {
    const { rig, change, states } = await running(test, []);
    refusing(rig, /shop\/secrets/);
    const far = table("far", {}, using("theirs"));
    await change(() => rig.apply(keys(THEIRS), config("theirs"), far, orders));
    expect(states(far, orders)).toEqual([says("cannot read that Secret shop/keys. not allowed"), "settled"]);
    expect(rig.stateOf(far)).not.toContain("Create that Secret");
  });

  it("when Kubernetes is slow to give their records", async (test) => {
    const { rig, change, states } = await running(test, []);
    const { name } = rig.recordOf("dynamodb.Table/shop/slow").metadata;
    rig.kube.intercept = (request) => request.startsWith("GET") && request.endsWith(name) && rig.wait(5 * MINUTE);
    await change(() => rig.apply(table("slow"), orders));
    expect(rig.tableNames()).toEqual(["orders"]);
    await rig.wait(5 * MINUTE);
    expect(states(table("slow"))).toEqual(["settled"]);
  });
});

describe("an object whose ProviderConfig has gone", () => {
  const objects = [keys(OURS), config("own"), table("orders", {}, using("own"))];

  it("is not reconciled, and can still be deleted with the last credentials", async (test) => {
    const { rig, change, states } = await running(test, objects);
    await change(() => rig.remove(objects[0], objects[1]));
    expect(states(orders)).toEqual([says("is not among this operator's objects")]);
    await change(() => rig.remove(orders));
    expect([states(orders), rig.tableNames()]).toEqual([["gone"], []]);
    expect(new Set(rig.sandbox.calls.map(({ account }) => account))).toEqual(new Set([OURS]));
  });

  it("does not create its table with the operator's own identity, though it has no record yet", async (test) => {
    const { rig, change, states } = await running(test, [config("default"), orders]);
    await change(() => rig.remove(config("default")));
    expect([states(orders), rig.writes()]).toEqual([[says("in its namespace is gone")], []]);
  });

  it("is told how to end its deletion if this operator has never seen the credentials", async (test) => {
    const { rig, change, states } = await running(test, objects);
    await rig.stop();
    rig.remove(...objects);
    await change(() => rig.start());
    expect(states(orders)).toEqual([expect.stringMatching(/is gone.*kubectl patch/)]);
    await change(() => rig.patch(orders, ORPHAN));
    expect([states(orders), rig.tableNames()]).toEqual([["gone"], ["orders"]]);
  });
});

describe("a change reaches the objects that read it", () => {
  it("when the target of a reference appears", async (test) => {
    const prod = unit("prod", { parentIdRef: { name: "apps" } });
    const { rig, change, states } = await running(test, [prod, unit("appz")]);
    expect(states(prod)).toEqual([says('Did you mean "appz"?')]);
    await change(() => rig.apply(unit("apps")));
    expect(states(prod)).toEqual(["settled"]);
  });

  it("when a label makes an object match a selector", async (test) => {
    const prod = unit("prod", { parentIdSelector: { matchLabels: { role: "parent", tier: "top" } } });
    const { rig, change, states } = await running(test, [prod, unit("apps", {}, { labels: { tier: "top" } })]);
    expect(states(prod)).toEqual([says("there is none")]);
    await change(() => rig.patch(unit("apps"), { metadata: { labels: { role: "parent" } } }));
    const idOf = (one) => rig.get(one).status.atProvider.id;
    expect(rig.sandbox.organization()?.units).toContainEqual(
      expect.objectContaining({ id: idOf(prod), parentId: idOf(unit("apps")) }),
    );
  });

  it("when an object declares what another has as a field, and when it goes", async (test) => {
    const stream = { billingMode: "PAY_PER_REQUEST", readCapacity: undefined, writeCapacity: undefined };
    const global = table("orders", { ...stream, replica: [{ regionName: "us-east-1" }] });
    const fields = { region: "us-east-1", globalTableArnRef: { name: "orders" } };
    const replica = object("dynamodb", "TableReplica", "replica", fields);
    const { rig, change } = await running(test, [global]);
    const status = () => JSON.stringify(rig.get(orders).status);
    await change(() => rig.apply(replica), 10 * SECOND);
    expect(status()).toContain("declares the same as replica");
    rig.patch(replica, { metadata: { finalizers: null } });
    await change(() => rig.remove(replica), 10 * MINUTE);
    expect(status()).not.toContain("declares the same as replica");
  });

  it("when a Secret appears, which is watched only for as long as something names it", async (test) => {
    const { rig, change, states } = await running(test, [config("own")]);
    const watches = async () => {
      // A watch is closed for a moment between two requests.
      let most = 0;
      for (let second = 0; second < 20; second++)
        most = await rig.wait(SECOND).then(() => Math.max(most, rig.kube.openWatches));
      return most;
    };
    const before = await watches();
    await change(() => rig.apply(table("orders", {}, using("own"))));
    expect(states(orders)).toEqual([says("Create that Secret.")]);
    await change(() => rig.apply(keys(OURS)));
    expect([states(orders), await watches()]).toEqual([["settled"], before + 1]);
    await change(() => rig.remove(orders));
    expect(await watches()).toBe(before);
  });

  it("and no others", async (test) => {
    const others = ["first", "second"].map((name) => table(name, {}, using("own")));
    const { rig, change } = await running(test, [keys(OURS), config("own"), orders, ...others], SELDOM);
    const [calls, requests] = [rig.sandbox.calls.length, rig.kube.requests.length];
    await change(() => rig.apply(table("orders", { readCapacity: 2 })));
    const sent = JSON.stringify([rig.sandbox.calls.slice(calls), rig.kube.requests.slice(requests)]);
    expect([sent.includes("UpdateTable"), /first|second/.test(sent)]).toEqual([true, false]);
  });
});

it("objects that arrive one after another, as from one kubectl apply, are ordered as one batch", async (test) => {
  const { rig, states } = await running(test, []);
  const target = object("appautoscaling", "Target", "reads", {
    region: REGION,
    serviceNamespace: "dynamodb",
    resourceId: "table/orders",
    scalableDimension: "dynamodb:table:ReadCapacityUnits",
    minCapacity: 1,
    maxCapacity: 2,
  });
  for (const one of [target, unit("a"), unit("b"), unit("c"), orders]) await rig.wait(200).then(() => rig.apply(one));
  await rig.wait();
  expect([states(target), rig.sandbox.calls.filter(({ write, error }) => write && error)]).toEqual([["settled"], []]);
});

it("polls write nothing to Kubernetes, whether an object is settled, invalid, in conflict or waiting", async (test) => {
  const [locked, used] = [table("locked", { deletionProtectionEnabled: true }), table("used")];
  const faulty = [
    table("bad", { hashKey: "typo" }),
    table("twin", {}, named("orders")),
    table("far", {}, using("none")),
  ];
  const waiting = [table("next", {}, after("bad")), table("user", {}, after("used"))];
  const { rig, change } = await running(test, [orders, locked, used, ...faulty, ...waiting]);
  await change(() => rig.remove(locked, used), 20 * MINUTE);
  const from = rig.kube.requests.length;
  await rig.wait(30 * MINUTE);
  expect(rig.kube.requests.slice(from).filter((request) => !request.startsWith("GET"))).toEqual([]);
});
