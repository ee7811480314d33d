import { describe, expect, it } from "vitest";
import { MINUTE, SECOND } from "../../../src/model/clock.ts";
import { crdsOf } from "../../../src/operator/crds/crds.ts";
import { checkCrds } from "../../../src/operator/crds/installed.ts";
import { KubeError } from "../../../src/operator/kube/client.ts";
import { DEFINITIONS, LEASES, pathOf } from "../../../src/operator/kube/objects.ts";
import { table } from "../setup.ts";
import { accountId, callerOf, keysOf, tableIn, vpcIn, writersTo } from "./accounts.ts";
import { running, SHARDED } from "./rigs.ts";

const NUMBERS = [1, 2, 3, 4, 5, 6];
const TABLES = NUMBERS.map((number) => tableIn(number, `table-${number}`));
const VPCS = [1, 2, 3].map((number) => vpcIn(1, `vpc-${number}`));
const SINGLE = { poll: SHARDED.poll };
const settled = (objects) => objects.map(() => "settled");
const leasePath = (name: string) => pathOf(LEASES, "evenkeel-system", name);
const isWrite = (request: string) => !request.startsWith("GET");

describe("replicas", () => {
  it("share the accounts evenly, and each account is read and written by its holder alone", async (test) => {
    const { rig, states } = await running(test, 3, TABLES);
    expect(states(...TABLES)).toEqual(settled(TABLES));
    expect(rig.processes.map((process) => process.accounts().length)).toEqual([2, 2, 2]);
    expect(rig.writes()).toEqual(TABLES.map(() => "CreateTable"));
    for (const number of NUMBERS) {
      const calls = rig.sandbox.calls.filter(
        ({ account, service }) => account === accountId(number) && service !== "sts",
      );
      expect(new Set(calls.map(callerOf))).toEqual(new Set([rig.holderOf(number).name]));
    }
  });

  it("count each object once in their metrics", async (test) => {
    const { rig } = await running(test, 3, [...TABLES, tableIn(1, "invalid", { hashKey: "other" })]);
    const text = (await Promise.all(rig.processes.map((process) => process.metrics()))).join("");
    const sum = (pattern: string) =>
      [...text.matchAll(new RegExp(`^${pattern}.* (\\d+)$`, "gm"))].reduce((total, [, value]) => total + +value, 0);
    const measures = ["exists", "ready", "first_time_to_readiness_seconds_count"];
    expect(measures.map((name) => sum(`crossplane_managed_resource_${name}`))).toEqual([7, 6, 6]);
    const own = ["account_objects", "blocked_resources", "unassigned_accounts"];
    expect(own.map((name) => sum(`evenkeel_${name}`))).toEqual([7, 1, 0]);
  });

  it("once settled write nothing but two renewals each, however many accounts they have", async (test) => {
    const { rig, change } = await running(test, 3, TABLES, { poll: 20 * SECOND });
    const [from, calls] = [rig.kube.requests.length, rig.sandbox.calls.length];
    await change(() => undefined);
    const written = new Set(rig.kube.requests.slice(from).filter(isWrite));
    expect([...written].map((request) => request.replace(/.*\/|-\w+$/g, "")).sort()).toEqual([
      "evenkeel",
      ...Array(3).fill("evenkeel-replica"),
    ]);
    expect(rig.sandbox.calls.length).toBeGreaterThan(calls);
  });

  it("keep one count of deletions between them", async (test) => {
    const { rig, change, states } = await running(test, 3, TABLES, { deletionLimit: { deletions: 4, window: MINUTE } });
    // Each reads the count before any has written it.
    rig.kube.intercept = (request) => /^(POST|PUT) .*\/secrets/.test(request) && rig.wait(100);
    await change(() => rig.remove(...TABLES));
    expect(rig.tableNames()).toHaveLength(2);
    expect(states(...TABLES).filter((state) => state !== "gone")).toEqual(
      Array(2).fill(expect.stringContaining("more than 4 resources with data were deleted")),
    );
  });

  it("remove the Leases of unused accounts and of former replicas, and at last all but one", async (test) => {
    const { rig, change } = await running(test, 2, TABLES.slice(0, 2));
    await change(() => rig.remove(TABLES[0]));
    await change(() => rig.processes[0].stop());
    const kept = [`evenkeel-account-${accountId(2)}`, "evenkeel-account-none", "evenkeel-replica"];
    expect(rig.leaseNames()).toEqual(["evenkeel", ...kept]);
    await rig.processes[1].stop();
    expect(rig.leaseNames()).toEqual(["evenkeel"]);
  });

  it("leave an account alone whose Lease has a later format, and say so", async (test) => {
    const { rig, change } = await running(test, 1, []);
    const [labels, annotations] = [{ "evenkeel.dev/shards-of": "evenkeel" }, { "evenkeel.dev/format": "2" }];
    const metadata = { name: `evenkeel-account-${accountId(1)}`, labels, annotations };
    rig.kube.handle("POST", pathOf(LEASES, "evenkeel-system"), { metadata, spec: {} });
    await change(() => rig.apply(...TABLES.slice(0, 2)));
    expect(rig.tableNames()).toEqual(["table-2"]);
    expect(rig.processes[0].leader?.whyNotReady()).toContain("has format 2, and this evenkeel reads only 1");
    expect(await rig.processes[0].metrics()).toContain("evenkeel_unassigned_accounts 1");
  });
});

describe("an account", () => {
  it("moves to a replica that joins with no call to AWS and no write to an object, and then takes edits", async (test) => {
    const { rig, change, states } = await running(test, 2, TABLES);
    const [requests, calls] = [rig.kube.requests.length, rig.sandbox.calls.length];
    await change(() => rig.spawn(SHARDED));
    expect(rig.processes.map((process) => process.accounts().length)).toEqual([2, 2, 2]);
    expect(rig.processes.flatMap((process) => process.logged("account-released"))).toHaveLength(2);
    expect(rig.sandbox.calls.slice(calls).filter(({ service }) => service !== "sts")).toEqual([]);
    expect(rig.kube.requests.slice(requests).filter((one) => isWrite(one) && !one.includes("/leases"))).toEqual([]);

    const edited = NUMBERS.map((number) => tableIn(number, `table-${number}`, { readCapacity: 2 }));
    await change(() => rig.apply(...edited), 2 * MINUTE);
    expect(states(...edited)).toEqual(settled(edited));
    expect(rig.writes().slice(TABLES.length)).toEqual(edited.map(() => "UpdateTable"));
  });

  it("is released only once the reply to a create that had left is recorded", async (test) => {
    const { rig, change, states } = await running(test, 1, TABLES.slice(0, 2));
    const vpc = vpcIn(2, "vpc");
    await change(() => rig.apply(vpcIn(2, "earlier")));
    rig.awsDelay = 10 * SECOND;
    rig.apply(vpc);
    while (!rig.get(vpc).status?.shard?.instance) await rig.wait(100);
    await change(() => rig.spawn(SHARDED), 5 * SECOND);
    expect(rig.holderOf(2).name).toBe("a");
    await change(() => undefined, 2 * MINUTE);
    expect([rig.holderOf(2).name, ...states(vpc)]).toEqual(["b", "settled"]);
    expect(rig.sandbox.calls.filter(({ action }) => action === "CreateResource").map(callerOf)).toEqual(["a", "a"]);
  });

  it("that returns to a replica has its records read afresh", async (test) => {
    const { rig, change, states } = await running(test, 1, TABLES.slice(0, 2));
    await change(() => rig.spawn(SHARDED));
    const vpc = vpcIn(2, "vpc");
    await change(() => rig.apply(vpc, tableIn(2, "table-2", { tags: { team: "a" } })));
    await change(() => rig.processes[1].stop(), 5 * SECOND);
    await change(() => rig.apply(TABLES[1]));
    expect(states(vpc, TABLES[1])).toEqual(["settled", "settled"]);
    expect(rig.writes().slice(2).sort()).toEqual(["CreateResource", "TagResource", "UntagResource"]);
    expect(writersTo(rig.sandbox.calls, accountId(2))).toEqual(["a", "b", "a"]);
  });

  it.for([
    ["while AWS has a create", "aws"],
    ["between storing a create's intent and sending it", "kube"],
  ])("is taken from a replica that freezes %s, which sends nothing when it thaws", async ([, where], test) => {
    const { rig, change, states } = await running(test, 3, TABLES);
    const [frozen, others] = [rig.holderOf(1), rig.processes.filter((one) => one !== rig.holderOf(1))];
    const kept = others.map((process) => process.accounts());
    if (where === "aws")
      rig.sandbox.addFault({ match: { action: "CreateResource", when: () => !frozen.freeze() }, effect: "drop" });
    else frozen.intercept = (request) => /^POST .*\/secrets/.test(request) && frozen.freeze();
    await change(() => rig.apply(...VPCS), 15 * SECOND);
    expect(rig.holderOf(1)).toBe(frozen);
    await change(() => undefined, 5 * MINUTE);
    expect(states(...VPCS)).toEqual(settled(VPCS));
    expect(others.map((process) => process.accounts())).toEqual(
      kept.map((accounts) => expect.arrayContaining(accounts)),
    );

    const [calls, requests] = [rig.sandbox.calls.length, frozen.requests.length];
    await change(() => frozen.thaw());
    expect(rig.sandbox.calls.slice(calls).filter(({ write }) => write)).toEqual([]);
    expect(frozen.requests.slice(requests).filter((one) => isWrite(one) && !one.includes("/leases"))).toEqual([]);
    expect(rig.sandbox.cloudResources()).toHaveLength(VPCS.length);
    expect(frozen.accounts()).toHaveLength(2);
  });

  it("is taken from a replica that cannot reach Kubernetes only after that one has stopped", async (test) => {
    const { rig, change } = await running(test, 2, TABLES.slice(0, 2), { poll: SECOND });
    const [cutOff, from] = [rig.holderOf(1), rig.sandbox.calls.length];
    cutOff.intercept = () => Promise.reject(new KubeError("no route"));
    await change(() => undefined);
    const callers = rig.sandbox.calls
      .slice(from)
      .filter(({ account }) => account === accountId(1))
      .map(callerOf);
    expect(callers.filter((caller, at) => caller !== callers[at - 1])).toEqual([cutOff.name, rig.holderOf(1).name]);
  });

  it("whose Lease is deleted stops for the Lease's duration, and the replica's other account goes on", async (test) => {
    const { rig, change, states } = await running(test, 1, TABLES.slice(0, 2));
    rig.kube.handle("DELETE", leasePath(`evenkeel-account-${accountId(1)}`));
    await change(() => rig.apply(tableIn(1, "first"), tableIn(2, "second")), 25 * SECOND);
    expect(rig.tableNames()).toEqual(["second", "table-1", "table-2"]);
    await change(() => undefined);
    expect(states(tableIn(1, "first"))).toEqual(["settled"]);
    expect(["loaded", "account-lost"].map((event) => rig.processes[0].logged(event).length)).toEqual([1, 1]);
  });

  it("whose Lease is deleted is left before another takes it, though its replica's watch has stalled", async (test) => {
    const { rig, change } = await running(test, 2, TABLES.slice(0, 2), { poll: SECOND });
    const [former, from] = [rig.holderOf(2), rig.sandbox.calls.length];
    former.stallWatchOf("leases");
    rig.kube.handle("DELETE", leasePath(`evenkeel-account-${accountId(2)}`));
    await change(() => undefined, 25 * SECOND);
    const calls = rig.sandbox.calls.slice(from).filter(({ account }) => account === accountId(2));
    expect(rig.clock.now() - calls.at(-1).at).toBeGreaterThan(5 * SECOND);
  });

  it("that is lost while a create's intent is being stored is sent nothing", async (test) => {
    const { rig, change } = await running(test, 1, TABLES.slice(0, 1));
    const path = leasePath(`evenkeel-account-${accountId(1)}`);
    rig.processes[0].intercept = async (request) => {
      if (!/^POST .*\/secrets/.test(request)) return;
      rig.kube.handle("PATCH", path, { spec: { holderIdentity: "another" } });
      await rig.wait(100);
    };
    await change(() => rig.apply(tableIn(1, "late")), 20 * SECOND);
    expect(rig.processes[0].logged("account-lost")).toHaveLength(1);
    expect(rig.writes()).toEqual(["CreateTable"]);
  });
});

describe("an object", () => {
  it("that has no account gets its status from one replica, and goes to its account's once it has one", async (test) => {
    const [invalid, keyless] = [tableIn(1, "invalid", { hashKey: "other" }), tableIn(7, "keyless")];
    const { rig, change, states } = await running(test, 3, [invalid, keyless]);
    expect(states(invalid, keyless)).toEqual([
      expect.stringContaining("hashKey"),
      expect.stringContaining("account-7"),
    ]);
    expect(rig.processes.filter(({ requests }) => requests.some((one) => one.startsWith("PATCH")))).toHaveLength(1);
    await change(() => rig.apply(tableIn(1, "invalid"), tableIn(2, "keyless")));
    expect([invalid, keyless].map((one) => rig.get(one).status.shard.account)).toEqual([accountId(1), accountId(2)]);
    expect(rig.tableNames()).toEqual(["invalid", "keyless"]);
  });

  it("stays with its resource's account when its credentials come to lead to another", async (test) => {
    const { rig, change, states } = await running(test, 2, TABLES.slice(0, 2));
    await change(() => rig.apply(keysOf(1, accountId(2))));
    expect(states(TABLES[0])).toEqual([expect.stringContaining(`it was made in account ${accountId(1)}`)]);
    expect([rig.get(TABLES[0]).status.shard.account, rig.writes().length]).toEqual([accountId(1), 2]);
  });

  it("whose status names the wrong account is passed back, and only its own account's holder writes", async (test) => {
    const { rig, change, states } = await running(test, 2, TABLES.slice(0, 2));
    rig.patch(TABLES[0], { status: { shard: { account: accountId(2) } } });
    await change(() => rig.apply(tableIn(1, "table-1", { readCapacity: 2 })), 2 * MINUTE);
    expect([...states(TABLES[0]), rig.writes().at(-1)]).toEqual(["settled", "UpdateTable"]);
    expect(writersTo(rig.sandbox.calls, accountId(1))).toEqual([rig.holderOf(1).name]);
  });

  it("that is renamed keeps its resource, even while the replica that places new objects is frozen", async (test) => {
    const { rig, change, states } = await running(test, 2, TABLES.slice(0, 2));
    const placer = rig.processes.find((process) => process.leader?.stats().shards?.accounts.has("none"));
    const number = rig.holderOf(1) === placer ? 2 : 1;
    const renamed = tableIn(number, "renamed", {}, { "crossplane.io/external-name": `table-${number}` });
    placer?.freeze();
    rig.apply(renamed);
    await change(() => rig.remove(TABLES[number - 1]), 2 * MINUTE);
    expect(states(TABLES[number - 1], renamed)).toEqual(["gone", "settled"]);
    expect(rig.writes()).toEqual(["CreateTable", "CreateTable"]);
  });

  it("that is renamed keeps its resource while AWS is slow to identify the new object's account", async (test) => {
    const { rig, change, states } = await running(test, 2, TABLES.slice(0, 2));
    const placer = rig.processes.find((process) => process.leader?.stats().shards?.accounts.has("none"));
    const number = rig.holderOf(1) === placer ? 2 : 1;
    const renamed = tableIn(number, "renamed", {}, { "crossplane.io/external-name": `table-${number}` });
    rig.sandbox.addFault({ match: { action: "GetCallerIdentity" }, effect: "stall" });
    await change(() => rig.apply(renamed), 5 * SECOND);
    expect(states(renamed)).toEqual([expect.stringContaining("Waiting for AWS to identify its account")]);
    await change(() => rig.remove(TABLES[number - 1]), 2 * MINUTE);
    expect(states(TABLES[number - 1], renamed)).toEqual(["gone", "settled"]);
    expect(rig.writes()).toEqual(["CreateTable", "CreateTable"]);
  });

  it("that has the address of one in another API group shares its shard, and can take its resource", async (test) => {
    const { rig, change, states } = await running(test, 3, [], {}, ["dynamodb.aws.m.upbound.io"]);
    const ours = table("orders");
    const theirs = { ...ours, apiVersion: "dynamodb.aws.m.upbound.io/v1beta1" };
    await change(() => rig.apply(ours));
    await change(() => rig.apply(theirs));
    expect(states(ours, theirs)).toEqual(["settled", expect.stringContaining("is already declared by")]);
    await change(() => rig.remove(ours));
    expect([...states(ours, theirs), ...rig.writes()]).toEqual(["gone", "settled", "CreateTable"]);
  });

  it("that names another's resource is refused, as under one leader", async (test) => {
    const { rig, change, states } = await running(test, 3, TABLES);
    const twin = tableIn(1, "twin", {}, { "crossplane.io/external-name": "table-1" });
    await change(() => rig.apply(twin));
    expect(states(TABLES[0], twin)).toEqual(["settled", expect.stringContaining("both declare")]);
  });

  it("that is restored without its record, and with a status that names another account, keeps its resource", async (test) => {
    const vpc = vpcIn(1, "vpc");
    const { rig, change, states } = await running(test, 2, [vpc]);
    await Promise.all(rig.processes.map((process) => process.stop()));
    rig.remove(rig.recordOf("cloudcontrol.Resource/shop/vpc"));
    rig.patch(vpc, { status: { shard: { account: accountId(5) } } });
    await change(() => [rig.spawn(SHARDED), rig.spawn(SHARDED)]);
    expect([...states(vpc), rig.get(vpc).status.shard.account]).toEqual(["settled", accountId(1)]);
    expect(rig.writes()).toEqual(["CreateResource"]);
  });

  it("that is restored without its record or status keeps its resource", async (test) => {
    const vpc = vpcIn(1, "vpc");
    const { rig, change, states } = await running(test, 2, [vpc]);
    await Promise.all(rig.processes.map((process) => process.stop()));
    rig.remove(rig.recordOf("cloudcontrol.Resource/shop/vpc"));
    rig.patch(vpc, { status: null });
    await change(() => [rig.spawn(SHARDED), rig.spawn(SHARDED)], 2 * MINUTE);
    expect([...states(vpc), rig.sandbox.cloudResources().length]).toEqual(["settled", 1]);
    expect(rig.holderOf(1).logged("record-restored")).toHaveLength(1);
  });
});

describe("a replacement", () => {
  it.for(["CreateResource", "DeleteResource"])(
    "is finished by another replica after a death at %s",
    async (action, test) => {
      const user = tableIn(2, "user", { tags: { vpc: `\${ref:resource/vpc#id}` } });
      const { rig, change, states } = await running(test, 3, [vpcIn(1, "vpc"), user]);
      const [wider, dying] = [vpcIn(1, "vpc", "10.1.0.0/16"), rig.holderOf(1)];
      await change(() => rig.apply(wider));
      rig.sandbox.addFault({
        match: { action, when: (call) => callerOf(call) === dying.name && !dying.freeze() },
        effect: "drop",
      });
      const annotations = { "evenkeel.dev/approve": rig.get(wider).status.approvalDigest };
      await change(() => rig.patch(wider, { metadata: { annotations } }), 5 * MINUTE);
      expect([rig.holderOf(1) === dying, ...states(wider, user)]).toEqual([false, "settled", "settled"]);
      const vpcs = rig.sandbox.cloudResources().map(({ identifier, properties }) => [identifier, properties.CidrBlock]);
      expect(vpcs).toEqual([[rig.sandbox.tables()[0].tags.vpc, "10.1.0.0/16"]]);
    },
  );
});

describe("a rolling update", () => {
  it("to sharded replicas and back writes nothing to AWS, and neither kind works beside the other", async (test) => {
    const { rig, change, states } = await running(test, 0, TABLES);
    const single = rig.spawn(SINGLE);
    await change(() => undefined);
    const replicas = [rig.spawn(SHARDED), rig.spawn(SHARDED)];
    await change(() => undefined);
    expect(replicas.map(({ leader }) => leader)).toEqual([undefined, undefined]);

    await change(() => single.stop(), 10 * SECOND);
    expect(replicas.map((replica) => replica.accounts().length)).toEqual([3, 3]);
    const back = rig.spawn(SINGLE);
    await rig.wait(1500);
    await change(() => replicas[0].stop());
    expect([back.leader, replicas[1].accounts().length, replicas[1].logged("loaded").length]).toEqual([
      undefined,
      6,
      1,
    ]);

    await change(() => replicas[1].stop(), 5 * SECOND);
    expect(back.logged("loaded")).toHaveLength(1);
    expect(states(...TABLES)).toEqual(settled(TABLES));
    expect(TABLES.flatMap((one) => rig.get(one).status.shard ?? [])).toEqual([]);
    expect(rig.writes()).toEqual(TABLES.map(() => "CreateTable"));
  });

  it("back to one leader ends though the replicas may no longer list or delete Leases", async (test) => {
    const { rig, change, states } = await running(test, 2, TABLES.slice(0, 2));
    const isRevoked = (request: string) => /^GET .*\/leases\?|^DELETE .*\/leases/.test(request);
    rig.kube.intercept = (request) => isRevoked(request) && Promise.reject(new KubeError("forbidden", 403));
    const back = rig.spawn(SINGLE);
    await change(() => rig.processes[0].stop());
    await change(() => rig.processes[1].stop(), 20 * SECOND);
    expect(back.leader).toBeUndefined();
    await change(() => rig.apply(TABLES[2]));
    expect([...states(TABLES[2]), ...writersTo(rig.sandbox.calls, accountId(3))]).toEqual(["settled", back.name]);
  });

  it("is refused while the definitions are an earlier release's", async (test) => {
    const { rig } = await running(test, 0, []);
    const { served } = rig.settingsWith({});
    const crds = crdsOf(served.defined);
    for (const crd of crds) rig.kube.handle("PUT", pathOf(DEFINITIONS, undefined, crd.metadata.name), crd);
    await checkCrds(rig.kube, served, true);
    const [earlier] = crds;
    delete earlier.spec.versions[0].schema.openAPIV3Schema.properties.status.properties.shard;
    rig.kube.handle("PUT", pathOf(DEFINITIONS, undefined, earlier.metadata.name), earlier);
    await checkCrds(rig.kube, served);
    await expect(checkCrds(rig.kube, served, true)).rejects.toThrow("which --shard-by cannot use. Run: evenkeel crds");
  });

  it("lets no deletion go ahead of a user that has not been placed yet", async (test) => {
    const user = tableIn(2, "user", {}, { "evenkeel.dev/depends-on": "table/table-1" });
    const { rig, change, states } = await running(test, 0, [TABLES[0], user]);
    const single = rig.spawn(SINGLE);
    await change(() => undefined, 2 * MINUTE);
    await single.stop();
    rig.remove(TABLES[0]);
    rig.kube.intercept = (request) => request.endsWith("/user/status") && rig.wait(20 * SECOND);
    await change(() => [rig.spawn(SHARDED), rig.spawn(SHARDED)], 2 * MINUTE);
    expect(states(TABLES[0])).toEqual([expect.stringContaining("waits for dynamodb.Table/shop/user")]);
    expect(rig.writes()).toEqual(["CreateTable", "CreateTable"]);
  });
});
