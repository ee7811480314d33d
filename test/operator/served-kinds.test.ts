import { describe, expect, it } from "vitest";
import { isNamedBy } from "../../src/manifests/opt-in.ts";
import { crdsOf } from "../../src/operator/crds/crds.ts";
import { loadServed } from "../../src/operator/crds/load-served.ts";
import { crdNameOf } from "../../src/operator/crds/served.ts";

const namesFor = async (...serve: string[]) =>
  (await loadServed([], serve)).defined.map(crdNameOf).filter((name) => !name.endsWith(".evenkeel.dev"));

describe("--serve", () => {
  it.for(["dynamodb", "appautoscaling", "organizations"])(
    "adds no provider-backed kind to %s, which an earlier release served",
    async (service) => {
      const groups = [`${service}.aws.upbound.io`, `${service}.aws.m.upbound.io`];
      expect((await loadServed([], groups)).providerBacked).toEqual([]);
      const { providerBacked } = await loadServed([], [...groups, `*.${groups[0]}`]);
      expect(new Set(providerBacked.map(({ group }) => group))).toEqual(new Set([groups[0]]));
      const kind = { name: `${service}.${providerBacked[0].kind}`, group: groups[0] };
      expect([isNamedBy(groups, kind), isNamedBy([`*.${groups[0]}`], kind)]).toEqual([false, true]);
    },
  );

  it("takes one kind by its plural or its name, and reads that group's ProviderConfigs without defining them", async () => {
    expect(await namesFor("roles.iam.aws.upbound.io", "User.iam.aws.m.upbound.io")).toEqual([
      "roles.iam.aws.upbound.io",
      "users.iam.aws.m.upbound.io",
    ]);
    const { configs } = await loadServed([], ["roles.iam.aws.upbound.io"]);
    expect(configs.map(crdNameOf)).toContain("providerconfigs.aws.upbound.io");
  });

  it("takes a group or a pattern, and leaves out the kinds that are refused", async () => {
    const names = await namesFor("eks.aws.upbound.io");
    expect(names).toContain("nodegroups.eks.aws.upbound.io");
    expect(names).not.toContain("clusterauths.eks.aws.upbound.io");
    expect(await namesFor("queues.sqs.aws.*")).toEqual(["queues.sqs.aws.upbound.io", "queues.sqs.aws.m.upbound.io"]);
  });

  it.for([
    ["rolse.iam.aws.upbound.io", 'Did you mean "roles.iam.aws.upbound.io"?'],
    ["iam.aws.upbond.io", 'Did you mean "iam.aws.upbound.io"?'],
    ["iam.Role", "roles.iam.aws.upbound.io or roles.iam.aws.m.upbound.io"],
    ["clusterauths.eks.aws.upbound.io", "no resource of terraform-provider-aws"],
    ["*.gcp.upbound.io", "cannot serve"],
  ])("refuses %s", async ([pattern, words]) => {
    await expect(namesFor(pattern)).rejects.toThrow(words);
  });

  it("defines the largest kinds within what kubectl apply can put in an annotation", async () => {
    const largest = ["channels.medialive", "deliverystreams.firehose", "webacls.wafv2"];
    const { providerBacked } = await loadServed(
      [],
      largest.map((name) => `${name}.aws.upbound.io`),
    );
    expect(crdsOf(providerBacked).map((crd) => JSON.stringify(crd).length < 256 * 1024)).toEqual([true, true, true]);
  });
});
