// `npm run bench`: the built command beside OpenTofu, then against itself at scale, then against AWS's quotas.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Call } from "../src/sandbox/index.ts";
import { prefix } from "../test/support/opentofu.ts";
import { loopbackEnvironment } from "../test/support/programs.ts";
import { bareSdk, evenkeel, namesOf, openTofu, PARALLEL, REGIONS, type Workload, withArguments } from "./contenders.ts";
import { reportClaims, reportReferences, reportRoles } from "./growth.ts";
import {
  type Command,
  describe,
  type Measurement,
  measure,
  measureInTurn,
  median,
  mediansOf,
  reportLead,
} from "./measure.ts";
import { reportMixed } from "./mixed.ts";
import { PROGRAM, type SandboxProcess, startSandbox } from "./processes.ts";
import { reportQuotas } from "./quotas.ts";
import { reportThrottles } from "./throttles.ts";

const RUNS = 3;
/** Plans are short, so a noisy machine moves them more. */
const PLAN_RUNS = 5;
const LATENCY = 30;
const WIDE = "-parallelism=50";
const scratch = mkdtempSync(join(tmpdir(), "evenkeel-bench-"));

async function withSandbox(
  work: (sandbox: SandboxProcess, workload: (names: string[]) => Workload) => Promise<void>,
  latency = 0,
): Promise<void> {
  const sandbox = await startSandbox(latency);
  await work(sandbox, (names) => ({ scratch, endpoint: sandbox.url, names })).finally(() => sandbox.stop());
}

async function initialisedTofu(workload: Workload, exist: boolean): Promise<ReturnType<typeof openTofu>> {
  if (!prefix) throw new Error("This needs micromamba on PATH, to install OpenTofu.");
  const tofu = openTofu(workload, prefix, exist);
  await measure(tofu.init);
  return tofu;
}

/** The sandbox has no delays, so a long gap between two calls about one table is the client's own wait. */
function waitingOf({ calls }: Measurement): number {
  const lastAt = new Map<unknown, number>();
  const tableOf = ({ input }: Pick<Call, "input">): unknown =>
    input.TableName ?? String(input.ResourceArn).split("/")[1];
  let waited = 0;
  for (const call of calls.filter(({ service }) => service === "dynamodb")) {
    const gap = call.at - (lastAt.get(tableOf(call)) ?? call.at);
    if (gap >= 1000) waited += gap / 1000;
    lastAt.set(tableOf(call), call.at);
  }
  return waited / lastAt.size;
}

/** Ten resources at a time, from a server with no latency. */
function plan(tables: number): Promise<void> {
  return withSandbox(async (sandbox, workloadOf) => {
    const workload = workloadOf(namesOf("table", tables));
    const [own, other] = [evenkeel(workload), await initialisedTofu(workload, true)];
    for (const { apply } of [own, other]) await measure(apply);
    const commands = [withArguments(own.plan, "--parallel", String(PARALLEL)), other.plan, bareSdk(workload)];
    const [ours = [], theirs = [], bare = []] = await measureInTurn(PLAN_RUNS, () => commands, sandbox);
    reportLead(`No-change plan, ${tables} tables`, ours, theirs);
    console.log(`  SDK alone ${describe(mediansOf(bare))}`);
  });
}

/** Each tool at its defaults, and then OpenTofu with more at a time. */
function distantPlan(tables: number): Promise<void> {
  return withSandbox(async (sandbox, workloadOf) => {
    const workload = workloadOf(namesOf("table", tables));
    const [own, other] = [evenkeel(workload), await initialisedTofu(workload, true)];
    await measure(own.apply);
    await measure(withArguments(other.apply, WIDE));
    const commands = [own.plan, other.plan, withArguments(other.plan, WIDE)];
    const [ours = [], theirs = [], wide = []] = await measureInTurn(PLAN_RUNS, () => commands, sandbox);
    reportLead(`No-change plan, ${tables} tables, ${LATENCY} ms a call`, ours, theirs);
    reportLead(`The same, with ${WIDE}`, ours, wide);
  }, LATENCY);
}

function create(tables: number): Promise<void> {
  return withSandbox(async (sandbox, workloadOf) => {
    const commandsOf = async (run: number): Promise<Command[]> => [
      evenkeel(workloadOf(namesOf(`own-${run}`, tables))).apply,
      (await initialisedTofu(workloadOf(namesOf(`other-${run}`, tables)), false)).apply,
    ];
    const [ours = [], theirs = []] = await measureInTurn(RUNS, commandsOf, sandbox);
    reportLead(`Create ${tables} tables`, ours, theirs);
    console.log(`  OpenTofu waits ${median(theirs.map(waitingOf)).toFixed(1)} s for each table`);
  });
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
  latency: () => distantPlan(1000),
  create: () => create(100),
  scale,
  mixed: () => reportMixed(scratch),
  references: () => reportReferences(scratch),
  claims: () => reportClaims(scratch),
  roles: () => reportRoles(scratch),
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
