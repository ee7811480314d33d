import { type Command, Option } from "commander";
import { finish } from "./finish.ts";
import { namespaceOption, pluginOption, withCluster, withClusterChoice, withFilters, withState } from "./flags.ts";
import type { Options, StateOptions } from "./options.ts";

/** Those that mean something only with `--move`. */
const FOR_MOVES = ["namespace", "file", "plugin"];

function addExport(state: Command): void {
  const command = state
    .command("export")
    .description("write the whole state as JSON, which may hold secrets; without --move, it only reads")
    .option("-o, --output <file>", "write to this file, private to you (default: standard output)")
    .addOption(
      new Option(
        "--move",
        "stop managing the resources here, so that the operator (with --cluster, the state) can import them",
      ).conflicts("sandbox"),
    )
    .addOption(namespaceOption("with --move: where the objects that name no namespace are in the cluster"))
    .option("-f, --file <path...>", "with --cluster --move: the manifests of the resources that move")
    .addOption(pluginOption());
  withState(withClusterChoice(withFilters(command), "export the operator's records")).action(
    (options: StateOptions) => {
      const idle = command.options.find((option) => {
        const name = option.attributeName();
        const applies = options.move && (options.cluster || name === "namespace");
        return FOR_MOVES.includes(name) && name in options && !applies;
      });
      if (idle)
        command.error(`error: ${idle.long} needs ${idle.long === "--namespace" ? "--move" : "--cluster --move"}`);
      return finish(options, async () => (await import("./commands/state.ts")).exportState(options));
    },
  );
}

export function addStateCommands(program: Command): void {
  const state = program
    .command("state")
    .description("back up a stack's state, or move it to another store, to the operator or back");

  addExport(state);

  withState(
    withClusterChoice(state.command("import"), "import into the operator's records").option(
      "--force",
      "import a backup of what an operator manages, because that operator is gone for good",
    ),
  )
    .description("fill an empty state from an export, or finish a move, with no change to any resource")
    .argument("<file>", "from state export, or - for standard input")
    .action((file: string, options: StateOptions) =>
      finish(options, async () => (await import("./commands/state.ts")).importState(file, options)),
    );

  withState(withCluster(state.command("undo-move")))
    .description("cancel state export --move, in either direction, unless its import has taken effect")
    .action((options: Options) =>
      finish(options, async () => (await import("./commands/transfer.ts")).undoMove(options)),
    );
}
