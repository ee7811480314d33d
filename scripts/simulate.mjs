import { spawnSync } from "node:child_process";
import { bundleSimulation, ENVIRONMENT } from "../test/simulation/bundle.mjs";

const args = [await bundleSimulation("plain"), ...process.argv.slice(2)];
process.exitCode = spawnSync(process.execPath, args, { env: ENVIRONMENT, stdio: "inherit" }).status ?? 1;
