import { join } from "node:path";
import { describe, expect, it, type TestContext } from "vitest";
import { apply, destroy, plan } from "../../src/library/calls.ts";
import { checkRateLimits } from "../../src/stack/rate-limits.ts";
import { CliFolder, eventually, table, withSandbox } from "../support/cli.ts";
import { startGateway } from "./support/gateway.ts";
import { CACHE_HOME, hasPrograms, providerBinary, startMoto } from "./support/moto.ts";

const INPUT = ["-f", "infra.yaml", "--serve", "*.aws.upbound.io"];
const manifest = (type: string, name: string, spec: string) =>
  `apiVersion: ${type.split(".")[0]}.aws.upbound.io/v1beta1\nkind: ${type.split(".")[1]}\nmetadata:\n  name: ${name}\nspec:\n${spec}\n`;
const user = (name: string) => manifest("iam.User", name, "  forProvider: {}");
const vpc = (cidr: string) =>
  manifest("ec2.VPC", "main", `  forProvider:\n    region: eu-west-1\n    cidrBlock: ${cidr}`);

function folderWith(test: TestContext, ...documents: string[]) {
  const cli = new CliFolder(test);
  Object.assign(cli.environment, { XDG_CACHE_HOME: join(cli.folder, "cache"), EVENKEEL_AWS_PROVIDER: "" });
  cli.write("infra.yaml", documents.join("---\n"));
  return cli;
}

describe.concurrent("with no provider", () => {
  it("plan fails once, before any call, and plans under --sandbox", async (test) => {
    const cli = folderWith(test, user("a"), user("b"), vpc("10.0.0.0/16"));
    const { stdout, stderr } = await cli.exits(1, "plan", ...INPUT);
    expect([stdout, stderr]).toEqual([
      "",
      expect.stringMatching(
        /^error: Cannot manage ec2\.VPC, iam\.User: .* is not installed.*\nRun "evenkeel provider install".*\n$/,
      ),
    ]);
    const planned = (await cli.ok("plan", ...INPUT, "--sandbox")).stdout;
    expect(planned).toContain("    1. create the iam.User a\n");
    expect(planned).toContain("3 to create.\nThe sandbox can only plan 3 of these.");
    expect(planned.match(/moto/g)).toHaveLength(1);
  });

  it("watch reports it on the resources that need it, and goes on with the others", async (test) => {
    const { cli, tableNames } = await withSandbox(test);
    cli.write("infra.yaml", `${user("a")}---\n${JSON.stringify(table("orders"))}`);
    const { output } = cli.start(["watch", ...INPUT, "--aws-provider", "none"]);
    await eventually(() =>
      expect([tableNames(), output.stderr]).toEqual([
        ["orders"],
        expect.stringMatching(/iam\.User\/a.*none does not exist/),
      ]),
    );
  });

  it("validate says that values were not checked", async (test) => {
    const { stdout, stderr } = await folderWith(test, vpc("10.0.0.0/99")).ok("validate", ...INPUT, "--json");
    expect([JSON.parse(stdout).valuesChecked, stderr]).toEqual([false, expect.stringContaining("were not checked")]);
  });

  it("iam-policy prints what it knows, and lists the rest", async (test) => {
    const queue = manifest("sqs.Queue", "jobs", "  forProvider: { region: eu-west-1, name: jobs }");
    const policy = manifest(
      "sqs.QueuePolicy",
      "jobs",
      "  forProvider: { region: eu-west-1, policy: '{}', queueUrlRef: { name: jobs } }",
    );
    const cli = folderWith(test, vpc("10.0.0.0/16"), queue, policy, JSON.stringify(table("orders")));
    const { stdout, stderr } = await cli.ok("iam-policy", ...INPUT);
    expect(JSON.parse(stdout).Statement[0].Action).toEqual(
      expect.arrayContaining([
        "ec2:DescribeTags",
        "sqs:GetQueueUrl",
        "sqs:GetQueueAttributes",
        "dynamodb:DescribeTable",
      ]),
    );
    expect(stderr).toMatch(/this policy is incomplete.*\n {2}ec2\.VPC \(aws_vpc\): ec2: actions/);
  });

  it("import refuses the kind, and says how to adopt", async (test) => {
    expect((await folderWith(test).exits(1, "import", "roles")).stderr).toContain("apply it with --adopt");
  });
});

describe("--rate-limit", () => {
  const check = (service: string, action?: string) =>
    checkRateLimits({ rateLimit: [{ service, action, perSecond: 1 }] }, []);

  it("takes the provider's services and actions, and still corrects a misspelling", async () => {
    await Promise.all([check("logs"), check("s3", "ListObjectsV2"), check("kms", "CreateKey")]);
    await expect(check("route35")).rejects.toThrow('Did you mean "route53"?');
    await expect(check("cloudcontrol", "CreateVpc")).rejects.toThrow("never calls");
  });
});

describe.skipIf(!hasPrograms).concurrent("with the provider", () => {
  it("validate reports bad values where they are written, and passes what is unknown or only observed", async (test) => {
    const cli = folderWith(
      test,
      vpc("10.0.0.0/99"),
      user("bad").replace("spec:", "  annotations:\n    crossplane.io/external-name: not a name\nspec:"),
      manifest(
        "ec2.Subnet",
        "a",
        "  forProvider: { region: eu-west-1, cidrBlock: 10.0.1.0/24, vpcIdRef: { name: main } }",
      ),
      manifest("iam.Role", "theirs", "  managementPolicies: [Observe]\n  forProvider: {}"),
      manifest(
        "ssm.Parameter",
        "p",
        "  forProvider: { region: eu-west-1, type: String, valueSecretRef: { namespace: a, name: b, key: c } }",
      ),
      manifest(
        "ec2.Route",
        "nowhere",
        "  forProvider: { region: eu-west-1, routeTableId: rtb-1, destinationCidrBlock: 0.0.0.0/0 }",
      ),
    );
    Object.assign(cli.environment, { XDG_CACHE_HOME: CACHE_HOME, EVENKEEL_AWS_PROVIDER: providerBinary() });
    const { diagnostics } = JSON.parse((await cli.exits(1, "validate", ...INPUT, "--json")).stdout);
    expect(diagnostics.filter(({ severity }) => severity === "error")).toMatchObject([
      { file: "infra.yaml", line: 8, field: "spec.forProvider.cidrBlock" },
      { file: "infra.yaml", line: 15, field: 'metadata.annotations["crossplane.io/external-name"]' },
      { field: "spec.forProvider", message: expect.stringMatching(/one of .*natGatewayId.* must be specified/) },
    ]);
  });

  it("only the commands that reach AWS need it, for what is in the state", async (test) => {
    const [cli, moto] = [folderWith(test, user("a"), vpc("10.0.0.0/16")), await startMoto()];
    const gateway = await startGateway(moto.url);
    test.onTestFinished(() => Promise.all([gateway.stop(), moto.stop()]).then());
    Object.assign(cli.environment, { AWS_ENDPOINT_URL: gateway.url, XDG_CACHE_HOME: CACHE_HOME });
    await cli.ok("apply", ...INPUT, "--yes", "--aws-provider", providerBinary());
    gateway.calls.length = 0;

    const forgotten = await cli.ok("forget", "vpc/main", "iam.*");
    expect(forgotten.stdout).toMatch(
      /^Forgot ec2.VPC\/main: .* set crossplane.io\/external-name to "vpc-\w+"\.\nNothing/,
    );
    expect(forgotten.stderr).toContain('"iam.*" matches no resource. Did you mean "iam.*/*"?');

    const options = {
      state: join(cli.folder, ".evenkeel/state.db"),
      endpointUrl: gateway.url,
      awsProvider: join(cli.folder, "none"),
    };
    const missing = /Cannot manage iam\.User: the AWS provider .*none does not exist/;
    await expect(destroy({ ...options, addresses: ["*"] })).rejects.toThrow(missing);
    for (const call of [plan, apply])
      await expect(call({ ...options, manifests: [table("orders")], prune: true })).rejects.toThrow(missing);
    await cli.ok("move", "user/a", "b");
    expect((await cli.ok("describe", "user/b")).stdout).toContain("iam.User/b");
    expect(gateway.calls).toEqual([]);
  });
});
