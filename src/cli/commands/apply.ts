import { applyRequestOf, savedPlanOf } from "../../stack/saved-plan/runs.ts";
import { execute } from "../execute.ts";
import { readResources } from "../input.ts";
import type { Options } from "../options.ts";
import { writing } from "../session.ts";

export async function applyFiles(options: Options): Promise<number> {
  const loaded = await readResources(options);
  const saved = await savedPlanOf(options, loaded);
  // The review of a saved plan takes the place of the prompt.
  const yes = options.yes || saved !== undefined;
  return writing({ ...options, yes }, loaded.configSources, async (session) =>
    execute(session, await applyRequestOf(session, loaded, saved), "settled"),
  );
}
