import { truncate } from "../../go/strconv.ts";
import type { Fields } from "../fields.ts";
import { type Apply, wrongInput } from "./transform.ts";

const FIELDS = { Multiply: "multiply", ClampMin: "clampMin", ClampMax: "clampMax" } as const;

export function readMath(fields: Fields): Apply | undefined {
  fields.only(["type", ...Object.values(FIELDS)]);
  const type = fields.defaulted("type", ["Multiply", "ClampMin", "ClampMax"], "Multiply");
  if (type === undefined) return undefined;
  const field = FIELDS[type];
  fields.require(field).ignores(
    Object.values(FIELDS).filter((other) => other !== field),
    `the type is ${type}`,
  );
  const operand = BigInt(fields.integer(field) ?? 0);
  return (input) => {
    if (typeof input !== "number" && typeof input !== "bigint") throw wrongInput("a number", input);
    if (type === "Multiply")
      return typeof input === "number" ? input * Number(operand) : BigInt.asIntN(64, input * operand);
    // Crossplane compares the whole part, so 5.5 passes a maximum of 5.
    const whole = typeof input === "number" ? truncate(input) : input;
    return (type === "ClampMin" ? whole < operand : whole > operand) ? operand : input;
  };
}
