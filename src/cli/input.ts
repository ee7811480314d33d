import { type Diagnostic, InvalidInput } from "../manifests/diagnostic.ts";
import type { LoadOptions } from "../manifests/load.ts";
import type { SkippedKind } from "../manifests/skipped.ts";
import { describeProblems } from "../model/outcome.ts";
import { count } from "../model/text.ts";
import * as stack from "../stack/input/read.ts";
import { collectGarbageSooner } from "./heap.ts";
import type { Options } from "./options.ts";
import { diagnosticLine, printLog } from "./terminal.ts";

/** Above this many resources, memory is worth more than the time that it takes to collect. */
const LARGE_STACK = 2000;

const PLAIN_LOG: stack.InputLog = {
  diagnostic: (found) => printLog([diagnosticLine(found)]),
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
export function inputSummaryOf({ diagnostics, skipped, skippedKinds, composites }: stack.Input): object {
  return { diagnostics, skipped: Object.fromEntries(skipped), skippedKinds, composites };
}

/** For a command that shows no plan, and so has no other way to say that a claim could not be rendered. */
export function refuseBlockedClaims({ claims, diagnostics }: stack.Input): void {
  const errors = (claims?.composer.claims ?? []).flatMap(({ claim, problem }) =>
    problem ? claim.document.diagnose("error", [], describeProblems([problem])) : [],
  );
  for (const error of errors) PLAIN_LOG.diagnostic(error);
  if (errors.length > 0)
    throw new InvalidInput(`${count(errors.length, "claim")} could not be rendered.`, [...diagnostics, ...errors]);
}
