import { createHash } from "node:crypto";
import { Fault, joinWithinLimit, quoted } from "../../go/fault.ts";
import { marshal } from "../../go/json.ts";
import { compileRegexp } from "../../go/regexp.ts";
import { sprint } from "../../go/sprintf.ts";
import { adler32, fromBase64, replaceAll, toLower, toUpper } from "../../go/strings.ts";
import { type GoValue, isSlice } from "../../go/value.ts";
import { Unknown } from "../../value.ts";
import type { Fields } from "../fields.ts";
import { type Action, type Apply, format, wrongInput } from "./transform.ts";

const hashed = (input: GoValue): string => (typeof input === "string" ? input : marshal(input));

function hash(algorithm: string): Apply {
  return (input) => createHash(algorithm).update(hashed(input)).digest("hex");
}

const CONVERSIONS: Readonly<Record<string, Apply>> = {
  ToUpper: (input) => toUpper(sprint(input)),
  ToLower: (input) => toLower(sprint(input)),
  ToJson: marshal,
  ToBase64: (input) => Buffer.from(sprint(input)).toString("base64"),
  FromBase64: (input) => fromBase64(sprint(input)),
  ToSha1: hash("sha1"),
  ToSha256: hash("sha256"),
  ToSha512: hash("sha512"),
  ToAdler32: (input) => String(adler32(hashed(input))),
};

function readFormat(fields: Fields): Apply {
  const template = fields.text("fmt") ?? "";
  return (input, warn) => format(template, [input], warn);
}

function readConvert(fields: Fields): Apply | undefined {
  const name = fields.choice("convert", Object.keys(CONVERSIONS));
  return name === undefined ? undefined : CONVERSIONS[name];
}

function readTrimPrefix(fields: Fields): Apply {
  const prefix = fields.text("trim") ?? "";
  return (input) => {
    const text = sprint(input);
    return text.startsWith(prefix) ? text.slice(prefix.length) : text;
  };
}

function readTrimSuffix(fields: Fields): Apply {
  const suffix = fields.text("trim") ?? "";
  return (input) => {
    const text = sprint(input);
    return text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text;
  };
}

function readRegexp(fields: Fields): Apply | undefined {
  const options = fields.child("regexp")?.only(["match", "group"]).requireFilled("match");
  const regexp = options?.parsed("match", compileRegexp);
  const group = options?.integer("group") ?? 0;
  if (!regexp) return undefined;
  return (input) => {
    const text = sprint(input);
    const found = regexp.group(text, group);
    if (found === undefined)
      throw new Fault(`the regular expression has no match for group ${group} in ${quoted(text)}`);
    return found;
  };
}

function readJoin(fields: Fields): Apply | undefined {
  const options = fields.child("join")?.only(["separator"]);
  if (!options) return undefined;
  if (fields.form === "legacy") options.require("separator");
  const separator = options.text("separator") ?? "";
  // The function writes the separator after every item, and then removes one byte.
  const trailing = fields.form === "function" ? Buffer.from(separator).subarray(0, -1).toString() : "";
  if (trailing !== "")
    options.warn(
      "separator",
      `function-patch-and-transform leaves ${quoted(trailing)} after the last item. Use a separator of one character, or add a TrimSuffix transform.`,
    );
  return (input) => {
    if (input instanceof Unknown) return input.text;
    if (!isSlice(input)) throw wrongInput("a list", input);
    return input.length === 0 ? "" : joinWithinLimit(input, separator, sprint) + trailing;
  };
}

function readReplace(fields: Fields): Apply {
  const options = fields.child("replace")?.only(["search", "replace"]).requireFilled("search");
  const search = options?.text("search") ?? "";
  const replacement = options?.text("replace") ?? "";
  return (input) => replaceAll(sprint(input), search, replacement);
}

/** Each type, with the field that configures it. */
const TYPES: readonly { name: string; field: string; read(fields: Fields): Apply | undefined }[] = [
  { name: "Format", field: "fmt", read: readFormat },
  { name: "Convert", field: "convert", read: readConvert },
  { name: "TrimPrefix", field: "trim", read: readTrimPrefix },
  { name: "TrimSuffix", field: "trim", read: readTrimSuffix },
  { name: "Regexp", field: "regexp", read: readRegexp },
  { name: "Join", field: "join", read: readJoin },
  { name: "Replace", field: "replace", read: readReplace },
];

export function readString(fields: Fields): Action | undefined {
  const types = TYPES.filter(({ name }) => fields.form === "function" || name !== "Replace");
  const options = [...new Set(types.map(({ field }) => field))];
  fields.only(["type", ...options]);
  const chosen = fields.defaulted(
    "type",
    types.map(({ name }) => name),
    "Format",
  );
  const type = types.find(({ name }) => name === chosen);
  if (!type) return undefined;
  fields.require(type.field).ignores(
    options.filter((field) => field !== type.field),
    `the type is ${type.name}`,
  );
  const apply = type.read(fields);
  return apply && { apply, keepsText: type.name === "Format" || type.name === "Join" };
}
