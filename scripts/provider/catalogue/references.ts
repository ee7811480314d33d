import type { GoField } from "./upstream.ts";

/** The name of a kind's output for one of its Terraform attributes. Undefined if it has no such output. */
export type OutputFinder = (kind: string, key: string) => string | undefined;

const markerOf = ({ markers }: GoField, name: string): string | undefined =>
  new RegExp(`\\+crossplane:generate:reference:${name}=(.*)`).exec(markers)?.[1];

/** By the name of each extractor that takes no path, the attribute that it reads. Null is the external name. */
const EXTRACTORS: Readonly<Record<string, string | null>> = {
  ARNExtractor: "arn",
  ExtractResourceID: "id",
  TerraformID: "id",
  FunctionInvokeARN: "invoke_arn",
  // A dependency is waited for until it is ready.
  ExternalNameIfClusterActive: null,
  IntegrationIDPrefixed: null,
};

function attributeOf(extractor: string | undefined): string | null {
  if (extractor === undefined) return null;
  const [, name = "", path] = /(\w+)\((?:"([^"]*)".*)?\)$/.exec(extractor) ?? [];
  const attribute = name === "ExtractParamPath" ? path : EXTRACTORS[name];
  if (attribute === undefined) throw new Error(`Unknown extractor: ${extractor}`);
  return attribute;
}

/** The words of the table that describe a field's reference, if it has one. */
export function referenceWords(
  field: GoField,
  siblings: readonly GoField[],
  service: string,
  outputOf: OutputFinder,
): string[] {
  const type = markerOf(field, "type");
  if (type === undefined) return [];
  const [, targetService = service, kind] = /(?:(\w+)\/v\w+\.)?(\w+)$/.exec(type) ?? [];
  const target = `${targetService}.${kind}`;
  const extractor = markerOf(field, "extractor");
  const attribute = attributeOf(extractor);
  // An attribute that the status lacks is the one that the external name stands for.
  const output = attribute === null ? undefined : outputOf(target, attribute);
  if (attribute !== null && attribute !== "id" && output === undefined)
    console.warn(`${service}: ${field.name} takes the external name of ${target}, which has no output ${attribute}`);
  const wordFor = (word: "ref" | "selector", suffix: string): string[] => {
    const goName = markerOf(field, `${word}FieldName`) ?? field.goName + suffix;
    const name = siblings.find((other) => other.goName === goName)?.name;
    if (name === undefined) throw new Error(`${service}: ${field.name} has no ${goName} beside it`);
    return name === field.name + suffix ? [] : [`${word}=${name}`];
  };
  return [
    `to=${target}`,
    ...(output === undefined ? [] : [`output=${output}`]),
    ...(extractor?.includes("IntegrationIDPrefixed") ? ["prefix=integrations/"] : []),
    ...wordFor("ref", field.goType.startsWith("[]") ? "Refs" : "Ref"),
    ...wordFor("selector", "Selector"),
  ];
}
