import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Sandbox } from "./sandbox.ts";
import { connectionOf } from "./wire.ts";

const LOOPBACK = "127.0.0.1";
const MAX_BODY_BYTES = 1024 * 1024;

export interface SandboxServer {
  url: string;
  close(): Promise<void>;
}

/** Undefined when it is too long. The excess is read and dropped, so that the client gets to see the refusal. */
async function readBody(request: IncomingMessage): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  return size <= MAX_BODY_BYTES ? Buffer.concat(chunks).toString() : undefined;
}

function sendJson(response: ServerResponse, status: number, body: unknown): void {
  const text = JSON.stringify(body);
  response.writeHead(status, { "content-type": "application/json" }).end(text);
}

async function answer(
  sandbox: Sandbox,
  latency: number,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  if (request.method === "GET" && request.url?.split("?")[0] === "/_sandbox/calls") {
    return sendJson(response, 200, sandbox.calls);
  }
  const body = await readBody(request);
  if (body === undefined) {
    const message = `The request body exceeds ${MAX_BODY_BYTES} bytes`;
    return sendJson(response, 413, { __type: "RequestEntityTooLarge", message });
  }
  const headers = Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name, String(value)]));
  const reply = sandbox.receive({ headers, body, connection: connectionOf(request.socket) });
  if (latency > 0) await sleep(latency, undefined, { ref: false });
  if (reply?.stalls) response.writeHead(reply.statusCode, reply.headers).flushHeaders();
  else if (reply) response.writeHead(reply.statusCode, reply.headers).end(reply.body);
  else request.socket.destroy();
}

/** Serves the sandbox on loopback only. Port 0 takes a free one. Each reply is held back for `latency` milliseconds. */
export async function serveSandbox(sandbox: Sandbox, port: number, latency = 0): Promise<SandboxServer> {
  const server = createServer((request, response) => {
    answer(sandbox, latency, request, response).catch((error: unknown) => {
      sendJson(response, 500, { __type: "InternalFailure", message: `The sandbox failed: ${String(error)}` });
    });
  });
  // Closing idle connections would race with a client that reuses one, and look like a scripted fault.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, LOOPBACK), "listening");
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
