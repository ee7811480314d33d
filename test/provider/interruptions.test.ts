// What happens when the manifest, AWS or the credentials change while work on a provider-backed resource is unfinished.

import { beforeAll, describe, expect, it, vi } from "vitest";
import { Accounts } from "../../src/aws/accounts.ts";
import { Scheduler } from "../../src/engine/pacing/scheduler.ts";
import { MINUTE, systemClock } from "../../src/model/clock.ts";
import { Failure } from "../../src/model/failure.ts";
import { awsError, type Fault } from "./support/gateway.ts";
import { hasPrograms } from "./support/moto.ts";
import { members } from "./support/outsider.ts";
import { type Bed, object, ProviderRig, startBed } from "./support/rig.ts";
import { policyOf, role, secret, TRUST, vpc, vpcsOf } from "./support/samples.ts";

let bed: Bed;

beforeAll(async () => {
  if (!hasPrograms) return undefined;
  bed = await startBed();
  return bed.stop;
});

const POLICY = policyOf({ Action: "s3:GetObject", Resource: "*" });
const inline = (...names: string[]) => ({ inlinePolicy: names.map((name) => ({ name, policy: POLICY })) });
const inlinePoliciesOf = async ({ outsider, name }: ProviderRig) =>
  members((await outsider.query("iam", "ListRolePolicies", { RoleName: name })).PolicyNames).sort();

const database = ({ region }: ProviderRig, identifier: string) => [
  secret("db", { password: "a-sample-password" }),
  object(
    "rds.Instance",
    "db",
    {
      region,
      identifier,
      engine: "postgres",
      instanceClass: "db.t4g.micro",
      allocatedStorage: 20,
      username: "app",
      passwordSecretRef: { name: "db", namespace: "default", key: "password" },
    },
    { version: "v1beta3" },
  ),
];

/** Rewrites the replies to one action. */
const rewriting =
  (action: string, rewrite: (body: string) => string): Fault =>
  async (call, forward) => {
    if (call.action !== action) return undefined;
    const reply = await forward();
    return { ...reply, body: rewrite(String(reply.body)) };
  };

describe.skipIf(!hasPrograms).concurrent("an interrupted create", () => {
  it("is found under the name that it was sent with, after that name is edited", async () => {
    const rig = bed.rig();
    await rig.apply(database(rig, "first"), { killAt: ({ action }) => action === "CreateDBInstance" && "after" });
    const { first } = await rig.plan(database(rig, "second"));
    expect(first?.action).toBe("update");
    expect(first?.changes).toContainEqual({ path: "identifier", from: "first", to: "second" });
  });

  it("is finished under that name too, and is renamed afterwards", async () => {
    const rig = bed.rig();
    const user = (...groups: string[]) => [
      object("iam.UserGroupMembership", "member", { user: rig.name, groups: groups.map((one) => rig.name + one) }),
    ];
    await rig.outsider.query("iam", "CreateUser", { UserName: rig.name });
    for (const one of "abc") await rig.outsider.query("iam", "CreateGroup", { GroupName: rig.name + one });
    let count = 0;
    await rig.apply(user("a", "b"), { killAt: ({ isWrite }) => isWrite && ++count === 2 && "before" });
    await rig.settle(user("c"));
    const { Groups } = await rig.outsider.query("iam", "ListGroupsForUser", { UserName: rig.name });
    expect(members(Groups).map(({ GroupName }) => GroupName)).toEqual([`${rig.name}c`]);
  });

  it("takes an edit that AWS never returns, once it is finished", async () => {
    const rig = bed.rig();
    const manifests = (forceDetachPolicies: boolean, ...names: string[]) => [
      role(rig.name, { forceDetachPolicies, ...inline(...names) }),
    ];
    await rig.apply(manifests(false, "old"), { killAt: ({ action }) => action === "PutRolePolicy" && "before" });
    const changes: string[] = [];
    await rig.settle(manifests(true, "new"), {
      onEvent: (event) => event.type === "wrote" && changes.push(...event.write.changes.map(({ path }) => path)),
    });
    expect(changes).toContain("forceDetachPolicies");
    expect(await inlinePoliciesOf(rig)).toEqual(["new"]);
  });

  it("is finished with the corrected manifest, once AWS has refused a write", async () => {
    const rig = bed.rig();
    rig.inject((call) =>
      call.text.includes("PolicyName=bad") && call.isWrite ? awsError(call, "Invalid") : undefined,
    );
    expect((await rig.apply([role(rig.name, inline("bad"))])).problems).toContain("tainted");
    await rig.settle([role(rig.name, inline("good"))]);
    expect(await inlinePoliciesOf(rig)).toEqual(["good"]);
  });

  it("does not delete another's role that has taken its name since", async () => {
    const rig = bed.rig();
    await rig.apply([role(rig.name, inline("a"))], { killAt: ({ action }) => action === "PutRolePolicy" && "before" });
    await rig.outsider.query("iam", "DeleteRole", { RoleName: rig.name });
    await rig.outsider.query("iam", "CreateRole", { RoleName: rig.name, AssumeRolePolicyDocument: TRUST });
    await rig.wait(5 * MINUTE);
    expect((await rig.destroy()).writes).toEqual([]);
  });
});

describe.skipIf(!hasPrograms).concurrent("a long create", () => {
  it("does not count as stalled, though a call was in flight when it became long", async () => {
    const rig = bed.rig();
    const address = `iam.Role/${rig.name}`;
    const idle = vi.spyOn(Scheduler.prototype, "idle");
    const scheduler = () => idle.mock.contexts[idle.mock.calls.findIndex(([key]) => key === address)] as Scheduler;
    let isCreated = false;
    let isTimed: boolean | undefined;
    rig.inject(async ({ action }) => {
      isCreated ||= action === "CreateRole";
      if (isCreated && action === "GetRole") await vi.waitUntil(scheduler, MINUTE);
      if (action === "ListRolePolicies") isTimed ??= scheduler().backlog().running.has(address);
      return undefined;
    });
    await rig.settle([role(rig.name)]).finally(() => idle.mockRestore());
    expect(isTimed).toBe(false);
  });
});

describe.skipIf(!hasPrograms).concurrent("a role's policies", () => {
  it("are left to the stack's attachments and inline policies, even when they are exclusive", async () => {
    const rig = bed.rig();
    const { name } = rig;
    const all = [
      role(name, inline("own"), { annotations: { "evenkeel.dev/exclusive": "managedPolicyArns, inlinePolicy" } }),
      object("iam.Policy", name, { policy: POLICY }),
      object("iam.RolePolicyAttachment", "extra", { roleRef: { name }, policyArnRef: { name } }),
      object("iam.RolePolicy", "separate", { roleRef: { name }, policy: POLICY }),
    ];
    await rig.settle(all);
    await rig.outsider.query("iam", "PutRolePolicy", { RoleName: name, PolicyName: "stray", PolicyDocument: POLICY });
    expect((await rig.settle(all)).writes).not.toContain("DetachRolePolicy");
    expect(await inlinePoliciesOf(rig)).toEqual(["own", "separate"]);
    const { resources, writes } = await rig.plan(all);
    expect(resources.flatMap(({ changes }) => changes)).toEqual([]);
    expect(JSON.stringify(resources)).toContain("inlinePolicy[separate] is left for iam.RolePolicy/separate");
    expect(writes).toEqual([]);
  });
});

describe.skipIf(!hasPrograms).concurrent("an update", () => {
  it("keeps another's tag that reads like a placeholder", async () => {
    const rig = bed.rig();
    await rig.settle([vpc(rig)]);
    const [{ vpcId = "" } = {}] = await vpcsOf(rig);
    const theirs = { "ResourceId.1": vpcId, "Tag.1.Key": "note", "Tag.1.Value": "size (known later)" };
    await rig.outsider.query("ec2", "CreateTags", theirs);
    expect((await rig.settle([vpc(rig, { tags: { a: "1" } })])).writes).toEqual(["CreateTags"]);
    expect(JSON.stringify(await vpcsOf(rig))).toContain("size (known later)");
  });

  it("removes a role's last inline policy", async () => {
    const rig = bed.rig();
    await rig.settle([role(rig.name, inline("only"))]);
    await rig.settle([role(rig.name)]);
    expect(await inlinePoliciesOf(rig)).toEqual([]);
    const { first } = await rig.plan([role(rig.name)]);
    expect(first).toMatchObject({ action: "none", notes: [] });
  });

  it("leaves what initProvider declares in an exclusive list or map", async () => {
    const rig = bed.rig();
    const annotations = { "evenkeel.dev/exclusive": "tags, inlinePolicy" };
    const initProvider = { tags: { seed: "1" }, ...inline("seed") };
    const manifests = [role(rig.name, { tags: { a: "1" } }, { annotations, spec: { initProvider } })];
    expect((await rig.settle(manifests)).writes).toEqual(["CreateRole", "PutRolePolicy"]);
  });

  it("is undone by a rollback after it was interrupted, though AWS never returns the value", async () => {
    const rig = bed.rig();
    const { region, name } = rig;
    const file = (content: string) => [
      object("s3.Bucket", name, { region }),
      object("s3.Object", "file", { region, bucket: name, key: "file", content }),
    ];
    await rig.settle(file("good"));
    expect((await rig.apply(file("bad"), { killAt: ({ isWrite }) => isWrite && "after" })).killed).toBe(true);
    const { calls } = await rig.settle(file("good"));
    expect(calls.filter(({ isWrite }) => isWrite).map(({ text }) => text)).toEqual([expect.stringContaining("good")]);
    expect((await rig.settle(file("good"))).writes).toEqual([]);
  });

  it("puts a secret back after its rotation was interrupted, and quotes neither value in an error", async () => {
    const rig = bed.rig();
    const valueSecretRef = { namespace: "default", name: "db", key: "password" };
    const parameter = (password: string) => [
      secret("db", { password }),
      object("ssm.Parameter", "db", { region: rig.region, type: "SecureString", valueSecretRef }),
    ];
    await rig.settle(parameter("first-Zq81"));
    await rig.apply(parameter("second-Zq82"), { killAt: ({ isWrite }) => isWrite && "after" });
    const lift = rig.inject((call) => {
      const reply = awsError(call, "ValidationException");
      return call.isWrite ? { ...reply, body: String(reply.body).replace("injected", "bad: first-Zq81") } : undefined;
    });
    const { problems } = await rig.apply(parameter("first-Zq81"));
    expect(problems).toContain("bad: (sensitive)");
    expect(problems + rig.stored()).not.toContain("Zq8");
    lift();
    expect((await rig.settle(parameter("first-Zq81"), { retryNow: true })).writes).toEqual(["PutParameter"]);
  });

  it("is followed when it gives the resource another fingerprint", async () => {
    const rig = bed.rig();
    await rig.settle([role(rig.name)]);
    let isSwapped = false;
    rig.inject(({ action }) => {
      isSwapped ||= action === "UpdateRole";
      return undefined;
    });
    rig.inject(rewriting("GetRole", (body) => (isSwapped ? body.replace("<RoleId>AROA", "<RoleId>AROAX") : body)));
    expect((await rig.settle([role(rig.name, { maxSessionDuration: 7200 })])).writes).toEqual(["UpdateRole"]);
  });

  it("reports credentials that have expired in their own words, and goes on once they are renewed", async () => {
    let isExpired = false;
    const credentials = async () => {
      if (isExpired) throw new Failure({ class: "permanent", message: "the session has expired", remedy: "Log in." });
      return { accessKeyId: "test", secretAccessKey: "test", expiration: new Date(Date.now() + MINUTE) };
    };
    const options = { clock: systemClock, endpointUrl: bed.gateway.url, credentials, homeRegion: "us-east-1" };
    const accounts = new Accounts(options);
    const rig = new ProviderRig({ ...bed, accounts }, "me-central-1", "expiring");
    await rig.settle([role(rig.name)]);
    isExpired = true;
    const changed = [role(rig.name, { description: "new" })];
    expect((await rig.apply(changed)).problems).toMatch(/^the session has expired. Log in/);
    isExpired = false;
    await rig.settle(changed, { retryNow: true });
    accounts.close();
  });
});
