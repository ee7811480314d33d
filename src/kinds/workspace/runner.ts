import pLimit, { type LimitFunction } from "p-limit";
import type { Tally } from "../../aws/aws.ts";
import type { Caller } from "../../model/api.ts";
import type { Clock } from "../../model/clock.ts";
import { Failure } from "../../model/failure.ts";
import type { Observation, SendContext, StateUpdate } from "../../model/kind.ts";
import { isKnown } from "../../model/values.ts";
import type { LeftState, WorkspaceHost } from "./host.ts";
import { thisMachine } from "./machine.ts";
import {
  goalOf,
  type LiveWorkspace,
  observeFromPrivateState,
  observeWithTool,
  type Request,
  refToFetch,
} from "./observe.ts";
import type { Write } from "./plan.ts";
import { type PrivateState, privateStateOf, specToDestroyWith } from "./private-state.ts";
import { runOperation } from "./run.ts";
import { knownSecretsOf } from "./secrets/known-secrets.ts";
import type { WorkspaceSpec } from "./spec.ts";
import { recover, relocated } from "./state/recover.ts";
import { parseState } from "./state/state-file.ts";
import { versionOf } from "./state/state-version.ts";
import { withReportWithdrawn } from "./state/untracked.ts";
import { stateClaim } from "./whose-state.ts";
import { Folder } from "./working-dir/folder.ts";
import { serverOf } from "./working-dir/git-source.ts";
import { WorkingDir } from "./working-dir/working-dir.ts";

/** Runs OpenTofu or Terraform for all the Workspaces of one process, a few at a time. */
export class TofuRunner {
  readonly #host: WorkspaceHost;
  readonly #clock: Clock;
  readonly #tally: Tally;
  readonly #processes: LimitFunction;
  /** One for each Git server, so that a server which hangs holds up only its own modules. */
  readonly #fetches = new Map<string, LimitFunction>();

  constructor(host: WorkspaceHost, clock: Clock, tally: Tally) {
    this.#tally = tally;
    this.#host = host;
    this.#clock = clock;
    this.#processes = pLimit(host.concurrency);
  }

  async observe(request: Request): Promise<Observation<LiveWorkspace>> {
    const { spec, kept } = request;
    const privateState = privateStateOf(request.privateState);
    if (privateState.running) {
      const running = relocated(privateState.running, this.#host.folder());
      const [machine, secrets] = [this.#host.machine ?? thisMachine, knownSecretsOf(spec, privateState, this.#host)];
      return recover(machine, privateState, running, secrets, goalOf(request), this.#clock.now());
    }
    if (kept || !isKnown(spec) || (request.removing && request.privateState === undefined))
      return observeFromPrivateState(request, privateState);
    this.#tally.reads++;
    return this.#observeWithTool(request, privateState).catch((error: unknown) =>
      withReportWithdrawn(privateState, goalOf(request), error),
    );
  }

  async #observeWithTool(request: Request, privateState: PrivateState): Promise<Observation<LiveWorkspace>> {
    const { address, spec, caller } = request;
    const folder = Folder.of(this.#host.folder(), address);
    const wanted = request.removing ? specToDestroyWith(privateState, spec) : spec;
    if (wanted.git)
      await this.#runLimited(caller, this.#fetchesFrom(serverOf(wanted.git)), () => {
        const dir = new WorkingDir(this.#host, this.#clock, folder, wanted, caller.signal);
        return dir
          .prepare(privateState, refToFetch(dir, request, privateState))
          .finally(() => dir.cleanUp(privateState.state));
      });
    return this.#runLimited(caller, this.#processes, async () => {
      const dir = new WorkingDir(this.#host, this.#clock, folder, wanted, caller.signal);
      let left: LeftState | undefined;
      const findLeft = async (): Promise<LeftState | undefined> => {
        left = folder.findOrphanedState() ?? (await this.#host.findKept?.(address));
        return left;
      };
      const observation = await observeWithTool(dir, request, privateState, findLeft, this.#host.versions).finally(() =>
        dir.cleanUp(left?.state ?? privateState.state),
      );
      if (request.removing && observation.state === "absent") dir.folder.remove();
      return observation;
    });
  }

  send({ operation, scrubber, plan, creates }: Write, context: SendContext<WorkspaceSpec>): Promise<StateUpdate> {
    const { address, spec, caller } = context;
    this.#tally.writes++;
    const running = this.#runLimited(caller, this.#processes, async () => {
      let stored = privateStateOf(context.privateState);
      const wanted = operation === "destroy" ? specToDestroyWith(stored, spec) : spec;
      const dir = new WorkingDir(
        this.#host,
        this.#clock,
        Folder.of(this.#host.folder(), address),
        wanted,
        this.#host.signal,
        scrubber,
      );
      // From here on the copy that it was restored from is out of date, and must never be offered again.
      if (stored.restoredFrom !== undefined) await this.#host.dropKept?.(stored.restoredFrom);
      stored = { ...stored, restoredFrom: undefined };
      const save = async (privateState: PrivateState): Promise<void> => {
        await context.checkpoint({
          externalName: spec.name,
          claim: stateClaim(address, privateState),
          privateState,
          accepted: true,
        });
        stored = privateState;
        const saved = privateState.running ? undefined : parseState(privateState.state);
        if (saved) this.#host.versions?.note(address, versionOf(saved), privateState.backend === undefined);
      };
      // A state that could not be stored stays where the next run will look for it.
      return runOperation(dir, operation, stored, save, { ...context, plan, creates }).finally(
        () => stored.running || dir.cleanUp(stored.state),
      );
    });
    running.catch(() => this.#tally.failedWrites++);
    return running;
  }

  /** After any failure nothing more is run for the Workspace until its next try, not even a plan. */
  #runLimited<T>(caller: Caller, limit: LimitFunction, work: () => Promise<T>): Promise<T> {
    return caller.idle(this.#clock.inRealTime(limit(work))).catch((error: unknown) => {
      throw error instanceof Failure ? new Failure({ ...error.details, holdsAll: true }) : error;
    });
  }

  #fetchesFrom(server: string): LimitFunction {
    const limit = this.#fetches.get(server) ?? pLimit(this.#host.concurrency);
    this.#fetches.set(server, limit);
    return limit;
  }
}
