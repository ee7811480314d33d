// The schemas of `forProvider` and `initProvider`, from a kind's table.

import * as z from "zod";
import { withoutNulls } from "../../../manifests/documents.ts";
import { objectRef, objectSelector, refName, refNamespace, refused } from "../../../manifests/field-schemas.ts";
import type { JsonObject } from "../../../model/json.ts";
import { region } from "../../shared/region.ts";
import { PINNED_VERSION } from "../process/binary.ts";
import { type TableField, type ValueType, writtenName } from "./table.ts";

interface Options {
  readonly isInitial: boolean;
  /** A namespaced object reads only the Secrets of its own namespace. */
  readonly isNamespaced: boolean;
}

const ownNamespace = z
  .unknown()
  .refine(() => false, "is not allowed: a namespaced object reads only its own namespace's Secrets. Take it out.");

function secretSchemas(isNamespaced: boolean): Readonly<Record<"secret" | "secret[]" | "secret{}", z.ZodType>> {
  const whole = z.strictObject({ name: refName, namespace: isNamespaced ? ownNamespace.optional() : refNamespace });
  const key = whole.extend({ key: z.string() });
  return { secret: key, "secret[]": z.array(key), "secret{}": whole };
}

const mapOf = (schema: z.ZodType): z.ZodType => z.record(z.string(), schema);

const PLAIN = {
  string: z.string(),
  number: z.number(),
  bool: z.boolean(),
  "string[]": z.array(z.string()),
  "number[]": z.array(z.number()),
  "string{}": mapOf(z.string()),
  "number{}": mapOf(z.number()),
  "bool{}": mapOf(z.boolean()),
  "string{}[]": z.array(mapOf(z.string())),
};
type Schemas = Readonly<Record<Exclude<ValueType, "block">, z.ZodType>>;
const CLUSTER_SCOPED: Schemas = { ...PLAIN, ...secretSchemas(false) };
const NAMESPACED: Schemas = { ...PLAIN, ...secretSchemas(true) };

const lacking = refused(`terraform-provider-aws ${PINNED_VERSION}, which evenkeel uses, lacks it. Take it out.`);

const initialSecrets = refused(
  "in initProvider, Crossplane's CRD takes plain text here, and no Secret. Move it to forProvider.",
);

function valueSchemaOf({ type, fields, isMapping, isSingleton }: TableField, options: Options): z.ZodType {
  if (options.isInitial && (type === "secret[]" || type === "secret{}")) return initialSecrets;
  if (type !== "block") return (options.isNamespaced ? NAMESPACED : CLUSTER_SCOPED)[type];
  const block = z.strictObject(shapeOf(fields, options));
  if (isMapping) return block;
  return isSingleton ? z.array(block).max(1, "may have only one entry") : z.array(block);
}

function shapeOf(fields: readonly TableField[], options: Options): Record<string, z.ZodType> {
  const shape: Record<string, z.ZodType> = {};
  for (const field of fields.filter((one) => (options.isInitial ? one.isInitial : one.isParameter))) {
    const add = (name: string, schema: z.ZodType): void => {
      shape[name] = (field.isLacking ? lacking : schema).optional();
    };
    add(writtenName(field), valueSchemaOf(field, options));
    if (!field.reference) continue;
    const { ref, selector, isList } = field.reference.via;
    add(ref, isList ? z.array(objectRef) : objectRef);
    add(selector, objectSelector);
  }
  return shape;
}

/** Other required fields depend on the policies, so `translate` checks them. */
export function parametersOf(fields: readonly TableField[], options: Options): z.ZodType<JsonObject> {
  const shape = shapeOf(fields, options);
  const schema = z.strictObject(shape.region && !options.isInitial ? { ...shape, region } : shape);
  // An API server drops a field that is null, so manifests that work in a cluster may have such fields.
  return z.preprocess(
    (given) => withoutNulls(given === null ? {} : given),
    schema,
  ) as z.ZodType as z.ZodType<JsonObject>;
}
