import { Organizations } from "@aws-sdk/client-organizations";
import { describe, expect, it } from "vitest";
import { MINUTE, SECOND } from "../../src/model/clock.ts";
import { Sandbox } from "../../src/sandbox/index.ts";
import { clientConfig, expectRefusal } from "./harness.ts";
import {
  CONSTRAINT,
  DENY_ALL,
  INVALID_INPUT,
  OrganizationHarness,
  OTHER,
  refused,
  SCP,
} from "./organization-harness.ts";

describe("organizations", () => {
  it("exist from the start only for the default account, one to a partition", async () => {
    const harness = new OrganizationHarness();
    const idIn = async (region: string) =>
      (await harness.clientOf("test", region).describeOrganization({})).Organization?.Id;
    expect(harness.truth).toMatchObject({ featureSet: "ALL", enabledPolicyTypes: [SCP], policies: [] });
    expect(await idIn("eu-west-1")).toBe(harness.truth.id);
    expect(await idIn("cn-north-1")).not.toBe(harness.truth.id);
    await refused(harness.clientOf(OTHER).listRoots({}), "AWSOrganizationsNotInUseException");
  });

  it("stay deleted, and come back with a new id", async () => {
    const { api, sandbox, truth } = new OrganizationHarness();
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
    const harness = new OrganizationHarness();
    const input = { ServicePrincipal: "cloudtrail.amazonaws.com" };
    await harness.api.enableAWSServiceAccess(input);
    await harness.api.enableAWSServiceAccess(input);
    expect((await harness.api.listAWSServiceAccessForOrganization({})).EnabledServicePrincipals).toMatchObject([input]);
    await harness.api.disableAWSServiceAccess(input);
    expect(harness.truth.serviceAccess).toEqual([]);
    await refused(
      harness.api.enableAWSServiceAccess({ ServicePrincipal: "x" }),
      INVALID_INPUT,
      "UNRECOGNIZED_SERVICE_PRINCIPAL",
    );
  });

  it("refuse a write straight after another", async () => {
    const { hasty, clock, truth } = new OrganizationHarness();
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
    const { hasty, sandbox, clock } = new OrganizationHarness({ rateLimits: true, speed });
    const elsewhere = new Organizations(clientConfig(sandbox, "eu-west-1"));
    await hasty.listRoots({});
    await hasty.listRoots({});
    await expectRefusal(elsewhere.listRoots({}), "TooManyRequestsException", "another request is already in progress");
    await hasty.describeOrganization({});
    clock.advance(SECOND / speed);
    await elsewhere.listRoots({});
  });

  it("page by 20, after an empty page if asked", async () => {
    const harness = new OrganizationHarness({ quirks: { emptyPages: true } });
    for (let n = 0; n < 21; n++) await harness.unit(`u${n}`);
    const sizes: (number | undefined)[] = [];
    let NextToken: string | undefined;
    do {
      const page = await harness.api.listOrganizationalUnitsForParent({ ParentId: harness.truth.rootId, NextToken });
      sizes.push(page.OrganizationalUnits?.length);
      NextToken = page.NextToken;
    } while (NextToken);
    expect(sizes).toEqual([0, 20, 1]);
    await refused(harness.api.listAccounts({ NextToken: "0-0" }), INVALID_INPUT, "INVALID_NEXT_TOKEN");
  });

  it("carry a scripted reason, and are untouched by an ignored call", async () => {
    const harness = new OrganizationHarness();
    const before = harness.sandbox.snapshot();
    harness.sandbox.addFault({
      match: {},
      effect: { error: { code: CONSTRAINT, message: "no", reason: "SOME_REASON" } },
    });
    harness.sandbox.addFault({ match: {}, effect: "ignore" });
    await refused(harness.request("a"), CONSTRAINT, "SOME_REASON");
    await harness.request("a");
    expect(harness.sandbox.snapshot()).toEqual(before);
  });

  it("finish their work after a snapshot", async () => {
    const harness = new OrganizationHarness();
    await harness.policy("p");
    await harness.request("a");
    const restored = new Sandbox({ clock: harness.clock, world: harness.sandbox.snapshot() });
    harness.clock.advance(MINUTE);
    expect(restored.organization()).toEqual(harness.truth);
    expect(harness.truth.accounts).toHaveLength(1);
  });

  it("keep at most 50 tags on a resource, none of them AWS's", async () => {
    const harness = new OrganizationHarness();
    const ResourceId = await harness.unit("a");
    const tag = (...keys: string[]) =>
      harness.api.tagResource({ ResourceId, Tags: keys.map((Key) => ({ Key, Value: "v" })) });
    await tag("a", "b");
    await harness.api.untagResource({ ResourceId, TagKeys: ["a"] });
    await refused(tag("aws:a"), INVALID_INPUT, "INVALID_SYSTEM_TAGS_PARAMETER");
    await refused(tag("c", "c"), INVALID_INPUT, "DUPLICATE_TAG_KEY");
    await refused(tag(...Array.from({ length: 50 }, (_, n) => `k${n}`)), CONSTRAINT, "MAX_TAG_LIMIT_EXCEEDED");
    expect((await harness.api.listTagsForResource({ ResourceId })).Tags).toEqual([{ Key: "b", Value: "v" }]);
  });
});

describe("organizational units", () => {
  it("have names unique among siblings, and go bottom-up", async () => {
    const harness = new OrganizationHarness();
    const { api } = harness;
    const parent = { OrganizationalUnitId: await harness.unit("a") };
    const child = { OrganizationalUnitId: await harness.unit("a", parent.OrganizationalUnitId) };
    await harness.unit("b");
    await refused(harness.unit("a"), "DuplicateOrganizationalUnitException");
    await refused(api.updateOrganizationalUnit({ ...parent, Name: "b" }), "DuplicateOrganizationalUnitException");
    await api.updateOrganizationalUnit({ ...parent, Name: "c" });
    expect((await api.describeOrganizationalUnit(parent)).OrganizationalUnit?.Name).toBe("c");
    await refused(api.deleteOrganizationalUnit(parent), "OrganizationalUnitNotEmptyException");
    await api.deleteOrganizationalUnit(child);
    await api.deleteOrganizationalUnit(parent);
    await refused(api.describeOrganizationalUnit(parent), "OrganizationalUnitNotFoundException");
  });

  it("nest five deep and number 2,000", async () => {
    const harness = new OrganizationHarness();
    let parent = harness.truth.rootId;
    for (let depth = 0; depth < 5; depth++) parent = await harness.unit("a", parent);
    await refused(harness.unit("a", parent), CONSTRAINT, "OU_DEPTH_LIMIT_EXCEEDED");
    const world = harness.sandbox.snapshot() as { organizations: [{ units: object[] }] };
    const [{ units }] = world.organizations;
    while (units.length < 1999) units.push({ ...units[0], id: `ou-full-${10_000_000 + units.length}` });
    const full = new OrganizationHarness({ world });
    full.clock.advance(MINUTE);
    await full.unit("last");
    await refused(full.unit("extra"), CONSTRAINT, "OU_NUMBER_LIMIT_EXCEEDED");
  });
});

describe("policies", () => {
  it("must be well formed, short enough and uniquely named", async () => {
    const harness = new OrganizationHarness();
    const Content = DENY_ALL.padEnd(10_240);
    const PolicyId = await harness.policy("p", Content);
    await refused(harness.policy("p"), "DuplicatePolicyException");
    await refused(harness.policy("q", `${Content} `), CONSTRAINT, "POLICY_CONTENT_LIMIT_EXCEEDED");
    await refused(harness.policy("q", "{"), "MalformedPolicyDocumentException");
    await refused(harness.api.updatePolicy({ PolicyId, Content: "{}" }), "MalformedPolicyDocumentException");
    await refused(harness.api.deletePolicy({ PolicyId: "p-FullAWSAccess" }), INVALID_INPUT, "IMMUTABLE_POLICY");
    await harness.api.updatePolicy({ PolicyId, Name: "q" });
    expect((await harness.api.describePolicy({ PolicyId })).Policy).toMatchObject({
      Content,
      PolicySummary: { Name: "q" },
    });
    expect((await harness.api.listPolicies({ Filter: SCP })).Policies).toHaveLength(2);
  });

  it("attach once, and are detached before deletion", async () => {
    const harness = new OrganizationHarness();
    const { api } = harness;
    const link = { PolicyId: await harness.policy("p"), TargetId: await harness.unit("a") };
    await refused(api.detachPolicy(link), "PolicyNotAttachedException");
    await api.attachPolicy(link);
    await refused(api.attachPolicy(link), "DuplicatePolicyAttachmentException");
    await refused(api.deletePolicy(link), "PolicyInUseException");
    expect((await api.listTargetsForPolicy(link)).Targets).toMatchObject([{ Name: "a", Type: "ORGANIZATIONAL_UNIT" }]);
    await api.detachPolicy(link);
    await api.deletePolicy(link);
    expect(harness.truth.policies).toEqual([]);
  });

  it("number one to ten on a target", async () => {
    const harness = new OrganizationHarness();
    const TargetId = harness.truth.rootId;
    const attach = async (n: number) => harness.api.attachPolicy({ TargetId, PolicyId: await harness.policy(`p${n}`) });
    await refused(
      harness.api.detachPolicy({ TargetId, PolicyId: "p-FullAWSAccess" }),
      CONSTRAINT,
      "MIN_POLICY_TYPE_ATTACHMENT_LIMIT_EXCEEDED",
    );
    for (let n = 0; n < 9; n++) await attach(n);
    await refused(attach(9), CONSTRAINT, "MAX_POLICY_TYPE_ATTACHMENT_LIMIT_EXCEEDED");
  });

  it("attach only while their type is enabled, which takes time", async () => {
    const harness = new OrganizationHarness();
    const { api, clock } = harness;
    const type = { RootId: harness.truth.rootId, PolicyType: "TAG_POLICY" } as const;
    const link = { PolicyId: await harness.policy("p", '{"tags":{}}', "TAG_POLICY"), TargetId: type.RootId };
    await refused(api.attachPolicy(link), "PolicyTypeNotEnabledException");
    await api.enablePolicyType(type);
    await refused(api.attachPolicy(link), "PolicyChangesInProgressException");
    clock.advance(5 * SECOND);
    await api.attachPolicy(link);
    await refused(api.enablePolicyType(type), "PolicyTypeAlreadyEnabledException");
    await api.disablePolicyType(type);
    clock.advance(5 * SECOND);
    expect(harness.truth).toMatchObject({ enabledPolicyTypes: [SCP], policies: [{ targets: [] }] });
  });
});
