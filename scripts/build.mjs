import { chmodSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { PACKAGE_BUNDLING } from "./bundling.mjs";

const NODE = { bundle: true, format: "esm", platform: "node", target: "node20", logLevel: "warning" };

async function bundle() {
  await build({ ...PACKAGE_BUNDLING, outdir: "dist" });
  chmodSync("dist/evenkeel.js", 0o755);
}

/** Through esbuild, since on a fresh clone jiti takes seconds over the kinds. */
async function generate() {
  const outfile = "dist/generate.mjs";
  await build({ ...NODE, entryPoints: ["scripts/typings/generate.ts"], outfile, packages: "external" });
  await import(pathToFileURL(outfile).href).finally(() => rmSync(outfile));
}

mkdirSync("dist", { recursive: true });
// dist/aws is slow to make, and is replaced only when its inputs change.
for (const name of readdirSync("dist")) if (name !== "aws") rmSync(`dist/${name}`, { recursive: true, force: true });
await Promise.all([bundle(), generate()]);
