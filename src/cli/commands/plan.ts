import { messageOf, UserError } from "../../model/user-error.ts";
import { setFrontDoor } from "../../model/wording.ts";
import { exportWarnings } from "../../stack/program-outputs.ts";
import { summaryOfApprovals } from "../../stack/results.ts";
import { planAndSave } from "../../stack/saved-plan/runs.ts";
import { type InputFindings, inputSummaryOf, readResources } from "../input.ts";
import { EXIT, type Options, type StateOptions } from "../options.ts";
import { consentLines, unusedApprovalLines } from "../render/consent.ts";
import { graphLines } from "../render/graph.ts";
import { markdownErrorLines, markdownLines } from "../render/markdown.ts";
import { leftAloneLines, locationLines, planLines } from "../render/plan.ts";
import { reading } from "../session.ts";
import { printJson, printLog, printResult, warningLines } from "../terminal.ts";

async function printPlan(flags: StateOptions, findings: InputFindings): Promise<number> {
  if (flags.namespace !== undefined && !flags.cluster) throw new UserError("--namespace needs --cluster.");
  const options = flags.cluster
    ? { ...flags, operator: (await import("../cluster.ts")).operatorStateOf(flags) }
    : flags;
  const loaded = await readResources(
    { ...options, allowMissingSecrets: options.allowMissingSecrets || options.graph },
    findings,
  );
  const { resources, configSources } = loaded;
  if (options.graph) {
    printResult(graphLines(resources));
    return EXIT.done;
  }
  if (options.cluster) setFrontDoor("clusterPlan");
  return reading(options, configSources, async (session) => {
    const planned = await planAndSave(session, loaded);
    session.stop.signal.throwIfAborted();
    const { composites } = planned.input;
    printLog(locationLines(planned.locations, options.sandbox));
    if (options.json)
      printJson({
        resources: planned.resources,
        leftAlone: planned.leftAlone,
        ...summaryOfApprovals(planned),
        ...inputSummaryOf(planned.input),
      });
    else if (options.markdown) printResult(markdownLines({ ...planned, composites }, findings, options));
    else
      printResult([
        ...planLines(planned, composites),
        ...consentLines(planned.resources, options, composites),
        ...leftAloneLines(planned.leftAlone),
      ]);
    printLog(unusedApprovalLines(planned));
    printLog(warningLines([...exportWarnings(session.runtime, planned.input, planned), ...(planned.warnings ?? [])]));
    if (options.out !== undefined) printLog([`Saved the plan. To apply it, pass --plan ${options.out} to apply.`]);

    if (planned.resources.some(({ action }) => action === "blocked")) return EXIT.failed;
    if (composites?.some(({ problems }) => problems.length > 0)) return EXIT.failed;
    const differs =
      planned.resources.some(({ action, changes }) => action !== "none" || changes.length > 0) ||
      composites?.some(({ deletions, waitingFor }) => deletions.length + waitingFor.length > 0);
    return options.detailedExitcode && differs ? EXIT.changes : EXIT.done;
  });
}

/** With `--markdown`, a failure is printed as Markdown too: an empty comment would read as a plan with no changes. */
export async function showPlan(options: Options): Promise<number> {
  const findings: InputFindings = { diagnostics: [], skippedKinds: [] };
  if (!options.markdown) return printPlan(options, findings);
  try {
    const status = await printPlan(options, findings);
    if (status === EXIT.interrupted) printResult(markdownErrorLines("The run was interrupted.", findings));
    return status;
  } catch (error) {
    printResult(markdownErrorLines(messageOf(error), findings));
    throw error;
  }
}
