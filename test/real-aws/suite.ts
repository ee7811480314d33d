import { mkdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CommanderError } from "commander";
import { type Clock, SECOND } from "../../src/model/clock.ts";
import { parseArguments, type Settings } from "./arguments.ts";
import { cleanUp } from "./clean-up.ts";
import { Connection } from "./connection.ts";
import { describeError } from "./errors.ts";
import { cleanUpCommand, notice } from "./notice.ts";
import { type Finding, runProbe } from "./probe.ts";
import { PROBES } from "./probes/index.ts";
import { startRelay } from "./relay.ts";
import { reportRules, reportScenarios, type Verdict, verdictOf } from "./report.ts";
import { Evenkeel } from "./scenarios/command.ts";
import { SCENARIOS } from "./scenarios/definitions.ts";
import { runScenarios } from "./scenarios/run.ts";
import { Session } from "./session.ts";

export const EXIT = { held: 0, broken: 1, unchecked: 2, leftBehind: 3, notStarted: 4, interrupted: 130 } as const;

export interface Host {
  readonly clock: Clock;
  readonly environment: NodeJS.ProcessEnv;
  readonly interrupted: AbortSignal;
  print(line: string): void;
}

const TIME_TO_READ = 15 * SECOND;

const folderOf = ({ prefix }: Settings): string => join(tmpdir(), prefix);

/** Why the suite must not start, if anything. Both regions are asked, since one may not be enabled. */
async function objection(session: Session, { account }: Settings): Promise<string | undefined> {
  for (const { sts, region } of [session.home, session.away]) {
    try {
      const { Account } = await sts.getCallerIdentity({});
      // The id is not printed: one that is copied from this message would confirm nothing.
      if (Account !== account)
        return `the credentials are not those of account ${account}. Check the id and --profile.`;
    } catch (error) {
      return `STS in ${region} did not say whose the credentials are (${describeError(error)}).`;
    }
  }
  return undefined;
}

async function checkRules(session: Session, { selected }: Settings, { print }: Host): Promise<Finding[]> {
  const probes = PROBES.filter(({ name }) => selected.includes(name));
  print(`Checking the sandbox's rules with ${probes.length} probes`);
  const results = probes.map(async (probe) => {
    const findings = await runProbe(session, probe);
    if (!session.stop.aborted) print(`  ${probe.name}: ${verdictOf(findings)}`);
    return findings;
  });
  return (await Promise.all(results)).flat();
}

async function checkScenarios(
  session: Session,
  connection: Connection,
  settings: Settings,
  host: Host,
): Promise<Finding[]> {
  if (session.stop.aborted || !settings.selected.some((name) => name in SCENARIOS)) return [];
  host.print("Running evenkeel");
  await mkdir(folderOf(settings), { mode: 0o700 });
  const relay = await startRelay(connection);
  try {
    const evenkeel = new Evenkeel(session, relay, folderOf(settings));
    return await runScenarios(session, evenkeel, relay, settings.selected, host.print);
  } finally {
    await relay.close();
  }
}

/** When it returns, none of its calls is on its way, so the clean-up can find all that they made. */
async function check(session: Session, connection: Connection, settings: Settings, host: Host): Promise<Verdict> {
  host.print(`If this process is killed, remove what it made with:\n  ${cleanUpCommand(settings)}\n`);
  host.print(`Starting in ${Math.round(TIME_TO_READ / SECOND / settings.speed)} seconds. Ctrl-C stops it.`);
  try {
    await session.pause(TIME_TO_READ);
    const rules = await checkRules(session, settings, host);
    host.print(["", ...reportRules(rules), ""].join("\n"));
    const scenarios = await checkScenarios(session, connection, settings, host);
    if (scenarios.length > 0) host.print(["", ...reportScenarios(scenarios), ""].join("\n"));
    return verdictOf([...rules, ...scenarios]);
  } catch (error) {
    if (!host.interrupted.aborted) host.print(`The suite stopped: ${describeError(error)}`);
    return "unchecked";
  }
}

const CONCLUSIONS: Readonly<Record<Verdict, string>> = {
  held: "Every check held.",
  broken: "Some checks did not hold.",
  unchecked: "No check failed, but some could not be finished.",
};

async function runConnected(connection: Connection, settings: Settings, host: Host): Promise<number> {
  const { clock, interrupted, print } = host;
  const session = new Session(connection, settings, clock, interrupted);
  const reason = await objection(session, settings);
  if (reason) {
    print(`Not started: ${reason}`);
    return interrupted.aborted ? EXIT.interrupted : EXIT.notStarted;
  }
  const checked = settings.onlyCleansUp ? "held" : await check(session, connection, settings, host);
  print(`Removing all that starts with ${settings.prefix}`);
  // This session has no signal, so no interruption reaches it.
  const left = await cleanUp(new Session(connection, settings, clock), connection.guard, print);
  await rm(folderOf(settings), { recursive: true, force: true });
  const { refusals } = connection.guard;
  for (const refusal of new Set(refusals)) print(`The guard stepped in: ${refusal}`);
  const verdict = refusals.length > 0 ? "broken" : checked;
  if (!settings.onlyCleansUp) print(interrupted.aborted ? "Interrupted." : CONCLUSIONS[verdict]);
  if (left.length > 0) {
    const lines = left.map((label) => `  ${label}`);
    print(["NOT REMOVED:", ...lines, "Fix the cause, then run:", `  ${cleanUpCommand(settings)}`].join("\n"));
    return EXIT.leftBehind;
  }
  print(`Nothing is left in ${settings.regions.join(" or ")}.`);
  return interrupted.aborted ? EXIT.interrupted : EXIT[verdict];
}

/** Returns the exit status. */
export async function runSuite(argv: readonly string[], host: Host): Promise<number> {
  let settings: Settings;
  try {
    const names = [...PROBES.map(({ name }) => name), ...Object.keys(SCENARIOS)];
    settings = parseArguments(argv, host.environment, names, host.print);
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 ? EXIT.held : EXIT.notStarted;
  }
  if (!settings.onlyCleansUp) host.print(notice(settings));
  if (settings.account === undefined) {
    host.print("Not started: type the scratch account's id, as in npm run test:aws -- 111122223333");
    return EXIT.notStarted;
  }
  const connection = new Connection(settings);
  return runConnected(connection, settings, host).finally(() => connection.close());
}
