// The provider's only way out: an HTTPS proxy on loopback, which also gives it its credentials.

import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { TLSSocket } from "node:tls";
import type { Aws } from "../../../aws/aws.ts";
import type { HttpReply } from "../../../aws/replies.ts";
import { MINUTE } from "../../../model/clock.ts";
import { PrivateAuthority } from "./certificates.ts";
import type { AwsRequest } from "./request.ts";

export interface ProxyOptions {
  /** A private folder, for the authority's certificate. */
  readonly folder: string;
  keys: Aws["keys"];
  handle(request: AwsRequest): Promise<HttpReply>;
}

export interface LoopbackProxy {
  /** What makes a child use it, and only it. The password is in these alone. */
  readonly environment: Readonly<Record<string, string>>;
  close(): void;
}

/** Keys that never expire get this, so that the provider sees a rotation. It asks again five minutes before. */
const KEY_LIFETIME = 15 * MINUTE;
const HOP_BY_HOP = /^(connection|keep-alive|transfer-encoding|expect|proxy-.*)$/;

function endToEnd(headers: IncomingMessage["headers"]): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) => (HOP_BY_HOP.test(name) ? [] : [[name, String(value)]])),
  );
}

function isSame(given: string | undefined, expected: string): boolean {
  const [a, b] = [Buffer.from(given ?? ""), Buffer.from(expected)];
  return a.length === b.length && timingSafeEqual(a, b);
}

export async function startProxy({ folder, keys, handle }: ProxyOptions): Promise<LoopbackProxy> {
  const password = randomBytes(24).toString("hex");
  const authority = new PrivateAuthority();
  /** Each tunnel, with the host that it was opened to. */
  const tunnels = new Map<Socket, string>();

  /** In the format of a container's credentials endpoint. */
  async function giveCredentials(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.url !== "/credentials" || !isSame(request.headers.authorization, password))
      return void response.writeHead(403).end();
    const {
      accessKeyId,
      secretAccessKey,
      sessionToken,
      expiration = new Date(Date.now() + KEY_LIFETIME),
    } = await keys();
    const body = {
      AccessKeyId: accessKeyId,
      SecretAccessKey: secretAccessKey,
      Token: sessionToken,
      Expiration: expiration,
    };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
  }

  async function relay(hostname: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "GET", url: path = "/" } = request;
    const reply = await handle({
      method,
      hostname,
      path,
      headers: endToEnd(request.headers),
      body: await buffer(request),
    });
    response.writeHead(reply.statusCode, endToEnd(reply.headers)).end(reply.body);
  }

  // Only the provider closes a connection. If the proxy did, a write sent at that moment would have an unknown outcome.
  const server = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, (request, response) => {
    const host = tunnels.get(request.socket);
    const answering = host === undefined ? giveCredentials(request, response) : relay(host, request, response);
    answering.catch(() => response.destroy());
  });
  server.on("connect", ({ url = "", headers }: IncomingMessage, socket: Socket) => {
    socket.on("error", () => undefined);
    const host = /^([a-z0-9._-]+):443$/i.exec(url)?.[1];
    const isChild = isSame(headers["proxy-authorization"], `Basic ${btoa(`provider:${password}`)}`);
    if (!isChild || host === undefined) return void socket.end(`HTTP/1.1 ${isChild ? 403 : 407} Refused\r\n\r\n`);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    const tunnel = new TLSSocket(socket, { isServer: true, secureContext: authority.contextFor(host) });
    tunnels.set(tunnel, host);
    server.emit(
      "connection",
      tunnel.on("close", () => tunnels.delete(tunnel)),
    );
  });

  const bundle = join(folder, "authority.pem");
  await writeFile(bundle, authority.certificate);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const url = `http://provider:${password}@${address}`;
  return {
    environment: {
      HTTPS_PROXY: url,
      HTTP_PROXY: url,
      AWS_CA_BUNDLE: bundle,
      AWS_CONTAINER_CREDENTIALS_FULL_URI: `http://${address}/credentials`,
      AWS_CONTAINER_AUTHORIZATION_TOKEN: password,
    },
    close: () => {
      server.close().closeAllConnections();
      for (const tunnel of tunnels.keys()) tunnel.destroy();
    },
  };
}
