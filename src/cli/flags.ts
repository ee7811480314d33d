import { existsSync, readdirSync, statSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import { checkFunctionAddress } from "../compose/pipeline/address.ts";
import type { RateLimit } from "../model/api.ts";
import { parseDuration } from "../model/duration.ts";
import { messageOf } from "../model/user-error.ts";
import { STACK_NAME, sharedLocationOf } from "../stores/state-url.ts";

export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(least: number, most: number): (value: string) => number {
  return (value) => {
    if (/^\d+$/.test(value) && Number(value) >= least && Number(value) <= most) return Number(value);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

export function positiveNumber(value: string): number {
  if (Number(value) > 0) return Number(value);
  throw new InvalidArgumentError("Give a number above 0.");
}

export function duration(value: string): number {
  const milliseconds = parseDuration(value);
  if (milliseconds) return milliseconds;
  throw new InvalidArgumentError("Give a duration such as 90s, 10m or 1h30m.");
}

function rateLimit(value: string, earlier: readonly RateLimit[] = []): RateLimit[] {
  const [, service, action, rate] = /^([a-z][a-z\d.-]*)(?::([A-Za-z][A-Za-z\d]*))?=([\d.]+)\/s$/.exec(value) ?? [];
  const perSecond = Number(rate);
  if (service !== undefined && perSecond > 0 && Number.isFinite(perSecond))
    return [...earlier, { service, action, perSecond }];
  throw new InvalidArgumentError("Give service[:Action]=N/s, such as dynamodb:CreateTable=0.5/s.");
}

function profileOverride(value: string, earlier: ReadonlyMap<string, string> = new Map()): Map<string, string> {
  const [, name, profile] = /^([^=]+)=(.+)$/.exec(value) ?? [];
  if (name && profile) return new Map([...earlier, [name, profile]]);
  throw new InvalidArgumentError("Give NAME=PROFILE, such as production=prod-read-only.");
}

function functionAddress(value: string, earlier: ReadonlyMap<string, string> = new Map()): Map<string, string> {
  const [, name, address] = /^([^=]+)=(.+)$/.exec(value) ?? [];
  if (!name || !address) throw new InvalidArgumentError("Give NAME=ADDRESS, such as function-kcl=localhost:9443.");
  const problem = checkFunctionAddress(address);
  if (problem) throw new InvalidArgumentError(`The address ${problem}`);
  return new Map([...earlier, [name, address]]);
}

function approval(
  value: string,
  earlier: ReadonlyMap<string, readonly string[]> = new Map(),
): Map<string, readonly string[]> {
  const [, address, digest] = /^(.+)=([\da-f]{16})$/.exec(value) ?? [];
  if (address && digest) return new Map(earlier).set(address, repeated(digest, earlier.get(address)));
  throw new InvalidArgumentError("Give ADDRESS=DIGEST, with the 16 characters of the digest that plan printed.");
}

export function approveOption(description = "consent to the one loss of data that has this digest"): Option {
  return new Option("--approve <address=digest>", `${description}; repeatable`).argParser(approval);
}

/** An empty one, as from an unset variable, must not pass for no flag at all. */
export function filePath(value: string): string {
  if (value !== "") return value;
  throw new InvalidArgumentError("Give the path of a file.");
}

function stackName(value: string): string {
  if (STACK_NAME.test(value)) return value;
  throw new InvalidArgumentError("Use up to 64 letters, digits, dots, hyphens and underscores.");
}

function stateLocation(value: string): string {
  if (value === "") throw new InvalidArgumentError("Give the path of a local file, or dynamodb://TABLE/STACK.");
  try {
    sharedLocationOf(value);
    return value;
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

function schemaFolder(value: string): string {
  const isFolder = existsSync(value) && statSync(value).isDirectory();
  if (isFolder && readdirSync(value).some((name) => name.endsWith(".json"))) return value;
  throw new InvalidArgumentError("Give a folder of CloudFormation registry schemas, one .json file for each type.");
}

export function schemasOption(): Option {
  return new Option("--schemas <dir>", "the sandbox's Cloud Control types: a folder of registry schemas").argParser(
    schemaFolder,
  );
}

export function pluginOption(): Option {
  return new Option("--plugin <module>", "add the kinds that this module exports; repeatable").argParser(repeated);
}

/** A command reads the project file if it has this flag. */
export const NO_PROJECT_FILE = "--no-project-file";

function withProjectFile(command: Command): Command {
  const hasIt = command.options.some(({ long }) => long === NO_PROJECT_FILE);
  return hasIt ? command : command.option(NO_PROJECT_FILE, "take no defaults from .evenkeel.yaml");
}

/** What every command that reads manifests takes beside `-f`. */
export function withFilters(command: Command): Command {
  return withProjectFile(
    command
      .option("--exclude <pattern>", "leave this out of folders, in gitignore syntax; repeatable", repeated)
      .option("--serve <group>", "also manage this API group or kind of Crossplane's; repeatable, takes *", repeated)
      .option("--compose", "render claims and composite resources through their Compositions")
      .option("--function <name=address>", "where a composition function is running; repeatable", functionAddress),
  );
}

/** `-f` is required, unless the option that `unless` names is given. */
export function withFiles(command: Command, unless?: "plan"): Command {
  const file = new Option(
    "-f, --file <path...>",
    "manifests, folders of them, programs (.ts, .js), or - for standard input",
  ).makeOptionMandatory();
  if (unless) command.on(`option:${unless}`, () => file.makeOptionMandatory(false));
  return withFilters(command.addOption(file)).option(
    "--strict",
    "refuse kinds that evenkeel does not serve, in place of skipping them",
  );
}

export function namespaceName(value: string): string {
  if (/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(value)) return value;
  throw new InvalidArgumentError("Use up to 63 lower-case letters, digits and hyphens.");
}

export function withCluster(command: Command): Command {
  return command
    .option("--kubeconfig <path>", "(default: as kubectl, or the pod's ServiceAccount)")
    .option("--context <name>", "the kubeconfig's context to use")
    .option(
      "--operator-namespace <name>",
      "where the operator keeps its records (default: evenkeel-system)",
      namespaceName,
    );
}

export function namespaceOption(description: string): Option {
  return new Option("-n, --namespace <name>", description).argParser(namespaceName);
}

/** For a command that works on the state or, with `--cluster`, on the operator's records. */
export function withClusterChoice(command: Command, description: string): Command {
  return withCluster(command.option("--cluster", description)).hook("preAction", () => {
    // As they were given, without the project file's defaults.
    const flags = command.opts().project?.flags ?? command.opts();
    const { cluster } = flags;
    const idle = cluster ? ["state", "stack", "sandbox"] : ["kubeconfig", "context", "operatorNamespace"];
    const given = command.options.find(
      (option) => idle.includes(option.attributeName()) && flags[option.attributeName()],
    );
    if (given) command.error(`error: ${given.long} ${cluster ? "cannot be used with" : "needs"} --cluster`);
  });
}

export function withIdentity(command: Command): Command {
  return command
    .option("--stack <name>", "name the stack in owner tags (default: a random id)", stackName)
    .option("--profile <name>", "the AWS profile to use")
    .addOption(new Option("--endpoint-url <url>", "send every call here (also AWS_ENDPOINT_URL)").conflicts("sandbox"));
}

export function withState(command: Command): Command {
  return withIdentity(
    withProjectFile(command.optionsGroup("Common options:"))
      .option("--json", "print the result as JSON")
      .option("--state <path>", "a file, or dynamodb://TABLE/STACK (default: .evenkeel/state.db)", stateLocation)
      .option("--sandbox", "use a local stand-in for AWS, with its own state; needs no credentials"),
  );
}

export function awsProviderOption(): Option {
  return new Option(
    "--aws-provider <path>",
    "the terraform-provider-aws to run (also EVENKEEL_AWS_PROVIDER; default: the installed one)",
  ).argParser(filePath);
}

export function tofuBinaryOption(): Option {
  return new Option("--tofu-binary <path>", "the tofu or terraform to run (default: the one on PATH)");
}

export function withEngine(command: Command): Command {
  return command
    .addOption(pluginOption())
    .option(
      "--parallel <n>",
      "resources to work on at once (default: 10 for writes, and more for reads while AWS keeps up)",
      wholeNumber(1, 1000),
    )
    .option("--rate-limit <limit>", "service[:Action]=N/s, in place of the default limit; repeatable", rateLimit)
    .option("--no-owner-tag", "do not add the evenkeel.dev/owner tag")
    .addOption(awsProviderOption())
    .addOption(tofuBinaryOption())
    .option("--parallel-workspaces <n>", "Workspaces to run at once (default: 4)", wholeNumber(1, 100))
    .option(
      "--workspace-timeout <duration>",
      "the deadline of each run of git or tofu (default: 5m for git, 10m for init, 30m to plan, 12h to apply)",
      duration,
    );
}

export function withAws(command: Command): Command {
  return withEngine(withState(command))
    .option(
      "--provider-config <name=profile>",
      "use that profile in place of a ProviderConfig's identity; repeatable",
      profileOverride,
    )
    .addOption(schemasOption())
    .option("--no-workspaces", "refuse Workspaces, which run their authors' code even when planning");
}

export function withOwnership(command: Command): Command {
  return command
    .option("--adopt <address>", "take over an existing resource; repeatable, takes *", repeated)
    .option("--prune", "remove what is in the state but not in the files");
}

export function withRun(command: Command): Command {
  return command
    .option("-y, --yes", "do not ask before writing")
    .option("--retry-now", "try again at once whatever is waiting after a failure, or was stopped for having no effect")
    .option("--timeout <duration>", "stop after this long, such as 30m (default: none)", duration);
}
