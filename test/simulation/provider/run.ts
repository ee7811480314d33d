// One `plan` or `apply`, with the real engine, kind, pool, router and journal.
import { Accounts } from "../../../src/aws/accounts.ts";
import { type ApplyRequest, apply } from "../../../src/engine/apply.ts";
import { plan } from "../../../src/engine/plan.ts";
import { implementationOf } from "../../../src/kinds/catalogue/catalogue.ts";
import { catalogueFor } from "../../../src/kinds/catalogue/on-demand.ts";
import { loadProviderDefinitions } from "../../../src/kinds/provider/catalogue/kinds.ts";
import { ProviderPool } from "../../../src/kinds/provider/process/pool.ts";
import { formatDiagnostic } from "../../../src/manifests/diagnostic.ts";
import { loadManifests } from "../../../src/manifests/load.ts";
import { KindRegistry } from "../../../src/model/kind-registry.ts";
import { ENDPOINT } from "../../../src/testing/rig.ts";
import type { EvenkeelProcess } from "../evenkeel-process.ts";
import { manifestsIn, REGION } from "./declared.ts";
import type { Network } from "./network.ts";
import { ScriptedProvider } from "./scripted-provider.ts";
import { TYPES } from "./types.ts";

// All is loaded beforehand, since the virtual clock would not wait for an import.
await import("../../../src/kinds/provider/process/aws-provider.ts");
const catalogue = await catalogueFor(manifestsIn(Object.fromEntries(Object.keys(TYPES).map((slot) => [slot, {}]))));
const definitions = await loadProviderDefinitions(({ name }) => Object.values(TYPES).some(({ kind }) => kind === name));

export function resourcesIn(manifests: object[]) {
  if (manifests.length === 0) return [];
  const sources = [{ file: "test.yaml", text: JSON.stringify(manifests) }];
  const { resources, diagnostics } = loadManifests(sources, { catalogue, otherProviderConfigs: "accept" });
  if (diagnostics.length > 0) throw new Error(diagnostics.map(formatDiagnostic).join("\n"));
  return resources;
}

interface Options {
  onlyPlans: boolean;
  ownerTag: boolean;
  onRequest: ScriptedProvider["onRequest"];
}

/** Undefined if the run was cut short. */
export async function runEvenkeel(process: EvenkeelProcess, network: Network, request: ApplyRequest, options: Options) {
  const { clock, store, stop } = process;
  const accounts = new Accounts({
    ...{ clock, endpointUrl: ENDPOINT, homeRegion: REGION, inProcess: true, stop: stop.signal },
    credentials: { accessKeyId: "evenkeel", secretAccessKey: "test" },
    requestHandler: network,
  });
  const launch = async (_options, _aws, router) =>
    Object.assign(new ScriptedProvider(router, network, clock), { onRequest: options.onRequest });
  const providers = new ProviderPool({ cacheFolder: "", launch });
  const kinds = new KindRegistry(async (name) =>
    implementationOf(
      definitions.find((one) => one.name === name),
      accounts,
      { providers },
    ),
  );
  const running = (options.onlyPlans ? plan : apply)(process.runtime(kinds, options.ownerTag), store, request);
  return process.run(running).finally(() => providers.close());
}
