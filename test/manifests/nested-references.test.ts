import { describe, expect, it } from "vitest";
import { defineKind } from "../../src/index.ts";
import { catalogueFor } from "../../src/kinds/catalogue/on-demand.ts";
import { loadManifests } from "../../src/manifests/load.ts";
import { manifest } from "../support/manifests.ts";

const ARN = "arn:aws:iam::123456789012:role/main";
const ROLE = {
  apiVersion: "iam.aws.upbound.io/v1beta1",
  kind: "Role",
  metadata: { name: "main" },
  status: { atProvider: { arn: ARN } },
};

const Job = defineKind<{ access?: object }>({
  group: "jobs.example.com",
  kind: "Job",
  description: "A job.",
  fields: { access: { type: "object" } },
  read: async () => undefined,
  create: async () => ({ id: "job" }),
  update: async () => {},
  delete: async () => {},
});

const DECLARE: Record<string, (access: object) => object> = {
  "a plugin's nested field": (access) => manifest("jobs.example.com/v1beta1", "Job", { access }, { name: "a" }),
  varmap: (access) =>
    manifest("tf.upbound.io/v1beta1", "Workspace", { source: "Inline", module: "# x", varmap: access }, { name: "a" }),
  desiredState: (access) =>
    manifest(
      "cloudcontrol.evenkeel.dev/v1beta1",
      "Resource",
      { region: "eu-west-1", typeName: "AWS::SSM::Document", desiredState: { Content: { steps: [access] } } },
      { name: "a" },
    ),
};

describe.for(Object.entries(DECLARE))("a reference to a skipped role in %s", ([, declare]) => {
  async function specOf(access: object) {
    const objects = [declare(access), ROLE];
    const sources = objects.map((object, index) => ({ file: `${index}.json`, text: JSON.stringify(object) }));
    const catalogue = await catalogueFor(objects, [Job], { patterns: [], readStored: async () => new Set() });
    const { resources, diagnostics } = loadManifests(sources, { catalogue, otherProviderConfigs: "refuse" });
    expect([resources.length, diagnostics]).toEqual([1, []]);
    return JSON.stringify(resources[0]?.spec);
  }

  it("takes the role's ARN", async () => {
    expect(await specOf({ roleArnRef: { name: "main" } })).toContain(ARN);
  });

  it("is not one unless it is a mapping", async () => {
    expect(await specOf({ roleArnSelector: "main" })).not.toContain(ARN);
  });
});
