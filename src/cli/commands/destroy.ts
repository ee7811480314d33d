import { destructionOf } from "../../stack/destruction.ts";
import { existingState } from "../../stack/stored.ts";
import { execute } from "../execute.ts";
import { readInput } from "../input.ts";
import type { Options } from "../options.ts";
import { writing } from "../session.ts";

export async function destroy(patterns: readonly string[], options: Options): Promise<number> {
  const { resources: files, configSources } = await readInput(options, "refuse");
  await existingState(options);
  // Someone who gives a digest means that loss and no other, so the command is then no consent by itself.
  const exact = (options.project?.flags ?? options).approve && { allowDestroy: undefined, approvals: options.approve };
  return writing(options, configSources, async (session) =>
    execute(session, { ...(await destructionOf(patterns, files, session)), ...exact }, "removed"),
  );
}
