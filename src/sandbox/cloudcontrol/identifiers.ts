import { validationError } from "../errors.ts";
import { isRecord } from "../shape.ts";
import { parseJson } from "./requests.ts";
import { namesIn, setAt, valuesAt } from "./schemas/pointers.ts";
import type { ResourceSchema } from "./schemas/schema.ts";
import type { Model } from "./state.ts";

const SEPARATOR = "|";

function joined(parts: readonly unknown[]): string | undefined {
  const complete = parts.every((part) => ["string", "number", "boolean"].includes(typeof part) && part !== "");
  return complete ? parts.join(SEPARATOR) : undefined;
}

/** C9. Undefined while a part is missing. */
export function identifierOf({ primaryIdentifier }: ResourceSchema, model: Model): string | undefined {
  return joined(primaryIdentifier.map((pointer) => valuesAt(model, pointer)[0]));
}

/** Any surplus separator belongs to the first part, which is where names and ARNs usually stand. */
export function splitIdentifier(identifier: string, count: number): string[] {
  const parts = identifier.split(SEPARATOR);
  return [parts.splice(0, Math.max(1, parts.length - count + 1)).join(SEPARATOR), ...parts];
}

/** C9: takes either form, and returns the joined one. */
export function parseIdentifier(schema: ResourceSchema, given: string): string {
  const { primaryIdentifier: pointers } = schema;
  const json = parseJson(given);
  const parts = isRecord(json)
    ? pointers.map((pointer) => valuesAt(json, pointer)[0] ?? json[namesIn(pointer).at(-1) ?? ""])
    : splitIdentifier(given, pointers.length);
  const identifier = parts.length === pointers.length ? joined(parts) : undefined;
  if (identifier !== undefined) return identifier;
  throw validationError(`Identifier ${given} is not valid for identifier [${pointers.join(", ")}]`);
}

/** The properties that an identifier is made of. */
export function identifyingProperties({ primaryIdentifier }: ResourceSchema, identifier: string): Model {
  const parts = splitIdentifier(identifier, primaryIdentifier.length);
  const model: Model = {};
  for (const [position, pointer] of primaryIdentifier.entries()) setAt(model, pointer, parts[position]);
  return model;
}
