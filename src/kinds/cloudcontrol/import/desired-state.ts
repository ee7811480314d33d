import { formatPath } from "../../../manifests/diagnostic.ts";
import { Failure } from "../../../model/failure.ts";
import { type Json, type JsonObject, sameJson } from "../../../model/json.ts";
import { sortedBy } from "../../shared/import/context.ts";
import { isKeyed, labelOf, listRuleOf } from "../schema/lists.ts";
import type { Shape } from "../schema/shape.ts";
import type { TypeSchema } from "../schema/type-schema.ts";
import { entriesOf, fieldOf, isList, isMap, isPolicy } from "../schema/values.ts";

const isEmpty = (value: Json): boolean => typeof value === "object" && Object.keys(value ?? {}).length === 0;

/** An empty object can be a choice, as `Allow: {}` is in a firewall rule. */
function saysNothing(shape: Shape, live: Json, tidy: Json): boolean {
  const fallback = shape.keyword("default");
  if (fallback !== undefined) return sameJson(fallback, live);
  const isChoice = isMap(live) && isEmpty(live) && shape.route.includes("/") && !shape.holdsTags;
  return isEmpty(tidy) && !isChoice;
}

/** `isExact` is for the inside of a list that is compared as one value, where every member must stay. */
function tidied(shape: Shape, value: Json, isExact: boolean): Json {
  if (!shape.isDescribed || isPolicy(value)) return value;
  if (isList(value)) {
    const isSet = isKeyed(shape, value);
    const members = isSet ? sortedBy(value, (member) => labelOf(member, listRuleOf(shape).keys)) : value;
    return members.map((member) => tidied(shape.items, member, isExact || !isSet));
  }
  if (!isMap(value)) return value;
  const entries = entriesOf(value).flatMap(([name, live]): [string, Json][] => {
    const property = shape.property(name);
    const isRequired = shape.required.includes(name);
    if (property.is("writeOnly") || (property.is("readOnly") && !isRequired)) return [];
    const tidy = tidied(property, live, isExact);
    return !isRequired && !isExact && property.isDescribed && saysNothing(property, live, tidy) ? [] : [[name, tidy]];
  });
  return Object.fromEntries(sortedBy(entries, ([name]) => name));
}

function without(state: JsonObject, [name, ...rest]: readonly string[]): JsonObject {
  const inner = name === undefined ? undefined : fieldOf(state, name);
  if (name === undefined || inner === undefined) return state;
  if (rest.length > 0 && isMap(inner)) return { ...state, [name]: without(inner, rest) };
  return Object.fromEntries(entriesOf(state).filter(([other]) => other !== name));
}

/** What can be declared of the live properties. AWS returns values that its own schemas refuse, and those must go. */
export function desiredStateOf(schema: TypeSchema, live: JsonObject, warn: (message: string) => void): JsonObject {
  let state = tidied(schema.root, live, false) as JsonObject;
  for (;;) {
    const [violation] = schema.validate(state, { complete: false });
    if (!violation) break;
    const { path, message } = violation;
    // A list that lacked a part would differ from the live one, so it goes as a whole.
    const listAt = path.findIndex((step) => typeof step === "number");
    const names = (listAt < 0 ? path : path.slice(0, listAt)).map(String);
    const next = without(state, names);
    const reason = `by the type's schema, ${formatPath(path) || "the state"} ${message}`;
    if (sameJson(next, state)) throw new Failure({ class: "permanent", message: reason });
    warn(`${formatPath(names)} is left out: ${reason}`);
    state = next;
  }
  for (const { path, message } of schema.validate(state, { complete: true }))
    warn(`its manifest can adopt it, but not make it anew: ${formatPath(path) || "the state"} ${message}`);
  return state;
}
