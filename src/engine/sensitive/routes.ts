// Finds a sensitive value by where it is, since an old value, an outsider's or a very short one cannot be found by its text.

import { isObject, type Json, type JsonObject, leavesOf } from "../../model/json.ts";
import { documentIn } from "../../model/json-text.ts";
import { NAMING_KEY } from "../../model/routes.ts";
import { type Route, SENSITIVE } from "../../model/sensitive.ts";
import type { Change } from "../../model/step.ts";

type Names = readonly string[];

const isAmong = (name: unknown, names: Names): boolean =>
  names.some((other) => other.toLowerCase() === String(name).toLowerCase());

/** A member is ruled out only if it has a name, and that is another. */
function isMember(member: Json, names: Names): boolean {
  const own = isObject(member) ? Object.entries(member).filter(([key]) => NAMING_KEY.test(key)) : [];
  return names.length === 0 || own.length === 0 || own.some(([, name]) => isAmong(name, names));
}

function withoutLeadingLists(route: Route): Route {
  return typeof route[0] === "object" ? withoutLeadingLists(route.slice(1)) : route;
}

/**
 * A copy of `value` with `replace` applied at the end of each route. An API may return a value in another shape than it
 * was sent in: in a list of one, or as JSON text. A scalar where a route should go on is replaced too.
 */
export function replaceAt(value: Json, routes: readonly Route[], replace: (found: Json) => Json): Json {
  if (value === null || routes.length === 0) return value;
  if (routes.some(({ length }) => length === 0)) return replace(value);
  if (Array.isArray(value))
    return value.map((member: Json) => {
      const inside = routes.flatMap((route) => {
        const [step = ""] = route;
        return typeof step === "string" ? [route] : isMember(member, step) ? [route.slice(1)] : [];
      });
      return replaceAt(member, inside, replace);
    });
  if (typeof value !== "object") {
    const document = documentIn(value);
    if (document === undefined) return replace(value);
    const replaced = JSON.stringify(replaceAt(document, routes, replace));
    return replaced === JSON.stringify(document) ? value : replaced;
  }
  const keyed = routes.map(withoutLeadingLists);
  if (keyed.some(({ length }) => length === 0)) return replace(value);
  return Object.fromEntries(
    Object.entries(value as JsonObject).map(([key, member]) => {
      const inside = keyed.flatMap((route) => (route[0] === key ? [route.slice(1)] : []));
      return [key, member === undefined ? member : replaceAt(member, inside, replace)];
    }),
  );
}

export function valuesAt(value: Json, routes: readonly Route[]): Json[] {
  const values: Json[] = [];
  replaceAt(value, routes, (found) => values.push(found));
  return values;
}

const LABEL = /\[("(?:[^"\\]|\\.)*"|[^\]]*)\]/g;
const POSITION = /^\[#?\d+\]/;

const unquoted = (label: string): string => (label.startsWith('"') ? leavesOf(documentIn(`[${label}]`)).join() : label);

/** The names that a path such as `Tags[team].Value` gives to members of lists. */
export function labelsIn(path: string): string[] {
  return [...path.matchAll(LABEL)].flatMap(([whole, label = ""]) => (POSITION.test(whole) ? [] : unquoted(label)));
}

/** Where a path and a route part. At least one of the two has ended there. */
export interface Meeting {
  /** The start of the path that the route has followed. */
  readonly shared: string;
  readonly rest: Route;
}

/** Follows a route along the path of a change. Kinds spell a key as `.key`, `[key]` or `["key"]`, and it may have dots. */
export function meetingOf(route: Route, path: string): Meeting | undefined {
  let [at, depth] = [0, 0];
  while (at < path.length && depth < route.length) {
    const [step = "", tail] = [route[depth], path.slice(at)];
    if (typeof step === "string") {
      const spellings = [at === 0 ? step : `.${step}`, `[${step}]`, `[${JSON.stringify(step)}]`];
      const spelt = spellings.find((text) => tail.startsWith(text) && /^([.[]|$)/.test(tail.slice(text.length)));
      const passed = spelt ?? POSITION.exec(tail)?.[0];
      if (passed === undefined) return undefined;
      at += passed.length;
      if (spelt !== undefined) depth++;
      continue;
    }
    const [bracket = ""] = tail.startsWith("[") ? (tail.match(LABEL) ?? []) : [];
    const [label] = labelsIn(bracket);
    const isOther =
      label !== undefined && step.length > 0 && ![label, ...label.split("|")].some((one) => isAmong(one, step));
    if (isOther) return undefined;
    at += bracket.length;
    depth++;
  }
  return { shared: path.slice(0, at), rest: route.slice(depth) };
}

/** A change with whatever the routes lead to concealed on both sides. */
export function concealedAt(change: Change, routes: readonly Route[]): Change {
  const rests = routes.flatMap((route) => {
    const meeting = meetingOf(route, change.path);
    return meeting ? [meeting.rest] : [];
  });
  const conceal = (value: Json): Json => replaceAt(value, rests, () => SENSITIVE);
  return { ...change, from: conceal(change.from), to: conceal(change.to) };
}
