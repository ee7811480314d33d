import { formatDiagnostic } from "../manifests/diagnostic.ts";
import type { Loaded, LoadOptions } from "../manifests/load.ts";
import * as stack from "../stack/input.ts";
import { collectGarbageSooner } from "./heap.ts";
import type { Options } from "./options.ts";
import { printLog } from "./terminal.ts";

/** Above this many resources, memory is worth more than the time that it takes to collect. */
const LARGE_STACK = 2000;

const PLAIN_LOG: stack.InputLog = {
  diagnostic: (found) =>
    printLog([{ text: formatDiagnostic(found), style: found.severity === "error" ? "red" : "yellow" }]),
  skipped: (message) => printLog([message]),
};

export function readInput(
  options: Options,
  otherProviderConfigs: LoadOptions["otherProviderConfigs"],
): ReturnType<typeof stack.readInput> {
  return stack.readInput(options, otherProviderConfigs, PLAIN_LOG);
}

export async function readResources(options: Options): Promise<Loaded> {
  const loaded = await stack.readResources(options, PLAIN_LOG);
  if (loaded.resources.length > LARGE_STACK) collectGarbageSooner();
  return loaded;
}
