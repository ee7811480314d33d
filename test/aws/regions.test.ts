import { join } from "node:path";
import { describe, expect, it, type TestContext, vi } from "vitest";
import { Accounts } from "../../src/aws/accounts.ts";
import { STS } from "../../src/aws/aws.ts";
import { findAccess } from "../../src/kinds/aws-config/access.ts";
import { ORGANIZATIONS } from "../../src/kinds/organizations/service.ts";
import { HOUR, systemClock } from "../../src/model/clock.ts";
import { Sandbox } from "../../src/sandbox/index.ts";
import { ENDPOINT, loadAll } from "../../src/testing/rig.ts";
import { CliFolder, withSandbox } from "../support/cli.ts";
import { LINK } from "../support/cloud-control.ts";
import { manifest, ON_DEMAND, table } from "../support/manifests.ts";
import { unit } from "../support/organizations.ts";
import { REGION, Rig } from "../support/rig.ts";

const MILAN = "eu-south-1";
const quirks = { disabledRegions: [MILAN] };
const NOT_ENABLED = /region eu-south-1 is not enabled.*aws account enable-region --region-name eu-south-1/s;
const INVALID = { error: { code: "InvalidClientTokenId", message: "The security token is invalid.", status: 403 } };
const PROD = "222222222222";

const tableIn = (region: string, name: string, spec?: object) => table({ ...ON_DEMAND, region }, { name, spec });
const linkIn = (region: string, name: string) => {
  const forProvider = { region, typeName: LINK.typeName, desiredState: { Zone: name } };
  return manifest("cloudcontrol.evenkeel.dev/v1beta1", "Resource", forProvider, { name });
};
const providerConfig = (spec: object) => ({
  apiVersion: "aws.upbound.io/v1beta1",
  kind: "ProviderConfig",
  metadata: { name: "prod" },
  spec: { credentials: { source: "IRSA" }, ...spec },
});
const assuming = (partition: string) => ({ assumeRoleChain: [{ roleARN: `arn:${partition}:iam::${PROD}:role/ops` }] });

describe("a region that the account has not enabled", () => {
  const stack = [tableIn(MILAN, "a-off"), linkIn(MILAN, "b-off"), tableIn(REGION, "c-on"), linkIn(REGION, "d-on")];
  const rigWith = (): Rig => {
    const rig = new Rig({ quirks });
    rig.sandbox.addSchema(LINK);
    return rig;
  };

  it.each([
    { first: MILAN, manifests: stack },
    { first: REGION, manifests: stack.toReversed() },
  ])("fails only its own resources in plan and apply, when $first is contacted first", async ({ manifests }) => {
    const rig = rigWith();
    const plans = await rig.plan(manifests);
    const blocked = plans.filter(({ action }) => action === "blocked");
    expect(blocked.map((plan) => JSON.stringify(plan))).toEqual(Array(2).fill(expect.stringMatching(NOT_ENABLED)));
    expect(plans.filter(({ action }) => action === "create")).toHaveLength(2);

    const run = await rig.apply(manifests);
    expect(run.accepted.map(({ region }) => region)).toEqual([REGION, REGION]);
    for (const name of ["a-off", "b-off"]) expect(rig.condition("Synced", name)?.message).toMatch(NOT_ENABLED);
    for (const name of ["c-on", "d-on"]) expect(rig.condition("Synced", name)?.status).toBe("True");
    expect(run.problems).not.toContain("Renew");
  });

  it("is tried once an hour by watch, which makes the table once the region is enabled", async () => {
    const disabledRegions = [MILAN];
    const rig = new Rig({ quirks: { disabledRegions } });
    await rig.watch([tableIn(MILAN, "off"), tableIn(REGION, "on-1")], async () => {
      await rig.clock.sleep(HOUR / 2);
      expect([rig.sandbox.tables().length, rig.condition("Synced", "off")?.message]).toEqual([
        1,
        expect.stringMatching(NOT_ENABLED),
      ]);
      expect(rig.sandbox.calls.filter(({ region, service }) => region === MILAN && service !== "sts")).toHaveLength(1);
      disabledRegions.pop();
      await rig.clock.sleep(HOUR);
    });
    expect(rig.sandbox.tables()).toHaveLength(2);
  });

  it("does not hold up an organization, which has one endpoint for all regions", async () => {
    const { spec, ...rest } = unit("apps");
    const inMilan = { ...rest, spec: { ...spec, forProvider: { ...spec.forProvider, region: MILAN } } };
    const { problems, calls } = await new Rig({ quirks }).apply([inMilan]);
    expect(problems).not.toMatch(/enabled|Renew/);
    expect(calls.map(({ service }) => service)).toContain("organizations");
  });

  it("is named by import", async (test) => {
    const { cli } = await withSandbox(test, { quirks });
    expect((await cli.exits(1, "import", "tables", "--region", MILAN)).stderr).toMatch(NOT_ENABLED);
  });

  it("is named when the state is in it", async (test) => {
    const { cli } = await withSandbox(test, { quirks });
    const { stderr } = await cli.exits(1, "status", "--state", `dynamodb://states/shop?region=${MILAN}`);
    expect(stderr).toContain(`has enabled the region ${MILAN}`);
  });

  it("is not blamed for credentials that are refused everywhere, at the start or later", async () => {
    const manifests = [tableIn(MILAN, "orders")];
    const rig = new Rig();
    await rig.settle(manifests);
    // Only the run's first call, to STS, is still answered.
    const before = rig.sandbox.calls.length;
    rig.sandbox.addFault({
      match: { when: () => rig.sandbox.calls.length > before },
      times: Infinity,
      effect: INVALID,
    });
    expect((await rig.apply(manifests)).problems).toContain("Renew the credentials");
    await expect(rig.plan(manifests)).rejects.toThrow(/InvalidClientTokenId.*\nRenew the credentials/);
  });
});

describe("the home region", () => {
  interface Case {
    readonly config?: string;
    readonly environment?: Record<string, string>;
    readonly profile?: string;
    readonly spec?: object;
    readonly profileOverride?: string;
  }

  function connect(test: TestContext, { config = "", environment, profile, spec, profileOverride }: Case) {
    const files = new CliFolder(test);
    files.write("config", config);
    vi.stubEnv("AWS_CONFIG_FILE", join(files.folder, "config"));
    const keys = "aws_access_key_id = a\naws_secret_access_key = b";
    const variables = { AWS_REGION: "", AWS_DEFAULT_REGION: "", KEYS: `[default]\n${keys}`, ...environment };
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
    const sandbox = new Sandbox({ clock: systemClock, quirks });
    const { configSources, resources } = loadAll([providerConfig(spec ?? {}), tableIn(REGION, "orders", USES_PROD)]);
    const key = resources[0]?.providerConfig ?? "";
    const profileOverrides = new Map(profileOverride ? [["prod", profileOverride]] : []);
    const options = { clock: systemClock, profile, endpointUrl: ENDPOINT, requestHandler: sandbox.requestHandler };
    const aws = new Accounts(options, () => findAccess(key, configSources, profileOverrides)).of(spec && key);
    const answered = () => sandbox.calls.filter(({ error }) => !error).map((call) => `${call.action} ${call.region}`);
    return { aws, sandbox, answered };
  }

  const USES_PROD = { providerConfigRef: { name: "prod" } };
  const KEYS = { credentials: { source: "Environment", env: { name: "KEYS" } } };
  const named = (name: string, region: string): string =>
    `[profile ${name}]\nregion = ${region}\naws_access_key_id = a\naws_secret_access_key = b\n`;
  const GOV = "[default]\nregion = us-gov-east-1\n";

  it.for<Case & { of: string; is: string }>([
    { of: "no setting", is: "us-east-1" },
    { of: "a GovCloud profile", config: GOV, is: "us-gov-east-1" },
    {
      of: "AWS_PROFILE",
      config: named("cn", "cn-northwest-1"),
      environment: { AWS_PROFILE: "cn", AWS_ACCESS_KEY_ID: "" },
      is: "cn-northwest-1",
    },
    { of: "AWS_REGION beside a profile", config: GOV, environment: { AWS_REGION: REGION }, is: REGION },
    {
      of: "a --provider-config profile in another partition than AWS_REGION",
      config: named("cn", "cn-northwest-1"),
      environment: { AWS_REGION: REGION },
      spec: {},
      profileOverride: "cn",
      is: "cn-northwest-1",
    },
    { of: "a role in the profile's partition", config: GOV, spec: assuming("aws-us-gov"), is: "us-gov-east-1" },
    { of: "a role with no profile", spec: assuming("aws-cn"), is: "cn-north-1" },
    { of: "keys that are not the profile's", config: GOV, spec: KEYS, is: "us-east-1" },
    {
      of: "keys that name a region",
      environment: { KEYS: "[default]\naws_access_key_id = a\naws_secret_access_key = b\nregion = us-gov-east-1" },
      spec: KEYS,
      is: "us-gov-east-1",
    },
  ])("of $of is $is", async ({ is, ...given }, test) => {
    const { aws, sandbox } = connect(test, given);
    await aws.locate(ORGANIZATIONS, aws.homeRegion);
    expect(new Set(sandbox.calls.map(({ region }) => region))).toEqual(new Set([is]));
  });

  const ROLE = `[profile ops]\nrole_arn = arn:aws:iam::${PROD}:role/ops\ncredential_source = Environment\n`;

  it.for<Case & { of: string }>([
    { of: "a ProviderConfig", environment: { AWS_REGION: MILAN }, spec: assuming("aws") },
    { of: "a profile with no region", config: ROLE, profile: "ops" },
    { of: "a profile in that region", config: `${ROLE}region = ${MILAN}`, profile: "ops" },
  ])("the role of $of is assumed elsewhere if the region is not enabled", async (given, test) => {
    const { aws, answered } = connect(test, given);
    expect((await aws.locate(STS, MILAN)).account).toBe(PROD);
    expect(answered()).toEqual(["AssumeRole us-east-1", "GetCallerIdentity us-east-1"]);
  });

  it("a role is assumed elsewhere if its account has deactivated STS there", async (test) => {
    const { aws, sandbox, answered } = connect(test, {
      config: `[default]\nregion = ${REGION}`,
      spec: assuming("aws"),
    });
    const error = { code: "RegionDisabledException", message: "STS is not activated in this region", status: 403 };
    sandbox.addFault({ match: { action: "AssumeRole", when: ({ region }) => region === REGION }, effect: { error } });
    await aws.locate(STS, REGION);
    expect([sandbox.calls[0]?.region, answered()]).toEqual([
      REGION,
      ["AssumeRole us-east-1", `GetCallerIdentity ${REGION}`],
    ]);
  });

  it("credentials that are refused in another partition are said to be of the wrong one", async (test) => {
    const { aws, sandbox } = connect(test, { config: GOV });
    sandbox.addFault({ match: { action: "GetCallerIdentity" }, effect: INVALID });
    await expect(aws.locate(STS, REGION)).rejects.toMatchObject({
      details: { remedy: expect.stringContaining(`${REGION} is in another partition than us-gov-east-1`) },
    });
  });
});
