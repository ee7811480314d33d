import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { Readable } from "node:stream";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { SECOND } from "../../model/clock.ts";
import { type HttpRequest, originOf } from "../replies.ts";
import { type CaBundle, certificateError, loadCaBundle } from "./certificates.ts";
import type { ConnectionPool, HttpHandler } from "./http-handler.ts";
import { type ProxyServer, proxyFor, proxyRefusal } from "./proxy.ts";

const CONNECTION_TIMEOUT = 5 * SECOND;

/** How one origin is reached. */
interface Route {
  readonly isSecure: boolean;
  readonly proxy?: ProxyServer;
  readonly bundle?: CaBundle;
}

/** Opens connections: directly or through a proxy, trusting Node's authorities or a CA bundle. */
export class Network {
  readonly #profile: string | undefined;
  readonly #maxSockets: number;
  #bundle: CaBundle | undefined;

  constructor(profile: string | undefined, maxSockets: number) {
    this.#profile = profile;
    this.#maxSockets = maxSockets;
  }

  openPool(): ConnectionPool {
    const origins = new Map<string, { readonly route: Route; readonly handler: Promise<ConnectionPool> }>();
    return {
      handle: async (request, options) => {
        const origin = originOf(request);
        let known = origins.get(origin);
        if (!known) {
          const route = this.#routeOf(request);
          known = { route, handler: this.#handlerFor(route) };
          origins.set(origin, known);
        }
        return explaining(known.route, origin, (await known.handler).handle(request, options));
      },
      destroy: () => {
        for (const { handler } of origins.values()) void handler.then((opened) => opened.destroy());
        origins.clear();
      },
    };
  }

  #routeOf(request: HttpRequest): Route {
    const isSecure = request.protocol === "https:";
    const proxy = proxyFor(request, process.env);
    if (isSecure || proxy?.url.protocol === "https:") this.#bundle ??= loadCaBundle(this.#profile);
    return { isSecure, proxy, bundle: this.#bundle };
  }

  async #handlerFor({ isSecure, proxy, bundle }: Route): Promise<ConnectionPool> {
    const options = { keepAlive: true, maxSockets: this.#maxSockets };
    const connectionTimeout = CONNECTION_TIMEOUT;
    if (proxy) {
      const { proxyAgent } = await import("./proxy-agents.ts");
      const agent = proxyAgent(isSecure, { proxy, bundle, connectionTimeout }, options);
      return new NodeHttpHandler(isSecure ? { httpsAgent: agent } : { httpAgent: agent });
    }
    if (!isSecure) return new NodeHttpHandler({ connectionTimeout, httpAgent: new HttpAgent(options) });
    const httpsAgent = new HttpsAgent({ ...options, secureContext: bundle?.secureContext });
    return new NodeHttpHandler({ connectionTimeout, httpsAgent });
  }
}

type Sending = ReturnType<HttpHandler["handle"]>;

async function explaining({ proxy, bundle }: Route, origin: string, sending: Sending): Sending {
  const { response } = await sending.catch((error: unknown) => {
    throw certificateError(error, origin, bundle) ?? error;
  });
  if (!proxy || response.statusCode !== 407) return { response };
  if (response.body instanceof Readable) response.body.destroy();
  throw proxyRefusal(proxy, origin, response.statusCode);
}
