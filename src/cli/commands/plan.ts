import { plan } from "../../engine/plan.ts";
import { requestOf } from "../../stack/request.ts";
import { readResources } from "../input.ts";
import { EXIT, type Options } from "../options.ts";
import { graphLines } from "../render-graph.ts";
import { markdownLines } from "../render-markdown.ts";
import { consentLines, leftAloneLines, placeLines, planLines } from "../render-plan.ts";
import { reading } from "../session.ts";
import { printJson, printLog, printResult } from "../terminal.ts";

export async function showPlan(flags: Options): Promise<number> {
  const options = flags.cluster
    ? { ...flags, operator: (await import("../cluster.ts")).operatorStateOf(flags) }
    : flags;
  const { resources, companions } = await readResources(options);
  if (options.graph) {
    printResult(graphLines(resources));
    return EXIT.done;
  }
  return reading(options, companions, async ({ runtime, store, stop }) => {
    const planned = await plan(runtime, store, await requestOf(resources, store, options));
    stop.signal.throwIfAborted();
    printLog(placeLines(planned.places, options.sandbox));
    if (options.json) printJson({ resources: planned.resources, leftAlone: planned.leftAlone });
    else if (options.markdown) printResult(markdownLines(planned, options.sandbox));
    else printResult([...planLines(planned), ...consentLines(planned.resources), ...leftAloneLines(planned.leftAlone)]);

    if (planned.resources.some(({ action }) => action === "blocked")) return EXIT.failed;
    const differs = planned.resources.some(({ action, changes }) => action !== "none" || changes.length > 0);
    return options.detailedExitcode && differs ? EXIT.changes : EXIT.done;
  });
}
