import type { Attribute, Resource } from "@aws-cdk/service-spec-types";
import { type Member, objectOf } from "../syntax.ts";
import { summaryOf } from "./docs.ts";
import { isFreeForm, type ResourceTypes } from "./types.ts";

type Declared = Readonly<Record<string, Attribute>>;

/** The attributes below a name: `Endpoint.Port` is `Port` below `Endpoint`. */
function below(name: string, attributes: Declared): Declared {
  const nested = Object.entries(attributes).filter(([path]) => path.startsWith(`${name}.`));
  return Object.fromEntries(nested.map(([path, attribute]) => [path.slice(name.length + 1), attribute]));
}

function headsOf(attributes: Declared): string[] {
  return [...new Set(Object.keys(attributes).map((path) => path.replace(/\..*/, "")))].sort();
}

/** A type for those of the dotted attributes that their parent's own definition lacks. */
function additionsTo(parent: Attribute | undefined, attributes: Declared, types: ResourceTypes): string | undefined {
  const definition = types.structureOf(parent?.type);
  // Cloud Control returns a list or a map as it is, whatever CloudFormation calls its parts.
  if (parent && !definition) return undefined;
  const members = headsOf(attributes).flatMap((name): Member[] => {
    const [known, own] = [definition?.properties[name], attributes[name]];
    const added = additionsTo(known ?? own, below(name, attributes), types);
    const type = [!known && own && types.typeOf(own.type), added].filter(Boolean).join(" & ");
    return type ? [{ name, type, doc: summaryOf(own?.documentation) }] : [];
  });
  return members.length > 0 ? objectOf(members) : undefined;
}

/** Its read-only attributes and its properties, as Cloud Control reads them back. */
export function outputsOf({ properties, attributes }: Resource, types: ResourceTypes): Member[] {
  return headsOf({ ...properties, ...attributes }).map((name) => {
    // Where there are both, the attribute is CloudFormation's view of the property.
    const declared = properties[name] ?? attributes[name];
    const doc = summaryOf(attributes[name]?.documentation || declared?.documentation);
    if (declared && isFreeForm(declared.type)) return { name, type: "evenkeel.UntypedOutput", doc };
    const parts = [declared && types.typeOf(declared.type), additionsTo(declared, below(name, attributes), types)];
    return { name, type: `evenkeel.Output<${parts.filter(Boolean).join(" & ")}>`, doc };
  });
}
