import { isObject, mappingIn } from "../../model/json.ts";
import { ANY_OUTPUT, mappingShape, type OutputShape } from "../../model/outputs.ts";
import { isKnown } from "../../model/values.ts";
import type { WorkspaceConfig, WorkspaceParameters } from "./parameters.ts";

// The outputs that an inline module declares. Without a parser for HCL it errs toward accepting a name.

const SENSITIVE: OutputShape = { ...ANY_OUTPUT, withheld: "sensitive" };
const MODULE_FILE = /\.(tf|tofu)(\.json)?$/;
const HEADER = /\boutput(?:\s|\/\*[^*]*\*\/)*"?([\p{L}\p{N}_-]+)/gu;
/** Heredocs are left out: after one begins, the rest of its block is not trusted. */
const TOKEN =
  /#.*|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"|<<|[{}]|\bsensitive[ \t]*=[ \t]*true(?=[ \t]*[\r\n}#/])/g;

/** Takes the text from the end of a block's header up to the next header. */
function isSensitive(block: string): boolean {
  let depth = 0;
  for (const [token] of block.replace(/^"/, "").matchAll(TOKEN)) {
    if (token === "<<" || (token === "}" && --depth === 0)) return false;
    if (token === "{") depth++;
    if (token.startsWith("sensitive") && depth === 1) return true;
  }
  return false;
}

function hclOutputs(text: string): [string, boolean][] {
  const headers = [...text.matchAll(HEADER)];
  return headers.flatMap(({ 0: header, 1: name = "", index }, at): [string, boolean][] => {
    const block = text.slice(index + header.length, headers[at + 1]?.index);
    return /^"?\s*(\{|\/\*)/.test(block) ? [[name, isSensitive(block)]] : [];
  });
}

function jsonOutputs(text: string): [string, boolean][] | undefined {
  try {
    const module: unknown = JSON.parse(text);
    if (!isObject(module) || Array.isArray(module.output)) return undefined;
    const outputs = Object.entries(mappingIn(module, "output"));
    return outputs.map(([name, block]) => [name, isObject(block) && block.sensitive === true]);
  } catch {
    return undefined;
  }
}

/** Undefined when some of the module is not in the manifests. */
export function moduleOutputs(
  { source, module, inlineFormat }: WorkspaceParameters,
  { configuration = "", credentials = [] }: Partial<WorkspaceConfig> = {},
): OutputShape | undefined {
  if (source !== "Inline" || !isKnown(module) || credentials.some(({ filename }) => MODULE_FILE.test(filename)))
    return undefined;
  const own = inlineFormat === "JSON" ? jsonOutputs(module) : hclOutputs(module);
  if (!own) return undefined;
  const outputs = new Map<string, OutputShape>();
  // A name may also stand in a comment, so it counts as sensitive only if it is so everywhere.
  for (const [name, sensitive] of [...own, ...hclOutputs(configuration)])
    outputs.set(name, sensitive && outputs.get(name) !== ANY_OUTPUT ? SENSITIVE : ANY_OUTPUT);
  return mappingShape(outputs);
}
