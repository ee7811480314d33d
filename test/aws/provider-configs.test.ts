import { describe, expect, it, type TestContext } from "vitest";
import { HOUR, MINUTE } from "../../src/model/clock.ts";
import { table as cliTable, withSandbox } from "../support/cli.ts";
import { ON_DEMAND, table } from "../support/manifests.ts";
import { unusedPort } from "../support/ports.ts";
import { Rig } from "../support/rig.ts";

const [HUB, PROD, OTHER] = ["111111111111", "222222222222", "333333333333"];
const ini = (id: string) =>
  `[other]\naws_access_key_id = wrong\n[default]\naws_access_key_id = ${id}\naws_secret_access_key = hush-hush\n`;
const role = (account: string, name: string) => `arn:aws:iam::${account}:role/${name}`;
const SECRET = { source: "Secret", secretRef: { namespace: "system", name: "keys", key: "ini" } };
const secret = (id: string, namespace = "system") => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "keys", namespace },
  data: { ini: btoa(ini(id)), token: btoa("from-secret") },
});
const config = (spec: object, group = "aws.upbound.io", kind = "ProviderConfig", metadata: object = {}) => ({
  apiVersion: `${group}/v1beta1`,
  kind,
  metadata: { name: "prod", ...metadata },
  spec,
});
const USES_PROD = { spec: { providerConfigRef: { name: "prod" } } };

async function bed(test: TestContext) {
  const made = await withSandbox(test);
  const calls = (pattern: RegExp) => made.sandbox.calls.filter(({ action }) => pattern.test(action));
  return { ...made, calls, accounts: () => calls(/^CreateTable$/).map(({ account }) => account) };
}

describe.concurrent("a ProviderConfig", () => {
  it.for([
    { from: "a Secret", spec: { credentials: SECRET }, account: PROD },
    {
      from: "the environment",
      spec: { credentials: { source: "Environment", env: { name: "KEYS" } } },
      group: "aws.crossplane.io",
      account: HUB,
    },
    {
      from: "a file",
      spec: { credentials: { source: "Filesystem", fs: { path: "keys.ini" } } },
      group: "aws.crossplane.io",
      account: OTHER,
    },
    { from: "IRSA", spec: { credentials: { source: "IRSA" } }, account: "123456789012" },
    {
      from: "Pod Identity",
      spec: { credentials: { source: "PodIdentity" }, assumeRoleChain: [{ roleARN: role(PROD, "a") }] },
      account: PROD,
    },
    {
      from: "an older role",
      spec: { credentials: { source: "InjectedIdentity" }, assumeRoleARN: role(OTHER, "a") },
      group: "aws.crossplane.io",
      account: OTHER,
    },
    {
      from: "a token file",
      spec: { credentials: { source: "WebIdentity", webIdentity: { roleARN: role(HUB, "a") } } },
      account: HUB,
      token: "from-file",
    },
    {
      from: "a token in a Secret",
      spec: {
        credentials: {
          source: "WebIdentity",
          webIdentity: {
            roleARN: role(HUB, "a"),
            tokenConfig: { source: "Secret", secretRef: { ...SECRET.secretRef, key: "token" } },
          },
        },
      },
      account: HUB,
      token: "from-secret",
    },
  ])(
    "takes its credentials from $from, and the run names the account",
    async ({ spec, group, account, token }, test) => {
      const { cli, accounts, calls } = await bed(test);
      cli.write("keys.ini", ini(OTHER));
      cli.write("token", "from-file\n");
      Object.assign(cli.environment, { KEYS: ini(HUB), ...(token && { AWS_WEB_IDENTITY_TOKEN_FILE: "token" }) });
      cli.declare(cliTable("orders", {}, USES_PROD), config(spec, group), secret(PROD));
      const { stderr } = await cli.apply();
      expect([accounts(), stderr, calls(/WebIdentity/)[0]?.input.WebIdentityToken]).toEqual([
        [account],
        expect.stringContaining(`In account ${account}`),
        token,
      ]);
    },
  );

  it("asks again when STS cannot reach the identity provider", async (test) => {
    const { cli, sandbox, accounts, calls } = await bed(test);
    const error = { code: "IDPCommunicationError", message: "no reply" };
    sandbox.addFault({ match: { action: "AssumeRoleWithWebIdentity" }, effect: { error } });
    cli.write("token", "from-file");
    cli.environment.AWS_WEB_IDENTITY_TOKEN_FILE = "token";
    const credentials = { source: "WebIdentity", webIdentity: { roleARN: role(HUB, "a") } };
    cli.declare(cliTable("orders", {}, USES_PROD), config({ credentials }));
    await cli.apply();
    expect([accounts(), calls(/WebIdentity/).map((call) => call.error?.code)]).toEqual([
      [HUB],
      [error.code, undefined],
    ]);
  });

  it("assumes its roles in turn, once for all calls, and sends everything to its own endpoint", async (test) => {
    const { cli, url, calls, accounts } = await bed(test);
    cli.environment.AWS_ENDPOINT_URL = `http://127.0.0.1:${await unusedPort()}`;
    const assumeRoleChain = [{ roleARN: role(OTHER, "first") }, { roleARN: role(PROD, "second"), externalID: "ours" }];
    const endpoint = { url: { type: "Static", static: url }, services: ["s3"] };
    cli.declare(
      cliTable("orders", {}, USES_PROD),
      cliTable("users", { region: "us-east-1" }, USES_PROD),
      config({ credentials: SECRET, assumeRoleChain, endpoint }),
      secret(HUB),
    );
    await cli.apply();
    expect(calls(/AssumeRole/).map(({ account, input }) => [account, input.RoleArn, input.ExternalId])).toEqual([
      [HUB, role(OTHER, "first"), undefined],
      [OTHER, role(PROD, "second"), "ours"],
    ]);
    expect(accounts()).toEqual([PROD, PROD]);
  });

  it("in a namespace serves that namespace, reads only its Secrets, and is not the cluster's", async (test) => {
    const { cli, accounts } = await bed(test);
    const namespaced = (name: string, kind: string) => ({
      ...cliTable(name, {}, { spec: { providerConfigRef: { name: "prod", kind } } }),
      apiVersion: "dynamodb.aws.m.upbound.io/v1beta1",
      metadata: { name, namespace: "team" },
    });
    cli.declare(
      namespaced("orders", "ProviderConfig"),
      namespaced("users", "ClusterProviderConfig"),
      config({ credentials: SECRET }, "aws.m.upbound.io", "ProviderConfig", { namespace: "team" }),
      config({ credentials: SECRET }, "aws.m.upbound.io", "ClusterProviderConfig"),
      secret(HUB),
      secret(PROD, "team"),
    );
    await cli.apply("--parallel", "1");
    expect(accounts()).toEqual([PROD, HUB]);
  });

  it("that is missing or lacks its Secret is an error before any write, unless --provider-config replaces it", async (test) => {
    const { cli, accounts, writes, sandbox } = await bed(test);
    cli.write("profiles", ini(PROD).replace("[default]", "[laptop]"));
    cli.environment.AWS_SHARED_CREDENTIALS_FILE = "profiles";
    cli.declare(
      cliTable("first"),
      cliTable("orders", {}, USES_PROD),
      config({ credentials: SECRET, assumeRoleChain: [{ roleARN: role(PROD, "cluster") }] }),
    );
    expect((await cli.exits(1, "apply", "-f", "tables.yaml", "-y")).stderr).toMatch(
      /tables.yaml:\d+\) needs the key ini of the Secret system\/keys.*--provider-config prod=PROFILE/s,
    );
    expect(writes()).toEqual([]);
    sandbox.addFault({
      match: { action: "AssumeRole" },
      times: Infinity,
      effect: { error: { code: "AccessDenied", message: "no", status: 403 } },
    });
    await cli.apply("--provider-config", "prod=laptop");
    expect(accounts().sort()).toEqual(["123456789012", PROD]);
    expect((await cli.exits(1, "destroy", "-y")).stderr).toContain('"prod" is not in the files');
    await cli.ok("destroy", "-y", "--provider-config", "prod=laptop");
    expect(sandbox.tables()).toEqual([]);
  });

  it.for([
    [{ assumeRoleChain: [{ roleARN: role(HUB, "a") }, { roleARN: "" }] }, "aws.upbound.io", "assumeRoleChain[1]"],
    [{ assumeRoleChain: [{ roleARN: null }] }, "aws.upbound.io", "assumeRoleChain[0]"],
    [{ assumeRole: { externalID: "ours" } }, "aws.crossplane.io", "assumeRole"],
  ] as const)("with a blank role is refused, and not used without it: %j", async ([spec, group, field], test) => {
    const { cli, sandbox } = await bed(test);
    cli.declare(cliTable("orders", {}, USES_PROD), config({ credentials: SECRET, ...spec }, group), secret(HUB));
    const { stderr } = await cli.exits(1, "apply", "-f", "tables.yaml", "-y");
    expect([stderr, sandbox.calls]).toEqual([expect.stringContaining(`spec.${field}.roleARN: is required`), []]);
  });

  it("never takes the next line of its credentials for a blank value", async (test) => {
    const { cli, sandbox } = await bed(test);
    cli.write("keys.ini", "[default]\naws_access_key_id =\naws_secret_access_key=hush-hush\n");
    const credentials = { source: "Filesystem", fs: { path: "keys.ini" } };
    cli.declare(cliTable("orders", {}, USES_PROD), config({ credentials }));
    const { stderr } = await cli.exits(1, "plan", "-f", "tables.yaml");
    expect([stderr, sandbox.calls]).toEqual([expect.stringContaining("hold no keys"), []]);
  });

  it("is overridden by --sandbox", async (test) => {
    const { cli, sandbox } = await bed(test);
    cli.declare(cliTable("orders", {}, USES_PROD), config({ credentials: SECRET }));
    await cli.apply("--sandbox");
    expect(sandbox.calls).toEqual([]);
  });
});

describe("over hours", () => {
  const chained = (more: object = {}) =>
    config({ credentials: SECRET, assumeRoleChain: [{ roleARN: role(PROD, "a") }], ...more });

  it("a role's keys are renewed before they expire, and no more often", async () => {
    const rig = new Rig();
    await rig.watch([table(ON_DEMAND, USES_PROD), chained(), secret(HUB)], () => rig.clock.sleep(3 * HOUR));
    const renewals = rig.sandbox.calls.filter(({ action }) => action === "AssumeRole").map(({ at }) => at);
    const ages = rig.sandbox.calls.map(({ at }) => at - (renewals.findLast((renewal) => renewal <= at) ?? 0));
    expect([renewals.length <= 4, Math.max(...ages) < 55 * MINUTE, rig.condition("Synced")?.status]).toEqual([
      true,
      true,
      "True",
    ]);
  });

  it("reconciliationPolicy sets the retry policy of a resource that has none of its own", async () => {
    const rig = new Rig();
    rig.sandbox.addFault({
      match: { action: "CreateTable" },
      times: Infinity,
      effect: { error: { code: "InternalServerError", message: "oops", status: 500 } },
    });
    const manifests = [
      table(ON_DEMAND, USES_PROD),
      chained({ reconciliationPolicy: { exponentialFailureRateLimiter: { baseDelay: "5m", maxDelay: "20m" } } }),
      secret(HUB),
    ];
    await rig.apply(manifests);
    await rig.apply(manifests);
    await rig.watch(manifests, () => rig.clock.sleep(HOUR));
    const times = rig.sandbox.calls.filter(({ action }) => action === "CreateTable").map(({ at }) => at);
    expect(times.map((at) => (at - (times[0] ?? 0)) / MINUTE)).toEqual([0, 5, 15, 35, 55]);
  });
});
