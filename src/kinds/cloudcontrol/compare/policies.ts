import { canonicalJson, type Json, sameJson } from "../../../model/json.ts";
import { entriesOf, fieldOf, isList, isMap } from "../schema/values.ts";

const ACCOUNT_ROOT = /^arn:[^:]+:iam::(\d{12}):root$/;
/** API Gateway's shorthand for the API that a policy is on, and what it expands to. */
const THIS_API = "execute-api:/";
const API_ARN = /^arn:[^:]+:execute-api:[^:]*:\d{12}:\w+\//;

/** Whether two IAM policies say the same. Unlike elsewhere, an addition counts: it changes who may do what. */
export function samePolicy(declared: Json, live: Json): boolean {
  // AWS fills in the labels that a policy leaves out.
  const omitted = ["Version", "Id"].filter((name) => fieldOf(declared, name) === undefined);
  const usesSids = asList(fieldOf(declared, "Statement") ?? []).some((statement) => fieldOf(statement, "Sid"));
  const expandsApi = canonicalJson(declared).includes(`"${THIS_API}`);
  const resourceOf = (resource: Json): string =>
    expandsApi ? textOf(resource).replace(API_ARN, THIS_API) : textOf(resource);
  const normal = (policy: Json): Json =>
    mapEntries(policy, (name, value) => {
      if (omitted.includes(name)) return undefined;
      return [
        name,
        name === "Statement" ? setOf(value, (statement) => normalStatement(statement, usesSids, resourceOf)) : value,
      ];
    });
  return sameJson(normal(declared), normal(live));
}

function normalStatement(statement: Json, usesSids: boolean, resourceOf: (resource: Json) => string): Json {
  return mapEntries(statement, (name, value) => {
    switch (name) {
      case "Sid":
        return usesSids && value !== "" ? [name, value] : undefined;
      case "Action":
      case "NotAction":
        return [name, setOf(value, (action) => textOf(action).toLowerCase())];
      case "Resource":
      case "NotResource":
        return [name, setOf(value, resourceOf)];
      case "Principal":
      case "NotPrincipal":
        return [name, normalPrincipal(value)];
      case "Condition":
        return isMap(value) && entriesOf(value).length === 0 ? undefined : [name, normalCondition(value)];
      default:
        return [name, value];
    }
  });
}

function normalPrincipal(principal: Json): Json {
  return mapEntries(principal === "*" ? { AWS: "*" } : principal, (kind, names) => [
    kind,
    setOf(names, (name) => textOf(name).replace(ACCOUNT_ROOT, "$1")),
  ]);
}

function normalCondition(condition: Json): Json {
  return mapEntries(condition, (operator, tests) => [
    operator,
    mapEntries(tests, (key, values) => [key.toLowerCase(), setOf(values, textOf)]),
  ]);
}

function mapEntries(value: Json, convert: (name: string, value: Json) => [string, Json] | undefined): Json {
  if (!isMap(value)) return value;
  const entries = entriesOf(value).map(([name, inner]) => convert(name, inner));
  return Object.fromEntries(entries.filter((entry) => entry !== undefined));
}

function setOf(value: Json, normal: (member: Json) => Json): string[] {
  return [...new Set(asList(value).map((member) => textOf(normal(member))))].sort();
}

function asList(value: Json): readonly Json[] {
  return isList(value) ? value : [value];
}

function textOf(value: Json): string {
  return typeof value === "string" ? value : canonicalJson(value);
}
