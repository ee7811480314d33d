// Arguments whose values can be recognised wherever the provider puts them.

import type { Json, JsonObject } from "../../../src/model/json.ts";
import type { ObjectType, Type } from "../../../src/tfplugin/schema.ts";
import { REPLY_NUMBER, REPLY_TEXT } from "./replies.ts";

export const ACCOUNT = "111122223333";
export const REGION = "eu-west-3";
const DOCUMENT = /(policy|policies|document|definition|definitions|json|body|item|pattern|input)$/;
/** They name files, or exclude an argument that says more. */
const LEFT_OUT = /^(id|region|filename|source|zip_file|pgp_key|.*_prefix|.*_wo|.*base64.*|.*_(date|time|until))$/;

export class Markers {
  readonly config: JsonObject;
  /** The path of each argument, by its value. */
  readonly #paths = new Map<string, string>();

  /** `isFull` adds the optional texts to the required arguments. */
  constructor(type: ObjectType, isFull: boolean) {
    const { timeouts } = type.attributes;
    const hasTimeout = timeouts?.type.kind === "object" && timeouts.type.attributes.create;
    // A create that gives up waiting still returns its id.
    this.config = { ...this.#object(type, "", isFull), ...(hasTimeout && { timeouts: { create: "1s" } }) };
  }

  /** `{name}` stands for an argument, and `<Name>` for a member of a reply. `?` is anything that cannot be foreseen. */
  templateOf(id: string): string {
    const named = [...this.#paths].reduce((text, [value, path]) => text.replaceAll(value, `{${path}}`), id);
    return named
      .replace(REPLY_TEXT, "<$1>")
      .replaceAll(String(REPLY_NUMBER), "<number>")
      .replaceAll(ACCOUNT, "{@account}")
      .replaceAll(REGION, "{@region}")
      .replace(/^arn:aws:/, "arn:{@partition}:")
      .replace(/zq\d+zq|[0-9a-f][0-9a-f-]{23,}|\d{4}-\d\d-\d\d.*|\d{5,}|\b[0-9a-f]{8}$|\{}/gi, "?");
  }

  pathsIn(text: string): string[] {
    return [...this.#paths].flatMap(([value, path]) => (text.includes(value.replace(/.*\//, "")) ? path : []));
  }

  #object({ attributes }: ObjectType, prefix: string, isFull: boolean): JsonObject {
    const given = Object.entries(attributes)
      .filter(
        ([key, { type, required, readOnly }]) =>
          required || (isFull && !readOnly && type.kind === "string" && !LEFT_OUT.test(key)),
      )
      .sort(([a], [b]) => a.localeCompare(b));
    return Object.fromEntries(given.map(([key, { type }]) => [key, this.#value(type, prefix + key)]));
  }

  #value(type: Type, path: string): Json {
    if (type.kind === "object") return this.#object(type, `${path}.`, false);
    if (type.kind === "map") return {};
    if ("element" in type) return [this.#value(type.element, path)];
    if (type.kind === "bool") return true;
    if (type.kind === "string" && DOCUMENT.test(path)) return path.endsWith("definitions") ? "[]" : "{}";
    const number = 7100 + this.#paths.size;
    const prefix = /arns?$/.test(path) ? "arn:aws:marker:eu-west-3:444455556666:marker/" : "";
    const value = type.kind === "number" ? number : `${prefix}zq${this.#paths.size}zq`;
    this.#paths.set(String(value), path);
    return value;
  }
}
