// `npm run bench`: the built command beside OpenTofu, then against itself at scale, then against AWS's quotas.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Call } from "../src/sandbox/index.ts";
import { prefix } from "../test/support/opentofu.ts";
import { loopbackEnvironment } from "../test/support/programs.ts";
import { reportClaims } from "./claims.ts";
import { bareSdk, evenkeel, namesOf, openTofu, REGIONS, type Workload } from "./contenders.ts";
import { type Command, type Measurement, type Medians, measure, median, mediansOf } from "./measure.ts";
import { PROGRAM, type SandboxProcess, startSandbox } from "./processes.ts";
import { reportRoles } from "./provider-roles.ts";
import { reportQuotas } from "./quotas.ts";
import { reportThrottles } from "./throttles.ts";

const RUNS = 3;
/** Plans are short, so a noisy machine moves them more. */
const PLAN_RUNS = 7;
const scratch = mkdtempSync(join(tmpdir(), "evenkeel-bench-"));

const describe = ({ seconds, mebibytes, calls }: Medians): string =>
  `${seconds.toFixed(2)} s, ${Math.round(mebibytes)} MiB, ${calls} calls`;

async function withSandbox(
  work: (sandbox: SandboxProcess, workload: (names: string[]) => Workload) => Promise<void>,
): Promise<void> {
  const sandbox = await startSandbox();
  await work(sandbox, (names) => ({ scratch, endpoint: sandbox.url, names })).finally(() => sandbox.stop());
}

async function initialisedTofu(workload: Workload, exist: boolean): Promise<ReturnType<typeof openTofu>> {
  if (!prefix) throw new Error("This needs micromamba on PATH, to install OpenTofu.");
  const tofu = openTofu(workload, prefix, exist);
  await measure(tofu.init);
  return tofu;
}

/** From its start to its first call about a table. */
const startUpOf = ({ calls, startedAt }: Measurement): number =>
  ((calls.find(({ service }) => service === "dynamodb")?.at ?? startedAt) - startedAt) / 1000;

/** The sandbox has no delays, so a long gap between two calls about one table is the client's own wait. */
function waitingOf({ calls }: Measurement): number {
  const lastAt = new Map<unknown, number>();
  const tableOf = ({ input }: Call): unknown => input.TableName ?? String(input.ResourceArn).split("/")[1];
  let waited = 0;
  for (const call of calls.filter(({ service }) => service === "dynamodb")) {
    const gap = call.at - (lastAt.get(tableOf(call)) ?? call.at);
    if (gap >= 1000) waited += gap / 1000;
    lastAt.set(tableOf(call), call.at);
  }
  return waited / lastAt.size;
}

async function inTurn(
  work: string,
  sandbox: SandboxProcess,
  runs: number,
  commandsOf: (run: number) => Promise<[Command, Command]>,
): Promise<void> {
  const [ours, theirs]: [Measurement[], Measurement[]] = [[], []];
  for (let run = 0; run < runs; run++) {
    const [own, other] = await commandsOf(run);
    ours.push(await measure(own, sandbox));
    theirs.push(await measure(other, sandbox));
  }
  const [own, other] = [mediansOf(ours), mediansOf(theirs)];
  const [startUp, waiting] = [startUpOf, waitingOf].map((of) => median(theirs.map(of)).toFixed(1));
  console.log(`${work}: ${(other.seconds / own.seconds).toFixed(1)} times faster
  evenkeel  ${describe(own)}
  OpenTofu  ${describe(other)}; ${startUp} s to start, and ${waiting} s of waiting a table`);
}

function plan(tables: number): Promise<void> {
  return withSandbox(async (sandbox, workloadOf) => {
    const workload = workloadOf(namesOf("table", tables));
    const [own, other] = [evenkeel(workload), await initialisedTofu(workload, true)];
    await measure(own.apply);
    await measure(other.apply);
    await inTurn(`No-change plan, ${tables} tables`, sandbox, PLAN_RUNS, async () => [own.plan, other.plan]);
    const [bare, floors]: [Command, Measurement[]] = [bareSdk(workload), []];
    for (let run = 0; run < PLAN_RUNS; run++) floors.push(await measure(bare, sandbox));
    console.log(`  SDK alone ${describe(mediansOf(floors))}`);
  });
}

function create(tables: number): Promise<void> {
  return withSandbox((sandbox, workloadOf) =>
    inTurn(`Create ${tables} tables`, sandbox, RUNS, async (run) => [
      evenkeel(workloadOf(namesOf(`own-${run}`, tables))).apply,
      (await initialisedTofu(workloadOf(namesOf(`other-${run}`, tables)), false)).apply,
    ]),
  );
}

async function scale(): Promise<void> {
  for (const tables of [1000, 10_000]) {
    const [applies, plans]: [Measurement[], Measurement[]] = [[], []];
    for (let run = 0; run < RUNS; run++) {
      await withSandbox(async (sandbox, workloadOf) => {
        const own = evenkeel(workloadOf(namesOf("table", tables)), REGIONS);
        applies.push(await measure(own.apply, sandbox));
        plans.push(await measure(own.plan, sandbox));
      });
    }
    console.log(`${tables} tables\n  apply  ${describe(mediansOf(applies))}\n  plan   ${describe(mediansOf(plans))}`);
  }
}

async function version(): Promise<void> {
  const [bare, own]: [number[], number[]] = [[], []];
  const time = async (...args: string[]): Promise<number> =>
    (await measure({ program: process.execPath, args, cwd: scratch, env: loopbackEnvironment() })).seconds * 1000;
  for (let run = 0; run < 31; run++) {
    bare.push(await time("-e", "0"));
    own.push(await time(PROGRAM, "--version"));
  }
  console.log(
    `--version: ${median(own).toFixed(0)} ms, ${(median(own) / median(bare)).toFixed(2)} times bare Node's ${median(bare).toFixed(0)} ms`,
  );
}

const PARTS: Readonly<Record<string, () => Promise<void>>> = {
  version,
  "plan-1": () => plan(1),
  "plan-1000": () => plan(1000),
  create: () => create(100),
  scale,
  roles: () => reportRoles(scratch),
  claims: () => reportClaims(scratch),
  quotas: reportQuotas,
  throttles: () => reportThrottles(scratch),
};

try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) {
    const part = PARTS[name];
    if (!part) throw new Error(`There is no part "${name}". There are ${Object.keys(PARTS).join(", ")}.`);
    await part();
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
