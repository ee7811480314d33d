import type { IncomingMessage } from "node:http";
import { Agent, request as httpsRequest, type RequestOptions } from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { type Clock, SECOND } from "../../model/clock.ts";
import { formatDuration } from "../../model/duration.ts";
import { isObject } from "../../model/json.ts";
import { messageOf, UserError } from "../../model/user-error.ts";
import { errorOf, foreignReply, hasStatus, isWhole, KubeError, KubeTimeout, parseObject } from "./replies.ts";

export { hasStatus, KubeError };

const REQUEST_TIMEOUT = 30 * SECOND;
/** Tokens rotate, and asking for one may read a file or run a program. */
const CREDENTIALS_KEPT = 30 * SECOND;

export interface Connection {
  readonly kubeconfig?: string;
  readonly context?: string;
}

interface Sending {
  readonly body?: unknown;
  readonly contentType?: string;
  readonly signal?: AbortSignal;
  /** For the whole exchange, from finding the credentials to the last byte of the body. */
  readonly timeout?: number;
  readonly accept?: string;
}

function loadConfig({ kubeconfig, context }: Connection): KubeConfig {
  const config = new KubeConfig();
  try {
    if (kubeconfig === undefined) config.loadFromDefault();
    else config.loadFromFile(kubeconfig);
  } catch (error) {
    // A parser's further lines would quote the file, and so perhaps a token.
    throw new UserError(`Cannot read the kubeconfig: ${messageOf(error).split("\n")[0]}`);
  }
  if (context !== undefined) config.setCurrentContext(context);
  // With no configuration at all, the library makes up a plain HTTP server.
  if (config.getCurrentCluster()?.server.startsWith("https:")) return config;
  throw new UserError(
    `No Kubernetes cluster with an HTTPS address was found${context ? ` in the context "${context}"` : ""}. Check --kubeconfig, KUBECONFIG and --context.`,
  );
}

export type Kube = Pick<KubeClient, "clock" | "send" | "find" | "stream">;

/** Requests to one API server. Each is sent once, has a deadline, and throws only `KubeError`. */
export class KubeClient {
  /** It times the deadlines, and the retries of whoever uses this client. */
  readonly clock: Clock;
  /** That of the context, or of the pod. */
  readonly namespace: string | undefined;
  readonly connection: Connection;
  /** The API server, as messages name it. */
  readonly origin: string;
  readonly #timeout: number;
  readonly #config: KubeConfig;
  readonly #server: string;
  readonly #agent = new Agent({ keepAlive: true });
  #credentials: { readonly options: Promise<RequestOptions>; readonly until: number } | undefined;

  constructor({ kubeconfig, context }: Connection, clock: Clock, timeout = REQUEST_TIMEOUT) {
    this.clock = clock;
    this.connection = { kubeconfig, context };
    this.#timeout = timeout;
    this.#config = loadConfig(this.connection);
    this.#server = this.#config.getCurrentCluster()?.server.replace(/\/$/, "") ?? "";
    this.origin = new URL(this.#server).origin;
    this.namespace = this.#config.getContextObject(this.#config.getCurrentContext())?.namespace;
  }

  send<T>(method: string, path: string, sending: Sending = {}): Promise<T> {
    return this.#exchange(method, path, sending, async (response, request) => {
      const body = await text(response);
      const reply = parseObject(body);
      if (!reply || !isWhole(method, reply)) throw foreignReply(request, response, body);
      return reply as T;
    });
  }

  /** Undefined when there is no such thing. */
  find<T>(path: string, sending?: Sending): Promise<T | undefined> {
    return this.send<T>("GET", path, sending).catch((error: unknown) => {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    });
  }

  /** Passes on each event of a watch, until the reply ends. */
  stream<T>(path: string, sending: Sending, take: (event: T) => void): Promise<void> {
    return this.#exchange("GET", path, sending, async (response, request) => {
      for await (const line of createInterface({ input: response })) {
        const event = parseObject(line);
        if (isObject(event?.object) && isObject(event.object.metadata)) take(event as T);
        else if (line) throw foreignReply(request, response, line);
      }
    });
  }

  close(): void {
    this.#agent.destroy();
  }

  /** A socket's own timeout would not do: it starts again with every byte. */
  async #exchange<T>(
    method: string,
    path: string,
    sending: Sending,
    read: (response: IncomingMessage, request: string) => Promise<T>,
  ): Promise<T> {
    const { signal, timeout = this.#timeout } = sending;
    const request = `${method} ${this.origin}${path.replace(/\?.*/, "")}`;
    const stop = new AbortController();
    const stopped = new Promise<never>((_, reject) =>
      stop.signal.addEventListener("abort", () => reject(stop.signal.reason)),
    );
    const expireAfter = (limit: number): (() => void) =>
      this.clock.setTimer(limit, () => {
        // It may be a credential plugin that has not answered.
        this.#credentials = undefined;
        stop.abort(new KubeTimeout(`Cannot reach Kubernetes: ${request} did not end within ${formatDuration(limit)}`));
      });
    const [cancelDeadline, cancelHeaderDeadline] = [
      expireAfter(timeout),
      expireAfter(Math.min(timeout, this.#timeout)),
    ];
    const cancel = (): void => stop.abort(new Error("it was stopped"));
    signal?.addEventListener("abort", cancel);
    if (signal?.aborted) cancel();
    let response: IncomingMessage | undefined;
    const exchanging = async (): Promise<T> => {
      response = await this.#open(method, path, { ...sending, signal: stop.signal });
      cancelHeaderDeadline();
      const { statusCode = 0 } = response;
      if (statusCode < 300) return read(response, request);
      if (statusCode === 401) this.#credentials = undefined;
      throw errorOf(request, response, await text(response));
    };
    try {
      return await Promise.race([stopped, exchanging()]);
    } catch (error) {
      if (error instanceof KubeError) throw error;
      throw new KubeError(`Cannot reach Kubernetes at ${this.origin}: ${messageOf(error)}`);
    } finally {
      cancelDeadline();
      cancelHeaderDeadline();
      signal?.removeEventListener("abort", cancel);
      if (!response?.readableEnded) response?.destroy();
    }
  }

  #options(): Promise<RequestOptions> {
    if (this.#credentials && this.clock.now() < this.#credentials.until) return this.#credentials.options;
    const given: RequestOptions = {};
    // The library's own agent is needed only for a proxy. It would open a connection for each request.
    const options = this.#config
      .applyToHTTPSOptions(given)
      .then(() => (this.#config.getCurrentCluster()?.proxyUrl ? given : { ...given, agent: this.#agent }));
    this.#credentials = { options, until: this.clock.now() + CREDENTIALS_KEPT };
    return options;
  }

  async #open(method: string, path: string, sending: Sending): Promise<IncomingMessage> {
    const { body, contentType = "application/json", accept = "application/json", signal } = sending;
    const options = await this.#options();
    const payload = body === undefined ? undefined : Buffer.from(JSON.stringify(body));
    const headers = {
      ...options.headers,
      accept,
      "user-agent": "evenkeel",
      ...(payload && { "content-type": contentType, "content-length": payload.length }),
    };
    return new Promise((resolve, reject) => {
      httpsRequest(this.#server + path, { ...options, method, headers, signal }, resolve)
        .on("error", reject)
        .end(payload);
    });
  }
}
