// A composed resource on its way to the loader, and what the two ways of giving it its siblings' values have in common.

import { formatPath } from "../../manifests/diagnostic.ts";
import type { Address } from "../../model/address.ts";
import type { Problem } from "../../model/step.ts";
import type { ValueSource } from "../../model/values.ts";
import { CHOOSE_UID, GIVE_EXPORT } from "../identity/identity.ts";
import { nameOf } from "../identity/metadata.ts";
import { describePosition, type RenderedResource } from "../render/rendering.ts";
import type { ComposedClaim } from "./composed-claim.ts";
import { type ComposedInput, outputPathOf, type Use, usesIn } from "./inputs.ts";

/** What one document is made from. */
export interface Draft {
  readonly resource: RenderedResource;
  readonly inputs: readonly ComposedInput[];
  /** Why it must not be created or changed. */
  readonly problem?: Problem;
}

export interface Binder {
  /** The draft before the engine has given any value. It does not wait for the resources in `unawaited`. */
  unbound(resource: RenderedResource, unawaited: ReadonlySet<Address>): Draft | undefined;
  bind(unbound: Draft, values: ValueSource, unawaited: ReadonlySet<Address>): Draft;
}

/** Undefined if the value is not one that the engine can give. */
export function inputFor(claim: ComposedClaim, { from, path, isRequired, at }: Use): ComposedInput | undefined {
  const source = claim.served.get(from);
  const output = source && outputPathOf(source, path);
  if (source && output !== undefined) {
    const input = { from: source.address, path: output, at };
    if (claim.rendering.isDynamic) return { ...input, awaitsRender: true };
    return { ...input, isOptional: !isRequired, revision: claim.revision };
  }
  // Only a plan has the whole cluster, and Crossplane will supply the value once the claim is applied.
  return claim.isNewToCluster ? { from: claim.claim.address, path: formatPath(path), at } : undefined;
}

export function distinct(inputs: readonly ComposedInput[]): ComposedInput[] {
  return [...new Map(inputs.map((input) => [JSON.stringify([input.from, input.path, input.at]), input])).values()];
}

function whyUnavailable(claim: ComposedClaim, { from, path, at }: Use, { place }: RenderedResource): Problem {
  const field = formatPath(at);
  const where = describePosition(place, at);
  const source = claim.rendering.resources.get(from);
  if (!source) {
    const cause = `${field} needs the uid of its composite resource, which is not known (${where})`;
    return { cause, remedy: `${GIVE_EXPORT} ${CHOOSE_UID}` };
  }
  const sibling = `${nameOf(source.object).kind} "${source.identity.path.join(".")}"`;
  const cause = `${field} needs ${formatPath(path)} of the ${sibling}, which evenkeel cannot read (${where})`;
  return { cause, remedy: `If it is one of Crossplane's AWS kinds, pass --serve. Otherwise: ${GIVE_EXPORT}` };
}

/** It has an input for each value that is not known, or else a problem. */
export function draftOf(claim: ComposedClaim, resource: RenderedResource): Draft {
  const uses = usesIn(resource.object);
  const unavailable = uses.find((use) => !inputFor(claim, use));
  return {
    resource,
    inputs: distinct(uses.flatMap((use) => inputFor(claim, use) ?? [])),
    problem:
      claim.unidentified.get(resource.identity.id) ?? (unavailable && whyUnavailable(claim, unavailable, resource)),
  };
}
