// While a program runs, a secret is a token, as an output is. When a resource is declared, its secrets become the keys of
// one Secret, and its fields name those. So a program's manifests hold no secret, and the engine needs no other notation.
import { inspect } from "node:util";
import { SECRET_SIGN } from "../manifests/templates.ts";
import { isObject, type Json, type JsonObject } from "../model/json.ts";
import { NAMING_KEY } from "../model/routes.ts";
import type { Input, Output } from "./output.ts";
import { holdsOutput, ProgramError, piecesOf, SECRET_TEXT, secretTokenOf, textOfOutput } from "./tokens.ts";

/** On the global object, since `secret` may be called before a program starts, or in another copy of evenkeel. */
const VALUES = Symbol.for("evenkeel.secrets");
if (!Reflect.has(globalThis, VALUES)) Reflect.set(globalThis, VALUES, []);
const values: (string | undefined)[] = Reflect.get(globalThis, VALUES);

const UNNAMED_SLOT = /(?<!\$)\$\{secret:program#(\d+)\}/g;
const LONGEST_KEY = 240;
/** A shorter value, such as the colon between two outputs, would be found in most texts. */
const SHORTEST_SOUGHT = 4;

const tokenFor = (value: string | undefined): string => secretTokenOf(values.push(value) - 1);

function textOf(value: unknown): string {
  // An empty one, as CI gives for a secret that it withholds, must not become a password.
  if (value === undefined || value === "") return tokenFor(undefined);
  const output = textOfOutput(value);
  if (output !== undefined && Reflect.get(value as object, SECRET_TEXT)) return output;
  // Only text from a Secret makes a field sensitive, so an output by itself is given an empty piece of that.
  if (output !== undefined) return output + tokenFor("");
  if (typeof value !== "string" && typeof value !== "boolean" && !Number.isFinite(value))
    throw new ProgramError("secret takes text, a number, true or false. Mark each value inside a list or an object.");
  const pieces = piecesOf(String(value));
  // What is left of an output that has been changed as text stays in the open, where it is refused.
  const marked = pieces.map((piece) => (holdsOutput(piece) ? piece : tokenFor(piece)));
  return marked.join("") + (pieces.every(holdsOutput) ? tokenFor("") : "");
}

/**
 * Marks a value as sensitive, so that no plan, status, log or state shows it. Give the result to a field whole, or in a
 * template string. An undefined or empty value counts as a missing Secret.
 */
export function secret<T extends string | number | boolean = string>(value: Input<T> | undefined): Output<T> {
  const text = textOf(value);
  const refuse = (): never => {
    throw new ProgramError(
      "A secret can only be given whole, or in a template string. Work on the value first, and call secret on the result.",
    );
  };
  // console.log looks behind the proxy.
  const shown = Object.assign(() => undefined, { [inspect.custom]: () => "[secret]" });
  return new Proxy(shown, {
    apply: refuse,
    get: (_, key) => {
      if (key === SECRET_TEXT) return text;
      if (key === Symbol.toPrimitive) return (hint: string) => (hint === "string" ? text : refuse());
      if (key === "toJSON") return () => text;
      return typeof key === "symbol" || key === "then" ? undefined : refuse();
    },
  }) as unknown as Output<T>;
}

/**
 * Whether a text in a manifest's notation holds a secret: its token, or the value that was given to `secret`.
 * @internal
 */
export function holdsSecret(text: string): boolean {
  const isIn = (value = ""): boolean =>
    value !== "" && (value.length < SHORTEST_SOUGHT ? text === value : text.includes(value));
  return text.search(UNNAMED_SLOT) >= 0 || values.some(isIn);
}

/** A position would give its key another meaning when the list is reordered, so a member's name is used if it has one. */
function labelOf(member: Json, at: number): string {
  const names = Object.entries(isObject(member) ? member : {}).filter(([key]) => NAMING_KEY.test(key));
  const name = names.map(([, value]) => value).find((value) => typeof value === "string" && !value.includes("${"));
  return String(name ?? at);
}

/**
 * Gives each secret in a resource's blocks a key in the Secret `name`, after the path of its field. `stateAt` is a field
 * that the program does not spell out.
 * @internal
 */
export function withNamedSecrets(
  blocks: JsonObject,
  name: string,
  stateAt?: string,
): { readonly blocks: JsonObject; readonly stringData: Readonly<Record<string, string>> } {
  const keys = new Map<string, string | undefined>();
  const slotFor = (path: readonly string[], value: string | undefined): string => {
    const [block, ...rest] = path.filter((key, depth) => depth !== 1 || key !== stateAt);
    const words = block === "initProvider" ? ["initial", ...rest] : rest;
    const base = words
      .join(".")
      .replace(/[^\w.-]+|^\.+/g, "_")
      .slice(-LONGEST_KEY);
    let key = base;
    for (let count = 2; keys.has(key); count++) key = `${base}.${count}`;
    keys.set(key, value);
    return `${SECRET_SIGN}${name}#${key}}`;
  };
  const visit = (value: Json | undefined, path: readonly string[]): Json | undefined => {
    if (typeof value === "string") return value.replace(UNNAMED_SLOT, (_, id) => slotFor(path, values[Number(id)]));
    if (Array.isArray(value)) return value.map((member, at) => visit(member, [...path, labelOf(member, at)]) ?? null);
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, member]) => [key, visit(member as Json, [...path, key])]),
    );
  };
  const named = visit(blocks, []) as JsonObject;
  const given = [...keys].flatMap(([key, value]) => (value === undefined ? [] : [[key, value] as const]));
  return { blocks: named, stringData: Object.fromEntries(given) };
}
