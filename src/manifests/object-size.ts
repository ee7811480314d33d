import { describeExcess, type Excess, excessInJson, OBJECT_LIMIT, type Size, subtractSize } from "../model/limits.ts";
import type { FieldPath } from "./diagnostic.ts";
import type { FieldError } from "./schema-errors.ts";
import { parseYaml, seemsLargerThan } from "./yaml.ts";

/** A path into a deep value would fill the screen. */
const SHOWN_KEYS = 3;

function parsedOrNothing(parse: () => unknown): unknown {
  try {
    return parse();
  } catch {
    // It is plain text, or its kind reports the syntax.
    return undefined;
  }
}

/** Kinds parse texts as JSON or YAML, to check them and to compare them, so what a text holds counts too. */
function excessInText(text: string, left: Size, depth: number): Excess["of"] | undefined {
  let document: unknown;
  if (/^\s*[[{]/.test(text)) {
    const excess = excessInJson(text, left.values);
    if (excess) return excess;
    document = parsedOrNothing(() => JSON.parse(text));
  }
  if (document === undefined) {
    if (seemsLargerThan(text, left.values)) return "values";
    // YAML without aliases is no larger than it looks, and its parser limits the depth.
    if (text.includes("&") && text.includes("*"))
      document = parsedOrNothing(() => parseYaml(text, OBJECT_LIMIT.values)[0]);
  }
  if (typeof document !== "object") return undefined;
  // Its characters are about to be counted again.
  left.characters += text.length;
  return subtractSize(document, left, excessInText, depth)?.of;
}

/** Why some parts of one object are together beyond its limits, if they are. */
export function checkSize(
  parts: readonly { readonly at: FieldPath; readonly value: unknown }[],
): FieldError | undefined {
  const left = { ...OBJECT_LIMIT };
  for (const { at, value } of parts) {
    const excess = subtractSize(value, left, excessInText);
    if (!excess) continue;
    const problem = describeExcess(excess, OBJECT_LIMIT);
    const message =
      excess.of === "levels"
        ? `${problem}. JSON or YAML in a text counts too. Flatten it.`
        : `makes the object too large: it ${problem}, with any JSON or YAML in its texts. Make it smaller.`;
    return { path: [...at, ...excess.at].slice(0, Math.max(at.length, SHOWN_KEYS)), message };
  }
  return undefined;
}
