// What a large index costs a run that uses one kind: `npm run build && npx jiti bench/many-kinds.ts [RUNS]`.
// It bundles the command twice, once with 3,000 made-up kinds added to the index, and plans one table with each.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build, type Plugin } from "esbuild";
import { PACKAGE_BUNDLING } from "../scripts/bundling.mjs";
import { loadKindModules } from "../scripts/kinds/modules.ts";
import { indexSource } from "../scripts/kinds/sources.ts";
import { evenkeel } from "./contenders.ts";
import { madeUpDefinitions } from "./made-up-kinds.ts";
import { type Command, median } from "./measure.ts";
import { startSandbox } from "./processes.ts";

const [SERVICES, KINDS_EACH] = [200, 15];
const MOST_SLOWDOWN = 1.1;
const runs = Number(process.argv[2] ?? 21);

/** Replaces the generated index on its way into the bundle, so that the product needs no switch. */
async function withMadeUpKinds(): Promise<Plugin> {
  const services = Array.from({ length: SERVICES }, (_, at) => `madeup${at}`);
  const modules = services.map((folder) => ({ folder, definitions: madeUpDefinitions(folder, KINDS_EACH) }));
  const index = indexSource([...(await loadKindModules()), ...modules]);
  return {
    name: "made-up-kinds",
    setup(bundler) {
      bundler.onLoad({ filter: /kinds.generated.index\.ts$/ }, () => ({ contents: index, loader: "ts" }));
      bundler.onResolve({ filter: /^\.\.\/madeup\d+\// }, ({ path }) => ({
        path: path.split("/")[1],
        namespace: "made-up",
      }));
      bundler.onLoad({ filter: /./, namespace: "made-up" }, ({ path }) => ({
        contents: `import { madeUpDefinitions } from "./made-up-kinds.ts"; export default madeUpDefinitions("${path}", ${KINDS_EACH});`,
        resolveDir: resolve("bench"),
      }));
    },
  };
}

async function bundle(outdir: string, plugins: Plugin[]): Promise<string> {
  await build({ ...PACKAGE_BUNDLING, outdir, plugins });
  return join(outdir, "evenkeel.js");
}

interface Cost {
  readonly cpu: number;
  readonly elapsed: number;
}

/** In milliseconds. The process reports its own CPU time, which other load on the machine affects less. */
function costOf({ program, args, cwd, env }: Command, bundled: string): Cost {
  const start = performance.now();
  execFileSync(program, ["--require", join(cwd, "cpu.cjs"), bundled, ...args.slice(1)], { cwd, env, stdio: "pipe" });
  const elapsed = performance.now() - start;
  const { user, system } = JSON.parse(readFileSync(join(cwd, "cpu.json"), "utf8"));
  return { cpu: (user + system) / 1000, elapsed };
}

// Inside the repository, so that the bundles find the packages that they leave out.
mkdirSync(".tools", { recursive: true });
const scratch = resolve(mkdtempSync(".tools/many-kinds-"));
const sandbox = await startSandbox();
try {
  const small = await bundle(join(scratch, "small"), []);
  const large = await bundle(join(scratch, "large"), [await withMadeUpKinds()]);
  const last = `madeup${SERVICES - 1}`;
  const { kinds } = JSON.parse(String(execFileSync(process.execPath, [large, "kinds", last, "--json"])));
  if (kinds.length !== KINDS_EACH) throw new Error(`The large bundle does not serve the kinds of ${last}`);

  const { plan, apply } = evenkeel({ scratch, endpoint: sandbox.url, names: ["orders"] });
  writeFileSync(
    join(plan.cwd, "cpu.cjs"),
    'process.on("exit", () => require("node:fs").writeFileSync("cpu.json", JSON.stringify(process.cpuUsage())));',
  );
  costOf(apply, small);
  const costs = new Map<string, Cost[]>([
    [small, []],
    [large, []],
  ]);
  for (let run = 0; run < runs; run++)
    for (const bundled of run % 2 === 0 ? [small, large] : [large, small])
      costs.get(bundled)?.push(costOf(plan, bundled));

  const medianOf = (bundled: string, figure: keyof Cost): number =>
    median(costs.get(bundled)?.map((cost) => cost[figure]) ?? []);
  const ratioOf = (figure: keyof Cost): number => medianOf(large, figure) / medianOf(small, figure);
  console.log(`A no-change plan of one table. Medians of ${runs} interleaved runs, on Node ${process.version}.`);
  for (const figure of ["cpu", "elapsed"] as const) {
    const [before, after] = [small, large].map((bundled) => medianOf(bundled, figure).toFixed(0));
    console.log(
      `${figure}: ${before} ms, and ${after} ms with ${SERVICES * KINDS_EACH} more kinds: ${ratioOf(figure).toFixed(3)} times`,
    );
  }
  if (ratioOf("cpu") > MOST_SLOWDOWN) {
    console.error(`The CPU time may grow to at most ${MOST_SLOWDOWN} times.`);
    process.exitCode = 1;
  }
} finally {
  sandbox.stop();
  rmSync(scratch, { recursive: true, force: true });
}
