// The process that Pulumi starts, through the launcher, for each aws-native provider of a program.

import { EngineClient } from "./protocol/engine.ts";
import { describeUnexpected } from "./protocol/errors.ts";
import { handlersOf } from "./protocol/handlers.ts";
import { serve } from "./protocol/server.ts";
import { createProvider } from "./provider.ts";
import { usePulumiWording } from "./wording.ts";

/** A write's intent is stored before it is sent, so one that outlasts this is recovered by the next run. */
const LONGEST_EXIT_MILLISECONDS = 30_000;

// The SDK is pinned and bundled, so its notice about future releases does not concern our users.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

usePulumiWording();
const engine = new EngineClient(() => void exit());
const provider = createProvider(engine);
let isExiting = false;

async function exit(): Promise<void> {
  if (isExiting) return;
  isExiting = true;
  setTimeout(() => process.exit(1), LONGEST_EXIT_MILLISECONDS);
  provider.cancel();
  await provider.close();
  process.exit();
}

// Both are pipes to Pulumi, which may go first.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
process.on("uncaughtException", (error) => {
  process.stderr.write(`${describeUnexpected(error)}\n`);
  process.exit(1);
});

const server = await serve(handlersOf(provider, (address) => engine.connect(address)));

// The engine's address follows Pulumi's flags for logging and tracing. Without one, Pulumi is to call Attach.
const address = process.argv.slice(2).findLast((argument) => /^[^-].*:\d+$/.test(argument));
if (address !== undefined) engine.connect(address);

// Pulumi ends a plugin by closing its connection and sending SIGINT. After Ctrl-C it stays connected, since it needs
// the replies that say what was created.
process.on("SIGINT", () => void server.close().then(exit));
for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => void exit());

process.stdout.write(`${server.port}\n`);
