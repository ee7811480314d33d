import { describe, expect, it } from "vitest";
import type { KindSummary } from "../../src/kinds/catalogue/summary.ts";
import { DEFINITIONS } from "../../src/kinds/generated/preloaded.ts";
import { CliFolder, example } from "../support/cli.ts";

async function kindsOf(cli: CliFolder, ...args: string[]): Promise<KindSummary[]> {
  return JSON.parse((await cli.ok("kinds", "--json", ...args)).stdout).kinds;
}

describe("evenkeel kinds", () => {
  it("lists each kind with its back end and its tests, and says that none has run against AWS", async (test) => {
    const { stdout } = await new CliFolder(test).ok("kinds");
    expect(stdout.match(/^\w+\.[A-Z]\w+/gm)).toEqual(DEFINITIONS.map(({ name }) => name));
    expect(stdout).toMatch(/^cloudcontrol\.Resource +Cloud Control +\d+ +\d+ +conformance, simulation$/m);
    expect(stdout).toContain("No built-in kind has been tested against AWS itself.");
    expect(stdout).toMatch(/^ +iam +AccessKey\** .* Role\** /m);
  });

  it("gives several provider-backed kinds a line each, and one of them in full", async (test) => {
    const cli = new CliFolder(test);
    const [service, one] = await Promise.all([cli.ok("kinds", "eks"), cli.ok("kinds", "rds.instance", "--json")]);
    expect(service.stdout).toMatch(/^eks\.NodeGroup +aws_eks_node_group +\d+ +\d+ /m);
    expect(service.stdout).toMatch(/^eks\.ClusterAuth +- +- +- +skipped$/m);
    const { kinds, providerKinds } = JSON.parse(one.stdout);
    expect(kinds).toEqual([]);
    expect(providerKinds).toMatchObject([{ backEnd: "Terraform provider", terraformType: "aws_db_instance" }]);
    const [{ fields, outputs, connectionDetails }] = providerKinds;
    expect(fields).toContainEqual({
      path: "vpcSecurityGroupIds",
      type: "list of string",
      refersTo: ["ec2.SecurityGroup"],
    });
    expect(outputs).toContainEqual({ path: "endpoint", type: "string" });
    expect(connectionDetails).toHaveProperty(["attribute.password"]);
  });

  it("prints a provider-backed kind in full", async (test) => {
    const { stdout } = await new CliFolder(test).ok("kinds", "iam.Role");
    expect(stdout).toMatch(/^ +assumeRolePolicy +string$/m);
    expect(stdout).toMatch(/^Connection details\n +id +The output id\.$/m);
  });

  it("shows the versions, fields, references and outputs of a kind that is named in any case", async (test) => {
    const { stdout } = await new CliFolder(test).ok("kinds", "table");
    expect(stdout).toMatch(/database\.aws\.crossplane\.io\/v1alpha1 +DynamoTable +Cluster/);
    expect(stdout).toMatch(/attribute\[\]\.type +string +S for text/);
    expect(stdout).toMatch(/replica\[\]\.kmsKeyArn +string .*leads to kms\.Key/);
    expect(stdout).toMatch(/Outputs, in status\.atProvider\n( .*\n)* +streamArn +string/);
    expect(stdout).not.toContain("TableReplica");
  });

  it.for([
    ["*.Policy", ["appautoscaling.Policy", "organizations.Policy"]],
    ["dynamodb", ["dynamodb.Table", "dynamodb.TableReplica"]],
    ["opentofu.upbound.io", ["tf.Workspace"]],
  ] as const)("takes the pattern %s", async ([pattern, names], test) => {
    expect((await kindsOf(new CliFolder(test), pattern)).map(({ name }) => name)).toEqual(names);
  });

  it("includes a plugin's kind, and claims no tests and no outputs for it", async (test) => {
    const kinds = await kindsOf(new CliFolder(test), "flag", "--plugin", example("custom-kind/plugin.ts"));
    expect(kinds).toMatchObject([{ backEnd: "plugin", testedBy: [], outputs: null }]);
    expect(kinds[0]?.fields).toContainEqual(expect.objectContaining({ path: "percent", type: "integer" }));
  });

  it("fails with a suggestion when the pattern matches nothing", async (test) => {
    const { stdout, stderr } = await new CliFolder(test).exits(1, "kinds", "tabel", "--json");
    const error = 'No kind matches "tabel". Did you mean "Table"? Run "evenkeel kinds" to list them all.';
    expect([stderr, JSON.parse(stdout).error]).toEqual([`error: ${error}\n`, error]);
  });
});
