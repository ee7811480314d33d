import { existsSync, statSync } from "node:fs";
import { userInfo } from "node:os";
import { basename, join, relative, resolve } from "node:path";
import { NEVER, SECOND } from "../../../model/clock.ts";
import type { FailureDetails } from "../../../model/failure.ts";
import type { Observation } from "../../../model/kind.ts";
import { retryNow } from "../../../model/wording.ts";
import type { Machine } from "../machine.ts";
import type { DeadRun, PrivateState, Running } from "../private-state.ts";
import type { KnownSecrets } from "../secrets/known-secrets.ts";
import { Transcript } from "../tofu/transcript.ts";
import { Folder } from "../working-dir/folder.ts";
import { isEmpty, newerState, parseState, readIfThere } from "./state-file.ts";
import { resultOf } from "./unfinished.ts";
import { creationsBegun, namesOf } from "./untracked.ts";

/** The process is found by its command line, not by a process id: an id is known only after the start, and may be reused. */
export function isStillRunning(machine: Machine, { folder }: Running): boolean {
  const { scratch } = new Folder(folder);
  return machine.commandLines().some((line) => line.includes(scratch) && /[\0 ]apply[\0 ]/.test(line));
}

/** A run that held the state lock, and printed neither a result nor an error, cannot have released it. */
export function deadRunOf({ host, folder, startedAt }: Running, transcript: Transcript): DeadRun | undefined {
  if (!transcript.began || transcript.hasErrors || transcript.completed) return undefined;
  return { who: `${userInfo().username}@${host}`, from: startedAt, to: statSync(new Folder(folder).log).mtimeMs };
}

/** The private state once a run has ended, with whatever state it left. */
export function afterRun(privateState: PrivateState, running: Running): PrivateState {
  const state = newerState(running.stateFile, privateState.state);
  const found = parseState(state);
  return {
    ...privateState,
    running: undefined,
    state,
    lineage: found ? (isEmpty(found) ? undefined : found.lineage) : privateState.lineage,
  };
}

/** The run with its paths updated, in case the project's folder has moved since. */
export function relocated(running: Running, parent: string): Running {
  const folder = resolve(parent, basename(running.folder));
  if (existsSync(running.folder) || !existsSync(folder)) return running;
  return { ...running, folder, stateFile: join(folder, relative(running.folder, running.stateFile)) };
}

/** Recovers the result of an apply whose evenkeel process was killed before the apply ended. */
export function recover(
  machine: Machine,
  privateState: PrivateState,
  running: Running,
  secrets: KnownSecrets,
  goal: string,
  now: number,
): Observation<never> {
  const pending = (next: PrivateState, failure?: FailureDetails): Observation<never> => {
    const resources = next.untracked?.resources ?? next.running?.creates ?? [];
    const atRisk = resources.length > 0 ? `, which may have left these untracked: ${namesOf(resources)}` : "";
    return {
      state: "pending",
      waitingFor: `the state of an earlier apply${atRisk}`,
      stateUpdate: { privateState: next, lookAgainAt: now },
      failure,
    };
  };
  if (running.host !== machine.hostname() || !existsSync(running.folder)) {
    const { reported, creates: resources = [] } = running;
    // An edit is no retry, and neither is undoing it.
    const reportedFor = running.reportedFor === goal ? goal : undefined;
    const untracked = resources.length > 0 ? { resources, reportedFor } : undefined;
    if (reported) return pending({ ...privateState, running: undefined, untracked, unfinished: [] });
    const atRisk = untracked ? `. These resources may exist, untracked: ${namesOf(resources)}` : "";
    return pending(
      { ...privateState, running: { ...running, reported: true, reportedFor: goal } },
      {
        class: "permanent",
        holdsAll: true,
        retryAt: NEVER,
        message: `An apply on ${running.host} was never seen to end. It may still be running, or have left a newer state in ${running.stateFile}${atRisk}`,
        remedy: `Ask for a retry (${retryNow("--retry-now")}) where that file is to recover it, or here to go on from the last state that was saved.`,
      },
    );
  }
  if (isStillRunning(machine, running))
    return {
      state: "pending",
      waitingFor: "an apply that an earlier run left running",
      stateUpdate: { lookAgainAt: now + SECOND },
    };

  const [transcript, log] = [new Transcript(secrets.scrubber), readIfThere(new Folder(running.folder).log)];
  for (const line of log?.split("\n") ?? []) transcript.note(line);
  const wasKilled = log !== undefined && !transcript.completed && !transcript.hasErrors;
  const next = {
    ...afterRun(privateState, running),
    dead: deadRunOf(running, transcript) ?? privateState.dead,
    untracked: wasKilled ? creationsBegun(running, transcript, transcript.started) : undefined,
    ...resultOf(privateState, transcript.completed, transcript),
    applied: privateState.applied || transcript.completed,
  };
  if (!transcript.hasErrors || transcript.interrupted) return pending(next);
  const error = secrets.isComplete()
    ? transcript.errorText
    : "its error is not shown, since it may hold a secret that evenkeel no longer has";
  return pending(next, { class: "permanent", holdsAll: true, message: `An apply failed: ${error}` });
}
