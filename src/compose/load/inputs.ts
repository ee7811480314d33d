// Which outputs of its siblings a composed resource takes. The engine orders the resources by them.

import { EXTERNAL_NAME, OURS, PAUSED } from "../../manifests/annotations.ts";
import { type FieldPath, formatPath, startsWith } from "../../manifests/diagnostic.ts";
import type { Dialect } from "../../manifests/dialect.ts";
import type { Composed } from "../../manifests/documents.ts";
import { TEMPLATE_PLACES } from "../../manifests/templates.ts";
import type { Address } from "../../model/address.ts";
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

/** Whether a plan can do with a placeholder there. */
export function acceptsPlaceholder(at: FieldPath): boolean {
  return [...TEMPLATE_PLACES, ["metadata", "name"]].some((place) => startsWith(at, place));
}

const CONTROLS: ReadonlySet<unknown> = new Set([...OURS, PAUSED]);

/** Labels and most annotations neither reach AWS nor decide what is done there. */
function hasEffect(at: FieldPath): boolean {
  return at[0] !== "metadata" || acceptsPlaceholder(at) || (at[1] === "annotations" && CONTROLS.has(at[2]));
}

/** The values that a resource must wait for. */
export function usesIn(object: ValueObject): Use[] {
  const uses: Use[] = [];
  mapUnknowns(withoutConnectionSecret(object), ({ origins }, at) => {
    if (hasEffect(at)) uses.push(...origins.map((origin) => ({ ...origin, at })));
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
