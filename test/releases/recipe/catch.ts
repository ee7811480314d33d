import type { ResourceRecord } from "../../../src/model/record.ts";
import type { Sandbox } from "../../../src/sandbox/index.ts";
import { Backend, type Interceptor, type Reply } from "../support/backend.ts";
import type { Manifest, World } from "../support/fixture.ts";
import { type Child, clockFrom, type Machine, untilNone } from "../support/process.ts";
import { type Outcome, type RecipeCase, runsOf } from "./cases.ts";
import { SCHEMAS } from "./schemas.ts";

const START = Date.UTC(2026, 2, 2, 9);

/** The release, built. */
export interface Release {
  readonly program: string;
  readonly Sandbox: typeof Sandbox;
}

/** The command or the operator. */
export interface FrontDoor {
  settle(manifests: readonly Manifest[]): Promise<void>;
  /** Starts work on these manifests alone, with consent to every loss. */
  start(manifests: readonly Manifest[]): Promise<Child>;
  records(): Promise<ResourceRecord[]>;
}

export interface Bed {
  readonly backend: Backend;
  readonly machine: Machine;
}

export async function withBed<T>(release: Release, folder: string, use: (bed: Bed) => Promise<T>): Promise<T> {
  const clock = clockFrom(START);
  const backend = new Backend(new release.Sandbox({ clock, speed: Number.POSITIVE_INFINITY }));
  for (const schema of SCHEMAS) backend.sandbox.addSchema(schema);
  const machine = { program: release.program, folder, hostName: "release-host", url: await backend.listen(), ...clock };
  return use({ backend, machine }).finally(() => backend.close());
}

const DENIED: Reply = {
  statusCode: 403,
  headers: { "content-type": "application/x-amz-json-1.0" },
  body: JSON.stringify({ __type: "AccessDeniedException", message: "Not allowed" }),
};

export const never = (): Promise<never> => new Promise(() => undefined);

/** Gives each of the `awaited` actions the outcome, and takes it off that list. */
function interceptor(awaited: string[], outcome: Outcome): Interceptor {
  const actions = new Set(awaited);
  let release = (): void => undefined;
  const allArrived = new Promise<void>((resolve) => {
    release = resolve;
  });
  return async (action, execute) => {
    if (outcome === "accepted" && awaited.length === 0) return never();
    if (!actions.has(action)) return execute();
    if (awaited.includes(action)) awaited.splice(awaited.indexOf(action), 1);
    if (awaited.length === 0) release();
    if (outcome === "refused") return DENIED;
    if (outcome === "unsent") return never();
    const reply = execute();
    // Replies leave together, so that no resource gets a further call answered.
    return outcome === "unanswered" ? never() : allArrived.then(() => reply);
  };
}

function isStored({ name, caught }: RecipeCase, records: readonly ResourceRecord[]): boolean {
  const record = records.find(({ address }) => address.endsWith(`/${name}`));
  if (caught?.outcome === "refused") return Object.keys(record?.failures ?? {}).length > 0;
  return record?.external?.sent?.accepted === (caught?.outcome === "accepted");
}

/** Settles what comes before, and then kills one run after another, each at the moment of its cases. */
export async function catchCases(
  release: Release,
  { backend, machine }: Bed,
  door: FrontDoor,
  cases: readonly RecipeCase[],
): Promise<World> {
  await door.settle(cases.flatMap(({ before }) => before));
  for (const caught of runsOf(cases)) {
    console.error(`  ${caught.map(({ name }) => name).join(", ")}`);
    const outcome = caught[0]?.caught?.outcome ?? "refused";
    const awaited = caught.flatMap((one) => one.caught?.action ?? []);
    // From here on AWS takes its usual time.
    if (outcome === "accepted")
      backend.sandbox = new release.Sandbox({ clock: machine, rateLimits: false, world: backend.sandbox.snapshot() });
    backend.intercept = interceptor(awaited, outcome);
    const child = await door.start(caught.flatMap(({ manifests }) => manifests));
    try {
      await untilNone(async () => {
        const records = await door.records();
        return [...awaited, ...caught.filter((one) => !isStored(one, records)).map(({ name }) => name)];
      });
    } catch (error) {
      throw new Error(`${child.output.stdout}${child.output.stderr}`, { cause: error });
    } finally {
      await child.stop("SIGKILL");
      backend.dropConnections();
    }
  }
  return { now: machine.now(), flags: backend.flags, sandbox: backend.sandbox.snapshot() };
}
