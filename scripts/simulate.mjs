// The command behind `npm run simulate`. It gives each suite its share of the seeds.
import { spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { bundleSimulation, ENVIRONMENT } from "../test/simulation/bundle.mjs";

/** The folders of test/simulation, each with its weight. */
const SUITES = {
  stack: 4,
  operator: 1,
  secrets: 1,
  consent: 1,
  writers: 1,
  provider: 1,
  workspaces: 1,
  compositions: 1,
  plugins: 1,
};

const [text, flag] = [{ type: "string" }, { type: "boolean" }];
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { suite: text, from: text, workers: text, "max-failures": text, replay: text, reads: flag, whole: flag },
});
const { suite, from = "1", ...passedOn } = values;
const names = Object.keys(SUITES);
if (suite === undefined ? values.replay !== undefined : !names.includes(suite))
  throw new Error(`Give --suite one of ${names.join(", ")}.`);

const flags = Object.entries(passedOn).map(([name, value]) => (value === true ? `--${name}` : `--${name}=${value}`));
const chosen = suite === undefined ? names : [suite];
let next = from === "random" ? randomInt(1_000_000, 2 ** 30) : Number(from);
let [seeds, weight] = [Number(positionals[0] ?? 1000), chosen.reduce((sum, name) => sum + SUITES[name], 0)];
// All are bundled first, so that every suite runs the same source.
const bundles = await Promise.all(chosen.map((name) => bundleSimulation(name, "plain")));
for (const [at, name] of chosen.entries()) {
  const share = Math.round((seeds * SUITES[name]) / weight);
  weight -= SUITES[name];
  if (share === 0) continue;
  if (suite === undefined) console.log(`\n${name}`);
  const args = [bundles[at], String(share), `--from=${next}`, ...flags];
  if (spawnSync(process.execPath, args, { env: ENVIRONMENT, stdio: "inherit" }).status !== 0) process.exitCode = 1;
  [next, seeds] = [next + share, seeds - share];
}
