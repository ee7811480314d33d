import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener, type Server } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join, relative } from "node:path";
import { buffer } from "node:stream/consumers";
import { describe, expect, it, type TestContext } from "vitest";
import { proxyVariables } from "../../src/kinds/workspace/tofu/network.ts";
import { Rig } from "../support/rig.ts";
import { DEFAULT, hostOf, prefix, repositoryIn, traced, workspace } from "./setup.ts";

async function listen(server: Server, { onTestFinished }: TestContext) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Serves a repository of one module by Git's smart protocol, and is an `http` backend that has no state. */
function serving(folder: string, module: string) {
  const { commit } = repositoryIn(folder);
  commit({ "main.tf": module });
  const listener: RequestListener = async (request, response) => {
    const [{ url = "" }, input] = [request, await buffer(request)];
    if (!url.includes("git-upload-pack")) return response.writeHead(404).end();
    const isListing = url.includes("/info/refs");
    const args = ["upload-pack", "--stateless-rpc", ...(isListing ? ["--advertise-refs"] : []), "repository"];
    response.setHeader("content-type", `application/x-git-upload-pack-${isListing ? "advertisement" : "result"}`);
    if (isListing) response.write("001e# service=git-upload-pack\n0000");
    // It exits with an error when a request ends in the middle of the exchange, as each but the last does.
    response.end(spawnSync("git", args, { cwd: folder, input }).stdout);
  };
  return { listener, path: "module.git?ref=main" };
}

function certificateIn(folder: string, name: string) {
  const [key, cert] = [join(folder, `${name}.key`), join(folder, `${name}.pem`)];
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1`;
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  return { path: cert, key: readFileSync(key), cert: readFileSync(cert) };
}

describe.skipIf(!prefix).concurrent("a Workspace's child processes", () => {
  it("go through a proxy that is named in upper case only, and never show its password", async (test) => {
    const [rig, { workspaces, cli, trace }] = [new Rig(), hostOf(test)];
    const { listener, path } = serving(cli.folder, traced("a", "echo $http_proxy; exit 1"));
    const proxy = await listen(createServer(listener), test);
    const origin = await listen(
      createServer((_, response) => response.writeHead(403).end()),
      test,
    );
    cli.environment.HTTP_PROXY = `clerk:hush-password@${proxy}`;
    const app = workspace(`git::http://${origin}/${path}`, { source: "Remote" });
    const { problems } = await rig.apply([app], { workspaces });
    expect([trace(), problems]).toEqual([["+a"], expect.stringContaining(`(sensitive)@${proxy}`)]);
    expect(problems).not.toContain("hush");
  });

  it("trust AWS_CA_BUNDLE, beside what they trusted before", async (test) => {
    const [rig, { workspaces, cli, trace }] = [new Rig(), hostOf(test)];
    const [company, other] = [certificateIn(cli.folder, "company"), certificateIn(cli.folder, "other")];
    const { listener, path } = serving(cli.folder, traced("a", "cmp $AWS_CA_BUNDLE $TRACE.pem"));
    const [first, second] = [
      await listen(createTlsServer(company, listener), test),
      await listen(createTlsServer(other, listener), test),
    ];
    const app = (server: string, name: string) =>
      workspace(
        `terraform {\n backend "http" { address = "https://${server}/state" }\n}
        module "m" { source = "git::https://${server}/${path}" }`,
        {},
        { ...DEFAULT, name },
      );
    cli.write("trace.pem", company.cert.toString());
    cli.write(".gitconfig", `[http]\nsslCAInfo = ${other.path}\n`);
    Object.assign(cli.environment, { SSL_CERT_FILE: other.path, GIT_SSL_CAINFO: undefined });
    const remote = workspace(`git::https://${first}/${path}`, { source: "Remote" }, { name: "remote" });
    expect((await rig.apply([remote], { workspaces })).problems).toMatch(/certificate/);

    cli.environment.AWS_CA_BUNDLE = relative(process.cwd(), company.path);
    await rig.settle([remote], { workspaces, retryNow: true });
    const plans = await new Rig().plan([app(first, "first"), app(second, "second")], { workspaces });
    expect([trace(), plans.map(({ action }) => action)]).toEqual([["+a"], ["create", "create"]]);

    cli.environment.AWS_CA_BUNDLE = join(cli.folder, "missing.pem");
    expect((await rig.apply([remote], { workspaces })).problems).toMatch(/Cannot read AWS_CA_BUNDLE.*missing.pem/);
  });
});

describe("the proxy variables of a child process", () => {
  it("are set in both cases, and a Workspace's own outrank the inherited in either", () => {
    const inherited = { https_proxy: "http://a", HTTP_PROXY: "http://b", NO_PROXY: "c" };
    expect(proxyVariables(inherited, { HTTPS_PROXY: "http://own", no_proxy: "*" })).toEqual({
      ...{ https_proxy: "http://own", HTTPS_PROXY: "http://own" },
      ...{ http_proxy: "http://b", HTTP_PROXY: "http://b" },
      ...{ no_proxy: "*", NO_PROXY: "*" },
    });
  });

  it("leave out the pod's own API server, and the addresses that give it credentials", () => {
    const pod = { KUBERNETES_SERVICE_HOST: "10.96.0.1" };
    expect(proxyVariables({ ...pod, HTTPS_PROXY: "http://a" }, { NO_PROXY: "b" })).toMatchObject({
      no_proxy: expect.stringMatching(/^b,10\.96\.0\.1,169\.254\./),
      NO_PROXY: expect.stringMatching(/^b,10\.96\.0\.1,169\.254\./),
    });
    expect(proxyVariables({ ...pod, HTTPS_PROXY: "http://a", NO_PROXY: "*" }, {}).no_proxy).toBe("*");
    expect(proxyVariables(pod, {})).toEqual({});
  });
});
