import type { ApplyRequest } from "../engine/apply.ts";
import { resolvePatterns } from "../model/address.ts";
import type { Resource } from "../model/resource.ts";
import type { StoreReader } from "../model/store.ts";
import type { Settings } from "./settings.ts";

/** What the flags of `plan` and `apply` ask for. */
export async function requestOf(
  resources: readonly Resource[],
  store: StoreReader,
  options: Settings,
): Promise<ApplyRequest> {
  const declared = resources.map(({ address }) => address);
  const remove = new Set(options.prune ? (await store.list()).map(({ record }) => record.address) : []);
  const known = [...new Set([...declared, ...remove])];
  return {
    resources,
    remove,
    adopt: resolvePatterns(options.adopt ?? [], declared, "in the files"),
    allowDestroy: resolvePatterns(
      options.allowDestroy ?? [],
      known,
      options.prune ? "in the files or the state" : "in the files",
    ),
    retryNow: options.retryNow,
  };
}
