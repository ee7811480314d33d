import type { TypeSchema } from "./schema/type-schema.ts";
import type { Found } from "./types/overrides.ts";

/** Where the name of the property does not follow from the type's. */
const ARN_PROPERTIES: Readonly<Record<string, string>> = {
  "AWS::BedrockAgentCore::BrowserCustom": "BrowserArn",
  "AWS::BedrockAgentCore::CodeInterpreterCustom": "CodeInterpreterArn",
  "AWS::BedrockAgentCore::Runtime": "AgentRuntimeArn",
  "AWS::EntityResolution::SchemaMapping": "SchemaArn",
};

/** The resource's own ARN. Many types also return the ARN of a parent, a role or a key, which must not be taken for it. */
export function arnOf({ typeName, root, identifierIsGenerated }: TypeSchema, found: Found): string | undefined {
  const { identifier, properties } = found;
  const noun = typeName.toLowerCase().replace(/.*::/, "").replace(/v\d+$/, "");
  const isOwn = (name: string): boolean => {
    const stem = /^(.*?)(v\d+)?arn$/.exec(name.toLowerCase())?.[1];
    return name === ARN_PROPERTIES[typeName] || stem === "resource" || (stem !== undefined && noun.endsWith(stem));
  };
  // `Arn` says most plainly whose it is, and `ResourceArn` least.
  const rank = (name: string): number => (/^arn$/i.test(name) ? 0 : /^resourcearn$/i.test(name) ? 2 : 1);
  const names = Object.keys(properties).filter((name) => isOwn(name) && root.property(name).is("readOnly"));
  const candidates = [
    ...names.sort((a, b) => rank(a) - rank(b) || b.length - a.length).map((name) => properties[name]),
    identifierIsGenerated && !identifier.includes("|") ? identifier : undefined,
  ];
  return candidates.find((value): value is string => typeof value === "string" && value.startsWith("arn:"));
}
