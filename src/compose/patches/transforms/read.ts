import type { Fields } from "../fields.ts";
import { readConvert } from "./convert.ts";
import { readMap, readMatch } from "./lookup.ts";
import { readMath } from "./math.ts";
import { readString } from "./string.ts";
import type { Transform } from "./transform.ts";

const TYPES = ["map", "match", "math", "string", "convert"] as const;
const READERS = { map: readMap, match: readMatch, math: readMath, convert: readConvert };

export function readTransform(fields: Fields): Transform | undefined {
  const type = fields
    .only(["type", ...TYPES])
    .require("type")
    .choice("type", TYPES);
  if (type === undefined) return undefined;
  fields.requireFilled(type).ignores(
    TYPES.filter((other) => other !== type),
    `the type is ${type}`,
  );
  const options = fields.child(type);
  if (!options) return undefined;
  if (type === "string") {
    const action = readString(options);
    return action && { ...action, at: fields.at };
  }
  const apply = READERS[type](options);
  return apply && { apply, keepsText: false, at: fields.at };
}
