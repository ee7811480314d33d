import type { Caller } from "../../src/model/api.ts";
import type { KindRegistry } from "../../src/model/kind-registry.ts";

const caller: Caller = { signal: new AbortController().signal, idle: (work) => work, read: (_api, send) => send() };

/** Calls a kind's listing outside a run. */
export async function listingOf(kinds: KindRegistry, name: string, region?: string) {
  await kinds.load([name]);
  const [kind, spec] = [kinds.require(name), { region }];
  return {
    actions: kind.listingActions?.(spec) ?? [],
    list: () => kind.listObjectNames?.({ spec, providerConfig: "default", caller }),
  };
}
