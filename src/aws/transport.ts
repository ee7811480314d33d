import { setMaxListeners } from "node:events";
import { addAbortSignal, type Readable } from "node:stream";
import type { Clock } from "../model/clock.ts";
import { type Deadline, withDeadline } from "./deadline.ts";
import { isLimitedPerConnection, LimitedConnections } from "./network/connection-limits.ts";
import type { ConnectionPool, HttpHandler } from "./network/http-handler.ts";
import { Network } from "./network/network.ts";
import { checkReply, type HttpReply, type HttpRequest } from "./replies.ts";

export interface TransportOptions extends Deadline {
  readonly clock: Clock;
  /** A sandbox in this process, in place of the network. */
  readonly handler?: HttpHandler;
  readonly maxSockets?: number;
  /** Whose `ca_bundle` is trusted. */
  readonly profile?: string;
  /** Called just before each request leaves. It throws to keep the request back. */
  readonly beforeSend?: () => void;
}

/** A sandbox in this process has no sockets, so it is told which connection a request would have used. */
function connectionTo(handler: HttpHandler): ConnectionPool {
  const connection = {};
  return {
    handle: (request, options) => handler.handle({ ...request, connection }, options),
    destroy: () => undefined,
  };
}

/** By events, since `stream/consumers` and async iteration cost as much as the rest of a small call. */
function collect(body: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  return new Promise((resolve, reject) => {
    body.on("data", (chunk: Buffer) => chunks.push(chunk)).on("error", reject);
    body.on("end", () => resolve(Buffer.concat(chunks)));
  });
}

/**
 * The request handler of every AWS client. It gives the SDK only whole replies from AWS, within a deadline.
 * The SDK's own timeout ends when the headers arrive.
 */
export class Transport {
  readonly deadline: Deadline;
  readonly #clock: Clock;
  readonly #isInProcess: boolean;
  readonly #beforeSend: TransportOptions["beforeSend"];
  readonly #shared: ConnectionPool;
  readonly #limited: LimitedConnections<ConnectionPool>;

  /** By default the pool has no limit, so that no call queues behind stalled ones. The engine limits the calls. */
  constructor({ handler, profile, beforeSend, maxSockets = Number.POSITIVE_INFINITY, ...deadline }: TransportOptions) {
    this.deadline = deadline;
    this.#clock = deadline.clock;
    this.#beforeSend = beforeSend;
    const network = new Network(profile, maxSockets);
    const open = (): ConnectionPool => (handler ? connectionTo(handler) : network.openPool());
    this.#isInProcess = handler !== undefined;
    this.#shared = open();
    this.#limited = new LimitedConnections(open);
    // Every call in progress listens.
    if (deadline.stop) setMaxListeners(0, deadline.stop);
  }

  async handle(request: HttpRequest, options?: { abortSignal?: object }): Promise<{ response: HttpReply }> {
    const response = await this.send(request, options?.abortSignal);
    checkReply(request, response);
    return { response };
  }

  /** For a caller that checks the reply itself. */
  send(request: HttpRequest, given?: object): Promise<HttpReply> {
    return withDeadline(this.deadline, (expired) => {
      const signal = given instanceof AbortSignal ? AbortSignal.any([expired, given]) : expired;
      const send = (pool: HttpHandler): Promise<HttpReply> => this.#exchange(pool, request, signal);
      return isLimitedPerConnection(request) ? this.#limited.use(request, send) : send(this.#shared);
    });
  }

  /** Ends idle connections and any call that was given up. */
  destroy(): void {
    this.#shared.destroy();
    this.#limited.destroy();
  }

  // The SDK expects these two, but has nothing to configure here.
  updateHttpClientConfig(): void {}

  httpHandlerConfigs(): Record<string, never> {
    return {};
  }

  async #exchange(pool: HttpHandler, request: HttpRequest, abortSignal: AbortSignal): Promise<HttpReply> {
    this.#beforeSend?.();
    const { statusCode, headers, body = Buffer.alloc(0) } = (await pool.handle(request, { abortSignal })).response;
    if (Buffer.isBuffer(body)) return { statusCode, headers, body };
    // A sandbox in this process streams only a stalled reply, which nothing but the passing of time can end.
    // On a network, the handler destroys the request when the signal aborts.
    const reading = this.#isInProcess ? this.#clock.release(collect(addAbortSignal(abortSignal, body))) : collect(body);
    return { statusCode, headers, body: await reading };
  }
}
