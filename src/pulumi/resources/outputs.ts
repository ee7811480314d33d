// What goes back to Pulumi, in the shape that its own provider gives.

import type { Shape } from "../../kinds/cloudcontrol/schema/shape.ts";
import type { TypeSchema } from "../../kinds/cloudcontrol/schema/type-schema.ts";
import { entriesOf, fieldOf, isList, isMap } from "../../kinds/cloudcontrol/schema/values.ts";
import { type Json, type JsonObject, leavesOf, sameJson } from "../../model/json.ts";
import { OWNER_TAG } from "../../model/kind.ts";
import { DISTINCTIVE } from "../../model/redaction/printed-forms.ts";
import { pulumiNameIn, toPulumi } from "../names/index.ts";
import { holdsSecret, memberOf, revealed, withoutSecrets } from "../names/plain.ts";
import { encodePrivateOutput, PRIVATE_OUTPUT, type PrivateOutput } from "../state/private-output.ts";
import { isPropertyMap, type PropertyMap, type PropertyValue, Secret, UNKNOWN } from "../values.ts";
import { INPUTS, type Prior } from "./prior.ts";
import { secretsIn, stateOf } from "./values.ts";

/** Reads do not return write-only values, so the declared ones stand in. */
function withWriteOnly(shape: Shape, live: Json | undefined, declared: Json | undefined): Json | undefined {
  if (declared === undefined || !shape.holds(declared, (inner) => inner.is("writeOnly"))) return live;
  if (shape.is("writeOnly")) return declared;
  if (isList(declared)) {
    const isAligned = isList(live) && live.length === declared.length;
    return isAligned ? live.map((member, at) => withWriteOnly(shape.items, member, declared[at]) ?? member) : live;
  }
  if (!isMap(declared)) return live;
  const filled = entriesOf(declared).map(([name, inner]) => [
    name,
    withWriteOnly(shape.property(name), fieldOf(live, name), inner),
  ]);
  return { ...(isMap(live) && live), ...Object.fromEntries(filled.filter(([, value]) => value !== undefined)) };
}

/** AWS may reorder a list, so a value is secret from the outermost list that holds a secret. */
export function secretLike(model: PropertyValue | undefined, value: PropertyValue): PropertyValue {
  if (!holdsSecret(model)) return value;
  if (!isPropertyMap(model) || !isPropertyMap(value)) return new Secret(withoutSecrets(value));
  const entries = Object.entries(value).map(([key, inner]) => [
    key,
    inner === undefined ? inner : secretLike(memberOf(model, key), inner),
  ]);
  return Object.fromEntries(entries);
}

/** Secret where the inputs are, and wherever else AWS has copied a secret to, such as into an ARN. */
function withSecrets(outputs: PropertyMap, inputs: PropertyMap): PropertyMap {
  const secrets = secretsIn(inputs).filter((text) => text.length >= DISTINCTIVE);
  const isCopy = (value: PropertyValue | undefined): boolean =>
    leavesOf(value).some((leaf) => secrets.some((secret) => leaf.includes(secret)));
  const marked = Object.entries(secretLike(inputs, outputs) as PropertyMap);
  return Object.fromEntries(
    marked.map(([key, value = null]) => [key, isCopy(value) ? new Secret(withoutSecrets(value)) : value]),
  );
}

/** Pulumi's provider compares a program with the outputs, and would take the owner tag for a difference. */
function withoutOwnerTag(schema: TypeSchema, live: JsonObject, declared: JsonObject): JsonObject {
  const untagged = entriesOf(schema.withTag(live, OWNER_TAG, null));
  const wasOnlyTag = ([name, value]: [string, Json]): boolean =>
    declared[name] === undefined && leavesOf(value).length === 0 && !sameJson(value, live[name]);
  return Object.fromEntries(untagged.filter((entry) => !wasOnlyTag(entry)));
}

export function checkpointOf(
  properties: PropertyMap,
  inputs: PropertyMap,
  privateOutput: PrivateOutput | undefined,
): PropertyMap {
  return {
    ...properties,
    [INPUTS]: new Secret(inputs),
    ...(privateOutput && { [PRIVATE_OUTPUT]: encodePrivateOutput(privateOutput) }),
  };
}

export function propertiesOf(schema: TypeSchema, live: JsonObject, inputs: PropertyMap): PropertyMap {
  const declared = stateOf(schema, inputs);
  const filled = withWriteOnly(schema.root, withoutOwnerTag(schema, live, declared), declared) as JsonObject;
  return withSecrets(toPulumi(schema, filled, inputs), inputs);
}

/** Of the values that AWS sets, these stay for as long as the resource does. */
const STABLE = /(Arn|ARN|Id|ID|Url|URL|Name)$/;
/** These follow the resource's settings, as a table's stream does. */
const VERSIONED = /Stream|Version|Revision|Latest|Deployment/;

/** In a preview, an output is unknown only if the step may change it. A create has no `prior`. */
export function previewOf(
  { root }: TypeSchema,
  inputs: PropertyMap,
  prior?: Prior,
  changed: readonly string[] = [],
): PropertyMap {
  const previewed = (name: string): PropertyValue | undefined => {
    const key = pulumiNameIn(root, name);
    const isDeclared = (revealed(inputs[key]) ?? null) !== null;
    if (!prior || changed.includes(name)) return isDeclared ? inputs[key] : UNKNOWN;
    if (!root.property(name).is("readOnly") || changed.length === 0) return prior.outputs[key] ?? inputs[key];
    const topic = VERSIONED.exec(name)?.[0];
    const mayChange = topic === "Stream" ? changed.some((other) => other.includes(topic)) : topic || !STABLE.test(name);
    return mayChange ? UNKNOWN : prior.outputs[key];
  };
  const outputs = root.propertyNames.map((name) => [pulumiNameIn(root, name), previewed(name)] as const);
  return Object.fromEntries(
    outputs.flatMap(([key, value]) => (value === undefined ? [] : [[key, secretLike(inputs[key], value)]])),
  );
}
