import { type Command, InvalidArgumentError } from "commander";
import { finish } from "./finish.ts";
import { tofuBinaryOption } from "./flags.ts";
import type { InstallOptions } from "./options.ts";

function sourceAddress(value: string): string {
  if (/^([\w.:-]+\/)?[\w-]+\/aws$/.test(value)) return value;
  throw new InvalidArgumentError("Give [HOST/]NAMESPACE/aws, such as registry.terraform.io/hashicorp/aws.");
}

export function addProviderCommand(program: Command): void {
  program
    .command("provider")
    .description("manage terraform-provider-aws, which most of Crossplane's kinds need")
    .command("install")
    .description("get the pinned version through OpenTofu, by your mirrors and CLI configuration")
    .option("--source <address>", "the provider's source address (default: hashicorp/aws)", sourceAddress)
    .addOption(tofuBinaryOption())
    .option("--json", "print the result as JSON")
    .action((options: InstallOptions) =>
      finish(options, async () => (await import("./commands/provider-install.ts")).install(options)),
    );
}
