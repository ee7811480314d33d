import { isDeepStrictEqual } from "node:util";
import { describeError } from "../errors.ts";
import { type Finding, show } from "../probe.ts";
import type { Relay } from "../relay.ts";
import { type Session, SHORT_WAIT } from "../session.ts";
import type { Evenkeel, Outcome } from "./command.ts";
import { SCENARIOS, type Scenario, type Version } from "./definitions.ts";

interface Stage {
  readonly name: string;
  /** What must hold afterwards. Undefined for the destroy. */
  readonly version?: Version;
  readonly isQuiet?: boolean;
  readonly drifts?: boolean;
}

const STAGES: readonly Stage[] = [
  { name: "apply", version: 1 },
  { name: "quiet second apply", version: 1, isQuiet: true },
  { name: "edit", version: 2 },
  { name: "drift", version: 2, drifts: true },
  { name: "destroy" },
];

type Difference = { readonly expected: string; readonly seen: string } | undefined;

const existing = (facts: Record<string, unknown>): object =>
  Object.fromEntries(Object.entries(facts).filter(([, value]) => value !== undefined));

async function drift(session: Session, scenario: Scenario): Promise<void> {
  await scenario.drift();
  await session.until(
    "the drift to show",
    scenario.facts,
    (it) => !isDeepStrictEqual(it, scenario.expected(2)),
    SHORT_WAIT,
  );
}

/** What evenkeel says can fail a scenario. Only AWS's own answers, and the relay's log, can pass it. */
async function judge(
  session: Session,
  scenario: Scenario,
  stage: Stage,
  outcomes: readonly Outcome[],
  writes: Relay["writes"],
): Promise<Difference> {
  const unsettled = outcomes
    .filter(({ address, outcome }) => address.includes(scenario.name) && outcome !== "settled")
    .map(({ address, outcome, problems = [] }) =>
      [`${address} is ${outcome}`, ...problems.map((it) => it.cause)].join(": "),
    );
  if (unsettled.length > 0) return { expected: "every resource settled", seen: unsettled.join("; ") };
  const sent = writes.filter(({ names }) => names.includes(scenario.name)).map(({ action }) => action);
  if (stage.isQuiet && sent.length > 0) return { expected: "no write", seen: sent.join(", ") };
  const expected = stage.version ? scenario.expected(stage.version) : {};
  const read = async (): Promise<object> => existing(await scenario.facts());
  const seen = await session.poll(read, (facts) => isDeepStrictEqual(facts, expected), SHORT_WAIT);
  return isDeepStrictEqual(seen, expected) ? undefined : { expected: show(expected), seen: show(seen) };
}

/**
 * The scenarios are one stack, so that their waits overlap and one process rate-limits their writes. Each is judged alone,
 * and one that fails leaves the later stages to the others.
 */
export async function runScenarios(
  session: Session,
  evenkeel: Pick<Evenkeel, "apply" | "destroy">,
  relay: Pick<Relay, "writes">,
  selected: readonly string[],
  print: (line: string) => void,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  const running = new Map<string, Scenario>();
  for (const [rule, define] of Object.entries(SCENARIOS)) {
    if (selected.includes(rule)) running.set(rule, define(session, `${session.prefix}-run-${rule}`));
  }
  const abandon = (rule: string, claim: string, error: unknown): void => {
    findings.push({
      rule,
      claim,
      verdict: "unchecked",
      reason: session.stop.aborted ? "interrupted" : describeError(error),
    });
    running.delete(rule);
  };
  const eachRunning = (claim: string, work: (scenario: Scenario, rule: string) => Promise<void>): Promise<unknown> =>
    Promise.all(
      [...running].map(([rule, it]) => work(it, rule).catch((error: unknown) => abandon(rule, claim, error))),
    );

  for (const stage of STAGES) {
    const { name: claim, version } = stage;
    if (stage.drifts) await eachRunning(claim, (scenario) => drift(session, scenario));
    if (running.size === 0) break;
    if (!session.stop.aborted) print(`  ${claim}`);
    const before = relay.writes.length;
    const run = version
      ? evenkeel.apply([...running.values()].flatMap((it) => it.manifests(version)))
      : evenkeel.destroy();
    const outcomes = await run.catch((error: unknown) => describeError(error));
    await eachRunning(claim, async (scenario, rule) => {
      session.stop.throwIfAborted();
      const difference =
        typeof outcomes === "string"
          ? { expected: "a result for each resource", seen: outcomes }
          : await judge(session, scenario, stage, outcomes, relay.writes.slice(before));
      findings.push(difference ? { rule, claim, verdict: "broken", ...difference } : { rule, claim, verdict: "held" });
      if (difference) running.delete(rule);
    });
  }
  return findings;
}
