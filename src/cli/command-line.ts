import { Command, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addCrdsCommand } from "./crds-command.ts";
import { finish } from "./finish.ts";
import {
  approveOption,
  awsProviderOption,
  duration,
  filePath,
  NO_PROJECT_FILE,
  namespaceOption,
  pluginOption,
  positiveNumber,
  repeated,
  schemasOption,
  wholeNumber,
  withAws,
  withCluster,
  withClusterChoice,
  withFiles,
  withFilters,
  withOwnership,
  withRun,
  withState,
} from "./flags.ts";
import { addImportCommand } from "./import-command.ts";
import { addOperatorCommand } from "./operator-command.ts";
import type { KindsOptions, Options, SandboxServerOptions } from "./options.ts";
import { flushAndExit } from "./output.ts";
import { addProviderCommand } from "./provider-command.ts";
import { markdownErrorLines } from "./render/markdown.ts";
import { addStateCommands } from "./state-commands.ts";
import { printJson, printLog, printResult } from "./terminal.ts";

// The SDK is pinned and bundled, so its notice about future releases does not concern our users.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

const program = new Command("evenkeel")
  .description("Keeps AWS resources matching their Crossplane manifests, and stays quiet once they do.")
  .version(manifest.version)
  .configureOutput({
    outputError: (text) => {
      // It quotes the argument, which may be a URL with a password.
      const message = text.trimEnd().replace(/\/\/[^/\s]*@/g, "//…@");
      printLog(message.split("\n"));
      if (process.argv.includes("--json")) printJson({ error: message.replace(/^error: /, ""), diagnostics: [] });
      else if (process.argv.includes("--markdown"))
        printResult(markdownErrorLines(message, { diagnostics: [], skippedKinds: [] }));
    },
  })
  .hook("preAction", async (_program, command) => {
    if (!command.options.some(({ long }) => long === NO_PROJECT_FILE) || !command.getOptionValue("projectFile")) return;
    if (!(await (await import("./project.ts")).useProjectFile(command))) await flushAndExit();
  })
  .showHelpAfterError("Add --help for usage.")
  .addHelpText(
    "after",
    `
Try it without AWS:
  evenkeel apply -f table.yaml --sandbox

An ADDRESS is dynamodb.Table/orders, or any unambiguous short form, such as table/orders.
Exit status: 0 done; 1 invalid input, or something did not settle; 2 changes found; 130 interrupted.`,
  );

withFiles(program.command("validate"))
  .description("check manifests, offline")
  .option("--json", "print the result as JSON")
  .option("--sandbox", "accept any providerConfigRef, as the sandbox does")
  .option("--no-workspaces", "refuse Workspaces")
  .addOption(awsProviderOption())
  .addOption(pluginOption())
  .action((options: Options) =>
    finish(options, async () => (await import("./commands/validate.ts")).validate(options)),
  );

withAws(
  withCluster(
    withOwnership(withFiles(program.command("plan")))
      .description("show what apply would change; only reads, and needs no state")
      .addOption(
        new Option("--cluster", "plan against the operator's records, and what Crossplane has composed").conflicts([
          "state",
          "stack",
          "sandbox",
          "prune",
        ]),
      ),
  )
    .addOption(namespaceOption("with --cluster: for objects that name none (default: the context's)"))
    .addOption(new Option("--markdown", "print the plan as a comment for a pull request").conflicts(["json", "graph"]))
    .addOption(
      new Option("--out <file>", "save the plan, for apply --plan").argParser(filePath).conflicts(["cluster", "graph"]),
    )
    .addOption(approveOption("show the loss of data that has this digest as approved").conflicts("cluster"))
    .addOption(new Option("--retry-now", "plan what apply --retry-now would do").conflicts("cluster"))
    .option(
      "--allow-missing-secrets",
      "plan without the Secrets that are not at hand, and leave their fields uncompared",
    )
    .option("--detailed-exitcode", "exit with 2 if there are changes")
    .addOption(
      new Option("--graph", "print the dependency graph as Mermaid instead; offline").conflicts([
        "json",
        "detailedExitcode",
      ]),
    ),
).action((options: Options) => finish(options, async () => (await import("./commands/plan.ts")).showPlan(options)));

withAws(
  withRun(withOwnership(withFiles(program.command("apply"), "plan")))
    .description("make AWS match the manifests")
    .option(
      "--plan <file>",
      "make only the changes that this saved plan showed, without asking; -f is optional",
      filePath,
    )
    .addOption(approveOption())
    .option("--allow-destroy <address>", "consent to steps that lose data; repeatable, takes *", repeated),
)
  .addHelpText(
    "after",
    "\nNeither --yes nor --plan is consent to lose data. Answer the prompt, or pass --approve or --allow-destroy.",
  )
  .action((options: Options) => finish(options, async () => (await import("./commands/apply.ts")).applyFiles(options)));

withAws(
  withFiles(program.command("watch"))
    .description("apply, then keep it so; reloads the files when they change, and logs JSON lines")
    .option("--poll <duration>", "how often to check each resource (default: 10m)", duration)
    .option("--prune", "remove what is in the state but not in the files")
    .addOption(approveOption())
    .option(
      "--grace-period <duration>",
      "how long a resource or a field must be missing from the files before it is removed (default: 30s)",
      duration,
    )
    .addOption(new Option("-y, --yes", "accepted, since watch never asks").hideHelp()),
).action((options: Options) => finish(options, async () => (await import("./commands/watch.ts")).watch(options)));

addImportCommand(program);

withState(withClusterChoice(program.command("status"), "list the operator's records"))
  .description("list the resources in the state, with their conditions")
  .action((options: Options) => finish(options, async () => (await import("./commands/status.ts")).status(options)));

withState(withClusterChoice(program.command("describe"), "show one of the operator's records"))
  .description("show one resource's conditions, owned fields and recent writes")
  .argument("<address>")
  .action((address: string, options: Options) =>
    finish(options, async () => (await import("./commands/describe.ts")).describe(address, options)),
  );

withAws(
  withFilters(withRun(program.command("destroy")))
    .description("delete what the state holds, unless its policy keeps it")
    .addOption(approveOption("lose only the data that this digest covers"))
    .argument("[address...]", "what to delete; takes * (default: everything in the state)")
    .option("-f, --file <path>", "only supplies credentials: it does not choose what to delete", repeated),
).action((addresses: string[], options: Options) =>
  finish(options, async () => (await import("./commands/destroy.ts")).destroy(addresses, options)),
);

function editCommands({ cluster }: Options): Promise<typeof import("./commands/edit-cluster.ts")> {
  return cluster ? import("./commands/edit-cluster.ts") : import("./commands/edit-state.ts");
}

withState(withClusterChoice(program.command("forget"), "drop the operator's records, and hold their objects"))
  .description("drop resources from the state, and leave them as they are in AWS")
  .argument("<address...>", "takes *")
  .action((addresses: string[], options: Options) =>
    finish(options, async () => (await editCommands(options)).forgetResources(addresses, options)),
  );

withState(withClusterChoice(program.command("move"), "move one of the operator's records"))
  .description("give a resource in the state a new address, with no change in AWS")
  .argument("<old>")
  .argument("<new>")
  .action((old: string, wanted: string, options: Options) =>
    finish(options, async () => (await editCommands(options)).moveResource(old, wanted, options)),
  );

addStateCommands(program);
addOperatorCommand(program);

program
  .command("sandbox")
  .description("serve a strict local AWS on loopback, for any client")
  .option("--port <port>", "the port, or 0 for any free one", wholeNumber(0, 65535), 0)
  .option(
    "--speed <n>",
    "divide every delay, and multiply every rate, by this; Infinity removes them",
    positiveNumber,
    1,
  )
  .option("--latency <duration>", "hold back each reply for this long, such as 30ms", duration)
  .option("--no-rate-limits", "never throttle")
  .addOption(schemasOption())
  .option("--policy <file>", "deny whatever this IAM policy, or list of policies, does not allow; repeatable", repeated)
  .option("--json", "print the URL as JSON")
  .action((options: SandboxServerOptions) =>
    finish(options, async () => (await import("./commands/sandbox.ts")).serve(options)),
  );

withAws(
  withFiles(program.command("iam-policy"))
    .description("print an IAM policy with the actions that the manifests need; offline but for Cloud Control schemas")
    .option("--read-only", "only what plan needs")
    .option("--split", "print a list of policies, each small enough to be a managed policy"),
).action((options: Options) =>
  finish(options, async () => (await import("./commands/iam-policy.ts")).iamPolicy(options)),
);

addCrdsCommand(program);
addProviderCommand(program);

program
  .command("pulumi-plugin")
  .description("write the launcher by which Pulumi runs evenkeel as its aws-native provider; offline")
  .argument("<dir>", "the folder to write it in, which Pulumi.yaml then names")
  .option("--json", "print the result as JSON")
  .action((folder: string, options: Pick<Options, "json">) =>
    finish(options, async () => (await import("./commands/pulumi-plugin.ts")).writeLauncher(folder, options)),
  );

program
  .command("kinds")
  .description("list the kinds, or show the fields, outputs and testing of some; offline")
  .argument("[pattern]", "a kind, a service or an API group, such as Table or dynamodb; takes *")
  .option("--json", "print every detail as JSON")
  .addOption(pluginOption())
  .action((pattern: string | undefined, options: KindsOptions) =>
    finish(options, async () => (await import("./commands/kinds.ts")).showKinds(pattern, options)),
  );

program
  .command("schema")
  .description("print a JSON Schema of every manifest that evenkeel reads, for editors")
  .addOption(new Option("--project", "print the schema of .evenkeel.yaml instead").conflicts("plugin"))
  .addOption(pluginOption())
  .action((options: Pick<Options, "plugin"> & { readonly project?: boolean }) =>
    finish({}, async () => (await import("./commands/schema.ts")).printSchema(options)),
  );

withClusterChoice(withFiles(program.command("synth")), "keep the object names that the operator's records have")
  .addOption(namespaceOption("with --cluster: for objects that name none (default: the context's)"))
  .description("print a program as manifests, or with --compose what claims render; offline but for --cluster")
  .option("--json", "print them as a List in JSON")
  .addOption(pluginOption())
  .action((options: Options) => finish(options, async () => (await import("./commands/synth.ts")).synth(options)));

await program.parseAsync();
