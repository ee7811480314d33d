import { describe, expect, it, vi } from "vitest";
import { proxyFor } from "../../src/aws/network/proxy.ts";
import { profileSetting } from "../../src/aws/profile.ts";
import { toolSettingsOf } from "../../src/stack/workspaces.ts";
import { CliFolder } from "../support/cli.ts";

// These only decide a route. Nothing is connected to.
function routeOf(url: string, environment: Record<string, string>): string | undefined {
  const { protocol, hostname, port } = new URL(url);
  return proxyFor({ protocol, hostname, port: port ? Number(port) : undefined }, environment)?.url.origin;
}

describe("the choice of a proxy", () => {
  it.each([
    [{ HTTPS_PROXY: "upper.invalid:1" }, "http://upper.invalid:1"],
    [{ HTTPS_PROXY: "upper.invalid:1", https_proxy: "https://lower.invalid" }, "https://lower.invalid"],
    [{ HTTPS_PROXY: "upper.invalid:1", https_proxy: "" }, "http://upper.invalid:1"],
    [{ HTTP_PROXY: "plain.invalid:1" }, undefined],
    [{ HTTPS_PROXY: "upper.invalid:1", NO_PROXY: "*", no_proxy: "other.invalid" }, "http://upper.invalid:1"],
  ])("for HTTPS with %j is %s", (environment, expected) => {
    expect(routeOf("https://aws.invalid", environment)).toBe(expected);
  });

  it.each([
    ["*", "sts.aws.invalid", true],
    ["a.invalid, AWS.invalid", "sts.aws.invalid", true],
    ["aws.invalid", "aws.invalid", true],
    ["aws.invalid", "notaws.invalid", false],
    [".aws.invalid", "sts.aws.invalid", true],
    ["*.aws.invalid", "sts.aws.invalid", true],
    [".aws.invalid", "aws.invalid", false],
    ["aws.invalid:443", "aws.invalid", true],
    ["aws.invalid:443", "aws.invalid:8443", false],
    ["192.0.2.0/24", "192.0.2.7", true],
    ["192.0.2.0/30,192.0.2.0/99,192.0.2.0/,2.7", "192.0.2.7", false],
    ["2001:db8::/32", "[2001:db8::1]", true],
    ["[2001:db8::1]:443", "[2001:db8:0::1]", true],
    ["", "localhost", true],
    ["", "127.8.0.1", true],
    ["", "[::1]", true],
    ["", "169.254.7.7", true],
    ["", "[fd00:ec2::7]", true],
  ])("with NO_PROXY=%s, %s is direct: %s", (NO_PROXY, host, isDirect) => {
    expect(routeOf(`https://${host}`, { HTTPS_PROXY: "proxy.invalid:1", NO_PROXY }) === undefined).toBe(isDirect);
  });

  it.each(["socks5://ann:hush@proxy.invalid", "ann:hush%@proxy.invalid", "ann:123/hush@proxy.invalid", "ann:hush#@x"])(
    "refuses %s without quoting it",
    (HTTPS_PROXY) => {
      expect(() => routeOf("https://aws.invalid", { HTTPS_PROXY })).toThrow(
        /^HTTPS_PROXY is not the URL of an HTTP or HTTPS proxy$/,
      );
    },
  );
});

it("a profile's settings are read as the AWS CLI reads them", (test) => {
  const files = new CliFolder(test);
  const config = [
    ["[default]", "region=one # comment"],
    ["[ops]", "region = not-a-profile"],
    ['[profile "ops"]', "  region = two", "s3 =", "  region = nested", "; region = comment"],
    ["[profile both]", "region = overridden"],
  ];
  files.write("config", config.flat().join("\r\n"));
  files.write("credentials", "[both]\nregion = three\n");
  vi.stubEnv("HOME", files.folder).stubEnv("AWS_CONFIG_FILE", "~/config");
  vi.stubEnv("AWS_SHARED_CREDENTIALS_FILE", "~/credentials");
  const regions = [undefined, "ops", "both", "missing"].map((profile) => profileSetting(profile, "region"));
  expect(regions).toEqual(["one", "two", "three", undefined]);
  vi.stubEnv("AWS_PROFILE", "ops");
  expect(profileSetting(undefined, "region")).toBe("two");
});

it("a Workspace's tool is given the profile's CA bundle, unless the environment names one", (test) => {
  const files = new CliFolder(test);
  files.write("config", "[profile ops]\nca_bundle = ~/company.pem\n");
  vi.stubEnv("HOME", files.folder).stubEnv("AWS_CONFIG_FILE", "~/config");
  const given = (variable: string) => {
    vi.stubEnv("AWS_CA_BUNDLE", variable);
    return toolSettingsOf({ profile: "ops" }).environment.AWS_CA_BUNDLE;
  };
  expect([given(""), given("other.pem")]).toEqual([`${files.folder}/company.pem`, `${process.cwd()}/other.pem`]);
});
