import { formatDiagnostic } from "../manifests/diagnostic.ts";
import type { Loaded, LoadOptions } from "../manifests/load.ts";
import * as stack from "../stack/input.ts";
import type { Options } from "./options.ts";
import { printLog } from "./terminal.ts";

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

export function readResources(options: Options): Promise<Loaded> {
  return stack.readResources(options, PLAIN_LOG);
}
