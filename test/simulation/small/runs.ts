// One run of evenkeel on the stack suite's rig, with whatever goes wrong in it.
import { UserError } from "../../../src/model/user-error.ts";
import type { RunOptions } from "../../support/rig.ts";
import type { FaultyRig } from "../stack/faulty-rig.ts";
import type { Mishaps } from "./arbitraries.ts";
import type { Chronicle } from "./chronicle.ts";

interface Ended<Result> {
  /** Undefined if the run was killed, or failed as a whole. */
  result?: Result;
  error?: Error;
  /** Whether nothing went wrong. */
  isCalm: boolean;
}

export async function runWith<Result>(
  rig: FaultyRig,
  chronicle: Chronicle,
  { fault, crash, storeFault }: Mishaps,
  run: (options: RunOptions & { stop: AbortController }) => Promise<Result>,
): Promise<Ended<Result>> {
  const [stop, startedAt] = [chronicle.newStop(), rig.clock.now()];
  rig.beginRun({ faults: fault ? [fault] : [], storeFault });
  const ended = await run({
    stop,
    killAt: crash && "point" in crash ? crash.point : undefined,
    killAfter: ({ write }) =>
      write && crash !== undefined && "afterWrite" in crash && rig.writes - 1 === crash.afterWrite,
    onEvent: (event) => chronicle.tellOutcome(event),
  }).then(
    (result) => ({ result }),
    (error) => {
      if (stop.signal.aborted || (error instanceof UserError && rig.hasHadFault)) return { error };
      throw error;
    },
  );
  chronicle.check();
  if (stop.signal.aborted) {
    chronicle.count("crash");
    chronicle.tell("it was killed");
    return { ...ended, result: undefined, isCalm: false };
  }
  // A scripted failure may strike a later run than the one that asked for it.
  const hasFailed = rig.sandbox.cloudRequests().some((one) => one.status === "FAILED" && one.changedAt >= startedAt);
  return { ...ended, isCalm: !rig.hasHadFault && !hasFailed };
}
