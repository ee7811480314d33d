// Values between Pulumi's names and CloudFormation's. Secrets and unknowns stay where they are.

import type { Shape } from "../../kinds/cloudcontrol/schema/shape.ts";
import { sameJson } from "../../model/json.ts";
import { documentIn } from "../../model/json-text.ts";
import { closestTo } from "../../model/suggest.ts";
import type { Failure } from "../contract.ts";
import { isPropertyList, isPropertyMap, type PropertyMap, type PropertyValue, Secret } from "../values.ts";
import { formatPath, type Path } from "./paths.ts";
import { entriesOf, memberOf, plainJsonOf, revealed } from "./plain.ts";
import { cloudFormationNameIn, isInput, isKey, type NamedSchema, pulumiNameIn, shapeIn } from "./properties.ts";

type Report = (path: Path, reason: string) => void;

function suggestionFor(shape: Shape, name: string): string {
  const names = shape.propertyNames.map((other) => pulumiNameIn(shape, other));
  const closest = closestTo(name, names);
  return closest === undefined ? "" : ` Did you mean ${closest}?`;
}

/** Where the schema offers either named properties or a map, one key that only the map allows makes it a map. */
function isMapByChoice(shape: Shape, map: PropertyMap): boolean {
  const isMapKey = (key: string): boolean => isKey(shape, key) && cloudFormationNameIn(shape, key) === key;
  return shape.propertyNames.length > 0 && Object.keys(map).some(isMapKey);
}

function mapToCloudFormation(shape: Shape, map: PropertyMap, path: Path, report: Report): PropertyMap {
  const converted = new Map<string, PropertyValue>();
  for (const [key, value] of entriesOf(map)) {
    const name = cloudFormationNameIn(shape, key);
    const at = [...path, key];
    if (name === undefined) report(at, `is not a known property.${suggestionFor(shape, key)}`);
    else if (converted.has(name)) report(at, `sets ${name} a second time. Remove one of the two.`);
    else converted.set(name, valueToCloudFormation(shapeIn(shape, name), value, at, report));
  }
  return Object.fromEntries(converted);
}

function valueToCloudFormation(shape: Shape, value: PropertyValue, path: Path, report: Report): PropertyValue {
  if (!shape.isDescribed) return value;
  if (value instanceof Secret) {
    // The keys inside a secret are part of it.
    const conceal: Report = () => report(path, "is a secret that holds an unknown or repeated property.");
    return new Secret(valueToCloudFormation(shape, value.reveal(), path, conceal));
  }
  if (isPropertyList(value)) {
    return value.map((member, index) => valueToCloudFormation(shape.items, member, [...path, index], report));
  }
  if (!isPropertyMap(value) || isMapByChoice(shape, value)) return value;
  return mapToCloudFormation(shape, value, path, report);
}

/** Properties that the schema lacks are left out. `checkNames` reports them. */
export function toCloudFormation({ root }: NamedSchema, properties: PropertyMap): PropertyMap {
  return mapToCloudFormation(root, properties, [], () => {});
}

/** One failure for each input that the type does not have, or that only AWS can set. */
export function checkNames({ root, typeName }: NamedSchema, inputs: PropertyMap): Failure[] {
  const failures: Failure[] = [];
  const report: Report = (path, reason) => {
    const property = formatPath(path);
    failures.push({ property, reason: `${property} of ${typeName} ${reason}` });
  };
  mapToCloudFormation(root, inputs, [], report);
  for (const [key] of entriesOf(inputs)) {
    const name = cloudFormationNameIn(root, key);
    if (name !== undefined && !isInput(root, name)) report([key], "is set by AWS. Remove it.");
  }
  return failures;
}

/** AWS may answer with an object for JSON that was given as text, or the reverse. */
function inFormOf(declared: PropertyValue | undefined, value: PropertyValue): PropertyValue {
  if (typeof value === "string" && isPropertyMap(declared)) return documentIn(value) ?? value;
  const document = typeof declared === "string" ? documentIn(declared) : undefined;
  const json = document && plainJsonOf(value);
  if (declared === undefined || json === undefined) return value;
  const live = documentIn(json) ?? json;
  if (sameJson(live, document)) return declared;
  return typeof json === "object" && json !== null ? JSON.stringify(json) : value;
}

function mapToPulumi(shape: Shape, map: PropertyMap, declared: PropertyValue | undefined): PropertyMap {
  return Object.fromEntries(
    entriesOf(map).map(([name, value]) => {
      const keepsSpelling = memberOf(declared, name) !== undefined && cloudFormationNameIn(shape, name) === name;
      const key = keepsSpelling && name !== "id" ? name : pulumiNameIn(shape, name);
      return [key, valueToPulumi(shapeIn(shape, name), value, memberOf(declared, key))];
    }),
  );
}

function valueToPulumi(shape: Shape, given: PropertyValue, like: PropertyValue | undefined): PropertyValue {
  if (given instanceof Secret) return new Secret(valueToPulumi(shape, given.reveal(), like));
  const declared = revealed(like);
  const value = inFormOf(declared, given);
  if (isPropertyList(value)) {
    return value.map((member, index) => valueToPulumi(shape.items, member, memberOf(declared, index)));
  }
  return isPropertyMap(value) ? mapToPulumi(shape, value, declared) : value;
}

/** With `declared`, in Pulumi's names, JSON keeps the form that it has there: text or an object. It adds no secrets. */
export function toPulumi({ root }: NamedSchema, properties: PropertyMap, declared?: PropertyMap): PropertyMap {
  return mapToPulumi(root, properties, declared);
}

/** A state that an older provider wrote has `id` where today's has `awsId`. */
export function withAwsId({ root }: NamedSchema, properties: PropertyMap): PropertyMap {
  const { id, ...others } = properties;
  return id === undefined || cloudFormationNameIn(root, "awsId") === undefined ? properties : { awsId: id, ...others };
}
