import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { Accounts } from "../../src/aws/accounts.ts";
import { CLOUD_CONTROL } from "../../src/kinds/cloudcontrol/service.ts";
import { systemClock } from "../../src/model/clock.ts";
import { checkConfig, connectionOf, diffConfig, readConfig, verifyAccount } from "../../src/pulumi/config/index.ts";
import { type PropertyMap, Secret, UNKNOWN } from "../../src/pulumi/values.ts";
import { Sandbox, serveSandbox } from "../../src/sandbox/index.ts";
import { shown } from "./names/schemas.ts";

const region = "eu-west-1";
const KEYS = { accessKey: new Secret("static"), secretKey: new Secret("hush") };
const ROLE = "arn:aws:iam::222222222222:role/deploy";

describe("the provider's settings", () => {
  it("reads what the SDK sends: JSON text, secrets, and its own defaults", () => {
    const settings = readConfig(
      {
        ...KEYS,
        version: "1.79.0",
        autoNaming: '{"autoTrim":true,"randomSuffixMinLength":3}',
        defaultTags: new Secret('{"tags":{"team":"a"}}'),
        skipCredentialsValidation: "true",
        skipGetEc2Platforms: "true",
        skipMetadataApiCheck: "true",
        skipRegionValidation: true,
      },
      { AWS_DEFAULT_REGION: region, AWS_PROFILE: "work" },
    );
    expect(settings).toMatchObject({
      region,
      profile: "work",
      keys: { accessKeyId: "static", secretAccessKey: "hush" },
      autoNaming: { autoTrim: true, randomSuffixMinLength: 3 },
      skipCredentialsValidation: true,
    });
    expect(shown(settings.defaultTags)).toEqual({ team: { secret: "a" } });
    expect(readConfig({ region, defaultTags: '{"team":"a"}' }, {}).defaultTags).toEqual({ team: "a" });
  });

  it.for<[PropertyMap, string]>([
    [{ region: undefined }, "region"],
    [{ region: "mars-1", skipRegionValidation: "false" }, "region"],
    [{ regoin: "hush" }, "regoin"],
    [{ accessKey: "hush" }, "secretKey"],
    [{ assumeRole: new Secret('{"externalId":"hush"}') }, "assumeRole.roleArn"],
    [{ assumeRole: { roleArn: ROLE, other: "hush" } }, "assumeRole.other"],
    [{ allowedAccountIds: '["hush"]' }, "allowedAccountIds[0]"],
    [{ endpoints: "" }, "endpoints"],
    [{ endpoints: '{"cloudcontrol":""}' }, "endpoints.cloudcontrol"],
    [{ endpoints: '{"cloudcontrol":null}' }, "endpoints.cloudcontrol"],
    [{ endpoints: '[{"cloudcontrol":"localhost:4566"}]' }, "endpoints.cloudcontrol"],
    [{ endpoints: { cloudControl: "http://127.0.0.1:1" } }, "endpoints.cloudControl"],
    [{ endpoints: { sts: "http://127.0.0.1:1" } }, "endpoints.cloudcontrol"],
    [{ ignoreTags: "{}" }, "ignoreTags"],
    [{ insecure: "true" }, "insecure"],
    [{ maxRetries: "hush" }, "maxRetries"],
    [{ skipRequestingAccountId: "true" }, "skipRequestingAccountId"],
  ])("refuses %j, names %s and quotes no value", ([args, property]) => {
    const { failures } = checkConfig({ region, ...args }, {});
    expect(failures.map((failure) => failure.property)).toEqual([property]);
    expect(failures[0]?.reason).not.toContain("hush");
    expect(() => readConfig({ region, ...args }, {})).toThrow(`aws-native:${property} `);
  });

  it("refuses an empty endpoint in the environment", () => {
    expect(() => readConfig({ region }, { AWS_ENDPOINT_URL: "" })).toThrow("AWS_ENDPOINT_URL must be a whole URL");
  });

  it("lets an unknown setting through a preview's check, but connects with none", () => {
    expect(checkConfig({ region: UNKNOWN }, {}).failures).toEqual([]);
    expect(() => readConfig({ region, endpoints: UNKNOWN }, {})).toThrow("endpoints is not known yet");
  });

  it("updates the provider for any change, and never replaces it", () => {
    expect(diffConfig({ region, ...KEYS }, { region, ...KEYS }).hasChanges).toBe(false);
    const news = { region: "us-east-1", accessKey: new Secret("rotated"), profile: UNKNOWN } as const;
    expect(diffConfig({ region, ...KEYS }, news).detailedDiff).toEqual({
      region: "update",
      accessKey: "update",
      secretKey: "delete",
      profile: "add",
    });
  });
});

describe("access by the provider's settings", () => {
  async function served() {
    const sandbox = new Sandbox({ clock: systemClock });
    const server = await serveSandbox(sandbox, 0);
    onTestFinished(() => server.close());
    return { sandbox, url: server.url };
  }

  function connected(args: PropertyMap) {
    const settings = readConfig({ region, ...args }, {});
    const { options, access } = connectionOf(settings);
    const accounts = new Accounts({ clock: systemClock, ...options }, () => access);
    onTestFinished(() => accounts.close());
    const aws = accounts.of("provider");
    return { aws, verify: () => verifyAccount(settings, aws) };
  }

  it("assumes the role with its keys and session options, at each service's own endpoint", async () => {
    const [main, sts] = [await served(), await served()];
    const assumeRole = { roleArn: ROLE, sessionName: "ci", durationSeconds: 900, externalId: "x", policy: "{}" };
    const { aws, verify } = connected({
      ...KEYS,
      assumeRole,
      endpoints: [{ cloudcontrol: main.url }, { sts: sts.url }],
    });
    await verify();
    expect(sts.sandbox.calls).toMatchObject([
      {
        action: "AssumeRole",
        accessKeyId: "static",
        input: { RoleArn: ROLE, RoleSessionName: "ci", DurationSeconds: "900", ExternalId: "x", Policy: "{}" },
      },
      { action: "GetCallerIdentity", account: "222222222222" },
    ]);
    expect(await aws.endpointOf(CLOUD_CONTROL, region)).toBe(main.url);
  });

  it("sends a service with no endpoint to the local one, with the keys of the credentials file", async () => {
    const { sandbox, url } = await served();
    const folder = mkdtempSync(join(tmpdir(), "evenkeel-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const sharedCredentialsFile = join(folder, "credentials");
    writeFileSync(sharedCredentialsFile, "[work]\naws_access_key_id = filed\naws_secret_access_key = hush\n");
    await connected({ profile: "work", sharedCredentialsFile, endpoints: { cloudcontrol: url } }).verify();
    expect(sandbox.calls).toMatchObject([{ action: "GetCallerIdentity", accessKeyId: "filed" }]);
  });

  it("holds to the lists of accounts even when it skips validation", async () => {
    const { sandbox, url } = await served();
    const base = { ...KEYS, endpoints: { cloudcontrol: url }, skipCredentialsValidation: "true" };
    await connected(base).verify();
    expect(sandbox.calls).toEqual([]);
    await connected({ ...base, allowedAccountIds: '["123456789012"]' }).verify();
    await expect(connected({ ...base, allowedAccountIds: '["222222222222"]' }).verify()).rejects.toThrow(
      "does not list",
    );
    await expect(connected({ ...base, forbiddenAccountIds: [123456789012] }).verify()).rejects.toThrow("forbidden");
  });
});
