import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { MINUTE } from "../../model/clock.ts";
import { messageOf, UserError } from "../../model/user-error.ts";

export interface Listen {
  readonly host: string;
  readonly port: number;
}

interface Answers {
  /** Undefined when it is ready. */
  whyNotReady(): string | undefined;
  /** Undefined unless a restart would help. */
  whyNotHealthy(): string | undefined;
  metrics(): Promise<{ readonly type: string; readonly text: string }>;
}

/** Serves `/healthz`, `/readyz` and `/metrics`. A lost API server makes it unready, not unhealthy: a restart would not help. */
export async function serveProbes(
  { host, port }: Listen,
  answers: Answers,
): Promise<{ readonly url: string; close(): void }> {
  const server = createServer((request, response) => {
    const reply = (status: number, text: string, type = "text/plain"): void =>
      void response.writeHead(status, { "content-type": type }).end(text);
    const verdict = (why: string | undefined): void => reply(why === undefined ? 200 : 503, `${why ?? "ok"}\n`);
    const path = request.url?.replace(/\?.*/, "");
    if (path === "/healthz") verdict(answers.whyNotHealthy());
    else if (path === "/readyz") verdict(answers.whyNotReady());
    else if (path !== "/metrics") reply(404, "Try /healthz, /readyz or /metrics.\n");
    else
      answers.metrics().then(
        ({ type, text }) => reply(200, text, type),
        (error: unknown) => reply(500, `${messageOf(error)}\n`),
      );
  });
  // Longer than any scrape interval, so that a kept connection is never closed just as it is used.
  server.keepAliveTimeout = 5 * MINUTE;
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new UserError(`Cannot listen on ${host}:${port}: ${messageOf(error)}. Give another --listen.`);
  });
  const url = `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  return { url, close: () => server.close().closeAllConnections() };
}
