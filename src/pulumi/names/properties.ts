// The two names of each property. Pulumi's follows from CloudFormation's, and the schema gives the way back.

import type { Shape } from "../../kinds/cloudcontrol/schema/shape.ts";
import type { TypeSchema } from "../../kinds/cloudcontrol/schema/type-schema.ts";
import { camelCase } from "./case.ts";

export type NamedSchema = Pick<TypeSchema, "typeName" | "root">;

const indexes = new WeakMap<Shape, ReadonlyMap<string, string>>();

const isRoot = (shape: Shape): boolean => shape.route === "";

/** The keys of a map, and of free-form JSON, are the user's and stay as they are. */
export function isKey(shape: Shape, name: string): boolean {
  if (shape.propertyNames.length === 0) return true;
  return !shape.propertyNames.includes(name) && shape.property(name).isDescribed;
}

/** A key that breaks a map's pattern is for validation to report, and its value is converted like the others. */
export function shapeIn(shape: Shape, name: string): Shape {
  const member = shape.property(name);
  return member.isDescribed || shape.propertyNames.length > 0 ? member : (shape.entries ?? member);
}

export function pulumiNameIn(shape: Shape, name: string): string {
  if (isKey(shape, name)) return name;
  const pulumiName = camelCase(name);
  // Every Pulumi resource has an `id` of its own.
  return pulumiName === "id" && isRoot(shape) ? "awsId" : pulumiName;
}

function indexOf(shape: Shape): ReadonlyMap<string, string> {
  const known = indexes.get(shape);
  if (known) return known;
  const index = new Map<string, string>();
  for (const name of shape.propertyNames) {
    // Older SDKs have `id` for `awsId`. They also leave some objects untyped, and so in CloudFormation's spelling.
    index.set(isRoot(shape) ? camelCase(name) : name, name);
  }
  for (const name of shape.propertyNames) index.set(pulumiNameIn(shape, name), name);
  indexes.set(shape, index);
  return index;
}

/** Undefined if the object has no such property. */
export function cloudFormationNameIn(shape: Shape, pulumiName: string): string | undefined {
  return indexOf(shape).get(pulumiName) ?? (isKey(shape, pulumiName) ? pulumiName : undefined);
}

/** Whether a program can set this top-level property. */
export function isInput(root: Shape, name: string): boolean {
  const shape = root.property(name);
  return !shape.is("readOnly") || shape.is("createOnly");
}
