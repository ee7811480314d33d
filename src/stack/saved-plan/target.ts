import { relative } from "node:path";
import { endpointKindOf } from "../../aws/aws.ts";
import { keyIdOf } from "../../engine/review/digests.ts";
import { type ConfigSources, keyOf } from "../../manifests/config-sources.ts";
import { digestOf, mappingIn } from "../../model/json.ts";
import type { StoreReader } from "../../model/store.ts";
import { UserError } from "../../model/user-error.ts";
import { sharedLocationOf } from "../../stores/state-url.ts";
import { type Settings, stateNameOf, statePathOf } from "../settings.ts";
import type { PlanTarget, SavedPlan } from "./format.ts";

/** Two jobs may reach AWS by different endpoints of its own. Only the origin counts, since the rest may hold a password. */
function digestOfEndpoints(urls: readonly unknown[]): string {
  const local = urls.filter((url) => typeof url === "string" && endpointKindOf(url) === "local").map(String);
  return digestOf([...new Set(local.map((url) => (URL.canParse(url) ? new URL(url).origin : "")))].sort());
}

function endpointsOfRun(options: Settings): unknown[] {
  if (options.sandbox) return [];
  const variables = Object.entries(process.env).filter(([name]) => name.startsWith("AWS_ENDPOINT_URL"));
  const own = options.endpointUrl === undefined ? variables.map(([, url]) => url) : [options.endpointUrl];
  return [...own, sharedLocationOf(statePathOf(options))?.endpoint];
}

export function targetOf(options: Settings, configSources: ConfigSources, stackId: string | undefined): PlanTarget {
  const configs = configSources.configs.filter(({ dialect }) => dialect.provider === "aws");
  const providerConfigs = configs.map((config) => {
    const url = mappingIn(mappingIn(config.spec, "endpoint"), "url");
    const { host } = mappingIn(url, "dynamic");
    return [keyOf(config), digestOfEndpoints([url.static, host && `https://service.${host}`])];
  });
  const name = stateNameOf(options);
  return {
    state: sharedLocationOf(name) ? name : relative(".", name).replaceAll("\\", "/"),
    stackId,
    sandbox: options.sandbox ?? false,
    endpoint: digestOfEndpoints(endpointsOfRun(options)),
    providerConfigs: Object.fromEntries(providerConfigs),
  };
}

function differenceOf({ target: planned, keyId }: SavedPlan, now: PlanTarget, ownKeyId?: string): string | undefined {
  if (planned.sandbox !== now.sandbox) return `${planned.sandbox ? "with" : "without"} --sandbox`;
  // A local state is known by its key, so it may be anywhere on another machine.
  const isKnownByKey = keyId !== undefined && keyId === ownKeyId;
  if (planned.state !== now.state && !isKnownByKey) return `for the state ${planned.state}, and this is ${now.state}`;
  if (planned.stackId !== undefined && planned.stackId !== now.stackId)
    return `for the stack "${planned.stackId}", and this is ${now.stackId ? `"${now.stackId}"` : "a new one"}`;
  if (keyId !== undefined && !isKnownByKey) return `for another state than the one that is now at ${now.state}`;
  if (planned.endpoint !== now.endpoint) return "with another --endpoint-url or AWS_ENDPOINT_URL";
  const own = new Map(Object.entries(now.providerConfigs));
  const [config] = Object.entries(planned.providerConfigs).find(([key, one]) => (own.get(key) ?? one) !== one) ?? [];
  return config && `with another endpoint in the ProviderConfig "${config}"`;
}

/** Throws unless the plan was made for this state and these endpoints. Accounts and regions are compared for each resource. */
export async function checkTarget(
  plan: SavedPlan,
  options: Settings,
  configSources: ConfigSources,
  store: StoreReader,
): Promise<void> {
  const metadata = await store.metadata?.();
  const difference = differenceOf(plan, targetOf(options, configSources, store.stackId), metadata && keyIdOf(metadata));
  if (difference === undefined) return;
  throw new UserError(
    `Nothing was changed: the plan ${options.plan} was made ${difference}. Use the plan's settings, or make a new plan.`,
  );
}
