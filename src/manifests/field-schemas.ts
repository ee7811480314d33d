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

function isEmpty(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return !value;
  return Object.values(value).every(isEmpty);
}

/** A field that Crossplane has and evenkeel does not serve. It is refused by name unless it is empty. */
export function refused(reason: string): z.ZodType<undefined> {
  return z
    .unknown()
    .refine(isEmpty, `is not supported: ${reason}`)
    .transform(() => undefined);
}

export const referencePolicy = z.strictObject({
  resolution: z.enum(["Required", "Optional"]).optional(),
  resolve: z.enum(["Always", "IfNotPresent"]).optional(),
});

export const objectRef = z.strictObject({
  name: z.string(),
  namespace: z.string().optional(),
  policy: referencePolicy.optional(),
});

export const objectSelector = z.strictObject({
  matchLabels: stringMap.optional(),
  matchControllerRef: z.boolean().optional(),
  namespace: z.string().optional(),
  policy: referencePolicy.optional(),
});
