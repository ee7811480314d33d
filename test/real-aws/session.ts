import { setMaxListeners } from "node:events";
import { type Clock, MINUTE, SECOND } from "../../src/model/clock.ts";
import { formatDuration } from "../../src/model/duration.ts";
import type { Settings } from "./arguments.ts";
import type { Clients, Connection } from "./connection.ts";
import { isThrottle, isTransient, refusalOf } from "./errors.ts";
import { GuardRefusal } from "./guard.ts";

export type Call<T = unknown> = () => Promise<T>;

/** DynamoDB throttles an account's writes near one a second (D22). */
const WRITE_INTERVAL = 1.25 * SECOND;
const MOST_TRIES = 10;
/** For a table's life cycle. The longest that is waited for, a billing switch, has been recorded at 4 minutes. */
export const LONG_WAIT = 20 * MINUTE;
/** For a write to show, or a transient refusal to end. */
export const SHORT_WAIT = 5 * MINUTE;

type Handler<Args, Output> = (args: Args) => Promise<Output>;

/** Clients for both regions, and the waits between their calls. Once `stop` aborts, every call and wait throws. */
export class Session {
  readonly home: Clients;
  readonly away: Clients;
  readonly prefix: string;
  readonly clock: Clock;
  readonly stop: AbortSignal;
  /** It shortens pauses, but never deadlines, which must suit a slow client too. */
  readonly speed: number;
  #nextWriteAt = 0;

  constructor(connection: Connection, { regions, prefix, speed }: Settings, clock: Clock, stop?: AbortSignal) {
    this.prefix = prefix;
    this.clock = clock;
    this.speed = speed;
    this.stop = stop ?? new AbortController().signal;
    setMaxListeners(0, this.stop);
    this.home = this.#retrying(connection.clients(regions[0], { cacheMiddleware: true }));
    this.away = this.#retrying(connection.clients(regions[1], { cacheMiddleware: true }));
  }

  async pause(milliseconds: number): Promise<void> {
    await this.clock.sleep(milliseconds / this.speed, this.stop);
    this.stop.throwIfAborted();
  }

  /** Waits for this write's place among the others. */
  async turn(): Promise<void> {
    const now = this.clock.now();
    const at = Math.max(now, this.#nextWriteAt);
    this.#nextWriteAt = at + WRITE_INTERVAL / this.speed;
    await this.pause((at - now) * this.speed);
  }

  /** Gives the first value that is wanted, or the last that was seen before the deadline. */
  async poll<T>(read: Call<T>, isWanted: (value: T) => boolean, deadline: number): Promise<T> {
    const start = this.clock.now();
    for (;;) {
      const waited = this.clock.now() - start;
      const value = await read();
      if (isWanted(value) || waited >= deadline) return value;
      await this.pause(Math.min(30 * SECOND, Math.max(2 * SECOND, (waited * this.speed) / 3)));
    }
  }

  async until<T>(what: string, read: Call<T>, isWanted: (value: T) => boolean, deadline = LONG_WAIT): Promise<T> {
    const value = await this.poll(read, isWanted, deadline);
    if (isWanted(value)) return value;
    throw new Error(`Waited ${formatDuration(deadline)} for ${what}`);
  }

  /** Sends a write in its turn, and again while the refusal is transient. */
  async write<T>(call: Call<T>): Promise<T> {
    const start = this.clock.now();
    for (;;) {
      await this.turn();
      try {
        return await call();
      } catch (error) {
        const refusal = refusalOf(error);
        if (!refusal || !isTransient(refusal) || this.clock.now() - start >= SHORT_WAIT) throw error;
      }
      await this.pause(3 * SECOND);
    }
  }

  #retrying(clients: Clients): Clients {
    const retry =
      <Args, Output>(next: Handler<Args, Output>, { commandName = "" }: { commandName?: string }) =>
      (args: Args): Promise<Output> =>
        this.#send(() => next(args), /^(Describe|Get|List)/.test(commandName));
    const first = { step: "initialize", priority: "high" } as const;
    clients.dynamodb.middlewareStack.add(retry, first);
    clients.scaling.middlewareStack.add(retry, first);
    clients.cloudControl.middlewareStack.add(retry, first);
    clients.cloudFormation.middlewareStack.add(retry, first);
    clients.sts.middlewareStack.add(retry, first);
    return clients;
  }

  /** The SDK's own retries would hide `LimitExceededException`, which several rules are about. */
  async #send<T>(call: Call<T>, isRead: boolean): Promise<T> {
    for (let tries = 1; ; tries++) {
      this.stop.throwIfAborted();
      try {
        return await this.clock.hold(call());
      } catch (error) {
        const refusal = refusalOf(error);
        const isLost = refusal ? refusal.status >= 500 : !(error instanceof GuardRefusal);
        const isWorthIt = (refusal && isThrottle(refusal)) || (isRead && isLost && tries < 4);
        if (!isWorthIt || tries === MOST_TRIES) throw error;
      }
      await this.pause(tries * SECOND);
    }
  }
}
