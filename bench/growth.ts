// How the time of a no-change plan grows with references, claims and provider-backed resources.
import { cpSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { loopbackEnvironment } from "../test/support/programs.ts";
import { evenkeel, namesOf, REGIONS, tableYaml } from "./contenders.ts";
import { type CallLog, type Command, describe, measure, measureInTurn, mediansOf } from "./measure.ts";
import { manifestOf, projectOf, TRUST, withMoto } from "./moto.ts";
import { PROGRAM, startSandbox } from "./processes.ts";

const RUNS = 3;

type Runner = (apply: Command, plan: Command, log: CallLog) => Promise<void>;

/** `withEstate` starts a server, declares an estate of some size, and passes its commands on. */
async function reportGrowth(
  what: string,
  usual: number,
  withEstate: (size: number, run: Runner) => Promise<void>,
): Promise<void> {
  let before: number | undefined;
  for (const size of [usual, 10 * usual])
    await withEstate(size, async (apply, plan, log) => {
      await measure(apply);
      const [runs = []] = await measureInTurn(RUNS, () => [plan], log);
      const medians = mediansOf(runs);
      const ratio = before === undefined ? "" : `; ${(medians.seconds / before).toFixed(1)} times as long`;
      console.log(`No-change plan, ${size} ${what}: ${describe(medians)}${ratio}`);
      before = medians.seconds;
    });
}

/** Each table has a tag from the first table, and one from the table with half its number. */
function referringYaml(name: string, region?: string): string {
  const number = Number(name.split("-")[1]);
  const tags = `      first: \${ref:table/table-0#arn}\n      parent: \${ref:table/table-${number >> 1}#arn}\n`;
  return tableYaml(name, region) + (number > 0 ? tags : "");
}

export function reportReferences(scratch: string): Promise<void> {
  return reportGrowth("tables with two references each", 1000, async (size, run) => {
    const sandbox = await startSandbox();
    const { apply, plan } = evenkeel(
      { scratch, endpoint: sandbox.url, names: namesOf("table", size) },
      REGIONS,
      referringYaml,
    );
    await run(apply, plan, sandbox).finally(() => sandbox.stop());
  });
}

export function reportClaims(scratch: string): Promise<void> {
  return reportGrowth("claims of two tables each", 100, async (size, run) => {
    const sandbox = await startSandbox();
    const cwd = mkdtempSync(join(scratch, "claims-"));
    cpSync(fileURLToPath(new URL("../examples/compositions", import.meta.url)), cwd, { recursive: true });
    const claims = namesOf("store", size).map((name) => ({
      apiVersion: "example.org/v1",
      kind: "Store",
      metadata: { name, namespace: "shop" },
      spec: { team: name },
    }));
    writeFileSync(join(cwd, "claim.yaml"), claims.map((claim) => JSON.stringify(claim)).join("\n---\n"));
    const command = (...args: string[]): Command => ({
      program: process.execPath,
      args: [PROGRAM, ...args, "--compose", "-f", "."],
      cwd,
      env: loopbackEnvironment({ AWS_ENDPOINT_URL: sandbox.url }),
    });
    await run(command("apply", "--yes"), command("plan", "--detailed-exitcode"), sandbox).finally(() => sandbox.stop());
  });
}

export function reportRoles(scratch: string): Promise<void> {
  return reportGrowth("IAM roles", 200, (size, run) =>
    withMoto((endpoint, log) => {
      const roles = namesOf("role", size).map((name) =>
        manifestOf("iam.Role", name, { assumeRolePolicy: TRUST, tags: { team: "shop" } }),
      );
      const command = projectOf(scratch, endpoint, roles);
      return run(command("apply", "--yes"), command("plan", "--detailed-exitcode"), log);
    }),
  );
}
