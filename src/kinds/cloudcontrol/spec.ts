import * as z from "zod";
import type { Declaration, Report, Translation } from "../../manifests/dialect.ts";
import { fields, refused, text } from "../../manifests/field-schemas.ts";
import { fillGaps } from "../../manifests/init-provider.ts";
import { referringIn } from "../../manifests/references.ts";
import { isObject, type JsonObject } from "../../model/json.ts";
import type { Links } from "../../model/links.ts";
import { messageOf } from "../../model/user-error.ts";
import { isKnown } from "../../model/values.ts";
import { unservedReference } from "../shared/dialects.ts";
import { IAM_ROLE, roleFields } from "../shared/fields.ts";
import { listsAddedTo } from "./types/attachments.ts";
import { overridesOf } from "./types/registry.ts";

export interface ResourceSpec {
  readonly region: string;
  readonly typeName: string;
  readonly typeVersionId?: string;
  readonly roleArn?: string;
  /** The external name: a Cloud Control identifier. */
  readonly identifier?: string;
  /** What is enforced. */
  readonly state: JsonObject;
  /** What creation uses, where `initProvider` adds to the state. */
  readonly initialState?: JsonObject;
  /** True while the text of the state cannot be parsed, for want of a value from another resource. */
  readonly unfinished?: boolean;
  /** True in a stored spec whose write-only values have been taken out. */
  readonly concealed?: boolean;
}

export function wholeStateOf({ state, initialState }: ResourceSpec): JsonObject {
  return initialState ?? state;
}

export function linksOf(spec: ResourceSpec): Links {
  const links = overridesOf(spec.typeName).links?.(spec.region, wholeStateOf(spec)) ?? { provides: [] };
  const addsTo = listsAddedTo(spec.typeName, wholeStateOf(spec));
  return addsTo.length > 0 ? { ...links, addsTo } : links;
}

export const resourceFields = fields({
  typeName: text.describe("The type, such as AWS::SQS::Queue."),
  typeVersionId: text.describe("The version of a private type."),
  // No message may quote it, since it may hold a password.
  desiredState: z
    .custom<string | JsonObject>(
      (value) => typeof value === "string" || isObject(value),
      "expected a JSON object, as text or as a mapping",
    )
    .describe("Its properties, as JSON text or, in cloudcontrol.evenkeel.dev, as a mapping."),
  ...roleFields,
  schemaSecretRef: refused("evenkeel takes every schema from CloudFormation's DescribeType"),
});

export type ResourceParameters = z.infer<typeof resourceFields> & { readonly region: string };

function positionOfError(json: string, error: unknown): string {
  const position = Number(/position (\d+)/.exec(messageOf(error))?.[1] ?? Number.NaN);
  if (Number.isNaN(position)) return "";
  const lines = json.slice(0, position).split("\n");
  return ` at its line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
}

/** Undefined when it is not given, and null when it cannot be read. */
function parseState(given: unknown, allowsMapping: boolean, report: Report): JsonObject | undefined | null {
  const refuse = (message: string): null => {
    report.error(["desiredState"], message);
    return null;
  };
  if (given === undefined) return undefined;
  if (typeof given !== "string") {
    const remedy = "Write it as JSON text, or use apiVersion cloudcontrol.evenkeel.dev/v1beta1.";
    return allowsMapping ? (given as JsonObject) : refuse(`is a mapping, which Crossplane does not take. ${remedy}`);
  }
  try {
    const parsed: unknown = JSON.parse(given);
    return isObject(parsed) ? (parsed as JsonObject) : refuse("must be a JSON object of the type's properties");
  } catch (error) {
    return refuse(`is not valid JSON${positionOfError(given, error)}. Look for a missing quote or an extra comma.`);
  }
}

export function translateResource(declaration: Declaration<ResourceParameters>): Translation<ResourceSpec> | undefined {
  const { forProvider, initProvider, merged, externalName: identifier, family, mayCreate, report } = declaration;
  const { region, typeName, typeVersionId, roleArn } = merged;
  const texts = [forProvider.desiredState, initProvider?.desiredState];
  const [declared, initial] = texts.map((given) => parseState(given, family === "evenkeel", report));
  if (merged.desiredState === undefined && (mayCreate || identifier === undefined))
    report.error(["desiredState"], "is required");
  if (typeName === undefined || !/^\w+::\w+::\w+$/.test(typeName)) {
    report.error(["typeName"], typeName ? "expected a type name, such as AWS::SQS::Queue" : "is required");
    return undefined;
  }
  const spec: ResourceSpec = {
    region,
    typeName,
    typeVersionId,
    roleArn,
    identifier,
    state: declared ?? {},
    initialState: initial ? (fillGaps(declared ?? {}, initial) as JsonObject) : undefined,
    unfinished: ([declared, initial].includes(null) && !isKnown(texts)) || undefined,
  };
  return {
    spec,
    initial: spec,
    unresolved: unservedReference("roleArn", IAM_ROLE.kind, referringIn(merged, "roleArn")),
    links: linksOf(spec),
  };
}
