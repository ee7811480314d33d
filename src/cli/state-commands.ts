import type { Command } from "commander";
import { finish } from "./finish.ts";
import { withState } from "./flags.ts";
import type { Options } from "./options.ts";

export function addStateCommands(program: Command): void {
  const state = program.command("state").description("back up a stack's state, or move it to another store");

  withState(
    state
      .command("export")
      .description("write the whole state as JSON, which may hold secrets; only reads")
      .option("-o, --output <file>", "write to this file, private to you (default: standard output)"),
  ).action((options: Options & { readonly output?: string }) =>
    finish(options, async () => (await import("./commands/state.ts")).exportState(options.output, options)),
  );

  withState(state.command("import"))
    .description("fill an empty state from an export, with no change to any resource")
    .argument("<file>", "from state export, or - for standard input")
    .action((file: string, options: Options) =>
      finish(options, async () => (await import("./commands/state.ts")).importState(file, options)),
    );
}
