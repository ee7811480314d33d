// The API that the plugin manages. It chooses its own ids, and is happy to make the same flag twice.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

/** `busyFor` may answer a request with a number of seconds, which makes it a 429 with that Retry-After. */
export function flagServer(flags = new Map(), busyFor = (_request) => 0) {
  return createServer(async (request, response) => {
    const reply = (status, body = {}, headers = {}) => response.writeHead(status, headers).end(JSON.stringify(body));
    const [, collection, id] = request.url.split("/");
    const [body, seconds] = [JSON.parse((await text(request)) || "{}"), busyFor(request)];
    if (seconds > 0) return reply(429, {}, { "retry-after": seconds });
    if (request.method === "POST") {
      const made = randomUUID();
      flags.set(made, { percent: 0, owner: null, ...body, id: made, url: `https://flags.example.com/${body.key}` });
      return reply(201, flags.get(made));
    }
    const flag = collection === "requests" ? [...flags.values()].find(({ token }) => token === id) : flags.get(id);
    if (!flag) return reply(404);
    if (request.method === "PATCH") Object.assign(flag, body);
    if (request.method === "DELETE") flags.delete(id);
    return reply(200, flag);
  });
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) flagServer().listen(4100, "127.0.0.1");
