import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { describe, expect, it, type TestContext } from "vitest";
import { capture } from "../../src/kinds/workspace/tofu/child.ts";
import { withPluginCache } from "../../src/kinds/workspace/working-dir/plugin-cache.ts";
import { SECOND, VirtualClock } from "../../src/model/clock.ts";
import { eventually } from "../support/cli.ts";
import { loopbackEnvironment } from "../support/programs.ts";
import { Rig } from "../support/rig.ts";
import { hostOf, prefix, setUpCli, traced, workspace } from "./setup.ts";

/** Sends a reply's headers, and nothing more. */
async function stallingServer({ onTestFinished }: TestContext) {
  const open = new Set<Socket>();
  const server = createServer((socket) => {
    open.add(socket);
    socket.on("close", () => open.delete(socket)).on("error", () => undefined);
    socket.once("data", () => socket.resume().write("HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n"));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of open) socket.destroy();
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    open,
    url,
    remote: workspace(`git::${url}/repository.git`, { source: "Remote" }, { name: "remote" }),
    backend: workspace(
      `terraform {\n backend "http" { address = "${url}" }\n}`,
      {},
      { name: "backend", annotations: { "crossplane.io/external-name": "default" } },
    ),
  };
}

describe.skipIf(!prefix).concurrent("a Workspace's child that hangs on the network", () => {
  const APPLY = ["apply", "-f", "tables.yaml", "--yes"];

  it("holds up no other Workspace, and is ended by SIGTERM with all its helpers", async (test) => {
    const [{ cli, trace }, { open, remote }] = [setUpCli(test), await stallingServer(test)];
    cli.declare(remote, workspace(traced("a")));
    const { child, ended } = cli.start([...APPLY, "--parallel-workspaces", "1"]);
    await eventually(() => expect([open.size, trace()]).toEqual([1, ["+a"]]));
    child.kill("SIGTERM");
    expect((await ended).code).toBe(130);
    await eventually(() => expect(open.size).toBe(0));
  });

  it("is ended by --timeout", async (test) => {
    const [{ cli }, { open, remote, backend }] = [setUpCli(test), await stallingServer(test)];
    cli.declare(remote, backend);
    expect((await cli.exits(1, ...APPLY, "--timeout", "2s")).stdout).toContain("timed out");
    await eventually(() => expect(open.size).toBe(0));
  });

  it("is ended at its deadline, which status names", async (test) => {
    const [{ workspaces }, { open, remote, backend }] = [hostOf(test), await stallingServer(test)];
    const { problems } = await new Rig().apply([remote, backend], { workspaces: { ...workspaces, timeout: 1000 } });
    expect(problems).toMatch(/Cannot fetch \S+ it did not end within 1s.*--workspace-timeout/);
    expect(problems).toMatch(/tofu init was stopped: it did not end within 1s/);
    await eventually(() => expect(open.size).toBe(0));
  });
});

it("a child that ignores the interrupt is killed after its grace period", async () => {
  const ending = await capture({
    program: "/bin/sh",
    args: ["-c", "trap '' INT; sleep 600 & wait"],
    cwd: ".",
    env: loopbackEnvironment(),
    signal: new AbortController().signal,
    limits: () => ({ deadline: 200, grace: 100 }),
  });
  expect(ending).toMatchObject({ code: null, timedOutAfter: 200 });
});

it("an init that has waited too long for the plugin cache runs without it, once, and leaves the lock free", async () => {
  const [clock, stop] = [new VirtualClock(0), new AbortController()];
  const runs: boolean[] = [];
  const init = async (usesCache: boolean): Promise<number> => runs.push(usesCache);
  const hanging = withPluginCache(clock, () => once(stop.signal, "abort"));
  await withPluginCache(clock, init);
  expect([runs, clock.now()]).toEqual([[false], 15 * SECOND]);
  stop.abort();
  await hanging;
  await withPluginCache(clock, init);
  expect(runs).toEqual([false, true]);
});
