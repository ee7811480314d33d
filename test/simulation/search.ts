import type { History, Suite } from "./suite.ts";
import { Violation } from "./violation.ts";

export async function attempt<Scenario, Played extends History>(
  suite: Suite<Scenario, Played>,
  scenario: Scenario,
): Promise<{ history: Played; error?: Error }> {
  const history = suite.historyOf(scenario);
  // Time is virtual, so the event loop runs dry only when the run waits for something that will never come.
  return new Promise((resolve) => {
    const end = (error?: Error) => {
      process.off("beforeExit", hang);
      resolve({ history, error });
    };
    const hang = () => setImmediate(end, new Violation("converges", "the run never ends"));
    process.once("beforeExit", hang);
    history.run().then(() => end(), end);
  });
}

const sortOf = (error?: Error) => (error instanceof Violation ? error.promise : error?.name);

/** Each value that is one step simpler than this one, those that drop the most first. */
function* simplerThan(plainest: Suite["plainest"], value, name = "") {
  if (name in plainest && value !== plainest[name]) yield plainest[name];
  else if (Array.isArray(value)) {
    for (let at = value.length - 1; at >= (name === "rounds" && value.length === 1 ? 1 : 0); at--)
      yield value.toSpliced(at, 1);
    for (const [at, item] of value.entries())
      for (const simpler of simplerThan(plainest, item)) yield value.with(at, simpler);
  } else if (typeof value === "object" && value !== null) {
    for (const [key, member] of Object.entries(value).toReversed())
      for (const simpler of simplerThan(plainest, member, key)) yield { ...value, [key]: simpler };
  }
}

/**
 * A scenario that breaks the same promise, and from which no one thing can be dropped. fast-check's own shrinker
 * starts afresh after each success, which takes minutes here.
 */
export async function shrink<Scenario>(suite: Suite<Scenario>, scenario: Scenario, error: Error): Promise<Scenario> {
  let smallest = scenario;
  for (let at = 0, sinceSuccess = 0; ; ) {
    const candidates: Scenario[] = [...simplerThan(suite.plainest, smallest)];
    if (sinceSuccess >= candidates.length) return smallest;
    const candidate = candidates[at % candidates.length];
    if (sortOf((await attempt(suite, candidate)).error) === sortOf(error)) [smallest, sinceSuccess] = [candidate, 0];
    else [at, sinceSuccess] = [(at + 1) % candidates.length, sinceSuccess + 1];
  }
}
