import { beforeAll, describe, expect, it } from "vitest";
import { organizationSource } from "../../src/kinds/organizations/import/organization.ts";
import { manifest } from "../support/manifests.ts";
import { account, byOutsider, emailOf, organization, policy, treeOf, under, unit } from "../support/organizations.ts";
import { Rig } from "../support/rig.ts";
import { DENIED, DIALECTS, existing, expectCleanAdoption, importFrom } from "./support.ts";

const attach = (name: string, target: string) =>
  manifest(
    "organizations.evenkeel.dev/v1beta1",
    "PolicyAttachment",
    { policyIdRef: { name }, targetIdRef: { name: target } },
    { name: `${name}-${target}` },
  );

const ESTATE = [
  organization(
    { enabledPolicyTypes: ["SERVICE_CONTROL_POLICY", "TAG_POLICY"], awsServiceAccessPrincipals: ["sso.amazonaws.com"] },
    { annotations: { "evenkeel.dev/adopt": "true" } },
  ),
  unit("apps", { name: "Apps & Sites", tags: { team: "web" } }),
  unit("data"),
  unit("apps-prod", { name: "prod", ...under("apps") }),
  unit("data-prod", { name: "prod", ...under("data") }),
  account("shop", { ...under("apps-prod"), tags: { team: "web" } }),
  account("audit"),
  account("old"),
  policy("no-s3", { description: "Keeps S3 out", tags: { team: "web" } }),
  policy("labels", { type: "TAG_POLICY", content: '{"tags":{}}' }),
  ...["main", "apps", "shop", "old"].map((target) => attach("no-s3", target)),
];

function idOf(rig: Rig, name: string) {
  const { units = [], accounts = [] } = rig.sandbox.organization() ?? {};
  return [...units, ...accounts].find((member) => member.name === name)?.id;
}

describe("importing an organization", () => {
  let estate: Rig;
  beforeAll(async () => {
    estate = await existing(new Rig(), ESTATE);
    await byOutsider(estate, (client) => client.closeAccount({ AccountId: idOf(estate, "old") }));
  });

  it.for(DIALECTS)("adopts it in the %s dialect, and hands it back as it was", async (dialect) => {
    const rig = estate.fork();
    const before = treeOf(rig.sandbox);
    const adoption = await expectCleanAdoption(rig, await importFrom(rig, organizationSource, { dialect }));
    expect(adoption.writes).toHaveLength(8);
    expect((await rig.destroy()).writes).toEqual(Array(8).fill("UntagResource"));
    expect(treeOf(rig.sandbox)).toEqual(before);
  });

  it("names things for a reader, and says which accounts it leaves out", async () => {
    const { names, warnings } = await importFrom(estate.fork(), organizationSource);
    expect(names).toEqual([
      "Organization/organization",
      ...["apps-sites", "apps-sites-prod", "data", "data-prod"].map((name) => `OrganizationalUnit/${name}`),
      "Account/shop",
      "Account/audit",
      "Policy/labels",
      "Policy/no-s3",
      ...["apps-sites", "root", "shop"].map((name) => `PolicyAttachment/no-s3-${name}`),
    ]);
    expect(warnings).toContain("left out, since it is the management account");
    expect(warnings).toMatch(/account old \(\d+\): left out, since it is (CLOSED|PENDING_CLOSURE)/);
    expect(warnings).toContain(`its attachment to the closed account ${idOf(estate, "old")} is left out`);
  });

  it("uses references and no ids in our dialect", async () => {
    const { object, text } = await importFrom(estate.fork(), organizationSource);
    expect(object("Account/shop")?.spec).toEqual({
      deletionPolicy: "Orphan",
      forProvider: { name: "shop", email: emailOf("shop"), ...under("apps-sites-prod"), tags: { team: "web" } },
    });
    expect(object("PolicyAttachment/no-s3-root")?.spec.forProvider).toEqual({
      policyIdRef: { name: "no-s3" },
      targetIdRef: { kind: "Organization", name: "organization" },
    });
    expect(text).not.toMatch(/external-name|Id:/);
  });

  it("uses ids in Crossplane's dialects, with account ids quoted", async () => {
    const { object, text } = await importFrom(estate.fork(), organizationSource, { dialect: "crossplane" });
    expect(object("OrganizationalUnit/data-prod")?.spec.forProvider.parentId).toBe(idOf(estate, "data"));
    expect(text).toContain(`crossplane.io/external-name: "${idOf(estate, "shop")}"`);
    expect(text).not.toContain("Ref:");
  });

  it("gives the id of whatever a filter leaves out", async () => {
    const rig = estate.fork();
    const imported = await importFrom(rig, organizationSource, {
      names: ["shop", "no-*", "data"],
      tags: [{ key: "team" }],
    });
    expect(imported.names.filter((name) => !name.includes("Attachment"))).toEqual(["Account/shop", "Policy/no-s3"]);
    expect(imported.object("Account/shop")?.spec.forProvider.parentId).toMatch(/^ou-/);
    expect(imported.object("PolicyAttachment/no-s3-apps-sites")?.spec.forProvider.targetId).toBe(
      idOf(rig, "Apps & Sites"),
    );
    await expectCleanAdoption(rig, imported);
  });

  it("says where FullAWSAccess has been detached", async () => {
    const rig = estate.fork();
    const TargetId = idOf(rig, "shop");
    await byOutsider(rig, (client) => client.detachPolicy({ PolicyId: "p-FullAWSAccess", TargetId }));
    expect((await importFrom(rig, organizationSource)).warnings).toContain(`it is detached from shop (${TargetId})`);
  });

  it("writes the rest when one unit cannot be read", async () => {
    const rig = estate.fork();
    const id = idOf(rig, "data") ?? "";
    const when = ({ input }: { input?: unknown }) => JSON.stringify(input).includes(id);
    rig.sandbox.addFault({ match: { action: "ListTagsForResource", when }, effect: DENIED });
    const imported = await importFrom(rig, organizationSource);
    expect(imported.failures).toEqual([expect.stringContaining(`unit data (${id}): `)]);
    expect(imported.object("OrganizationalUnit/data-prod")?.spec.forProvider.parentId).toBe(id);
    await expectCleanAdoption(rig, { ...imported, failures: [] });
  });

  it("says so when the account has no organization", async () => {
    const rig = new Rig();
    await byOutsider(rig, (client) => client.deleteOrganization({}));
    await expect(importFrom(rig, organizationSource)).rejects.toThrow("This account has no organization");
  });
});
