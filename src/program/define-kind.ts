import { millisecondsOf } from "../model/duration.ts";
import { isObject } from "../model/json.ts";
import { closestTo } from "../model/suggest.ts";
import { resourceClass } from "./constructors.ts";
import type { CustomClass, KindDefinition } from "./custom-kind.ts";
import { PLUGIN_KIND } from "./symbols.ts";
import { ProgramError } from "./tokens.ts";

const TAKEN_GROUPS = /(^|\.)(evenkeel\.dev|upbound\.io|crossplane\.io|k8s\.io)$/;
const RESERVED_FIELDS = ["id", "address"];
const SETTINGS = [
  "description",
  "sensitiveOutputs",
  "loses",
  "storesOwner",
  "callsPerSecond",
  "showsWithin",
  "account",
  "read",
  "findCreated",
  "create",
  "update",
  "delete",
] satisfies (keyof KindDefinition<object, object>)[];
const KEYWORDS = ["mandatory", "immutable", "writeOnly"];

/** Nothing checks a plugin's types, and a misspelt `loses` or `findCreated` would cost data or make duplicates. */
function mistakeIn(settings: object, fields: object): string | undefined {
  const unknown = Object.keys(settings).find((key) => !SETTINGS.some((known) => known === key));
  if (unknown !== undefined) {
    const meant = closestTo(unknown, SETTINGS);
    return `there is no setting "${unknown}"${meant ? `; write "${meant}"` : ""}`;
  }
  const { showsWithin = 0, callsPerSecond = 1, sensitiveOutputs = [] }: Record<string, unknown> = { ...settings };
  if (!Array.isArray(sensitiveOutputs) || !sensitiveOutputs.every((name) => typeof name === "string"))
    return 'sensitiveOutputs must be a list of names, such as ["token"]';
  if (millisecondsOf(showsWithin) === undefined) return 'showsWithin must be a duration such as "30s", or milliseconds';
  if (typeof callsPerSecond !== "number" || !(callsPerSecond > 0)) return "callsPerSecond must be a number above 0";
  for (const [name, field] of Object.entries(fields)) {
    if (!isObject(field)) return `fields.${name} must be a JSON Schema, such as { type: "string" }`;
    for (const [key, value] of Object.entries(field)) {
      const meant = key === "required" && value === true ? "mandatory" : closestTo(key, KEYWORDS);
      if (meant && meant !== key) return `fields.${name} has "${key}"; write "${meant}"`;
    }
  }
  return undefined;
}

function errorOf({ group, kind, fields, ...rest }: KindDefinition<object, object>): string | undefined {
  if (!/^[a-z][a-z\d-]*(\.[a-z\d-]+)+$/.test(group) || TAKEN_GROUPS.test(group))
    return "group must be a domain of your own, such as flags.example.com";
  if (!/^[A-Z][A-Za-z\d]*$/.test(kind ?? "")) return "kind must be one word that begins with a capital, such as Flag";
  if (!isObject(fields)) return "fields must give a JSON Schema for each field";
  const reserved = RESERVED_FIELDS.find((name) => name in fields);
  if (reserved) return `no field can be called ${reserved}, which every resource has`;
  const missing = (["read", "create", "update", "delete"] as const).find((name) => typeof rest[name] !== "function");
  return missing ? `${missing} must be a function` : mistakeIn(rest, fields);
}

/** Adds a kind for your own API. Export the result from a module, and name that module with `--plugin`. */
export function defineKind<Fields extends object, Outputs extends object = object>(
  definition: KindDefinition<Fields, Outputs>,
): CustomClass<Fields, Outputs> {
  const error = errorOf(definition as KindDefinition<object, object>);
  if (error) throw new ProgramError(`defineKind: ${error}.`);
  const [apiVersion, { kind }] = [`${definition.group}/v1beta1`, definition];
  return Object.assign(resourceClass(apiVersion, kind), {
    apiVersion,
    kind,
    [PLUGIN_KIND]: definition,
  }) as unknown as CustomClass<Fields, Outputs>;
}
