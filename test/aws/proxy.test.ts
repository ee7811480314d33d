import { createHash } from "node:crypto";
import dns from "node:dns";
import { mkdirSync, writeFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { isIP } from "node:net";
import { dirname, join } from "node:path";
import { describe, expect, it, type TestContext, vi } from "vitest";
import { Accounts } from "../../src/aws/accounts.ts";
import { STS } from "../../src/aws/aws.ts";
import { HOUR, systemClock } from "../../src/model/clock.ts";
import { detailsOf } from "../../src/model/failure.ts";
import { withStateTable } from "../stores/dynalite.ts";
import { eventually, REGION, table, withSandbox } from "../support/cli.ts";
import { unusedPort } from "../support/ports.ts";
import { AWS_HOST, forwardTo, makeCertificate, type ProxyOptions, serveTls, startProxy } from "../support/proxy.ts";

const [SECURE, PLAIN] = [`https://${AWS_HOST}`, `http://${AWS_HOST}`];
const [LOGIN, ENCODED] = ["ann:hush@hush", "ann:hush%40hush"];
const realLookup = dns.lookup;
const STATE = `dynamodb://states/shop?region=${REGION}&endpoint=${SECURE}:8443`;
const ACCOUNT = "123456789012";

/** The sandbox, a TLS server in front of it that also plays SSO and the state's table, and a proxy in front of both. */
async function bed(test: TestContext, options: Partial<ProxyOptions> & { isSecure?: boolean } = {}) {
  const [made, state] = [await withSandbox(test), await withStateTable(test)];
  const certificate = makeCertificate(test);
  const front: RequestListener = (request, response) => {
    if (request.headers.host?.endsWith(":8443")) return forwardTo(state.location.endpoint)(request, response);
    if (!request.url?.startsWith("/federation/")) return forwardTo(made.url)(request, response);
    const roleCredentials = {
      accessKeyId: "sso",
      secretAccessKey: "x",
      sessionToken: "x",
      expiration: Date.now() + HOUR,
    };
    response.end(JSON.stringify({ roleCredentials }));
  };
  const tlsPort = await serveTls(test, certificate, front);
  const own = options.isSecure ? certificate : undefined;
  const proxy = await startProxy(test, { plainUrl: made.url, tlsPort, login: LOGIN, certificate: own, ...options });
  const file = (name: string, text: string): string => {
    const path = join(made.cli.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  };
  return { ...made, state, proxy, tlsPort, file, bundle: certificate.path, via: `http://${ENCODED}@${proxy.address}` };
}

/** Asks STS for the account, with only these network settings. Returns the account, or the error and its remedy. */
async function ask(test: TestContext, endpointUrl: string, environment: Record<string, string>, profile?: string) {
  for (const name of Object.keys(process.env)) if (/_proxy$|^AWS_CA_BUNDLE$/i.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
  // A call that goes past the proxy must fail without asking a name server.
  const lookup = vi.spyOn(dns, "lookup").mockImplementation((host: string, ...rest: unknown[]) => {
    if (isIP(host)) return Reflect.apply(realLookup, dns, [host, ...rest]);
    process.nextTick(rest.at(-1) as () => void, Object.assign(new Error("no such host"), { code: "ENOTFOUND" }));
  });
  const accounts = new Accounts({ clock: systemClock, endpointUrl, profile });
  test.onTestFinished(() => {
    lookup.mockRestore();
    accounts.close();
  });
  try {
    return (await accounts.of().locate(STS, REGION)).account;
  } catch (error) {
    const { message, remedy, outcomeUnknown } = detailsOf(error);
    expect(outcomeUnknown).toBeFalsy();
    return `${message}\n${remedy}`;
  }
}

function ssoProfile(file: (name: string, text: string) => string): Record<string, string> {
  const url = "https://start.invalid";
  const token = { accessToken: "token", expiresAt: new Date(Date.now() + HOUR) };
  file(`.aws/sso/cache/${createHash("sha1").update(url).digest("hex")}.json`, JSON.stringify(token));
  const settings = `sso_start_url = ${url}\nsso_region = ${REGION}\nsso_account_id = ${ACCOUNT}\nsso_role_name = ops`;
  const config = file("config", `[profile sso]\n${settings}\n`);
  return { AWS_CONFIG_FILE: config, HOME: dirname(config) };
}

describe("behind a proxy that inspects TLS", () => {
  it("the command applies, with its state in DynamoDB, over few connections", async (test) => {
    const { cli, proxy, via, bundle, sandbox, state, tableNames } = await bed(test);
    Object.assign(cli.environment, { AWS_ENDPOINT_URL: SECURE, HTTPS_PROXY: via, AWS_CA_BUNDLE: bundle, DEBUG: "*" });
    cli.declare(table("orders", { ttl: { enabled: true, attributeName: "expires" } }));
    const { stdout, stderr } = await cli.apply("--state", STATE);
    expect(tableNames()).toEqual(["orders"]);
    expect(await state.keys()).toContainEqual(expect.stringContaining("orders"));
    expect(new Set(proxy.requests)).toEqual(new Set([`CONNECT ${AWS_HOST}:443`, `CONNECT ${AWS_HOST}:8443`]));
    expect(proxy.requests.length).toBeLessThan((sandbox.calls.length + state.calls.length) / 2);
    expect(stdout + stderr).not.toContain("hush");
  });

  it("import reads through it", async (test) => {
    const { cli, proxy, via, bundle, sandbox } = await bed(test);
    Object.assign(cli.environment, { AWS_ENDPOINT_URL: SECURE, HTTPS_PROXY: via, AWS_CA_BUNDLE: bundle });
    await cli.ok("import", "tables", "--region", REGION);
    expect(sandbox.calls.map(({ action }) => action)).toContain("ListTables");
    expect(new Set(proxy.requests)).toEqual(new Set([`CONNECT ${AWS_HOST}:443`]));
  });

  it("a profile's role is assumed, trusting the profile's ca_bundle", async (test) => {
    const { via, bundle, file, sandbox } = await bed(test);
    const role = "role_arn = arn:aws:iam::222222222222:role/ops\ncredential_source = Environment";
    const config = file("config", `[default]\nca_bundle = /missing\n[profile ops]\n${role}\nca_bundle = ${bundle}\n`);
    expect(await ask(test, SECURE, { https_proxy: via, AWS_CONFIG_FILE: config }, "ops")).toBe("222222222222");
    expect(sandbox.calls.map(({ action }) => action)).toEqual(["AssumeRole", "GetCallerIdentity"]);
  });

  it("SSO gives credentials, and a refusal on the way to it is not reported as an expired login", async (test) => {
    const { via, proxy, bundle, file, sandbox } = await bed(test);
    const environment = { ...ssoProfile(file), AWS_CA_BUNDLE: bundle };
    await ask(test, SECURE, { ...environment, HTTPS_PROXY: via }, "sso");
    expect(sandbox.calls.map(({ accessKeyId }) => accessKeyId)).toEqual(["sso"]);
    expect(await ask(test, SECURE, { ...environment, HTTPS_PROXY: proxy.address }, "sso")).toMatch(
      /^The proxy .* with HTTP 407\nSet HTTPS_PROXY to http:\/\/USER:PASSWORD@/,
    );
  });

  it("the proxy may itself speak TLS", async (test) => {
    const { via, bundle } = await bed(test, { isSecure: true });
    const HTTPS_PROXY = via.replace("http:", "https:");
    expect(await ask(test, SECURE, { HTTPS_PROXY, AWS_CA_BUNDLE: bundle })).toBe(ACCOUNT);
    expect(await ask(test, SECURE, { HTTPS_PROXY })).toMatch(/^The certificate of the proxy .* is not trusted/);
  });

  it("plain HTTP goes through HTTP_PROXY", async (test) => {
    const { via, proxy } = await bed(test);
    expect(await ask(test, PLAIN, { HTTP_PROXY: via })).toBe(ACCOUNT);
    expect(proxy.requests).toEqual([`POST ${PLAIN}/`]);
  });

  it("loopback and the hosts in NO_PROXY are reached directly", async (test) => {
    const { via, proxy, bundle, tlsPort } = await bed(test);
    const environment = { HTTPS_PROXY: via, AWS_CA_BUNDLE: bundle };
    expect(await ask(test, `https://127.0.0.1:${tlsPort}`, environment)).toBe(ACCOUNT);
    expect(await ask(test, SECURE, { ...environment, NO_PROXY: ".invalid" })).toContain("ENOTFOUND");
    expect(proxy.requests).toEqual([]);
  });
});

describe("the error names the cause and the remedy, and no password, for", () => {
  it("a proxy that refuses the login or the host, or is not there", async (test) => {
    const { via, proxy, sandbox } = await bed(test);
    const wrong = `http://ann:hush-wrong@${proxy.address}`;
    const errors = [
      await ask(test, SECURE, { HTTPS_PROXY: wrong }),
      await ask(test, PLAIN, { http_proxy: wrong }),
      await ask(test, "https://other.invalid", { HTTPS_PROXY: via }),
      await ask(test, SECURE, { HTTPS_PROXY: `${ENCODED}@127.0.0.1:${await unusedPort()}` }),
    ];
    expect(errors).toEqual([
      expect.stringMatching(/aws.invalid:443 with HTTP 407\nCheck the user and password in HTTPS_PROXY/),
      expect.stringMatching(/aws.invalid with HTTP 407\nCheck the user and password in http_proxy/),
      expect.stringMatching(/other.invalid:443 with HTTP 403\nHave the proxy allow that host/),
      expect.stringMatching(/^Cannot reach the proxy http:\/\/127.0.0.1:\d+ \(HTTPS_PROXY\): ECONNREFUSED\nCheck/),
    ]);
    expect([errors.join().includes("hush"), sandbox.calls]).toEqual([false, []]);
  });

  it("a certificate that is not trusted, and a bundle that is missing or holds none", async (test) => {
    const { via, file, sandbox } = await bed(test);
    const trusting = (AWS_CA_BUNDLE: string) => ask(test, SECURE, { HTTPS_PROXY: via, AWS_CA_BUNDLE });
    const broken = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    expect(await trusting("")).toMatch(/^The certificate of https:\/\/aws.invalid is not trusted .*\n.*AWS_CA_BUNDLE/);
    expect(await trusting(makeCertificate(test).path)).toMatch(/not trusted .*\nAdd its issuer to the CA bundle/);
    expect(await trusting("/missing.pem")).toContain("Cannot read the CA bundle /missing.pem (AWS_CA_BUNDLE): ENOENT");
    for (const text of ["", broken])
      expect(await trusting(file("bad.pem", text))).toContain("holds no valid PEM certificate");
    expect(sandbox.calls).toEqual([]);
  });

  it("a state in DynamoDB behind a proxy that refuses", async (test) => {
    const { cli, proxy } = await bed(test);
    Object.assign(cli.environment, { AWS_ENDPOINT_URL: SECURE, HTTPS_PROXY: `ann:hush-wrong@${proxy.address}` });
    const { stderr } = await cli.exits(1, "status", "--state", STATE);
    expect(stderr).toMatch(/Cannot read the state .* with HTTP 407\. Check the user and password in HTTPS_PROXY/);
    expect(stderr).not.toContain("hush");
  });
});

it("a connection that the proxy never answers is closed when the run ends", async (test) => {
  const { via, proxy } = await bed(test, { stalls: true });
  vi.stubEnv("https_proxy", via).stubEnv("no_proxy", "none.invalid").stubEnv("AWS_CA_BUNDLE", "");
  const accounts = new Accounts({ clock: systemClock, endpointUrl: SECURE });
  const asking = accounts.of().locate(STS, REGION);
  await eventually(() => expect(proxy.requests).toHaveLength(1));
  accounts.close();
  await expect(asking).rejects.toThrow("Cannot reach the proxy");
  await eventually(() => expect([...proxy.sockets].map(({ destroyed }) => destroyed)).toEqual([true]));
});
