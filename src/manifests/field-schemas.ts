import * as z from "zod";

// The shapes that many kinds share.

/** A mapping in which every field is optional and no other is allowed. */
export function fields<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<{ -readonly [Key in keyof Shape]: z.ZodOptional<Shape[Key]> }, z.core.$strict> {
  return z.strictObject(shape).partial();
}

export const stringMap = z.record(z.string(), z.string());

/** Crossplane writes an empty string where Terraform has no value, so that is taken as unset. */
export const text = z.string().transform((value) => value || undefined);

export function choice<const Value extends string>(values: readonly Value[]): z.ZodType<Value | undefined> {
  return z.enum([...values, ""]).transform((value) => (value === "" ? undefined : (value as Value)));
}

/** Likewise zero, for a count that cannot be zero. */
export const units = z
  .int()
  .min(0)
  .transform((value) => value || undefined);

/** How a dialect writes a nested block: as a mapping, or as a list of at most one. */
export type Block = <Output>(schema: z.ZodType<Output>) => z.ZodType<Output | undefined>;

export const mappingBlock: Block = (schema) => schema;
export const listBlock: Block = (schema) =>
  z
    .array(schema)
    .max(1, "may have only one entry")
    .transform(([only]) => only);

export function isEmpty(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return !value;
  return Object.values(value).every(isEmpty);
}

/** A field that Crossplane has and evenkeel does not support. It is refused by name unless it is empty. */
export function refused(reason: string): z.ZodType<undefined> {
  return z
    .unknown()
    .refine(isEmpty, `is not supported: ${reason}`)
    .transform(() => undefined)
    .describe("Not supported: refused unless it is empty.");
}

export const referencePolicy = fields({
  resolution: z
    .enum(["Required", "Optional"])
    .describe("Required, the default, or Optional, which goes on if there is no such object."),
  resolve: z
    .enum(["Always", "IfNotPresent"])
    .describe("Always makes the reference outrank a value that is given beside it."),
}).describe("How the reference is resolved.");

/** The members of every field that names a Kubernetes object. */
export const refName = z.string().describe("The object's name.");
export const refNamespace = z.string().optional().describe("The object's namespace.");

/** One key of a Secret or a ConfigMap. */
export const keyRef = z.strictObject({
  namespace: refNamespace,
  name: refName,
  key: z.string().describe("The key that holds the value."),
});

export const objectRef = z.strictObject({ name: refName, namespace: refNamespace, policy: referencePolicy.optional() });

export const objectSelector = fields({
  matchLabels: stringMap.describe("The labels that the object must have."),
  matchControllerRef: z.boolean().describe("Whether the object must have the same controlling owner as this one."),
  namespace: z.string().describe("The namespace to look in."),
  policy: referencePolicy,
});

type ReferenceFields<Field extends string> = Record<`${Field}Ref`, typeof objectRef> &
  Record<`${Field}Selector`, typeof objectSelector>;

/**
 * The fields `xRef` and `xSelector`, which go beside a field `x` that can come from another object. With `kinds`, each
 * also takes a `kind`, to choose among them.
 */
export function referenceFields<Field extends string>(field: Field, kinds?: readonly string[]): ReferenceFields<Field> {
  const withKind = (schema: z.ZodObject, description: string): z.ZodObject =>
    kinds ? schema.extend({ kind: z.enum(kinds).optional().describe(description) }) : schema;
  const source = `The object that ${field} is to come from, by its`;
  return {
    [`${field}Ref`]: withKind(objectRef, "The object's kind.").describe(`${source} name.`),
    [`${field}Selector`]: withKind(objectSelector, "The kind to look for.").describe(`${source} labels.`),
  } as ReferenceFields<Field>;
}
