// Which outputs of its siblings a composed resource takes. The engine orders the resources by them.

import { EXTERNAL_NAME } from "../../manifests/annotations.ts";
import { type FieldPath, formatPath } from "../../manifests/diagnostic.ts";
import type { Dialect } from "../../manifests/dialect.ts";
import type { Composed } from "../../manifests/documents.ts";
import { TEMPLATE_PLACES } from "../../manifests/templates.ts";
import type { Address } from "../../model/address.ts";
import { append } from "../../model/collections.ts";
import { type JsonObject, mappingIn } from "../../model/json.ts";
import { mapUnknowns, type Origin, type ValueObject } from "../value.ts";
import { withoutConnectionSecret } from "./manifest.ts";

export type ComposedInput = Composed["inputs"][number];

/** A composed resource of a kind that evenkeel serves. */
export interface Served {
  readonly address: Address;
  /** Its `metadata.name` in the loader. */
  readonly name: string;
  readonly dialect: Dialect;
}

export interface Use extends Origin {
  /** The field that takes it. */
  readonly at: FieldPath;
}

const startsWith = (path: FieldPath, start: FieldPath): boolean => start.every((key, depth) => path[depth] === key);

/** Whether a plan can do with a placeholder there. */
export function acceptsPlaceholder(at: FieldPath): boolean {
  return [...TEMPLATE_PLACES, ["metadata", "name"]].some((place) => at.length >= place.length && startsWith(at, place));
}

/** Labels and other annotations never reach AWS, so nothing waits for them. */
export function usesIn(object: ValueObject): Use[] {
  const uses: Use[] = [];
  mapUnknowns(withoutConnectionSecret(object), ({ origins }, at) => {
    if (at[0] !== "metadata" || acceptsPlaceholder(at)) uses.push(...origins.map((origin) => ({ ...origin, at })));
    return undefined;
  });
  return uses;
}

/** The path in the kind's outputs for a path in its object. Undefined if that is no output. */
export function outputPathOf({ dialect }: Served, path: FieldPath): string | undefined {
  if (path[0] === "metadata" && path[2] === EXTERNAL_NAME) {
    const outputs = dialect.outputs?.({ forProvider: {}, config: undefined, mayUpdate: true });
    return outputs?.names?.includes("externalName") ? "externalName" : "id";
  }
  if (!startsWith(path, ["status", "atProvider"])) return undefined;
  const [first, ...rest] = path.slice(2);
  if (first === undefined) return "";
  const aliases = dialect.outputAliases ?? {};
  return formatPath([Object.hasOwn(aliases, first) ? (aliases[first] ?? first) : first, ...rest]);
}

/** Shorter texts turn up by chance. */
const SHORTEST_OUTPUT = 6;
const IDENTIFYING = new Set(["id", "arn", "externalName", "url"]);

export type KnownOutput = Pick<ComposedInput, "from" | "path"> & { readonly value: string };

/**
 * A function does not say what it has read. These are the outputs that can be recognized in its results: the texts that
 * identify a resource, and any other that only one resource has.
 */
export function recognizableOutputs(existing: Iterable<readonly [Served, JsonObject]>): KnownOutput[] {
  const byValue = new Map<string, KnownOutput[]>();
  for (const [{ address: from, dialect }, object] of existing) {
    const declared = new Set(Object.values(mappingIn(mappingIn(object, "spec"), "forProvider")));
    for (const [path, value] of Object.entries(mappingIn(mappingIn(object, "status"), "atProvider"))) {
      const isOwn =
        (IDENTIFYING.has(path) || !declared.has(value)) && !Object.hasOwn(dialect.outputAliases ?? {}, path);
      if (typeof value === "string" && value.length >= SHORTEST_OUTPUT && isOwn)
        append(byValue, value, { from, path, value });
    }
  }
  return [...byValue.values()].flatMap(
    (holders) => holders.find(({ path }) => IDENTIFYING.has(path)) ?? (holders.length === 1 ? holders : []),
  );
}
