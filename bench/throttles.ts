// The built command over HTTP: what do DynamoDB's limits for each connection (ACK 403) cost a plan?
import { systemClock } from "../src/model/clock.ts";
import { Sandbox, type SandboxOptions, serveSandbox } from "../src/sandbox/index.ts";
import { evenkeel, namesOf, tableWithTtlYaml } from "./contenders.ts";
import { type Command, type Measurement, measure, median } from "./measure.ts";

const TABLES = 100;
const RUNS = 7;

async function against(options: Partial<SandboxOptions>, command: Command): Promise<Measurement & { world: unknown }> {
  const sandbox = new Sandbox({ clock: systemClock, ...options });
  const server = await serveSandbox(sandbox, 0);
  try {
    const measured = await measure({ ...command, env: { ...command.env, AWS_ENDPOINT_URL: server.url } });
    return { ...measured, calls: sandbox.calls, world: sandbox.snapshot() };
  } finally {
    await server.close();
  }
}

function describe(runs: readonly Measurement[]): string {
  const times = runs.map(({ seconds }) => seconds);
  const throttled = runs.map(({ calls }) => calls.filter(({ error }) => error?.code === "ThrottlingException").length);
  return (
    `${median(times).toFixed(2)} s (${Math.min(...times).toFixed(2)} to ${Math.max(...times).toFixed(2)}), ` +
    `${median(runs.map(({ calls }) => calls.length))} calls, at most ${Math.max(...throttled)} throttled`
  );
}

export async function reportThrottles(scratch: string): Promise<void> {
  // Each run is given the endpoint of a sandbox of its own.
  const workload = { scratch, endpoint: "http://127.0.0.1:0", names: namesOf("table", TABLES) };
  const { apply, plan } = evenkeel(workload, undefined, tableWithTtlYaml);
  const { world } = await against({ speed: Number.POSITIVE_INFINITY }, apply);
  const [free, limited]: [Measurement[], Measurement[]] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    free.push(await against({ world, rateLimits: false }, plan));
    limited.push(await against({ world, quirks: { connectionThrottles: true } }, plan));
  }
  const ratio = median(limited.map(({ seconds }) => seconds)) / median(free.map(({ seconds }) => seconds));
  console.log(`No-change plan, ${TABLES} tables with TTL: ${ratio.toFixed(2)} times as long under the limits
  no limits     ${describe(free)}
  ACK 403's     ${describe(limited)}`);
}
