// Writes how Crossplane names each type, and which of its settings are Go functions that need rules of our own.
// Usage: jiti scripts/provider/write-external-names.ts PATH/TO/provider-upjet-aws

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { NamingFacts, UpstreamFunction } from "../../src/kinds/provider/types/facts.ts";
import { append } from "../../src/model/collections.ts";
import { writeTable } from "./table-file.ts";

const FUNCTIONS: Readonly<Record<UpstreamFunction, RegExp>> = {
  externalName: /r\.ExternalName\.Get\w+Fn =/,
  diff: /r\.TerraformCustomDiff =/,
  injector: /r\.TerraformConfigurationInjector =/,
  connection: /r\.Sensitive\.AdditionalConnectionDetailsFn =/,
};

const joined = (keys: readonly string[], separator: string): string => keys.map((key) => `{${key}}`).join(separator);

function templateOf(go: string): string {
  return go.replace(/\{\{\s*(.*?)\s*}}/g, (_, action: string) => {
    const name = action
      .replace(/^\(index \.parameters\.(\w+) 0\)/, "$1")
      .replace(/^\.parame+ters\./, "")
      .replace(/^\.external_name$/, "@name")
      .replace(/^\.setup\.\w+\.(account|region|partition)(_id)?$/, "@$1")
      .replace(/\s*\|\s*ToLower$/, "|lower");
    if (!/^@?\w[\w.|]*$/.test(name)) throw new Error(`Cannot read the template ${go}`);
    return `{${name}}`;
  });
}

function withArnsWritten(expression: string): string {
  return expression.replace(
    /(full|regionless)ARNTemplate\("(.*?)", "(.*?)"\)/,
    (_, form: string, service: string, resource: string) =>
      `"arn:{@partition}:${service}:${form === "full" ? "{@region}" : ""}:{@account}:${resource}"`,
  );
}

/** Undefined for an expression that is not one of upstream's shared helpers. */
function namingOf(expression: string): NamingFacts | undefined {
  const texts = [...withArnsWritten(expression).matchAll(/"(.*?)"/g)].map(([, text = ""]) => text);
  const [first = "", second = "", ...rest] = texts;
  switch (/^(?:config\.)?(\w+)/.exec(expression)?.[1]) {
    case "IdentifierFromProvider":
    case "identifierFromProviderWithDefaultStub":
      return {};
    case "NameAsIdentifier":
      return { nameArgument: "name", id: "{@name}" };
    case "ParameterAsIdentifier":
      return { nameArgument: first, id: "{@name}" };
    case "TemplatedStringAsIdentifier":
      return { nameArgument: first || undefined, id: templateOf(second) };
    case "TemplatedStringAsIdentifierWithNoName":
    case "TemplatedStringAsProviderDefinedIdentifier":
      return { id: templateOf(first) };
    case "FormattedIdentifierFromProvider":
      return { id: joined(texts.slice(1), first) };
    case "FormattedIdentifierUserDefinedNameLast":
      return { nameArgument: first, id: joined([...rest, "@name"], second) };
    case "apiGatewayFormattedIdentifier":
      return { id: `${first && `${first}-`}${joined(texts.slice(1), "-")}`, externalName: joined(texts.slice(1), "/") };
    case "FrameworkResourceWithComputedIdentifier":
    case "s3vectorsComputedARNIdentifier":
      return { attribute: first };
    default:
      return undefined;
  }
}

function functionsIn(folder: string): Map<string, UpstreamFunction[]> {
  const found = new Map<string, UpstreamFunction[]>();
  const files = readdirSync(folder).map((service) => join(folder, service, "config.go"));
  for (const file of files.filter((path) => existsSync(path)))
    for (const body of readFileSync(file, "utf8").split('AddResourceConfigurator("').slice(1))
      for (const [name, pattern] of Object.entries(FUNCTIONS))
        if (pattern.test(body)) append(found, body.slice(0, body.indexOf('"')), name as UpstreamFunction);
  return found;
}

const [checkout] = process.argv.slice(2);
if (checkout === undefined) throw new Error("Give the path of a provider-upjet-aws checkout.");
const functionsByType = functionsIn(join(checkout, "config/cluster"));
const source = readFileSync(join(checkout, "config/externalname.go"), "utf8");
const expressions = new Map([...source.matchAll(/^\t"(aws_\w+)":\s*(.*)$/gm)].map(([, type, go]) => [type, go]));
const types: string[] = JSON.parse(readFileSync(join(checkout, "config/generated.lst"), "utf8"));
writeTable(
  "src/kinds/provider/types/generated/external-names.json",
  types.map((type) => {
    const naming = namingOf(expressions.get(type) ?? "");
    const functions = [...(naming ? [] : ["externalName"]), ...(functionsByType.get(type) ?? [])];
    return [type, { ...naming, functions: functions.length > 0 ? functions : undefined }];
  }),
);
