import { type Diagnostic, formatDiagnostic } from "../manifests/diagnostic.ts";
import type { Loaded, LoadOptions } from "../manifests/load.ts";
import type { SkippedKind } from "../manifests/skipped.ts";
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

/** The diagnostics and the skipped kinds so far. */
export interface InputFindings {
  readonly diagnostics: Diagnostic[];
  skippedKinds: readonly SkippedKind[];
}

/** `findings` is filled in even if the input is refused. */
export async function readResources(options: Options, findings?: InputFindings): Promise<stack.Input> {
  const settings = { ...options, offline: options.graph };
  const loaded = await stack.readResources(settings, {
    ...PLAIN_LOG,
    diagnostic: (found) => {
      findings?.diagnostics.push(found);
      PLAIN_LOG.diagnostic(found);
    },
    skippedKinds: (kinds) => {
      if (findings) findings.skippedKinds = kinds;
    },
  });
  if (loaded.resources.length > LARGE_STACK) collectGarbageSooner();
  return loaded;
}

/** The members that `validate --json` and `plan --json` have in common. */
export function inputSummaryOf({ diagnostics, skipped, skippedKinds }: Loaded): object {
  return { diagnostics, skipped: Object.fromEntries(skipped), skippedKinds };
}
