import type { Command } from "commander";
import { finish } from "./finish.ts";
import { pluginOption, repeated } from "./flags.ts";
import type { CrdsOptions } from "./options.ts";

export function addCrdsCommand(program: Command): void {
  program
    .command("crds")
    .description("print the CustomResourceDefinitions that the operator needs; offline")
    .option(
      "--serve <name>",
      "also define this group or kind of Crossplane's, as for the operator; repeatable, takes *",
      repeated,
    )
    .addOption(pluginOption())
    .option("--json", "print them as a List in JSON")
    .addHelpText("after", "\nInstall or upgrade them:\n  evenkeel crds | kubectl apply --server-side -f -")
    .action((options: CrdsOptions) =>
      finish(options, async () => (await import("./commands/crds.ts")).printCrds(options)),
    );
}
