import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it, type TestContext } from "vitest";
import { PINNED_VERSION } from "../../src/kinds/provider/process/binary.ts";
import { installProvider } from "../../src/stack/provider/install.ts";
import { CliFolder } from "../support/cli.ts";
import { prefix } from "../support/opentofu.ts";

const PLATFORM = `${process.platform}_${process.arch === "x64" ? "amd64" : process.arch}`;

/** `tofu init` does not run a provider, so a small file can stand for it. The mirror is the only source. */
function withMirror(test: TestContext, host: string, version = PINNED_VERSION) {
  const cli = new CliFolder(test);
  const mirror = join(cli.folder, "mirror");
  const file = join(mirror, host, "hashicorp/aws", version, PLATFORM, "terraform-provider-aws");
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, "the provider", { mode: 0o755 });
  cli.write("tofurc", `provider_installation {\n  filesystem_mirror {\n    path = ${JSON.stringify(mirror)}\n  }\n}\n`);
  const cacheFolder = join(cli.folder, "cache", "evenkeel");
  const settings = { TF_CLI_CONFIG_FILE: join(cli.folder, "tofurc"), XDG_CACHE_HOME: dirname(cacheFolder) };
  const environment = Object.assign(cli.environment, settings, { PATH: join(prefix ?? "", "bin") });
  const install = (given = {}) => installProvider({ cacheFolder, environment, signal: test.signal, ...given });
  const installed = () => readdirSync(join(cacheFolder, "providers/aws"), { recursive: true }).sort();
  return { cli, mirror, file, install, installed };
}

describe.skipIf(!prefix)("provider install", () => {
  const WHOLE = [PINNED_VERSION, `${PINNED_VERSION}/terraform-provider-aws_v${PINNED_VERSION}`];

  it("links the mirror's file, outlasts the mirror, and then needs no tofu", async (test) => {
    const { cli, mirror, file, install, installed } = withMirror(test, "registry.terraform.io");
    cli.environment.TF_CLI_CONFIG_FILE = "tofurc";
    const { path, ...result } = JSON.parse((await cli.ok("provider", "install", "--json")).stdout);
    expect(result).toEqual({ version: PINNED_VERSION, alreadyInstalled: false, verification: "unauthenticated" });
    expect(statSync(path).ino).toBe(statSync(file).ino);
    rmSync(mirror, { recursive: true });
    expect(await install({ environment: {} })).toMatchObject({ path, isNew: false });
    expect([installed(), readFileSync(path, "utf8")]).toEqual([WHOLE, "the provider"]);
  });

  it("finds it under OpenTofu's host, even beside another install", async (test) => {
    const { install, installed } = withMirror(test, "registry.opentofu.org");
    await Promise.all([install(), install()]);
    expect(installed()).toEqual(WHOLE);
  });

  it("installs no other version, and leaves nothing after a failure", async (test) => {
    const { install, installed } = withMirror(test, "registry.opentofu.org", "6.45.0");
    await expect(install()).rejects.toThrow(/tofu init could not get hashicorp\/aws 6\.46\.0:\n.*no available/s);
    expect(installed()).toEqual([]);
  });

  it("takes another host only when it is named", async (test) => {
    const { install, installed } = withMirror(test, "mirror.example.com");
    await expect(install()).rejects.toThrow("No mirror in your CLI configuration has the AWS provider");
    await install({ source: "mirror.example.com/hashicorp/aws" });
    expect(installed()).toEqual(WHOLE);
  });

  it("says that tofu is missing", async (test) => {
    await expect(withMirror(test, "registry.opentofu.org").install({ environment: {} })).rejects.toThrow(
      /Neither tofu nor terraform is on PATH\.\nInstall OpenTofu/,
    );
  });
});
