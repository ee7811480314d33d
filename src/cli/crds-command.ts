import type { Command } from "commander";
import { finish } from "./finish.ts";
import { pluginOption, repeated } from "./flags.ts";

export interface CrdsOptions {
  readonly serve?: readonly string[];
  readonly plugin?: readonly string[];
  readonly json?: boolean;
}

export function addCrdsCommand(program: Command): void {
  program
    .command("crds")
    .description("print the CustomResourceDefinitions that the operator needs; offline")
    .option("--serve <group>", "also define this group of Crossplane's, in its provider's place; repeatable", repeated)
    .addOption(pluginOption())
    .option("--json", "print them as a List in JSON")
    .addHelpText("after", "\nInstall or upgrade them:\n  evenkeel crds | kubectl apply --server-side -f -")
    .action((options: CrdsOptions) =>
      finish(options, async () => (await import("./commands/crds.ts")).printDefinitions(options)),
    );
}
