import { destructionOf } from "../../stack/destruction.ts";
import { existingState } from "../../stack/state/stored.ts";
import { execute } from "../execute.ts";
import { readInput } from "../input.ts";
import type { Options } from "../options.ts";
import { writing } from "../session.ts";
import { warnOfUnmatched } from "../unmatched-patterns.ts";

export async function destroy(patterns: readonly string[], options: Options): Promise<number> {
  const { resources: files, configSources } = await readInput(options, "refuse");
  await existingState(options);
  return writing(options, configSources, async (session) => {
    if (patterns.some((pattern) => pattern.includes("*"))) {
      const stored = (await session.store.list()).map(({ record }) => record.address);
      warnOfUnmatched(patterns, stored);
    }
    return execute(session, await destructionOf(patterns, files, session), "removed");
  });
}
