// The built command with the real provider: its process, its credentials and its way to AWS.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeAll, describe, expect, it, type TestContext } from "vitest";
import { patternOf } from "../docs/follow.ts";
import { codeBlocksOf, ROOT, read } from "../docs/markdown.ts";
import { CliFolder, eventually } from "../support/cli.ts";
import { AWS_HOST, forwardTo, makeCertificate, serveTls, startProxy } from "../support/proxy.ts";
import { startGateway } from "./support/gateway.ts";
import { CACHE_HOME, hasPrograms, providerBinary, startMoto } from "./support/moto.ts";
import { outsiderOf } from "./support/outsider.ts";
import { object } from "./support/rig.ts";
import { policyOf, role } from "./support/samples.ts";

const SERVE = ["--serve", "*.aws.upbound.io"];
const APPLY = ["apply", "-f", "tables.yaml", "--yes", ...SERVE];

/** It needs Linux. */
function providersOf(pid: number | undefined): number[] {
  const children = readdirSync(`/proc/${pid}/task`).flatMap((task) =>
    readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" "),
  );
  return children
    .filter((child) => child && readFileSync(`/proc/${child}/cmdline`, "utf8").includes("terraform-provider-aws"))
    .map(Number);
}

const isRunning = (pid: number) => existsSync(`/proc/${pid}/exe`);

it("plans the example in the sandbox with no provider, and says what applying needs", async (test) => {
  const cli = new CliFolder(test);
  const args = ["-f", fileURLToPath(new URL("../../examples/service.yaml", import.meta.url)), ...SERVE, "--sandbox"];
  const { resources } = JSON.parse((await cli.ok("plan", "--json", ...args)).stdout);
  expect(resources.map(({ action }: { action: string }) => action)).toEqual(Array(5).fill("create"));
  const { code, stdout, stderr } = await cli.run("apply", "--yes", ...args);
  expect(code).not.toBe(0);
  expect(stdout + stderr).toContain("--endpoint-url with an emulator such as moto");
});

describe.skipIf(!hasPrograms || process.platform !== "linux").concurrent("the command", () => {
  let motoUrl: string;

  beforeAll(async () => {
    const moto = await startMoto();
    motoUrl = moto.url;
    return moto.stop;
  });

  async function setUp(test: TestContext, url = motoUrl) {
    const gateway = await startGateway(url);
    test.onTestFinished(gateway.stop);
    const cli = new CliFolder(test, gateway.url);
    Object.assign(cli.environment, { XDG_CACHE_HOME: CACHE_HOME, EVENKEEL_AWS_PROVIDER: providerBinary() });
    return { cli, gateway, writes: () => gateway.calls.filter(({ isWrite }) => isWrite).map(({ action }) => action) };
  }

  it("prints the plan that the README shows, for a service that Crossplane has partly made", async (test) => {
    const own = await startMoto();
    test.onTestFinished(own.stop);
    const { query } = outsiderOf(own.url, "eu-west-1");
    const AssumeRolePolicyDocument = policyOf({
      Action: "sts:AssumeRole",
      Principal: { Service: "ec2.amazonaws.com" },
    });
    await query("iam", "CreateRole", { RoleName: "shop", AssumeRolePolicyDocument, MaxSessionDuration: "7200" });
    const { vpc } = await query("ec2", "CreateVpc", { CidrBlock: "10.0.0.0/16" });
    for (const [key, value] of Object.entries({
      "crossplane-kind": "vpc.ec2.aws.upbound.io",
      "crossplane-name": "shop",
    }))
      await query("ec2", "CreateTags", { "ResourceId.1": vpc.vpcId, "Tag.1.Key": key, "Tag.1.Value": value });
    const { cli, writes } = await setUp(test, own.url);
    const block = codeBlocksOf(read("README.md")).find(({ language }) => language === "console");
    const [command = "", ...shown] = block?.text.trimEnd().split("\n") ?? [];
    const args = command.replaceAll("'", "").split(" ").slice(2);
    const { stdout } = await cli.ok(...args.map((word) => (word.startsWith("examples/") ? join(ROOT, word) : word)));
    expect(stdout.replaceAll(vpc.vpcId, "vpc-0a1b2c3d")).toMatch(patternOf(shown));
    expect(writes()).toEqual([]);
  });

  it("has one provider for all regions, restarts it if it dies, and does not leave it behind when killed", async (test) => {
    const { cli, gateway, writes } = await setUp(test);
    cli.declare(
      ...["eu-west-1", "us-west-2"].map((region) =>
        object("ec2.VPC", region, { region, cidrBlock: "10.0.0.0/16", enableDnsHostnames: true }),
      ),
    );
    const running = cli.start(APPLY);
    const seen: number[][] = [];
    gateway.faults.add(({ action, region }) => {
      if (action !== "ModifyVpcAttribute" || region !== "eu-west-1" || seen.length === 2) return undefined;
      const providers = providersOf(running.child.pid);
      process.kill((seen.push(providers) === 1 ? providers[0] : running.child.pid) as number, "SIGKILL");
      return "drop";
    });
    expect((await running.ended).signal).toBe("SIGKILL");
    expect(seen.map(({ length }) => length)).toEqual([1, 1]);
    expect(seen[0]).not.toEqual(seen[1]);
    await eventually(() => expect(seen.flat().filter(isRunning)).toEqual([]));

    await cli.ok(...APPLY);
    expect(writes().filter((action) => action === "CreateVpc")).toHaveLength(2);
    // What is in the state needs no --serve.
    await cli.ok("destroy", "*", "--yes");
    expect(writes().filter((action) => action === "DeleteVpc")).toHaveLength(2);
  });

  it("goes through the user's proxy and CA bundle, with signatures that the server accepts", async (test) => {
    // This moto checks signatures after the first three calls, which make a user.
    const strict = await startMoto({ INITIAL_NO_AUTH_ACTION_COUNT: "3" });
    test.onTestFinished(strict.stop);
    const { query } = outsiderOf(strict.url, "us-east-1");
    await query("iam", "CreateUser", { UserName: "u" });
    await query("iam", "PutUserPolicy", {
      UserName: "u",
      PolicyName: "all",
      PolicyDocument: policyOf({ Action: "*", Resource: "*" }),
    });
    const { AccessKey } = await query("iam", "CreateAccessKey", { UserName: "u" });
    await expect(query("iam", "ListRoles")).rejects.toThrow(/403/);

    const { cli, gateway, writes } = await setUp(test, strict.url);
    const certificate = makeCertificate(test);
    const tlsPort = await serveTls(test, certificate, forwardTo(gateway.url));
    const proxy = await startProxy(test, { plainUrl: gateway.url, tlsPort });
    Object.assign(cli.environment, {
      AWS_ENDPOINT_URL: `https://${AWS_HOST}`,
      HTTPS_PROXY: `http://${proxy.address}`,
      AWS_CA_BUNDLE: certificate.path,
      AWS_ACCESS_KEY_ID: AccessKey.AccessKeyId,
      AWS_SECRET_ACCESS_KEY: AccessKey.SecretAccessKey,
    });
    cli.declare(role("signed"));
    await cli.ok(...APPLY);
    expect(writes()).toEqual(["CreateRole"]);
    expect(new Set(proxy.requests)).toEqual(new Set([`CONNECT ${AWS_HOST}:443`]));
  });
});
