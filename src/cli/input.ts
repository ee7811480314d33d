import { catalogue } from "../kinds/registry.ts";
import { formatDiagnostic } from "../manifests/diagnostic.ts";
import { type Loaded, type LoadOptions, loadManifests } from "../manifests/load.ts";
import { readSources } from "../manifests/sources.ts";
import type { Options } from "./options.ts";
import { count, InvalidInput, printLog } from "./terminal.ts";

/** Loads the `-f` paths, prints every warning and error, and throws if there was an error. */
export function readInput(options: Options, otherProviderConfigs: LoadOptions["otherProviderConfigs"]): Loaded {
  const read = readSources(options.file ?? []);
  const loaded = loadManifests(read.sources, {
    catalogue,
    otherProviderConfigs: options.sandbox ? "accept" : otherProviderConfigs,
  });
  const diagnostics = [...read.diagnostics, ...loaded.diagnostics];
  printLog(diagnostics.map((d) => ({ text: formatDiagnostic(d), style: d.severity === "error" ? "red" : "yellow" })));

  const skipped = [...loaded.skipped].map(([kind, amount]) => `${amount} ${kind}`);
  if (skipped.length > 0) printLog([`Skipped kinds that evenkeel does not serve: ${skipped.join(", ")}.`]);
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  if (errors > 0)
    throw new InvalidInput(`The manifests have ${count(errors, "error")}. Nothing was done.`, diagnostics);
  return { ...loaded, diagnostics };
}

/** An empty set of manifests is nearly always a wrong path, or a failed command before a pipe. */
export function requireResources(loaded: Loaded, options: Options): Loaded {
  if (loaded.resources.length > 0) return loaded;
  throw new InvalidInput(
    `No resource that evenkeel serves was found in ${options.file?.join(", ")}.`,
    loaded.diagnostics,
  );
}
