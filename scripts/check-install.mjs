// Installs evenkeel outside the checkout, from the packed tarball and from a git URL, and runs its main job each way.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const checkout = resolve(import.meta.dirname, "..");
const scratch = mkdtempSync(join(tmpdir(), "evenkeel-install-"));
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
const commandIn = (project) => join(project, "node_modules/.bin/evenkeel");
const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

function check(name, source) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{ "private": true, "type": "module" }');
  run(project, "npm", "install", "--no-audit", "--no-fund", "--loglevel=error", source);

  const locked = readJson(checkout, "package-lock.json").packages;
  for (const [path, { version }] of Object.entries(readJson(project, "package-lock.json").packages)) {
    if (path !== "" && path !== "node_modules/evenkeel")
      assert.equal(version, locked[path]?.version, `${path} is not pinned`);
  }

  const files = ["orders.yaml", "unreadable-policy.yaml"].map((file) => join("node_modules/evenkeel/examples", file));
  const apply = () =>
    JSON.parse(run(project, commandIn(project), "apply", "--sandbox", "--yes", "--json", "-f", ...files));
  assert.ok(apply().writes > 0);
  assert.equal(apply().writes, 0);
  console.log(`Installed from ${name}: it applies the examples, and is then quiet.`);
  return project;
}

/** The first code in each of these pages must compile as a user would copy it. */
const PAGES = {
  "infra.ts": "reference/programs.md",
  "main.ts": "reference/library.md",
  "plugin.ts": "how-to/write-a-plugin.md",
};

function checkPrograms(project) {
  for (const [file, page] of Object.entries(PAGES)) {
    const [, code] = /```ts\n(.*?)```/s.exec(readFileSync(join(project, "node_modules/evenkeel/docs", page), "utf8"));
    writeFileSync(join(project, file), code);
  }
  const compiler = [join(checkout, "node_modules/typescript/bin/tsc"), "--strict", "--module", "nodenext"];
  const nodeTypes = ["--typeRoots", join(checkout, "node_modules/@types"), "--types", "node"];
  run(project, process.execPath, ...compiler, ...nodeTypes, "--outDir", "out", ...Object.keys(PAGES));

  rmSync(join(project, ".evenkeel"), { recursive: true });
  const flags = ["--sandbox", "--yes", "--json", "--plugin", "plugin.ts"];
  const applied = JSON.parse(run(project, commandIn(project), "apply", "-f", "infra.ts", ...flags));
  assert.deepEqual(
    applied.resources.flatMap(({ calls }) => calls),
    ["CreateTable", "CreateResource"],
  );

  rmSync(join(project, ".evenkeel"), { recursive: true });
  assert.match(run(project, process.execPath, "out/main.js"), /^true 1 arn:aws:dynamodb:\S+:table\/orders$/m);
  console.log("A program, a plugin and a use of the library type-check and run.");
}

async function checkPulumiPlugin(project) {
  const { launcher } = JSON.parse(run(project, commandIn(project), "pulumi-plugin", "a plugin", "--json"));
  const plugin = spawn(launcher, { cwd: project, stdio: ["ignore", "pipe", "inherit"] });
  const [firstOutput] = await Promise.race([once(plugin.stdout, "data"), once(plugin, "close")]);
  plugin.kill();
  assert.match(String(firstOutput), /^\d+\n$/);
  console.log("The launcher for Pulumi starts the plugin.");
}

try {
  const tarball = run(checkout, "npm", "pack", "--silent", "--pack-destination", scratch).trim().split("\n").at(-1);
  const project = check("the-tarball", join(scratch, tarball));
  checkPrograms(project);
  await checkPulumiPlugin(project);
  check("a-git-url", `git+${pathToFileURL(checkout)}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
