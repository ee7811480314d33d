import fc from "fast-check";
import { Play } from "./play.ts";
import { anyScenario, type Scenario } from "./scenario.ts";
import { Violation } from "./violation.ts";

const once = (seed: number) => ({ seed, numRuns: 1, unbiased: true });

export const scenarioOf = (seed: number): Scenario => fc.sample(anyScenario, once(seed))[0];

export async function attempt(scenario: Scenario): Promise<{ play: Play; error?: Error }> {
  const play = new Play(scenario);
  return play.run().then(
    () => ({ play }),
    (error) => ({ play, error }),
  );
}

const sortOf = (error?: Error) => (error instanceof Violation ? error.promise : error?.name);

/** The smallest scenario that could be found which breaks the same promise as this seed's. */
export async function shrink(seed: number, error: Error): Promise<Scenario> {
  const holds = async (scenario: Scenario) => sortOf((await attempt(scenario)).error) !== sortOf(error);
  const { counterexample } = await fc.check(fc.asyncProperty(anyScenario, holds), once(seed));
  return counterexample?.[0] ?? scenarioOf(seed);
}

/** The story of a play, with its calls. Reads are left out unless they failed, or are asked for. */
export function transcriptOf({ story, rig }: Play, withReads = false): string[] {
  const { calls } = rig.sandbox;
  const lineOf = ({ at, accessKeyId, region, action, input, error }) =>
    `    ${new Date(at).toISOString().slice(8, 21)} ${accessKeyId} ${region} ${action} ${JSON.stringify(input)}${error ? ` -> ${error.code}: ${error.message}` : ""}`;
  const isShown = ({ write, error }) => withReads || write || (error && !/NotFound/.test(error.code));
  return story.flatMap(({ call, text }, at) => [
    text,
    ...calls
      .slice(call, story[at + 1]?.call)
      .filter(isShown)
      .map(lineOf),
  ]);
}
