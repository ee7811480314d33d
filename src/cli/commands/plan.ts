import { plan } from "../../engine/plan.ts";
import { resolvePatterns } from "../../model/address.ts";
import { readInput, requireResources } from "../input.ts";
import { EXIT, type Options } from "../options.ts";
import { consentLines, leftAloneLines, placeLines, planLines } from "../render-plan.ts";
import { reading } from "../session.ts";
import { printJson, printLog, printResult } from "../terminal.ts";

export function showPlan(options: Options): Promise<number> {
  const { resources } = requireResources(readInput(options, "refuse"), options);
  const declared = resources.map(({ address }) => address);
  const adopt = resolvePatterns(options.adopt ?? [], declared, "in the files");
  return reading(options, async ({ runtime, store, stop }) => {
    const planned = await plan(runtime, store, { resources, adopt });
    stop.signal.throwIfAborted();
    printLog(placeLines(planned.places, options.sandbox));
    if (options.json) printJson({ resources: planned.resources, leftAlone: planned.leftAlone });
    else printResult([...planLines(planned), ...consentLines(planned.resources), ...leftAloneLines(planned.leftAlone)]);

    if (planned.resources.some(({ action }) => action === "blocked")) return EXIT.failed;
    const differs = planned.resources.some(({ action, changes }) => action !== "none" || changes.length > 0);
    return options.detailedExitcode && differs ? EXIT.changes : EXIT.done;
  });
}
