import { type Command, InvalidArgumentError, Option } from "commander";
import { isRegion } from "../aws/region.ts";
import type { Filter } from "../kinds/shared/import/context.ts";
import { isObject, type JsonObject } from "../model/json.ts";
import { parsedJson } from "../model/json-text.ts";
import { finish } from "./finish.ts";
import { namespaceName, repeated, withAws } from "./flags.ts";
import { IMPORT_CHOICES } from "./import/choices.ts";
import type { ImportOptions } from "./options.ts";

function region(value: string): string {
  if (isRegion(value)) return value;
  throw new InvalidArgumentError("Give an AWS region, such as eu-west-1.");
}

function tag(text: string, earlier: Filter["tags"] = []): Filter["tags"] {
  const [, key, value] = /^([^=]+)(?:=(.*))?$/s.exec(text) ?? [];
  if (key !== undefined) return [...earlier, { key, value }];
  throw new InvalidArgumentError("Give KEY or KEY=VALUE, such as team=shop.");
}

function jsonObject(text: string): JsonObject {
  const value = parsedJson(text);
  if (isObject(value)) return value as JsonObject;
  throw new InvalidArgumentError(`Give a JSON object, such as '{"ServiceNamespace":"dynamodb"}'.`);
}

export function addImportCommand(program: Command): void {
  const command = program
    .command("import")
    .description("write manifests for what is in AWS already; only reads, and needs no state")
    .argument("<what>", IMPORT_CHOICES)
    .option("--region <region>", "where to look (default: AWS_REGION, the profile's region, or us-east-1)", region)
    .option("--name <pattern>", "only what has one of these names; repeatable, takes *", repeated)
    .option("--tag <key[=value]>", "only what has all these tags; repeatable", tag)
    .addOption(
      new Option("--dialect <dialect>", "the API groups to write")
        .choices(["evenkeel", "crossplane", "crossplane-v2"])
        .default("evenkeel"),
    )
    .option("--namespace <name>", "put the objects in this namespace", namespaceName)
    .option("--observe-only", "write manifests that never change or claim anything")
    .option("--list-input <json>", "the properties that Cloud Control needs in order to list the type", jsonObject)
    .option("-o, --output <file>", "write to this new file (default: standard output)");
  withAws(command).action((what: string, options: ImportOptions) =>
    finish(options, async () => (await import("./commands/import.ts")).importLive(what, options)),
  );
}
