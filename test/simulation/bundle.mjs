import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { BUNDLING } from "../../scripts/bundling.mjs";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Changes the source on its way into the bundle, so that the product has no switch for any fault. */
function planting(edits) {
  const plant = ({ path }) => {
    const own = edits.filter(([file]) => path === join(ROOT, "src", file));
    if (own.length === 0) return undefined;
    const replace = (text, [file, from, to]) => {
      if (text.split(from).length !== 2) throw new Error(`src/${file} must have this just once: ${from}`);
      return text.split(from).join(to);
    };
    return { contents: own.reduce(replace, readFileSync(path, "utf8")), loader: "ts" };
  };
  return { name: "plant", setup: (bundler) => bundler.onLoad({ filter: /\.ts$/ }, plant) };
}

/** Bundles a suite as the command is bundled, perhaps with a planted fault, and returns the file. */
export async function bundleSimulation(suite, name, edits = []) {
  const outfile = join(ROOT, ".tools", "simulation", `${suite}-${name}.mjs`);
  const contents = `import { main } from "./main.ts"; import suite from "./${suite}/suite.ts"; await main("${suite}", suite);`;
  await build({
    stdin: { contents, resolveDir: join(ROOT, "test/simulation") },
    outfile,
    ...BUNDLING,
    plugins: edits.length > 0 ? [planting(edits)] : [],
    logLevel: "silent",
  });
  return outfile;
}

/** The simulation opens no connection. This keeps the SDK from the developer's own files too. */
export const ENVIRONMENT = {
  AWS_CONFIG_FILE: "/dev/null",
  AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
};
