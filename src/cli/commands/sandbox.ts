import { readFileSync } from "node:fs";
import { systemClock } from "../../model/clock.ts";
import { messageOf, UserError } from "../../model/user-error.ts";
import { Policies } from "../../sandbox/iam/policy.ts";
import { Sandbox, serveSandbox } from "../../sandbox/index.ts";
import { EXIT, type SandboxServerOptions } from "../options.ts";
import { printResult } from "../terminal.ts";

/** A file holds one document, or the list that `iam-policy --split` prints. */
function readPolicies(path: string): unknown[] {
  try {
    const documents: unknown[] = [JSON.parse(readFileSync(path, "utf8"))].flat();
    // Parsed here too, so that an error names its file.
    new Policies(documents);
    return documents;
  } catch (error) {
    // The parser quotes the text, and the wrong file may hold a secret.
    const cause = error instanceof SyntaxError ? "it is not valid JSON" : messageOf(error);
    throw new UserError(`Cannot use --policy ${path}: ${cause}.`);
  }
}

export async function serve({
  port,
  latency,
  speed,
  rateLimits,
  schemas,
  policy,
  json,
}: SandboxServerOptions): Promise<number> {
  const policies = policy?.flatMap(readPolicies);
  const sandbox = new Sandbox({ clock: systemClock, speed, rateLimits, schemas, policies });
  const server = await serveSandbox(sandbox, port, latency).catch((error: unknown) => {
    throw new UserError(`Cannot listen on port ${port}: ${messageOf(error)}. Choose another, or --port 0.`);
  });
  const stopped = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  printResult([json ? JSON.stringify({ url: server.url }) : `listening on ${server.url}`]);
  await stopped;
  await server.close();
  return EXIT.done;
}
