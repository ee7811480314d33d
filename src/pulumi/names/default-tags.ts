// The provider's `defaultTags`, added to a resource's own. The types that get them are those that do in Pulumi's provider.

import type { Shape } from "../../kinds/cloudcontrol/schema/shape.ts";
import { isPropertyList, isPropertyMap, type PropertyMap, type PropertyValue, Secret } from "../values.ts";
import { memberOf, revealed } from "./plain.ts";
import { cloudFormationNameIn, isInput, type NamedSchema, pulumiNameIn } from "./properties.ts";

export type DefaultTags = Readonly<Record<string, string | Secret>>;

export interface TagsProperty {
  /** In Pulumi's spelling. */
  readonly name: string;
  readonly style: "map" | "pairs";
}

const isText = (shape: Shape): boolean =>
  shape.types.size === 1 && shape.types.has("string") && shape.keyword("enum") === undefined;

function isPair(shape: Shape): boolean {
  return ["key", "value"].every((part) => {
    const name = cloudFormationNameIn(shape, part);
    return name !== undefined && isText(shape.property(name));
  });
}

/** Undefined for tags that are nested, untyped or of another form. */
function tagsPropertyOf({ root }: NamedSchema): TagsProperty | undefined {
  const stated = root.document.tagging?.tagProperty?.replace(/^#?\/properties\//, "") ?? "Tags";
  if (!root.propertyNames.includes(stated) || !isInput(root, stated)) return undefined;
  const shape = root.property(stated);
  const name = pulumiNameIn(root, stated);
  if (shape.types.has("array")) return isPair(shape.items) ? { name, style: "pairs" } : undefined;
  const { entries } = shape;
  return entries && isText(entries) ? { name, style: "map" } : undefined;
}

function merged(style: TagsProperty["style"], own: PropertyValue, defaults: DefaultTags): PropertyValue {
  if (own instanceof Secret) return new Secret(merged(style, own.reveal(), defaults));
  if (style === "map" && isPropertyMap(own)) return { ...defaults, ...own };
  // Unknown tags are merged once they are known, and validation reports any other form.
  if (style === "map" || !isPropertyList(own)) return own;
  const taken = new Set(own.map((tag) => revealed(memberOf(revealed(tag), "key"))));
  const missing = Object.keys(defaults).filter((key) => !taken.has(key));
  return [...own, ...missing.sort().map((key) => ({ key, value: defaults[key] }))];
}

/** The resource's own tags win. */
export function withDefaultTags(schema: NamedSchema, inputs: PropertyMap, defaults: DefaultTags): PropertyMap {
  const property = Object.keys(defaults).length > 0 ? tagsPropertyOf(schema) : undefined;
  if (!property) return inputs;
  const { name, style } = property;
  return { ...inputs, [name]: merged(style, inputs[name] ?? (style === "map" ? {} : []), defaults) };
}
