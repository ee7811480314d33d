// Keeps a watch's claims rendered, as their resources report and as failed functions come back.

import type { RunEvent } from "../../engine/events.ts";
import type { StateCache } from "../../engine/state-cache.ts";
import { SECOND } from "../../model/clock.ts";
import { describeProblems } from "../../model/outcome.ts";
import { UserError } from "../../model/user-error.ts";
import { type Input, withRendering } from "../input/read.ts";
import type { Session } from "../session.ts";
import type { Claims } from "./claims.ts";

const RETRY_DELAY = 30 * SECOND;

export interface WatchedClaimsLog {
  notLoaded(message: string): void;
  /** A claim is blocked, or one of its resources cannot be rendered yet. */
  claimWaiting(address: string, message: string): void;
}

export class WatchedClaims {
  readonly #session: Session;
  readonly #state: StateCache;
  readonly #log: WatchedClaimsLog;
  /** Those that AWS has been asked about. */
  #prepared: Claims | undefined;
  #last: Input | undefined;
  #hasNews = false;
  #retryAt: number | undefined;
  #said = new Map<string, string>();

  constructor(session: Session, state: StateCache, log: WatchedClaimsLog) {
    this.#session = session;
    this.#state = state;
    this.#log = log;
  }

  get isDue(): boolean {
    return this.#hasNews || this.#isRetryDue;
  }

  get #isRetryDue(): boolean {
    return this.#retryAt !== undefined && this.#retryAt <= this.#session.runtime.clock.now();
  }

  noteEvent({ type }: RunEvent): void {
    this.#hasNews ||= type === "outcome" && this.#prepared?.composer.followsObservations === true;
  }

  /** After a failure it gives the last good set, if there has been one. */
  async render(input: Input): Promise<Input> {
    const [{ claims }, session, retry] = [input, this.#session, this.#isRetryDue];
    if (!claims) return input;
    this.#hasNews = false;
    let hasFailed = false;
    try {
      const rendered = await (claims === this.#prepared
        ? claims.renderAgain(session, this.#state.all(), retry)
        : claims.prepare(session));
      this.#prepared = claims;
      this.#last = withRendering(input, rendered);
      hasFailed = claims.composer.claims.some(({ problem, unidentified }) => problem || unidentified.size > 0);
    } catch (error) {
      if (!(error instanceof UserError) || !this.#last) throw error;
      this.#log.notLoaded(`${error.message} The last good set is still being kept.`);
      hasFailed = true;
    }
    if (!hasFailed || retry) this.#retryAt = undefined;
    if (hasFailed) this.#retryAt ??= session.runtime.clock.now() + RETRY_DELAY;
    this.#report(this.#last);
    return this.#last;
  }

  #report({ composites = [] }: Input): void {
    const said = new Map(
      composites.map(({ address, problems, waitingFor }) => [
        address,
        [describeProblems(problems), ...waitingFor].join(" ").trim(),
      ]),
    );
    for (const [address, message] of said)
      if (message && message !== this.#said.get(address)) this.#log.claimWaiting(address, message);
    this.#said = said;
  }
}
