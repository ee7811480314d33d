import jsonPatch from "fast-json-patch";
import { compareState } from "../../../src/kinds/cloudcontrol/compare/compare-state.ts";
import { declaredPaths } from "../../../src/kinds/cloudcontrol/compare/owned-paths.ts";
import { compileSchema } from "../../../src/kinds/cloudcontrol/schema/type-schema.ts";

export const text = { type: "string" };
const integer = { type: "integer" };
export const object = (properties, required = []) => ({
  type: "object",
  additionalProperties: false,
  properties,
  required,
});
export const list = (items, more = {}) => ({ type: "array", items, ...more });
const pointers = (...paths) => paths.map((path) => `/properties/${path}`);

/** A made-up type with one of everything. */
export const WIDGET = {
  typeName: "Test::Shop::Widget",
  definitions: { Tag: object({ Key: text, Value: text }, ["Key", "Value"]) },
  ...object(
    {
      Name: { type: "string", pattern: "^[A-Za-z-]+$" },
      Zone: text,
      Arn: text,
      Note: text,
      Role: text,
      KmsKeyId: text,
      Engine: text,
      Version: text,
      Size: { type: "integer", minimum: 1 },
      Timeout: { type: "integer", default: 30 },
      Public: { type: "boolean" },
      Cached: { type: "boolean", default: true },
      DeletionProtection: { type: "boolean" },
      Tier: { type: "string", enum: ["STANDARD", "ARCHIVE"] },
      Password: { type: "string", minLength: 8 },
      Script: text,
      Seed: text,
      Policy: { type: ["object", "string"] },
      Settings: { type: "object" },
      Stream: object({ View: text, Shards: integer }, ["View"]),
      Action: object({ Allow: object({ Header: text }), Block: object({ Header: text }) }),
      Source: { oneOf: [object({ Url: text }, ["Url"]), object({ Bucket: text }, ["Bucket"])] },
      Subnets: list(text),
      Command: list(text),
      Hops: list(text, { insertionOrder: true }),
      Rules: list(object({ Port: integer, Cidr: text, Note: text, Weight: integer }), { insertionOrder: false }),
      Indexes: list(
        object({ IndexName: text, Read: integer, Write: integer, Status: text, Kind: text }, ["IndexName"]),
      ),
      Users: list(object({ Name: text, Password: text, Group: text })),
      Tags: list({ $ref: "#/definitions/Tag" }),
    },
    ["Name"],
  ),
  primaryIdentifier: pointers("Name", "Zone"),
  readOnlyProperties: pointers("Arn", "Indexes/*/Status"),
  writeOnlyProperties: pointers("Password", "Script", "Seed", "Users/*/Password"),
  createOnlyProperties: pointers("Name", "Zone", "Seed", "Indexes/*/Kind"),
  conditionalCreateOnlyProperties: pointers("Engine"),
  handlers: { create: {}, read: {}, delete: {} },
};

export const widget = compileSchema(WIDGET);

/** `before` is the desired state that was last applied. Without it the comparison only observes. */
export async function compare(desired, live, { before = {}, schema = widget, ...more } = {}) {
  const [owned, hashes] = [declaredPaths(schema, before), schema.writeOnlyHashes(before, "salt")];
  const readings = await schema.readingsOf(desired);
  return compareState({ schema, desired, readings, live, owned, hashes, salt: "salt", ...more });
}

export async function drift(desired, live, options) {
  return (await compare(desired, live, options)).changes.map((change) => change.path);
}

/** Throws on an operation that RFC 6902 forbids, such as replacing an absent path. */
export function patched(live, patch) {
  return jsonPatch.applyPatch(structuredClone(live), structuredClone(patch), true).newDocument;
}

export const tags = (map) => Object.entries(map).map(([Key, Value]) => ({ Key, Value }));
