import { type Command, Option } from "commander";
import { finish } from "./finish.ts";
import { namespaceOption, pluginOption, withCluster, withFilters, withState } from "./flags.ts";
import type { Options, StateOptions } from "./options.ts";

/** A move has a state on one side and an operator on the other, so its commands take the flags of both. */
function withBothSides(command: Command, description: string): Command {
  return withState(
    withCluster(command.addOption(new Option("--cluster", description).conflicts("sandbox"))).addOption(
      namespaceOption("for a move: where the objects that name no namespace are in the cluster (default: as kubectl)"),
    ),
  );
}

export function addStateCommands(program: Command): void {
  const state = program
    .command("state")
    .description("back up a stack's state, or move it to another store, to the operator or back");

  withBothSides(state.command("export"), "export the operator's records")
    .description("write the whole state as JSON, which may hold secrets; it only reads")
    .option("-o, --output <file>", "write to this file, private to you (default: standard output)")
    .action((options: StateOptions) =>
      finish(options, async () => (await import("./commands/state-export.ts")).exportState(options)),
    );

  const importing = state
    .command("import")
    .option("--force", "go on if the state or the operator that managed the resources is gone for good")
    .option("-f, --file <path...>", "for a move from the operator: the manifests of what moves (default: everything)")
    .addOption(pluginOption());
  withBothSides(withFilters(importing), "import into the operator's records")
    .description("fill an empty state from an export, or move resources to or from the operator; it changes none")
    .argument("<file>", "from state export, or - for standard input")
    .action((file: string, options: StateOptions) =>
      finish(options, async () => (await import("./commands/state-import.ts")).importState(file, options)),
    );

  withState(withCluster(state.command("undo-move")))
    .description("cancel a move to or from the operator, unless the other side has begun to manage its resources")
    .action((options: Options) =>
      finish(options, async () => (await import("./commands/transfer.ts")).undoMove(options)),
    );
}
