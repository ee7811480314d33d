/** A run of capitals and digits. Its last one begins the next word, unless the name ends there or a lone `s` follows. */
const ACRONYM = /[A-Z0-9]{2,}(?=$|s$|s[A-Z0-9])|[A-Z0-9]{2,}(?=[A-Z0-9])/g;

/** `TargetGroupARNs` becomes `TargetGroupArns`. */
function lowerAcronyms(name: string): string {
  return name.replace(ACRONYM, (run) => run.charAt(0) + run.slice(1).toLowerCase());
}

/** `SSESpecification` becomes `sseSpecification`. */
export function camelCase(name: string): string {
  return lowerAcronyms(name).replace(/^[A-Z]/, (first) => first.toLowerCase());
}

/** `AWS::DynamoDB::Table` becomes `aws-native:dynamodb:Table`. */
export function tokenOf(typeName: string): string {
  const [, service = "", type = ""] = typeName.split("::");
  const module = service === "Config" ? "configuration" : service.toLowerCase();
  // The SDKs of some languages add `Output` to a type's name, so these would clash.
  const clashes = type.endsWith("Output") && typeName !== "AWS::MediaConnect::FlowOutput";
  return `aws-native:${module}:${lowerAcronyms(clashes ? `${type}Resource` : type)}`;
}
