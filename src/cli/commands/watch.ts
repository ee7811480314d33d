import { formatDiagnostic } from "../../manifests/diagnostic.ts";
import { setFrontDoor } from "../../model/wording.ts";
import { keepWatching } from "../../stack/watch/watching.ts";
import { collectGarbageSooner } from "../heap.ts";
import { eventLogger, jsonLog } from "../json-log.ts";
import { EXIT, type Options } from "../options.ts";
import { writing } from "../session.ts";

export function watch(options: Options): Promise<number> {
  collectGarbageSooner();
  setFrontDoor("watch");
  return writing({ ...options, realTime: true }, undefined, async (session) => {
    const log = jsonLog(session.runtime.clock);
    await keepWatching(session, {
      diagnostic: (found) =>
        log(found.severity === "error" ? "error" : "warn", "diagnostic", { message: formatDiagnostic(found) }),
      skipped: (message) => log("info", "skipped", { message }),
      projectFile: (message) => log("info", "project-file", { message }),
      notLoaded: (message) => log("error", "not-loaded", { message }),
      claimWaiting: (address, message) => log("warn", "claim-waiting", { address, message }),
      unusedApproval: (message) => log("warn", "unused-approval", { message }),
      loaded: (set) => log("info", "loaded", set),
      removalPending: (removal) => log("warn", "removal-pending", { ...removal }),
      removalCancelled: (address, message) => log("info", "removal-cancelled", { address, message }),
      onEvent: eventLogger(log),
    });
    log("info", "stopped");
    return session.stop.signal.reason === "interrupted" ? EXIT.interrupted : EXIT.done;
  });
}
