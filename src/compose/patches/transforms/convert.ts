import { Fault } from "../../go/fault.ts";
import { formatFloat, SHORTEST } from "../../go/float.ts";
import { unmarshal } from "../../go/json.ts";
import { parseQuantity } from "../../go/quantity.ts";
import { parseBool, parseFloat64, parseInt64, truncate } from "../../go/strconv.ts";
import { type GoValue, isSlice, typeName } from "../../go/value.ts";
import type { Fields } from "../fields.ts";
import { type Apply, wrongInput } from "./transform.ts";

const TYPES = ["string", "int", "int64", "bool", "float64", "object", "array"] as const;
const FORMATS = ["none", "quantity", "json"] as const;

function fromJson(text: string, to: "object" | "array"): GoValue {
  const value = unmarshal(text);
  if (value === null || (typeof value === "object" && isSlice(value) === (to === "array"))) return value;
  throw new Fault(`the text is JSON, but not an ${to}`);
}

/** Undefined for a conversion that Crossplane does not have. */
function convert(input: string | boolean | bigint | number, to: string, format: string): GoValue | undefined {
  if (typeName(input) === to) return input;
  if (typeof input === "string") {
    if (format === "json") return to === "object" || to === "array" ? fromJson(input, to) : undefined;
    if (format === "quantity") return to === "float64" ? parseQuantity(input) : undefined;
    if (to === "int64") return parseInt64(input);
    if (to === "float64") return parseFloat64(input);
    return to === "bool" ? parseBool(input) : undefined;
  }
  if (format !== "none") return undefined;
  if (to === "string") return typeof input === "number" ? formatFloat(input, "f", SHORTEST) : String(input);
  if (to === "int64") return truncate(Number(input));
  if (to === "float64") return Number(input);
  return to === "bool" ? Number(input) === 1 : undefined;
}

export function readConvert(fields: Fields): Apply | undefined {
  const type = fields.only(["toType", "format"]).require("toType").choice("toType", TYPES);
  const format = fields.choice("format", FORMATS, "none");
  if (type === undefined || format === undefined) return undefined;
  const to = type === "int" ? "int64" : type;
  return (input) => {
    if (typeof input === "object") throw wrongInput("text, a number or a boolean", input);
    const output = convert(input, to, format);
    if (output !== undefined) return output;
    throw new Fault(`Crossplane has no conversion from ${typeName(input)} to ${to} with the format ${format}`);
  };
}
