// Where a manifest may have a sensitive value, and where its kind then reports that value.
import { isObject, type Json, ownMember } from "../model/json.ts";
import { documentIn } from "../model/json-text.ts";
import { routesTo } from "../model/routes.ts";
import { holdsSecretPlaceholder, type Route, type SensitiveField, secretKeyIn } from "../model/sensitive.ts";
import { type FieldPath, formatPath } from "./diagnostic.ts";
import type { Dialect, SecretField } from "./dialect.ts";

const BLOCKS = ["forProvider", "initProvider"];

export interface SensitivePlace {
  /** From the object's root, and on into the JSON text of a field that holds the kind's properties. */
  readonly at: FieldPath;
  readonly concealed: Json;
  readonly field: SensitiveField;
}

function secretFieldAt(
  { secretFields = {} }: Pick<Dialect, "secretFields">,
  [spec, block, name]: FieldPath,
): SecretField | undefined {
  const isParameter = spec === "spec" && BLOCKS.includes(String(block));
  return isParameter && name !== undefined ? ownMember(secretFields, String(name)) : undefined;
}

/** Whether the field's own keys are the paths of changes, as a Cloud Control resource's properties are. */
const holdsProperties = ({ changes = [] }: SecretField): boolean => changes.includes("");

/** Why a text cannot be sensitive where it is. It has its placeholders. */
export function refusalOfSecret(dialect: Dialect, at: FieldPath, text: Json): string | undefined {
  const field = secretFieldAt(dialect, at);
  if (!field) {
    const names = Object.keys(dialect.secretFields ?? {});
    const others = names.length > 0 ? ` In this kind, ${names.join(", ")} can hold one.` : "";
    return `cannot hold a secret, because plans and the state must show it. Give the value itself.${others}`;
  }
  if (dialect.readsSecrets) {
    const isWhole = at.at(-1) === "value" && typeof text === "string" && secretKeyIn(text);
    return isWhole
      ? undefined
      : `can be sensitive only as one whole \${secret:NAME#KEY} in a value, since the ${dialect.kind} reads that Secret itself.`;
  }
  if (at.length > 3 || !holdsProperties(field)) return undefined;
  const properties = documentIn(text) ?? text;
  const isShown = isObject(properties) && !holdsSecretPlaceholder(Object.keys(properties));
  return isShown && routesTo(properties as Json, holdsSecretPlaceholder).every(({ value }) => typeof value === "string")
    ? undefined
    : "has a secret outside the values of its properties, whose names plans must show. Write it as a mapping, or as JSON with each secret in a quoted value.";
}

/** `replica[].tags` as a route. */
function routeOf(path: string): Route {
  return (path.match(/\[\]|[^.[]+/g) ?? []).map((step) => (step === "[]" ? [] : step));
}

/** Takes an object whose templates have been filled, with placeholders for what is sensitive. */
export function sensitivePlacesIn(object: unknown, dialect: Pick<Dialect, "secretFields">): SensitivePlace[] {
  const spec = isObject(object) && isObject(object.spec) ? object.spec : {};
  return BLOCKS.flatMap((block) =>
    Object.entries(isObject(spec[block]) ? spec[block] : {}).flatMap(([name, given]) => {
      const field = secretFieldAt(dialect, ["spec", block, name]);
      if (!field) return [];
      const value = ((holdsProperties(field) && documentIn(given)) || given) as Json;
      return routesTo(value, holdsSecretPlaceholder).map(({ route, keys, value: concealed }) => {
        const below = (roots: readonly string[] | undefined, fallback: Route[]): Route[] =>
          (roots?.map(routeOf) ?? fallback).map((root) => [...root, ...route]);
        const [changes, outputs] = [below(field.changes, [[name]]), below(field.outputs, [[name]])];
        return {
          at: ["spec", block, name, ...keys],
          concealed,
          field: { changes, outputs, privateState: below(field.privateState, []) },
        };
      });
    }),
  );
}

export const nameOfPlace = ({ at }: SensitivePlace): string => formatPath(at.slice(2));
