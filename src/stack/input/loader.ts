// How the flags decide which kinds are served, and what is refused.

import { catalogueFor } from "../../kinds/catalogue/on-demand.ts";
import { WORKSPACE } from "../../kinds/workspace/spec.ts";
import type { Catalogue } from "../../manifests/catalogue.ts";
import { type Loaded, type LoadOptions, loadDocuments, type ParsedSource } from "../../manifests/load.ts";
import type { ManifestLoader } from "../../manifests/loader.ts";
import { candidateOf } from "../../manifests/opt-in.ts";
import type { CustomKind } from "../../program/custom-kind.ts";
import type { Settings } from "../settings.ts";
import { recordsUnlessOffline, storedRecords } from "../state/stored.ts";

export function manifestLoaderOf(
  options: Settings,
  otherProviderConfigs: LoadOptions["otherProviderConfigs"],
  custom: readonly CustomKind[],
): ManifestLoader {
  const namespace = options.operator?.namespace;
  const settings = {
    refused: new Map(options.workspaces === false ? [[WORKSPACE, "is refused, by --no-workspaces"]] : []),
    strict: options.strict,
    missingSecrets: options.missingSecrets ?? "accept",
    inCluster: options.operator !== undefined,
    namespace,
    profileOverrides: [...(options.providerConfig?.keys() ?? [])],
    otherProviderConfigs: options.sandbox ? "accept" : otherProviderConfigs,
  } as const;
  // A plugin's kind may have the same name as one of Crossplane's.
  const readStored = async (): Promise<Set<string>> =>
    new Set(
      (await recordsUnlessOffline(options)).flatMap(({ address, manifest }) => (candidateOf(manifest) ? address : [])),
    );
  return {
    namespace,
    catalogueFor: (objects) => catalogueFor(objects, custom, { patterns: options.serve ?? [], namespace, readStored }),
    load: async (parsed, catalogue) => {
      let hadChoice = false;
      const noteChoice = (): [] => {
        hadChoice = true;
        return [];
      };
      const loaded = loadDocuments(parsed, { ...settings, catalogue, earlierDependencies: noteChoice });
      if (!hadChoice) return loaded;
      // The state is read only when some selector has several matches, to keep the one that it took before.
      const earlier = new Map((await storedRecords(options)).map(({ address, dependsOn }) => [address, dependsOn]));
      return loadDocuments(parsed, {
        ...settings,
        catalogue,
        earlierDependencies: (address) => earlier.get(address) ?? [],
      });
    },
  };
}

export async function loadPlain(
  parsed: readonly ParsedSource[],
  loader: ManifestLoader,
): Promise<Loaded & { readonly catalogue: Catalogue }> {
  const catalogue = await loader.catalogueFor(parsed.flatMap(({ documents }) => documents.map(({ value }) => value)));
  return { ...(await loader.load(parsed, catalogue)), catalogue };
}
