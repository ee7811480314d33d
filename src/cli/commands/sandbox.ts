import { systemClock } from "../../model/clock.ts";
import { messageOf, UserError } from "../../model/user-error.ts";
import { Sandbox, serveSandbox } from "../../sandbox/index.ts";
import { EXIT, type SandboxServerOptions } from "../options.ts";
import { printResult } from "../terminal.ts";

export async function serve({ port, speed, rateLimits, schemas, json }: SandboxServerOptions): Promise<number> {
  const server = await serveSandbox(new Sandbox({ clock: systemClock, speed, rateLimits, schemas }), port).catch(
    (error: unknown) => {
      throw new UserError(`Cannot listen on port ${port}: ${messageOf(error)}. Choose another, or --port 0.`);
    },
  );
  const stopped = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  printResult([json ? JSON.stringify({ url: server.url }) : `listening on ${server.url}`]);
  await stopped;
  await server.close();
  return EXIT.done;
}
