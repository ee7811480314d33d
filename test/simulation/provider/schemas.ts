// The scripted provider's schemas and plans, which need no call to AWS.
import { knownLater } from "../../../src/model/values.ts";
import { proposedState } from "../../../src/tfplugin/proposed-state.ts";
import { fieldsOf, forcesNew, TYPES, type Type } from "./types.ts";

const TEXT = { kind: "string" };
const KINDS = { number: "number", boolean: "bool", string: "string" };
const [COMPUTED, READ_ONLY] = [
  { type: TEXT, computed: true },
  { type: TEXT, computed: true, readOnly: true },
];

function attributesOf(type: Type) {
  const { name, parent, constants = {}, fingerprint, generatedSecret, members, fields } = type;
  const map = { type: { kind: "map", element: TEXT } };
  const plain = [name, parent?.key, ...Object.keys(constants)].filter(Boolean).map((key) => [key, { type: TEXT }]);
  const typed = fieldsOf(type).map(({ key, values, required, computed }) => [
    key,
    { type: { kind: KINDS[typeof values[1]] }, required, computed, sensitive: key === fields.secret?.key },
  ]);
  return {
    id: COMPUTED,
    ...Object.fromEntries([...plain, ...typed]),
    ...(type.service !== "iam" && { region: COMPUTED }),
    ...(type.hasTags && { tags: map, tags_all: { ...map, computed: true } }),
    ...(type.createTime && { status: READ_ONLY }),
    ...(fingerprint && { [fingerprint]: READ_ONLY }),
    ...(generatedSecret && { [generatedSecret]: { ...READ_ONLY, sensitive: true } }),
    ...(members && { [members]: { type: { kind: "set", element: TEXT }, computed: true } }),
  };
}

const schemaOf = (attributes: object) => ({ version: 0, type: { kind: "object", attributes } });

export const SCHEMAS = new Map([
  ["provider", schemaOf({})],
  ["providerMeta", schemaOf({ user_agent: { type: { kind: "list", element: TEXT } } })],
  ...Object.values(TYPES).map((type) => [type.typeName, schemaOf(attributesOf(type))]),
]);

/** As Terraform does, it resets what the configuration leaves out, unless that is computed. */
export function planOf(type: Type, prior, config) {
  const schema = SCHEMAS.get(type.typeName).type;
  const state = proposedState(schema, prior?.state ?? null, config);
  for (const { key, values, required, computed } of fieldsOf(type))
    if (!required && !computed) state[key] ??= values[0];
  if (type.hasTags) state.tags_all = state.tags ?? {};
  for (const [key, { computed }] of Object.entries(schema.attributes))
    if (computed && !prior) state[key] ??= knownLater();
  const replacing = prior ? forcesNew(type).filter((key) => state[key] !== prior.state[key]) : [];
  return { instance: { state }, errors: [], requiresReplace: replacing.map((key) => [key]) };
}
