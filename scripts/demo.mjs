// Applies an example to a fresh sandbox, twice. The second run shows zero writes.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const EXAMPLE = "orders.yaml";
const folder = mkdtempSync(join(tmpdir(), "evenkeel-"));
copyFileSync(join("examples", EXAMPLE), join(folder, EXAMPLE));

for (const title of ["First run: the table is made.", "Second run: nothing differs, so nothing is written."]) {
  const command = ["apply", "-f", EXAMPLE, "--sandbox", "--yes"];
  console.log(`\n# ${title}\n$ evenkeel ${command.join(" ")}`);
  const { status } = spawnSync(process.execPath, [resolve("dist/evenkeel.js"), ...command], {
    cwd: folder,
    stdio: "inherit",
  });
  if (status !== 0) process.exitCode = status ?? 1;
}
rmSync(folder, { recursive: true });
