import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Clock, SECOND } from "../../model/clock.ts";
import type { SendContext, StateUpdate } from "../../model/kind.ts";
import type { Operation, Write } from "./plan.ts";
import type { PrivateState, Running } from "./private-state.ts";
import { afterRun, deadRunOf } from "./state/recover.ts";
import { newerState } from "./state/state-file.ts";
import { resultOf } from "./state/unfinished.ts";
import { creationsBegun } from "./state/untracked.ts";
import type { Result, RunOptions } from "./tofu/cli.ts";
import { partitionValues } from "./tofu/variables.ts";
import type { WorkingDir } from "./working-dir/working-dir.ts";

/** OpenTofu writes its state file during an apply. Copying it to the store limits the loss if this machine dies. */
const SAVE_INTERVAL = 5 * SECOND;
const MOST_PROGRESS_LINES = 20;

/** Passes on at most a few lines a second, so that a noisy provisioner cannot flood the log. */
function throttled(clock: Clock, progress: (text: string) => void): (text: string) => void {
  let [second, lines] = [0, 0];
  return (text) => {
    const now = Math.floor(clock.now() / SECOND);
    [second, lines] = [now, now === second ? lines + 1 : 0];
    if (lines < MOST_PROGRESS_LINES) progress(text);
  };
}

async function runUnlocking(
  dir: WorkingDir,
  args: readonly string[],
  { dead }: PrivateState,
  options: RunOptions,
): Promise<Result> {
  const result = await dir.cli.run("apply", args, options);
  const { lock } = result.transcript;
  const isOursAndDead =
    lock && dead && lock.who === dead.who && lock.createdAt >= dead.from && lock.createdAt <= dead.to;
  if (!isOursAndDead || !/^\w[\w-]*$/.test(lock.id)) return result;
  options.onProgress?.(`releasing the lock ${lock.id}, which an apply of ours left when it was killed`);
  await dir.cli.capture("force-unlock", "-force", lock.id);
  return dir.cli.run("apply", args, options);
}

async function perform(
  dir: WorkingDir,
  operation: "apply" | "destroy",
  privateState: PrivateState,
  onProgress: (text: string) => void,
): Promise<Result> {
  const { folder, spec } = dir;
  const apply = ["-json", "-input=false"];
  if (operation === "apply")
    return runUnlocking(dir, [...apply, ...spec.arguments.apply, folder.plan], privateState, { onProgress });

  // An empty file of variables puts the folder on the command line, so that a destroy which outlives evenkeel can be found.
  const marker = join(folder.scratch, "destroy.tfvars.json");
  folder.write(marker, "{}");
  const [values, options] = partitionValues(spec.arguments.destroy);
  const args = [...apply, "-destroy", "-auto-approve", `-var-file=${marker}`, ...options];
  const result = await runUnlocking(dir, args, privateState, { values, onProgress });
  // A data source that has gone fails the refresh, and must not keep the rest from being destroyed.
  const failedEarly =
    result.code === 1 && result.timedOutAfter === undefined && !result.transcript.began && !result.transcript.lock;
  return failedEarly ? dir.cli.run("apply", [...args, "-refresh=false"], { values, onProgress }) : result;
}

async function push(
  dir: WorkingDir,
  before: PrivateState,
  save: (privateState: PrivateState) => Promise<void>,
): Promise<StateUpdate> {
  const privateState = { ...before, ...dir.appliedModule, location: dir.location };
  // A run that is killed after the push then recognizes the state there, and a destroy can reach it.
  await save(privateState);
  const file = join(dir.folder.scratch, "pushed.tfstate");
  dir.folder.write(file, privateState.state ?? "");
  await dir.cli.capture("state push", file).finally(() => rmSync(file));
  // A backend that was empty gives the state a lineage of its own.
  return { privateState: { ...privateState, state: undefined, lineage: undefined, backend: dir.backend } };
}

/** Runs the operation to its end, and stores whatever state it leaves, however it ends. `save` is durable when it resolves. */
export async function runOperation(
  dir: WorkingDir,
  operation: Operation,
  before: PrivateState,
  save: (privateState: PrivateState) => Promise<void>,
  { progress, plan, creates }: Pick<SendContext<unknown>, "progress"> & Pick<Write, "plan" | "creates">,
): Promise<StateUpdate> {
  const { folder, scrubber } = dir;
  const { machine } = dir.cli;
  await dir.prepare(before);
  await dir.initialise(before);
  if (operation === "push") return push(dir, before, save);

  if (plan) folder.write(folder.plan, plan);
  rmSync(folder.log, { force: true });
  // Not the engine's clock: this is compared with the time that OpenTofu writes in its lock.
  const startedAt = machine.now();
  const running: Running = {
    host: machine.hostname(),
    folder: folder.root,
    stateFile: dir.stateFile,
    startedAt,
    secretsHash: dir.secretsHash(startedAt),
    creates,
  };
  const { backend, location } = dir;
  const derived = [...new Set([...scrubber.formerlyDerived, ...scrubber.derived])];
  let privateState: PrivateState = {
    ...before,
    derived,
    running,
    backend,
    location,
    ...dir.appliedModule,
  };
  let saving = save(privateState);
  await saving;
  const stopSaving = machine.every(SAVE_INTERVAL, () => {
    const state = newerState(running.stateFile, privateState.state);
    if (state === privateState.state) return;
    privateState = { ...privateState, state };
    // If this fails, so will the last one, which is reported.
    saving = saving.then(() => save(privateState)).catch(() => undefined);
  });

  let result: Result | undefined;
  try {
    result = await perform(dir, operation, privateState, throttled(dir.clock, progress));
  } finally {
    stopSaving();
    await saving;
    const succeeded = result?.code === 0;
    const dead = succeeded
      ? undefined
      : ((result?.code === null ? deadRunOf(running, result.transcript) : undefined) ?? privateState.dead);
    await save({
      ...afterRun(privateState, running),
      dead,
      // OpenTofu saves its state before it exits with 0 or 1.
      untracked:
        result && result.code !== 0 && result.code !== 1 ? creationsBegun(running, result.transcript, true) : undefined,
      ...(succeeded && { derived: [...scrubber.derived], salt: privateState.salt ?? randomUUID() }),
      ...resultOf(privateState, succeeded, result?.transcript),
      applied: privateState.applied || (succeeded && operation === "apply"),
    });
  }
  if (result.code !== 0) throw dir.cli.failure(operation, result);
  return {};
}
