// How the time to render grows with the number of claims.
import { cpSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { loopbackEnvironment } from "../test/support/programs.ts";
import { namesOf } from "./contenders.ts";
import { type Measurement, measure, mediansOf } from "./measure.ts";
import { PROGRAM } from "./processes.ts";

const RUNS = 5;

export async function reportClaims(scratch: string): Promise<void> {
  let before: number | undefined;
  for (const claims of [100, 1000, 10_000]) {
    const cwd = mkdtempSync(join(scratch, "claims-"));
    cpSync(fileURLToPath(new URL("../examples/compositions", import.meta.url)), cwd, { recursive: true });
    const objects = namesOf("store", claims).map((name) => ({
      apiVersion: "example.org/v1",
      kind: "Store",
      metadata: { name, namespace: "shop" },
      spec: { team: name },
    }));
    writeFileSync(join(cwd, "claim.yaml"), objects.map((object) => JSON.stringify(object)).join("\n---\n"));
    const command = {
      program: process.execPath,
      args: [PROGRAM, "validate", "--compose", "-f", "."],
      cwd,
      env: loopbackEnvironment(),
    };
    const runs: Measurement[] = [];
    for (let run = 0; run < RUNS; run++) runs.push(await measure(command));
    const { seconds, mebibytes } = mediansOf(runs);
    const ratio = before === undefined ? "" : `, ${(seconds / before).toFixed(1)} times as long`;
    console.log(`Render and validate ${claims} claims: ${seconds.toFixed(2)} s, ${Math.round(mebibytes)} MiB${ratio}`);
    before = seconds;
  }
}
