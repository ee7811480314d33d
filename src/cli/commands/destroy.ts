import { existsSync } from "node:fs";
import { type Address, resolvePatterns } from "../../model/address.ts";
import type { Resource } from "../../model/resource.ts";
import { UserError } from "../../model/user-error.ts";
import { execute } from "../execute.ts";
import { readInput } from "../input.ts";
import { type Options, statePathOf } from "../options.ts";
import { writing } from "../session.ts";

/** `kubectl delete -f` deletes what is in the files. Someone who expects that here must not lose everything else. */
function refuseMistakenScope(files: readonly Resource[], stored: readonly Address[]): void {
  const declared = new Set(files.map(({ address }) => address));
  const others = stored.filter((address) => !declared.has(address));
  if (declared.size === 0 || others.length === 0) return;
  throw new UserError(
    `-f does not choose what to destroy, and the state also holds ${others.slice(0, 5).join(", ")}. ` +
      "Name the addresses to destroy, or '*' for all of them.",
  );
}

export function destroy(patterns: readonly string[], options: Options): Promise<number> {
  const files = readInput(options, "refuse").resources;
  const path = statePathOf(options);
  if (!existsSync(path))
    throw new UserError(`There is no state at ${path}, so nothing is known to destroy. Check --state.`);
  return writing(options, async (session) => {
    const stored = (await session.store.list()).map(({ record }) => record.address);
    if (patterns.length === 0) refuseMistakenScope(files, stored);
    const remove = patterns.length > 0 ? resolvePatterns(patterns, stored, `in the state ${path}`) : new Set(stored);
    // The command itself is the consent.
    return execute(session, { resources: [], remove, allowDestroy: remove, retryNow: options.retryNow }, "removed");
  });
}
