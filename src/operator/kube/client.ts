import type { IncomingMessage } from "node:http";
import { Agent, request as httpsRequest, type RequestOptions } from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { SECOND } from "../../model/clock.ts";
import { isObject } from "../../model/json.ts";
import { messageOf, UserError } from "../../model/user-error.ts";

const REQUEST_TIMEOUT = 30 * SECOND;
/** Tokens rotate, and asking for one may read a file or run a program. */
const CREDENTIALS_KEPT = 30 * SECOND;

export class KubeError extends UserError {
  /** Undefined when no answer came. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }

  /** Whether the same request may work later. A write may then have taken effect already. */
  get isPassing(): boolean {
    return this.status === undefined || this.status === 401 || this.status === 429 || this.status >= 500;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof KubeError && statuses.includes(error.status ?? 0);
}

interface Connection {
  readonly kubeconfig?: string;
  readonly context?: string;
}

interface Sending {
  readonly body?: unknown;
  readonly contentType?: string;
  readonly signal?: AbortSignal;
  readonly timeout?: number;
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

function reasonIn(body: string): string {
  try {
    const status: unknown = JSON.parse(body);
    return isObject(status) ? String(status.message) : body;
  } catch {
    return body.slice(0, 200);
  }
}

/** Requests to one API server. Each is sent once, and throws only `KubeError`. */
export class Kube {
  /** That of the context, or of the pod. */
  readonly namespace: string | undefined;
  readonly #config: KubeConfig;
  readonly #server: string;
  readonly #agent = new Agent({ keepAlive: true });
  #credentials: { readonly options: Promise<RequestOptions>; readonly until: number } | undefined;

  constructor(connection: Connection) {
    this.#config = loadConfig(connection);
    this.#server = this.#config.getCurrentCluster()?.server.replace(/\/$/, "") ?? "";
    this.namespace = this.#config.getContextObject(this.#config.getCurrentContext())?.namespace;
  }

  async send<T>(method: string, path: string, sending: Sending = {}): Promise<T> {
    try {
      return JSON.parse(await text(await this.#open(method, path, sending)));
    } catch (error) {
      throw this.#explained(error);
    }
  }

  /** Undefined when there is no such thing. */
  find<T>(path: string, sending?: Sending): Promise<T | undefined> {
    return this.send<T>("GET", path, sending).catch((error: unknown) => {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    });
  }

  /** Hands over each document of a streamed reply, until the reply ends. */
  async stream<T>(path: string, sending: Sending, take: (document: T) => void): Promise<void> {
    let response: IncomingMessage | undefined;
    try {
      response = await this.#open("GET", path, sending);
      for await (const line of createInterface({ input: response })) if (line) take(JSON.parse(line));
    } catch (error) {
      throw this.#explained(error);
    } finally {
      response?.destroy();
    }
  }

  close(): void {
    this.#agent.destroy();
  }

  #explained(error: unknown): KubeError {
    if (error instanceof KubeError) return error;
    return new KubeError(`Cannot reach Kubernetes at ${new URL(this.#server).origin}: ${messageOf(error)}`);
  }

  #options(): Promise<RequestOptions> {
    if (this.#credentials && Date.now() < this.#credentials.until) return this.#credentials.options;
    const given: RequestOptions = {};
    // The library's own agent is needed only for a proxy. It would open a connection for each request.
    const options = this.#config
      .applyToHTTPSOptions(given)
      .then(() => (this.#config.getCurrentCluster()?.proxyUrl ? given : { ...given, agent: this.#agent }));
    this.#credentials = { options, until: Date.now() + CREDENTIALS_KEPT };
    return options;
  }

  async #open(method: string, path: string, sending: Sending): Promise<IncomingMessage> {
    const { body, contentType = "application/json", signal, timeout = REQUEST_TIMEOUT } = sending;
    const options = await this.#options();
    const payload = body === undefined ? undefined : Buffer.from(JSON.stringify(body));
    const headers = {
      ...options.headers,
      accept: "application/json",
      "user-agent": "evenkeel",
      ...(payload && { "content-type": contentType, "content-length": payload.length }),
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const request = httpsRequest(this.#server + path, { ...options, method, headers, signal, timeout }, resolve);
      request.on("timeout", () => request.destroy(new Error("no answer came in time")));
      request.on("error", reject).end(payload);
    });
    const { statusCode = 0 } = response;
    if (statusCode < 300) return response;
    if (statusCode === 401) this.#credentials = undefined;
    throw new KubeError(`Kubernetes answered ${statusCode}: ${reasonIn(await text(response))}`, statusCode);
  }
}
