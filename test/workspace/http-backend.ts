import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { TestContext } from "vitest";
import { providerConfig } from "./setup.ts";

/** The tool's `http` backend, whose lock outlives its holder as a real one does. */
export async function httpBackend({ onTestFinished }: TestContext) {
  const held: { state?: string; lock?: string; refusing?: boolean; user?: string } = {};
  const server = createServer(async (request, response) => {
    const body = await text(request);
    held.user = atob(request.headers.authorization?.split(" ")[1] ?? "");
    if (request.method === "LOCK" && held.lock) return response.writeHead(423).end(held.lock);
    if (request.method === "POST" && held.refusing) return response.writeHead(403).end();
    if (request.method === "LOCK" || request.method === "UNLOCK")
      held.lock = request.method === "LOCK" ? body : undefined;
    if (request.method === "POST") held.state = body;
    response
      .writeHead(request.method === "GET" && !held.state ? 404 : 200)
      .end(request.method === "GET" ? held.state : "");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const backendFile = ["address", "lock_address", "unlock_address"].map((name) => `${name} = "${url}"`).join("\n");
  return { held, url, config: providerConfig({ configuration: 'terraform {\n backend "http" {}\n}', backendFile }) };
}
