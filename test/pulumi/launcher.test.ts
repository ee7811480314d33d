import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:http2";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { load } from "js-yaml";
import { expect, it } from "vitest";
import { CliFolder } from "../support/cli.ts";

const LAUNCHER = "pulumi-resource-aws-native";

it("pulumi-plugin writes a launcher that starts the plugin, and writes it again", async (test) => {
  const cli = new CliFolder(test);
  cli.write("package.json", '{ "type": "module" }');
  const folder = `a "b": it's #$HOME`;
  await cli.ok("pulumi-plugin", folder, "--json");
  const { stdout } = await cli.ok("pulumi-plugin", folder);
  expect(load(stdout)).toEqual({ plugins: { providers: [{ name: "aws-native", path: `./${folder}` }] } });

  const plugin = spawn(join(cli.folder, folder, LAUNCHER), { cwd: cli.folder, env: cli.environment });
  test.onTestFinished(() => void plugin.kill("SIGKILL"));
  expect(String(await once(plugin.stdout, "data"))).toMatch(/^\d+\n$/);
  plugin.kill("SIGTERM");
  expect(await once(plugin, "close")).toEqual([0, null]);
});

it("the plugin answers after SIGINT while Pulumi is connected, and ends once it is not", async (test) => {
  const cli = new CliFolder(test);
  await cli.ok("pulumi-plugin", ".");
  const engine = createServer().listen(0, "127.0.0.1");
  test.onTestFinished(() => void engine.close());
  await once(engine, "listening");
  const args = [`127.0.0.1:${(engine.address() as AddressInfo).port}`];
  const plugin = spawn(join(cli.folder, LAUNCHER), args, { cwd: cli.folder, env: cli.environment });
  test.onTestFinished(() => void plugin.kill("SIGKILL"));
  const pulumi = connect(`http://127.0.0.1:${Number(await once(plugin.stdout, "data"))}`);
  await once(pulumi, "remoteSettings");
  plugin.kill("SIGINT");
  for (let count = 0; count < 20; count++) await promisify(pulumi.ping.bind(pulumi))();
  pulumi.destroy();
  expect(await once(plugin, "close")).toEqual([0, null]);
});

it("pulumi-plugin leaves a file that it did not write", async (test) => {
  const cli = new CliFolder(test);
  cli.write(LAUNCHER, "the real plugin");
  expect((await cli.exits(1, "pulumi-plugin", ".")).stderr).toContain("evenkeel did not write it");
  expect(readFileSync(join(cli.folder, LAUNCHER), "utf8")).toBe("the real plugin");
});
