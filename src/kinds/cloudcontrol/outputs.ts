import type { Kind } from "../../model/kind.ts";
import { ANY_OUTPUT, type OutputShape } from "../../model/outputs.ts";
import type { Shape } from "./schema/shape.ts";
import type { Schemas } from "./schemas.ts";
import type { ResourceSpec } from "./spec.ts";

/** Where the schema allows more than it lists, or text that may hold JSON, any path may have a value. */
export function propertiesShape(shape: Shape): OutputShape {
  const isOnly = (type: string): boolean => shape.types.size === 1 && shape.types.has(type);
  const isClosed = shape.keyword("additionalProperties") === false && [...shape.types].every((is) => is === "object");
  return {
    isList: isOnly("array"),
    withheld: shape.is("writeOnly") ? "write-only" : undefined,
    get names(): string[] {
      return shape.propertyNames.filter((name) => !shape.property(name).is("writeOnly"));
    },
    member: (key) => {
      if (typeof key === "number") return isClosed ? undefined : propertiesShape(shape.items);
      if (isOnly("array")) return undefined;
      const property = shape.property(key);
      // Some schemas list a property as read-only and do not define it.
      const isListed = property.is("readOnly") && !shape.is("readOnly");
      return isClosed && property.isUnknownProperty && !isListed ? undefined : propertiesShape(property);
    },
  };
}

/** The keys beside `properties` are checked offline, by the dialects. */
export function outputsFrom(schemas: Schemas): Pick<Kind<ResourceSpec>, "outputsOf"> {
  return {
    outputsOf: (spec) => {
      const root = schemas.known(spec)?.schema.root;
      return root && { member: (key) => (key === "properties" ? propertiesShape(root) : ANY_OUTPUT) };
    },
  };
}
