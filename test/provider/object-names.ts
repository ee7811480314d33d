import { describe, expect, it } from "vitest";
import { kindsOnDemand } from "../../src/kinds/catalogue/on-demand.ts";
import { ProviderPool } from "../../src/kinds/provider/process/pool.ts";
import { listingOf } from "../support/object-names.ts";
import { awsError } from "./support/gateway.ts";
import { hasPrograms } from "./support/moto.ts";
import { type Bed, object } from "./support/rig.ts";
import { crossplaneVpc } from "./support/samples.ts";

const POLICY = JSON.stringify({
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action: "s3:GetObject", Resource: "*" }],
});

/** These share another file's moto. */
export function describeObjectNames(bedOf: () => Bed) {
  /** The provider cannot start, which a listing must not need. */
  function listing(name: string, region?: string, hasProvider = true) {
    const { accounts, folder } = bedOf();
    const providers = hasProvider
      ? new ProviderPool({ binary: `${folder}/no-provider`, cacheFolder: folder })
      : undefined;
    return listingOf(kindsOnDemand(accounts, { providers }, []), name, region);
  }
  const namesOf = async (name: string, region?: string) => (await listing(name, region)).list();

  /** Answers one action in moto's place, until the test ends. */
  function answering(test, action: string, fault) {
    const { faults } = bedOf().gateway;
    const own = (call) => (call.action === action ? fault(call) : undefined);
    faults.add(own);
    test.onTestFinished(() => void faults.delete(own));
  }
  const roles = (inner: string) => ({
    status: 200,
    body: `<ListRolesResponse><ListRolesResult>${inner}</ListRolesResult></ListRolesResponse>`,
  });

  describe.skipIf(!hasPrograms)("listing the object names of a provider-backed kind", () => {
    it("gives the names in Crossplane's tags for that kind, and spares the next read its search", async () => {
      const rig = bedOf().rig();
      for (const [kind, name] of [
        ["key.kms.aws.upbound.io", "shop-abcde-fghij"],
        ["key.kms.aws.m.upbound.io", "shop-klmno"],
        ["replicakey.kms.aws.upbound.io", "other"],
      ]) {
        const Tags = [
          { TagKey: "crossplane-kind", TagValue: kind },
          { TagKey: "crossplane-name", TagValue: name },
        ];
        await rig.outsider.json("kms", "TrentService.CreateKey", { Tags });
      }
      expect(await namesOf("kms.Key", rig.region)).toEqual(["shop-abcde-fghij", "shop-klmno"]);

      const { calls } = await rig.plan([object("kms.Key", "shop-klmno", { region: rig.region })]);
      const actions = calls.map(({ action }) => action);
      expect(actions).toContain("DescribeKey");
      expect(actions).not.toContain("GetResources");
    });

    it("tells EC2's kinds apart, in one listing", async () => {
      const rig = bedOf().rig();
      await crossplaneVpc(rig);
      expect([await namesOf("ec2.VPC", rig.region), await namesOf("ec2.Subnet", rig.region)]).toEqual([["main"], []]);
      const calls = bedOf().gateway.calls.filter(({ region }) => region === rig.region);
      expect(calls.filter(({ action }) => action === "DescribeTags")).toHaveLength(1);
    });

    it.each([
      ["Role", { AssumeRolePolicyDocument: POLICY }],
      ["User", {}],
      ["Group", {}],
      ["Policy", { PolicyDocument: POLICY }],
      ["InstanceProfile", {}],
    ])("asks IAM itself for each %s, by the action that it declares", async (kind, input) => {
      const rig = bedOf().rig();
      await rig.outsider.query("iam", `Create${kind}`, { ...input, [`${kind}Name`]: rig.name });
      const { actions, list } = await listing(`iam.${kind}`);
      const before = bedOf().gateway.calls.length;

      expect(await list()).toContain(rig.name);
      const calls = bedOf().gateway.calls.slice(before);
      expect(calls.map(({ service, action }) => `${service}:${action}`)).toEqual(actions);
    });

    it("follows IAM's markers, past an empty page", async (test) => {
      const members = (...names: string[]) => names.map((name) => `<member><RoleName>${name}</RoleName></member>`);
      const more = (marker: string) => `<IsTruncated>true</IsTruncated><Marker>${marker}</Marker>`;
      answering(test, "ListRoles", ({ text }) => {
        if (text.includes("Marker=third"))
          return roles(`<IsTruncated>false</IsTruncated><Roles>${members("c")}</Roles>`);
        if (text.includes("Marker=second")) return roles(`${more("third")}<Roles/>`);
        return roles(`${more("second")}<Roles>${members("a", "007").join("")}</Roles>`);
      });
      expect(await namesOf("iam.Role")).toEqual(["a", "007", "c"]);
    });

    it("follows the tagging API's tokens", async (test) => {
      answering(test, "GetResources", ({ text }) => {
        const isLast = text.includes("next-page");
        const Tags = [
          { Key: "crossplane-kind", Value: "queue.sqs.aws.upbound.io" },
          { Key: "crossplane-name", Value: isLast ? "b" : "a" },
        ];
        const page = {
          PaginationToken: isLast ? "" : "next-page",
          ResourceTagMappingList: [{ ResourceARN: "arn", Tags }],
        };
        return { status: 200, body: JSON.stringify(page) };
      });
      expect(await namesOf("sqs.Queue", bedOf().rig().region)).toEqual(["a", "b"]);
    });

    it.for(["<IsTruncated>false</IsTruncated>", "<IsTruncated>true</IsTruncated><Roles/>"])(
      "fails on the incomplete reply %s",
      async (inner, test) => {
        answering(test, "ListRoles", () => roles(inner));
        await expect(namesOf("iam.Role")).rejects.toThrow("ListRoles gave a reply that has no list");
      },
    );

    it.for([
      ["iam.Role", "ListRoles"],
      ["sns.Topic", "GetResources"],
    ])("fails for %s when %s is denied", async ([kind, action], test) => {
      answering(test, action, (call) => awsError(call, "AccessDenied", 403));
      await expect(namesOf(kind, bedOf().rig().region)).rejects.toMatchObject({ details: { code: "AccessDenied" } });
    });

    it("calls nothing for a kind that takes no tags, or in the sandbox", async () => {
      const before = bedOf().gateway.calls.length;
      const untagged = await listing("iam.RolePolicyAttachment");
      expect([await untagged.list(), untagged.actions]).toEqual([undefined, []]);
      expect(await (await listing("iam.Role", undefined, false)).list()).toEqual([]);
      expect(bedOf().gateway.calls).toHaveLength(before);
    });
  });
}
