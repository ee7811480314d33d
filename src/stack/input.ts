import { catalogueFor } from "../kinds/catalogue/on-demand.ts";
import { WORKSPACE } from "../kinds/workspace/spec.ts";
import { keyOf, nameIn } from "../manifests/config-sources.ts";
import { type Diagnostic, InvalidInput } from "../manifests/diagnostic.ts";
import { type Loaded, type LoadOptions, loadDocuments, parseSources } from "../manifests/load.ts";
import { formatSkipped, type SkippedKind } from "../manifests/skipped.ts";
import type { Source } from "../manifests/sources.ts";
import { closestTo } from "../model/suggest.ts";
import { UserError } from "../model/user-error.ts";
import { isProgram } from "../program/run.ts";
import { customKindsOf } from "./plugins.ts";
import type { Settings } from "./settings.ts";
import { gatherSources } from "./sources.ts";
import { storedRecords } from "./stored.ts";

export interface InputLog {
  diagnostic(diagnostic: Diagnostic): void;
  skipped(message: string): void;
  /** The same, for a caller that lays it out itself. */
  skippedKinds?(kinds: readonly SkippedKind[]): void;
}

/** A misspelt name would leave its resources with the wrong credentials. */
async function checkProfileOverrides(options: Settings, { resources, configSources }: Loaded): Promise<void> {
  const namesOf = (key: string): string[] => [key.replace(/@.*/, ""), nameIn(key).name];
  const known = [...resources.map(({ providerConfig }) => providerConfig), ...configSources.configs.map(keyOf)].flatMap(
    namesOf,
  );
  const unknown = (): string | undefined =>
    [...(options.providerConfig?.keys() ?? [])].find((name) => !known.includes(name));
  if (unknown() !== undefined)
    known.push(...(await storedRecords(options)).flatMap(({ providerConfig }) => namesOf(providerConfig)));
  const name = unknown();
  if (name === undefined) return;
  const meant = closestTo(name, known);
  throw new UserError(
    `--provider-config names "${name}", which nothing uses. ${meant ? `Did you mean "${meant}"?` : "Leave it out."}`,
  );
}

/** Loads the `-f` paths, reports every warning and error, and throws if there was an error. */
export async function readInput(
  options: Settings,
  otherProviderConfigs: LoadOptions["otherProviderConfigs"],
  log: InputLog,
  signal?: AbortSignal,
): Promise<Loaded & { readonly sources: readonly Source[] }> {
  const custom = await customKindsOf(options);
  const read = await gatherSources(options, signal);
  const parsed = parseSources(read.sources);
  const objects = parsed.flatMap(({ documents }) => documents.map(({ value }) => value));
  const catalogue = await catalogueFor(objects, custom);
  const refused = new Map(options.workspaces === false ? [[WORKSPACE, "is refused, by --no-workspaces"]] : []);
  const settings = {
    catalogue,
    refused,
    strict: options.strict,
    inCluster: options.operator !== undefined,
    namespace: options.operator?.namespace,
    profileOverrides: [...(options.providerConfig?.keys() ?? [])],
    otherProviderConfigs: options.sandbox ? "accept" : otherProviderConfigs,
  } as const;
  let hadChoice = false;
  const noteChoice = (): [] => {
    hadChoice = true;
    return [];
  };
  let loaded = loadDocuments(parsed, { ...settings, earlierDependencies: noteChoice });
  // The state is read only when some selector has several matches, to keep the one that it took before.
  if (hadChoice) {
    const earlier = new Map((await storedRecords(options)).map(({ address, dependsOn }) => [address, dependsOn]));
    loaded = loadDocuments(parsed, { ...settings, earlierDependencies: (address) => earlier.get(address) ?? [] });
  }
  const diagnostics = [...read.diagnostics, ...loaded.diagnostics];
  for (const diagnostic of diagnostics) log.diagnostic(diagnostic);

  const skipped = loaded.skippedKinds.map(formatSkipped);
  log.skippedKinds?.(loaded.skippedKinds);
  if (skipped.length > 0) log.skipped(`Skipped kinds that evenkeel does not serve: ${skipped.join(", ")}.`);
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  const hint = loaded.skipped.has("Kustomization")
    ? ' If some are patches, pipe "kustomize build" into -f - instead.'
    : "";
  if (errors > 0)
    throw new InvalidInput(
      `The manifests have ${errors} ${errors === 1 ? "error" : "errors"}. Nothing was done.${hint}`,
      diagnostics,
    );
  await checkProfileOverrides(options, loaded);
  return { ...loaded, diagnostics, sources: read.sources };
}

/** An empty set of manifests is nearly always a wrong path, or a failed command before a pipe. */
export async function readResources(options: Settings, log: InputLog, signal?: AbortSignal): Promise<Loaded> {
  const loaded = await readInput(options, "refuse", log, signal);
  const isFromFiles = options.file?.length && options.file.every((path) => path !== "-" && !isProgram(path));
  if (loaded.resources.length > 0 || (options.prune && !options.realTime && isFromFiles)) return loaded;
  throw new InvalidInput(
    `No resource that evenkeel serves was found in ${options.file?.join(", ") || "what was declared"}.`,
    loaded.diagnostics,
  );
}
