import { applyRequestOf, readApplyInput } from "../../stack/saved-plan/runs.ts";
import { execute } from "../execute.ts";
import { readResources } from "../input.ts";
import type { Options } from "../options.ts";
import { writing } from "../session.ts";
import { printLog } from "../terminal.ts";

export async function applyFiles(flags: Options): Promise<number> {
  const { options, loaded, saved } = await readApplyInput(flags, readResources, (text) => printLog([text]));
  // The review of a saved plan takes the place of the prompt.
  const yes = options.yes || saved !== undefined;
  return writing({ ...options, yes }, loaded.configSources, async (session) =>
    execute(session, await applyRequestOf(session, loaded, saved), "settled"),
  );
}
