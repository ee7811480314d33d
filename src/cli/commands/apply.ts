import { resolvePatterns } from "../../model/address.ts";
import { execute } from "../execute.ts";
import { readInput, requireResources } from "../input.ts";
import type { Options } from "../options.ts";
import { writing } from "../session.ts";

export function applyFiles(options: Options): Promise<number> {
  const { resources } = requireResources(readInput(options, "refuse"), options);
  const declared = resources.map(({ address }) => address);
  const adopt = resolvePatterns(options.adopt ?? [], declared, "in the files");
  const allowDestroy = resolvePatterns(options.allowDestroy ?? [], declared, "in the files");
  return writing(options, (session) =>
    execute(session, { resources, adopt, allowDestroy, retryNow: options.retryNow }, "settled"),
  );
}
