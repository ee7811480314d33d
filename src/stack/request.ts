import type { ApplyRequest } from "../engine/apply.ts";
import { adoptionsOf } from "../engine/lifecycle/adoption-request.ts";
import type { PlanRequest } from "../engine/plan.ts";
import type { Loaded } from "../manifests/load.ts";
import { resolvePatterns } from "../model/address.ts";
import { recordsIn, type StoreReader } from "../model/store.ts";
import { shellQuoted } from "../model/text.ts";
import { nameOf, type SharedLocation, sharedLocationOf } from "../stores/state-url.ts";
import { requireProvider } from "./provider/require.ts";
import type { Settings } from "./settings.ts";

/** A plan may be posted, so a password in a URL is left out. */
function withoutPassword(url: string): string {
  return url.replace(/\/\/[^/]*@/, "//");
}

function urlOf({ table, stack, ...settings }: SharedLocation): string {
  const given = Object.entries(settings).flatMap(([name, value]) => (value ? `${name}=${withoutPassword(value)}` : []));
  return [nameOf({ table, stack }), given.join("&")].filter(Boolean).join("?");
}

function stateFlagsOf({ state, sandbox, profile, endpointUrl }: Settings): string {
  const shared = state === undefined ? undefined : sharedLocationOf(state);
  const words = [
    ...(sandbox ? ["--sandbox"] : []),
    ...(state === undefined ? [] : ["--state", shared ? urlOf(shared) : state]),
    ...(shared && profile !== undefined ? ["--profile", profile] : []),
    ...(shared && endpointUrl !== undefined ? ["--endpoint-url", withoutPassword(endpointUrl)] : []),
  ];
  return words.map((word) => ` ${shellQuoted(word)}`).join("");
}

/** What the flags of `plan` and `apply` ask for. */
export async function requestOf(
  { resources, skippedAddresses }: Pick<Loaded, "resources" | "skippedAddresses">,
  store: StoreReader,
  options: Settings,
): Promise<ApplyRequest & PlanRequest> {
  const declared = resources.map(({ address }) => address);
  const records = options.prune ? await recordsIn(store) : [];
  const remove = new Set(records.map(({ address }) => address));
  // Another run may have added one of them since the manifests were read.
  for (const address of skippedAddresses) remove.delete(address);
  const kept = new Set(declared);
  await requireProvider(
    options,
    resources,
    records.filter(({ address }) => remove.has(address) && !kept.has(address)),
  );
  const known = [...new Set([...declared, ...remove])];
  return {
    resources,
    remove,
    ...adoptionsOf(options.adopt ?? [], declared),
    allowDestroy: resolvePatterns(
      options.allowDestroy ?? [],
      known,
      options.prune ? "in the files or the state" : "in the files",
    ),
    approvals: options.approve,
    retryNow: options.retryNow,
    multiTenant: Boolean(options.operator),
    stateFlags: options.operator ? null : stateFlagsOf(options),
  };
}
