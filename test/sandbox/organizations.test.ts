import { Organizations } from "@aws-sdk/client-organizations";
import { describe, expect, it } from "vitest";
import { MINUTE, SECOND } from "../../src/model/clock.ts";
import { Sandbox } from "../../src/sandbox/index.ts";
import { clientConfig, expectRefusal } from "./harness.ts";
import { CONSTRAINT, DENY_ALL, INVALID_INPUT, OrganizationBench, OTHER, refused, SCP } from "./organization-harness.ts";

describe("organizations", () => {
  it("exist from the start only for the default account, one to a partition", async () => {
    const bench = new OrganizationBench();
    const idIn = async (region: string) =>
      (await bench.clientOf("test", region).describeOrganization({})).Organization?.Id;
    expect(bench.truth).toMatchObject({ featureSet: "ALL", enabledPolicyTypes: [SCP], policies: [] });
    expect(await idIn("eu-west-1")).toBe(bench.truth.id);
    expect(await idIn("cn-north-1")).not.toBe(bench.truth.id);
    await refused(bench.clientOf(OTHER).listRoots({}), "AWSOrganizationsNotInUseException");
  });

  it("stay deleted, and come back with a new id", async () => {
    const { api, sandbox, truth } = new OrganizationBench();
    await api.deleteOrganization({});
    expect(sandbox.organization()).toBeUndefined();
    const { Organization } = await api.createOrganization({ FeatureSet: "CONSOLIDATED_BILLING" });
    expect(Organization?.Id).not.toBe(truth.id);
    await refused(
      api.createPolicy({ Name: "p", Description: "", Type: SCP, Content: DENY_ALL }),
      "PolicyTypeNotAvailableForOrganizationException",
    );
    await expectRefusal(api.enableAllFeatures({}), INVALID_INPUT, "does not model");
  });

  it("grant and withdraw service access", async () => {
    const bench = new OrganizationBench();
    const input = { ServicePrincipal: "cloudtrail.amazonaws.com" };
    await bench.api.enableAWSServiceAccess(input);
    await bench.api.enableAWSServiceAccess(input);
    expect((await bench.api.listAWSServiceAccessForOrganization({})).EnabledServicePrincipals).toMatchObject([input]);
    await bench.api.disableAWSServiceAccess(input);
    expect(bench.truth.serviceAccess).toEqual([]);
    await refused(
      bench.api.enableAWSServiceAccess({ ServicePrincipal: "x" }),
      INVALID_INPUT,
      "UNRECOGNIZED_SERVICE_PRINCIPAL",
    );
  });

  it("refuse a write on the heels of another", async () => {
    const { hasty, clock, truth } = new OrganizationBench();
    const create = (Name: string) => hasty.createOrganizationalUnit({ Name, ParentId: truth.rootId });
    await create("a");
    clock.advance(199);
    await expectRefusal(
      create("b"),
      "ConcurrentModificationException",
      "conflicts with another attempt to modify the same entity",
    );
    clock.advance(1);
    await create("b");
  });

  it.each([1, 10])("throttle each action across regions at speed %d", async (speed) => {
    const { hasty, sandbox, clock } = new OrganizationBench({ rateLimits: true, speed });
    const elsewhere = new Organizations(clientConfig(sandbox, "eu-west-1"));
    await hasty.listRoots({});
    await hasty.listRoots({});
    await expectRefusal(elsewhere.listRoots({}), "TooManyRequestsException", "another request is already in progress");
    await hasty.describeOrganization({});
    clock.advance(SECOND / speed);
    await elsewhere.listRoots({});
  });

  it("page by 20, after an empty page if asked", async () => {
    const bench = new OrganizationBench({ quirks: { emptyPages: true } });
    for (let n = 0; n < 21; n++) await bench.unit(`u${n}`);
    const sizes: (number | undefined)[] = [];
    let NextToken: string | undefined;
    do {
      const page = await bench.api.listOrganizationalUnitsForParent({ ParentId: bench.truth.rootId, NextToken });
      sizes.push(page.OrganizationalUnits?.length);
      NextToken = page.NextToken;
    } while (NextToken);
    expect(sizes).toEqual([0, 20, 1]);
    await refused(bench.api.listAccounts({ NextToken: "0-0" }), INVALID_INPUT, "INVALID_NEXT_TOKEN");
  });

  it("carry a scripted reason, and are untouched by an ignored call", async () => {
    const bench = new OrganizationBench();
    const before = bench.sandbox.snapshot();
    bench.sandbox.addFault({
      match: {},
      effect: { error: { code: CONSTRAINT, message: "no", reason: "SOME_REASON" } },
    });
    bench.sandbox.addFault({ match: {}, effect: "ignore" });
    await refused(bench.request("a"), CONSTRAINT, "SOME_REASON");
    await bench.request("a");
    expect(bench.sandbox.snapshot()).toEqual(before);
  });

  it("finish their work after a snapshot", async () => {
    const bench = new OrganizationBench();
    await bench.policy("p");
    await bench.request("a");
    const restored = new Sandbox({ clock: bench.clock, world: bench.sandbox.snapshot() });
    bench.clock.advance(MINUTE);
    expect(restored.organization()).toEqual(bench.truth);
    expect(bench.truth.accounts).toHaveLength(1);
  });

  it("keep at most 50 tags on a resource, none of them AWS's", async () => {
    const bench = new OrganizationBench();
    const ResourceId = await bench.unit("a");
    const tag = (...keys: string[]) =>
      bench.api.tagResource({ ResourceId, Tags: keys.map((Key) => ({ Key, Value: "v" })) });
    await tag("a", "b");
    await bench.api.untagResource({ ResourceId, TagKeys: ["a"] });
    await refused(tag("aws:a"), INVALID_INPUT, "INVALID_SYSTEM_TAGS_PARAMETER");
    await refused(tag("c", "c"), INVALID_INPUT, "DUPLICATE_TAG_KEY");
    await refused(tag(...Array.from({ length: 50 }, (_, n) => `k${n}`)), CONSTRAINT, "MAX_TAG_LIMIT_EXCEEDED");
    expect((await bench.api.listTagsForResource({ ResourceId })).Tags).toEqual([{ Key: "b", Value: "v" }]);
  });
});

describe("organizational units", () => {
  it("have names unique among siblings, and go bottom-up", async () => {
    const bench = new OrganizationBench();
    const { api } = bench;
    const parent = { OrganizationalUnitId: await bench.unit("a") };
    const child = { OrganizationalUnitId: await bench.unit("a", parent.OrganizationalUnitId) };
    await bench.unit("b");
    await refused(bench.unit("a"), "DuplicateOrganizationalUnitException");
    await refused(api.updateOrganizationalUnit({ ...parent, Name: "b" }), "DuplicateOrganizationalUnitException");
    await api.updateOrganizationalUnit({ ...parent, Name: "c" });
    expect((await api.describeOrganizationalUnit(parent)).OrganizationalUnit?.Name).toBe("c");
    await refused(api.deleteOrganizationalUnit(parent), "OrganizationalUnitNotEmptyException");
    await api.deleteOrganizationalUnit(child);
    await api.deleteOrganizationalUnit(parent);
    await refused(api.describeOrganizationalUnit(parent), "OrganizationalUnitNotFoundException");
  });

  it("nest five deep and number 2,000", async () => {
    const bench = new OrganizationBench();
    let parent = bench.truth.rootId;
    for (let depth = 0; depth < 5; depth++) parent = await bench.unit("a", parent);
    await refused(bench.unit("a", parent), CONSTRAINT, "OU_DEPTH_LIMIT_EXCEEDED");
    const world = bench.sandbox.snapshot() as { organizations: [{ units: object[] }] };
    const [{ units }] = world.organizations;
    while (units.length < 1999) units.push({ ...units[0], id: `ou-full-${10_000_000 + units.length}` });
    const full = new OrganizationBench({ world });
    full.clock.advance(MINUTE);
    await full.unit("last");
    await refused(full.unit("extra"), CONSTRAINT, "OU_NUMBER_LIMIT_EXCEEDED");
  });
});

describe("policies", () => {
  it("must be well formed, short enough and uniquely named", async () => {
    const bench = new OrganizationBench();
    const Content = DENY_ALL.padEnd(10_240);
    const PolicyId = await bench.policy("p", Content);
    await refused(bench.policy("p"), "DuplicatePolicyException");
    await refused(bench.policy("q", `${Content} `), CONSTRAINT, "POLICY_CONTENT_LIMIT_EXCEEDED");
    await refused(bench.policy("q", "{"), "MalformedPolicyDocumentException");
    await refused(bench.api.updatePolicy({ PolicyId, Content: "{}" }), "MalformedPolicyDocumentException");
    await refused(bench.api.deletePolicy({ PolicyId: "p-FullAWSAccess" }), INVALID_INPUT, "IMMUTABLE_POLICY");
    await bench.api.updatePolicy({ PolicyId, Name: "q" });
    expect((await bench.api.describePolicy({ PolicyId })).Policy).toMatchObject({
      Content,
      PolicySummary: { Name: "q" },
    });
    expect((await bench.api.listPolicies({ Filter: SCP })).Policies).toHaveLength(2);
  });

  it("attach once, and are detached before deletion", async () => {
    const bench = new OrganizationBench();
    const { api } = bench;
    const link = { PolicyId: await bench.policy("p"), TargetId: await bench.unit("a") };
    await refused(api.detachPolicy(link), "PolicyNotAttachedException");
    await api.attachPolicy(link);
    await refused(api.attachPolicy(link), "DuplicatePolicyAttachmentException");
    await refused(api.deletePolicy(link), "PolicyInUseException");
    expect((await api.listTargetsForPolicy(link)).Targets).toMatchObject([{ Name: "a", Type: "ORGANIZATIONAL_UNIT" }]);
    await api.detachPolicy(link);
    await api.deletePolicy(link);
    expect(bench.truth.policies).toEqual([]);
  });

  it("number one to ten on a target", async () => {
    const bench = new OrganizationBench();
    const TargetId = bench.truth.rootId;
    const attach = async (n: number) => bench.api.attachPolicy({ TargetId, PolicyId: await bench.policy(`p${n}`) });
    await refused(
      bench.api.detachPolicy({ TargetId, PolicyId: "p-FullAWSAccess" }),
      CONSTRAINT,
      "MIN_POLICY_TYPE_ATTACHMENT_LIMIT_EXCEEDED",
    );
    for (let n = 0; n < 9; n++) await attach(n);
    await refused(attach(9), CONSTRAINT, "MAX_POLICY_TYPE_ATTACHMENT_LIMIT_EXCEEDED");
  });

  it("attach only while their type is enabled, which takes time", async () => {
    const bench = new OrganizationBench();
    const { api, clock } = bench;
    const type = { RootId: bench.truth.rootId, PolicyType: "TAG_POLICY" } as const;
    const link = { PolicyId: await bench.policy("p", '{"tags":{}}', "TAG_POLICY"), TargetId: type.RootId };
    await refused(api.attachPolicy(link), "PolicyTypeNotEnabledException");
    await api.enablePolicyType(type);
    await refused(api.attachPolicy(link), "PolicyChangesInProgressException");
    clock.advance(5 * SECOND);
    await api.attachPolicy(link);
    await refused(api.enablePolicyType(type), "PolicyTypeAlreadyEnabledException");
    await api.disablePolicyType(type);
    clock.advance(5 * SECOND);
    expect(bench.truth).toMatchObject({ enabledPolicyTypes: [SCP], policies: [{ targets: [] }] });
  });
});
