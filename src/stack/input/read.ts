import type { Composed } from "../../compose/composer.ts";
import type { CompositeReport } from "../../compose/load/report.ts";
import type { Catalogue } from "../../manifests/catalogue.ts";
import { type Diagnostic, formatDiagnostic, InvalidInput } from "../../manifests/diagnostic.ts";
import { Exclusions } from "../../manifests/exclusions.ts";
import { type Loaded, type LoadOptions, parseSources } from "../../manifests/load.ts";
import { checkGroupPattern } from "../../manifests/served-groups.ts";
import { formatSkipped, howToCompose, howToServe, type SkippedKind } from "../../manifests/skipped.ts";
import type { Source } from "../../manifests/sources.ts";
import type { Address } from "../../model/address.ts";
import { closestTo } from "../../model/suggest.ts";
import { count } from "../../model/text.ts";
import { UserError } from "../../model/user-error.ts";
import { isProgram } from "../../program/run.ts";
import type { Claims } from "../compose/claims.ts";
import { unrenderedAddresses } from "../compose/unrendered.ts";
import { type Exports, exportsIn } from "../program-outputs.ts";
import { checkProjectAgainst, configNamesIn, namesOfConfig } from "../project/check-input.ts";
import { givenFlagsOf, type Settings } from "../settings.ts";
import { recordsUnlessOffline, storedRecords, withOneRead } from "../state/stored.ts";
import { excludedFromPruning, idlePatterns, templateHint } from "./excluded.ts";
import { loadPlain, manifestLoaderOf } from "./loader.ts";
import { customKindsOf } from "./plugins.ts";
import { resolveSharedNames } from "./shared-names.ts";
import { refusePruningSkipped } from "./skipped-kinds.ts";
import { gatherSources } from "./sources.ts";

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
  /** Under `--prune`: the composed resources in the state whose claims were skipped. */
  readonly unrendered: readonly Address[];
  /** With `--compose`. The resources are then provisional until `claims.prepare` has asked AWS. */
  readonly claims?: Claims;
  readonly composites?: readonly CompositeReport[];
}

/** A misspelt name would leave its resources with the wrong credentials. */
async function checkProfileOverrides(options: Settings, loaded: Loaded): Promise<void> {
  const known = configNamesIn(loaded);
  const { providerConfig } = givenFlagsOf(options);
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
  for (const pattern of givenFlagsOf(options).serve ?? []) {
    const problem = checkGroupPattern(pattern, catalogue);
    if (problem) throw new UserError(`--serve: ${problem}`);
  }
}

/** Loads the `-f` paths, reports every warning and error, and throws if there was an error. */
export function readInput(
  options: Settings,
  otherProviderConfigs: LoadOptions["otherProviderConfigs"],
  log: InputLog,
  signal?: AbortSignal,
): Promise<Input> {
  return withOneRead(options, (shared) => load(shared, otherProviderConfigs, log, signal));
}

async function load(
  options: Settings,
  otherProviderConfigs: LoadOptions["otherProviderConfigs"],
  log: InputLog,
  signal?: AbortSignal,
): Promise<Input> {
  if (options.function?.size && !options.compose) throw new UserError("--function needs --compose.");
  const custom = await customKindsOf(options);
  const exclusions = new Exclusions(options.exclude);
  const read = await gatherSources(options, exclusions, signal);
  const sources = await resolveSharedNames(
    read.sources,
    () => recordsUnlessOffline(options),
    options.operator?.namespace,
  );
  const parsed = parseSources(sources);
  const loader = manifestLoaderOf(options, otherProviderConfigs, custom);
  const claims = options.compose
    ? await (await import("../compose/claims.ts")).Claims.open(options, parsed, loader, log, signal)
    : undefined;
  const loaded = claims?.loaded ?? (await loadPlain(parsed, loader));
  const { catalogue } = loaded;
  checkServedGroups(options, catalogue);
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
  const remedy = howToServe(loaded.skippedKinds, options.serve ?? []) + howToCompose(loaded.skippedKinds);
  if (skipped.length > 0) log.skipped(`Skipped kinds that evenkeel does not serve: ${skipped.join(", ")}.${remedy}`);
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const hint = loaded.skipped.has("Kustomization")
    ? ' If some are patches, pipe "kustomize build" into -f - instead.'
    : "";
  if (errors.length > 0)
    throw new InvalidInput(
      `The manifests have ${count(errors.length, "error")}. Nothing was done.${hint}${templateHint(options, exclusions, sources, errors)}`,
      diagnostics,
    );
  await checkProfileOverrides(options, loaded);
  const unrendered = await unrenderedAddresses(options, parsed, claims?.addresses);
  const skippedAddresses = new Set([...loaded.skippedAddresses, ...unrendered]);
  return { ...loaded, diagnostics, skippedAddresses, unrendered, sources, exports, excluded: exclusions.paths, claims };
}

/** The input with a later rendering of its claims. */
export function withRendering<Given extends Input>(input: Given, rendered: Composed | undefined): Given {
  if (!rendered) return input;
  const diagnostics = new Map(
    [...input.diagnostics, ...rendered.diagnostics].map((one) => [formatDiagnostic(one), one]),
  );
  const skippedAddresses = new Set([...rendered.skippedAddresses, ...input.unrendered]);
  return { ...input, ...rendered, diagnostics: [...diagnostics.values()], skippedAddresses };
}

/** Excluded paths are read only here, and only if the state has something to prune. */
async function refusePruningExcluded(
  options: Settings,
  { resources, skippedAddresses, diagnostics, excluded }: Input,
  log: InputLog,
): Promise<void> {
  if (!options.prune || excluded.length === 0) return;
  const declared = new Set([...resources.map(({ address }) => address), ...skippedAddresses]);
  const pruned = (await storedRecords(options)).filter(({ address }) => !declared.has(address));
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
  const loaded = await withOneRead({ ...options, missingSecrets }, async (shared) => {
    const input = await load(shared, "refuse", log, signal);
    await refusePruningExcluded(shared, input, log);
    await refusePruningSkipped(shared, input);
    return input;
  });
  const isFromFiles = options.file?.length && options.file.every((path) => path !== "-" && !isProgram(path));
  if (loaded.resources.length > 0 || loaded.composites?.length || (options.prune && !options.realTime && isFromFiles))
    return loaded;
  throw new InvalidInput(
    `No resource that evenkeel serves was found in ${options.file?.join(", ") || "what was declared"}.`,
    loaded.diagnostics,
  );
}
