// Lets `npm start` and `npm test` work on a fresh clone: installs if need be, then builds.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  const install = [process.env.npm_execpath, "ci", "--include=dev"];
  const { status } = spawnSync(process.execPath, install, { stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}
await import("./build.mjs");
