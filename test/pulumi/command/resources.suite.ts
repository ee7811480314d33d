import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CloudControl } from "@aws-sdk/client-cloudcontrol";
import { describe, expect, it } from "vitest";
import { REGION } from "../../support/cli.ts";
import { aws, type Bed, hasPulumi, pulumi, QUIET, withPulumi } from "../support/bed.ts";
import { table, VPC, vpc } from "../support/programs.ts";

const propertiesOf = ({ sandbox }: Bed, type: string) => sandbox.cloudResources(type).map((each) => each.properties);

async function createOutside(bed: Bed, TypeName: string, state: object) {
  await bed.outsider(CloudControl).createResource({ TypeName, DesiredState: JSON.stringify(state) });
  return String(bed.sandbox.cloudResources(TypeName).at(-1)?.identifier);
}

describe.skipIf(!hasPulumi)("resources under Pulumi", () => {
  it("are made by several providers at once, each with its own region and default tags", async (test) => {
    const bed = await withPulumi(test, { config: { "aws-native:defaultTags": { tags: { team: "shop" } } } });
    const program = () => {
      table("home", { tableName: "orders" });
      for (const region of ["us-east-1", "us-west-2"]) {
        const provider = new aws.Provider(region, { region, defaultTags: { tags: { team: region } } });
        table(region, { tableName: "orders" }, { provider });
      }
    };
    expect(await bed.writesOf(() => bed.up(program))).toHaveLength(3);
    const teams = [REGION, "us-east-1", "us-west-2"].map((region) => bed.sandbox.table(region, "orders")?.tags.team);
    expect(teams).toEqual(["shop", "us-east-1", "us-west-2"]);
    expect(await bed.writesOf(() => bed.up(program, QUIET))).toEqual([]);
    await bed.destroy();
    expect(bed.sandbox.tables()).toEqual([]);
  });

  it("keep a secret out of Pulumi's output and state, and out of evenkeel's files", async (test) => {
    const bed = await withPulumi(test);
    const parameter = (value: string) => () =>
      void new aws.ssm.Parameter("password", { type: "String", value: pulumi.secret(value) });
    const shown = [await bed.preview(parameter("hunter-one")), await bed.up(parameter("hunter-one"))];
    shown.push(await bed.preview(parameter("hunter-two")), await bed.up(parameter("hunter-two")));
    expect(propertiesOf(bed, "AWS::SSM::Parameter")).toMatchObject([{ Value: "hunter-two" }]);
    shown.push(await bed.refresh("--expect-no-changes", "--diff"));

    const message = "The value hunter-three is not allowed";
    bed.sandbox.failNextRequest({ errorCode: "InvalidRequest", message });
    shown.push(await bed.up(parameter("hunter-three")).catch(String));
    expect(shown.at(-1)).toContain("is not allowed");

    // Pulumi prints the value of an input that a failure points at.
    const secret = pulumi.secret("hunter-four");
    shown.push(await bed.up(() => void new aws.sqs.Queue("jobs", { delaySeconds: secret })).catch(String));
    expect(shown.at(-1)).toContain("delaySeconds holds a secret");
    shown.push(await bed.up(() => void new aws.Provider("other", { region: REGION, roleArn: secret })).catch(String));
    expect(shown.at(-1)).toContain("roleArn must be the ARN of a role");

    expect(shown.join("\n")).not.toContain("hunter-");
    const files = readdirSync(bed.cli.folder, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
    const holding = files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes("hunter-"));
    expect(holding).toEqual([]);
  });

  // The command `pulumi import` needs a language host, and conda-forge has none for Node.
  it("are imported by the option, with no write", async (test) => {
    const bed = await withPulumi(test);
    const id = await createOutside(bed, VPC, { CidrBlock: "10.0.0.0/16" });
    expect(await bed.writesOf(() => bed.up(() => void vpc("main", {}, { import: id })))).toEqual([]);
    expect(await bed.writesOf(() => bed.up(() => void vpc("main"), QUIET))).toEqual([]);
    await bed.destroy();
    expect(propertiesOf(bed, VPC)).toEqual([]);
  });

  it("are replaced when a create-only property changes, and the successor stays", async (test) => {
    const bed = await withPulumi(test);
    await bed.up(() => void vpc("main"));
    const old = bed.resource("main").id;
    const moved = () => void vpc("main", { cidrBlock: "10.1.0.0/16" });
    expect(await bed.preview(moved)).toMatch(/cidrBlock.*"10.0.0.0\/16" => "10.1.0.0\/16".*1 to replace/s);
    expect(await bed.writesOf(() => bed.up(moved))).toEqual(["CreateResource VPC", "DeleteResource VPC"]);
    expect(bed.resource("main").id).not.toBe(old);
    expect(propertiesOf(bed, VPC)).toMatchObject([{ VpcId: bed.resource("main").id, CidrBlock: "10.1.0.0/16" }]);
  });

  it("are replaced by --replace, with a new id or automatic name", async (test) => {
    const bed = await withPulumi(test);
    const program = () => void [vpc("main"), table("orders")];
    const ids = () => [bed.resource("main").id, bed.resource("orders").id];
    const live = () => [
      propertiesOf(bed, VPC).map(({ VpcId }) => VpcId),
      bed.sandbox.tables().map(({ description }) => description.TableName),
    ];
    await bed.up(program);
    const old = ids();
    const replace = bed.resources().map(({ urn }: { urn: string }) => urn);
    expect(old[1]).toMatch(/^orders-\w{7}$/);

    // Straight after the create, Pulumi's calls are the same as those of a run that recovers from a kill.
    expect(await bed.up(program, { replace })).toContain("ask again with EVENKEEL_PULUMI_RECOVER=false");
    expect(live().flat()).toEqual(old);

    bed.removeOurFiles();
    bed.environment.EVENKEEL_PULUMI_RECOVER = "false";
    await bed.up(program, { replace });
    expect(ids().filter((id) => old.includes(id))).toEqual([]);
    expect(live().flat()).toEqual(ids());
  });

  it("stop at a custom timeout, are stored, and are finished by the next up", async (test) => {
    let now = Date.now();
    const bed = await withPulumi(test, {
      speed: 1,
      sandbox: { clock: { now: () => now }, speed: 1, rateLimits: false },
    });
    const hasty = () => void table("orders", { tableName: "orders" }, { customTimeouts: { create: "3s" } });
    await expect(bed.up(hasty)).rejects.toThrow(/timed out|timeout/i);
    expect(bed.resource("orders").id).toBe("orders");
    now += 600_000;
    expect(await bed.writesOf(() => bed.up(hasty))).toEqual([]);
    expect(bed.resource("orders").initErrors).toBeUndefined();
    expect(bed.sandbox.tables()).toHaveLength(1);
  });

  it("are reported to Pulumi when the read after their create is denied", async (test) => {
    const bed = await withPulumi(test);
    const error = { code: "AccessDeniedException", message: "not authorized to perform GetResource" };
    const isMade = () => bed.sandbox.cloudRequests().length > 0;
    const match = { action: "GetResource", when: isMade };
    const allow = bed.sandbox.addFault({ match, times: Number.POSITIVE_INFINITY, effect: { error } });
    await expect(bed.up(() => void vpc("main"))).rejects.toThrow("not authorized");
    expect(propertiesOf(bed, VPC)).toMatchObject([{ VpcId: bed.resource("main").id }]);
    allow();
    bed.removeOurFiles();
    expect(await bed.writesOf(() => bed.up(() => void vpc("main")))).toEqual([]);
    expect(bed.resource("main").outputs.vpcId).toBe(bed.resource("main").id);
  });

  it("are reported to Pulumi after a failure, however large their inputs", async (test) => {
    const bed = await withPulumi(test);
    const error = { code: "AccessDeniedException", message: "not authorized to perform GetResource" };
    const match = { action: "GetResource", when: () => bed.sandbox.cloudRequests().length > 0 };
    bed.sandbox.addFault({ match, times: Number.POSITIVE_INFINITY, effect: { error } });
    // Pulumi gets them in a header of the reply, where HTTP/2 has limits of its own.
    const inputs = { name: "large", type: "String", value: "x".repeat(60_000) };
    await expect(bed.up(() => void new aws.ssm.Parameter("large", inputs))).rejects.toThrow("not authorized");
    expect(bed.resource("large")).toMatchObject({ id: "large", inputs });
  });

  it("need no import from a state in the real provider's shape, and keep that shape", async (test) => {
    const bed = await withPulumi(test);
    const tags = [{ key: "team", value: "shop" }];
    const id = await createOutside(bed, VPC, { CidrBlock: "10.0.0.0/16", Tags: [{ Key: "team", Value: "shop" }] });
    const urn = (type: string, name: string) => `urn:pulumi:dev::shop::${type}::${name}`;
    const parent = urn("pulumi:pulumi:Stack", "shop-dev");
    const provider = urn("pulumi:providers:aws-native", "default_1_79_0");
    const settings = { region: REGION, version: "1.79.0" };
    const inputs = { cidrBlock: "10.0.0.0/16", tags };
    const secret = { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270" };
    const outputs = { ...inputs, vpcId: id, __inputs: { ...secret, plaintext: JSON.stringify(inputs) } };
    const resources = [
      { urn: parent, type: "pulumi:pulumi:Stack", custom: false },
      {
        urn: provider,
        type: "pulumi:providers:aws-native",
        custom: true,
        id: "1",
        inputs: settings,
        outputs: settings,
      },
      {
        urn: urn("aws-native:ec2:Vpc", "main"),
        type: "aws-native:ec2:Vpc",
        custom: true,
        id,
        inputs,
        outputs,
        parent,
        provider: `${provider}::1`,
      },
    ];
    await bed.up(() => undefined);
    bed.cli.write("state.json", JSON.stringify({ version: 3, deployment: { ...bed.state(), resources } }));
    await bed.command("stack", "import", "--file", "state.json");

    expect(await bed.writesOf(() => bed.up(() => void vpc("main", { tags }), QUIET))).toEqual([]);
    const edited = { tags: [{ key: "team", value: "data" }] };
    expect(await bed.writesOf(() => bed.up(() => void vpc("main", edited)))).toEqual(["UpdateResource VPC"]);
    const { deployment } = JSON.parse((await bed.command("stack", "export", "--show-secrets")).stdout);
    const stored = deployment.resources.at(-1);
    expect(stored).toMatchObject({ id, outputs: { vpcId: id, __inputs: secret } });
    expect(JSON.parse(stored.outputs.__inputs.plaintext)).toEqual({ ...inputs, ...edited });
    await bed.destroy();
    expect(propertiesOf(bed, VPC)).toEqual([]);
  });

  it("are read by the get functions, beside the account, region and partition", async (test) => {
    const bed = await withPulumi(test);
    const vpcId = await createOutside(bed, VPC, { CidrBlock: "10.0.0.0/16", EnableDnsHostnames: true });
    let results: unknown;
    await bed.up(async () => {
      results = await Promise.all([aws.ec2.getVpc({ vpcId }), aws.getAccountId(), aws.getRegion(), aws.getPartition()]);
    });
    expect(results).toMatchObject([
      { enableDnsHostnames: true },
      { accountId: bed.sandbox.calls[0]?.account },
      { region: REGION },
      { partition: "aws" },
    ]);
  });

  it("draw a warning in the preview of an update that loses data", async (test) => {
    const bed = await withPulumi(test);
    await bed.up(() => void table("orders", { streamSpecification: { streamViewType: "KEYS_ONLY" } }));
    const withoutStream = () => void table("orders");
    expect(await bed.preview(withoutStream)).toContain("warning: This update loses data");
    expect(await bed.writesOf(() => bed.up(withoutStream))).toEqual(["UpdateResource Table"]);
    expect(bed.sandbox.tables()[0]?.description.StreamSpecification?.StreamEnabled).toBeFalsy();
  });

  it("are refused by name, with no write, if they hold an asset or are not served", async (test) => {
    const bed = await withPulumi(test);
    const value = new pulumi.asset.StringAsset("text");
    await expect(bed.up(() => void new aws.ssm.Parameter("file", { type: "String", value }))).rejects.toThrow(
      "value holds an asset",
    );
    await expect(bed.up(() => void new pulumi.CustomResource("aws-native:ec2:Nothing", "it", {}))).rejects.toThrow(
      "There is no type AWS::EC2::Nothing",
    );
    expect(bed.sandbox.calls.filter(({ write }) => write)).toEqual([]);
  });
});
