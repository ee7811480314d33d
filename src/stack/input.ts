import { catalogueFor } from "../kinds/catalogue/on-demand.ts";
import { WORKSPACE } from "../kinds/workspace/spec.ts";
import type { Catalogue } from "../manifests/catalogue.ts";
import { type Diagnostic, InvalidInput } from "../manifests/diagnostic.ts";
import { Exclusions } from "../manifests/exclusions.ts";
import { type Loaded, type LoadOptions, loadDocuments, parseSources } from "../manifests/load.ts";
import { candidateOf } from "../manifests/opt-in.ts";
import { checkGroupPattern } from "../manifests/served-groups.ts";
import { formatSkipped, howToServe, type SkippedKind } from "../manifests/skipped.ts";
import type { Source } from "../manifests/sources.ts";
import type { ResourceRecord } from "../model/record.ts";
import { closestTo } from "../model/suggest.ts";
import { UserError } from "../model/user-error.ts";
import { isProgram } from "../program/run.ts";
import { excludedFromPruning, idlePatterns, templateHint } from "./excluded.ts";
import { customKindsOf } from "./plugins.ts";
import { type Exports, exportsIn } from "./program-outputs.ts";
import { checkProjectAgainst, configNamesIn, namesOfConfig } from "./project/check-input.ts";
import type { Settings } from "./settings.ts";
import { resolveSharedNames } from "./shared-names.ts";
import { refusePruningSkipped } from "./skipped-kinds.ts";
import { gatherSources } from "./sources.ts";
import { storedRecords } from "./stored.ts";

export interface InputLog {
  diagnostic(diagnostic: Diagnostic): void;
  skipped(message: string): void;
  /** The same, for a caller that lays it out itself. */
  skippedKinds?(kinds: readonly SkippedKind[]): void;
}

export interface Input extends Loaded {
  readonly sources: readonly Source[];
  /** The files and folders that were left out. */
  readonly excluded: readonly string[];
  readonly exports: Exports;
}

/** A misspelt name would leave its resources with the wrong credentials. */
async function checkProfileOverrides(options: Settings, loaded: Loaded): Promise<void> {
  const known = configNamesIn(loaded);
  const { providerConfig } = options.project?.flags ?? options;
  const unknown = (): string | undefined => [...(providerConfig?.keys() ?? [])].find((name) => !known.includes(name));
  if (unknown() !== undefined)
    known.push(...(await storedRecords(options)).flatMap((record) => namesOfConfig(record.providerConfig)));
  const name = unknown();
  if (name === undefined) return;
  const meant = closestTo(name, known);
  throw new UserError(
    `--provider-config names "${name}", which nothing uses. ${meant ? `Did you mean "${meant}"?` : "Leave it out."}`,
  );
}

function checkServedGroups(options: Settings, catalogue: Catalogue): void {
  for (const pattern of (options.project?.flags ?? options).serve ?? []) {
    const problem = checkGroupPattern(pattern, catalogue);
    if (problem) throw new UserError(`--serve: ${problem}`);
  }
}

/** Loads the `-f` paths, reports every warning and error, and throws if there was an error. */
export async function readInput(
  options: Settings,
  otherProviderConfigs: LoadOptions["otherProviderConfigs"],
  log: InputLog,
  signal?: AbortSignal,
): Promise<Input> {
  const custom = await customKindsOf(options);
  const exclusions = new Exclusions(options.exclude);
  const read = await gatherSources(options, exclusions, signal);
  const readRecords = async (): Promise<ResourceRecord[]> => (options.offline ? [] : storedRecords(options));
  const sources = await resolveSharedNames(read.sources, readRecords, options.operator?.namespace);
  const parsed = parseSources(sources);
  const objects = parsed.flatMap(({ documents }) => documents.map(({ value }) => value));
  const catalogue = await catalogueFor(objects, custom, {
    patterns: options.serve ?? [],
    namespace: options.operator?.namespace,
    // A plugin's kind may have the same name as one of Crossplane's.
    readStored: async () =>
      new Set((await readRecords()).flatMap(({ address, manifest }) => (candidateOf(manifest) ? address : []))),
  });
  checkServedGroups(options, catalogue);
  const refused = new Map(options.workspaces === false ? [[WORKSPACE, "is refused, by --no-workspaces"]] : []);
  const settings = {
    catalogue,
    refused,
    strict: options.strict,
    missingSecrets: options.missingSecrets ?? "accept",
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
  const { exports, diagnostics: unshown } = exportsIn(sources, loaded.checkOutput);
  const diagnostics = [
    ...checkProjectAgainst(loaded, catalogue, options),
    ...idlePatterns(options, exclusions),
    ...read.diagnostics,
    ...unshown,
    ...loaded.diagnostics,
  ];
  for (const diagnostic of diagnostics) log.diagnostic(diagnostic);

  const skipped = loaded.skippedKinds.map(formatSkipped);
  log.skippedKinds?.(loaded.skippedKinds);
  const remedy = howToServe(loaded.skippedKinds, options.serve ?? []);
  if (skipped.length > 0) log.skipped(`Skipped kinds that evenkeel does not serve: ${skipped.join(", ")}.${remedy}`);
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const hint = loaded.skipped.has("Kustomization")
    ? ' If some are patches, pipe "kustomize build" into -f - instead.'
    : "";
  if (errors.length > 0)
    throw new InvalidInput(
      `The manifests have ${errors.length} ${errors.length === 1 ? "error" : "errors"}. Nothing was done.${hint}${templateHint(options, exclusions, sources, errors)}`,
      diagnostics,
    );
  await checkProfileOverrides(options, loaded);
  return { ...loaded, diagnostics, sources, exports, excluded: exclusions.paths };
}

/** Excluded paths are read only here, and only if the state has something to prune. */
async function refusePruningExcluded(
  options: Settings,
  { resources, diagnostics, excluded }: Input,
  log: InputLog,
): Promise<void> {
  if (!options.prune || excluded.length === 0) return;
  const pruned = new Set((await storedRecords(options)).map(({ address }) => address));
  for (const { address } of resources) pruned.delete(address);
  const errors = await excludedFromPruning(pruned, excluded, await customKindsOf(options));
  for (const error of errors) log.diagnostic(error);
  if (errors.length > 0)
    throw new InvalidInput("--prune does not remove what an excluded file declares. Nothing was done.", [
      ...diagnostics,
      ...errors,
    ]);
}

/** An empty set of manifests is nearly always a wrong path, or a failed command before a pipe. */
export async function readResources(options: Settings, log: InputLog, signal?: AbortSignal): Promise<Input> {
  // The operator's objects have their Secrets in the cluster.
  const missingSecrets = options.allowMissingSecrets || options.operator ? "warn" : "refuse";
  const loaded = await readInput({ ...options, missingSecrets }, "refuse", log, signal);
  await refusePruningExcluded(options, loaded, log);
  await refusePruningSkipped(options, loaded);
  const isFromFiles = options.file?.length && options.file.every((path) => path !== "-" && !isProgram(path));
  if (loaded.resources.length > 0 || (options.prune && !options.realTime && isFromFiles)) return loaded;
  throw new InvalidInput(
    `No resource that evenkeel serves was found in ${options.file?.join(", ") || "what was declared"}.`,
    loaded.diagnostics,
  );
}
