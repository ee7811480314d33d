// Gives a resource its siblings' values where all the steps are built in: by rendering its claim again with them.

import { EXTERNAL_NAME } from "../../manifests/annotations.ts";
import { formatPath } from "../../manifests/diagnostic.ts";
import type { Address } from "../../model/address.ts";
import { SensitiveValue } from "../../model/sensitive.ts";
import type { Problem } from "../../model/step.ts";
import type { ValueSource } from "../../model/values.ts";
import { CHOOSE_UID, GIVE_EXPORT, objectNameOf } from "../identity/identity.ts";
import { annotationOf } from "../identity/metadata.ts";
import type { Lookup, Rendering } from "../render/claim-renderer.ts";
import { describeFinding, type RenderedResource } from "../render/rendering.ts";
import { unknownsIn } from "../value.ts";
import type { ComposedClaim } from "./composed-claim.ts";
import { type Binder, type Draft, distinct, draftOf } from "./draft.ts";
import { type ComposedInput, outputPathOf, usesIn } from "./inputs.ts";
import { withoutConnectionSecret } from "./manifest.ts";

const NO_VALUES: ValueSource = () => undefined;

const NOT_RENDERED: Problem = {
  cause: "a patch with the policy Required has no value to copy, so Crossplane would not render it",
};
const NAME_NOT_SOUGHT: Problem = {
  cause: "with its siblings' values it needs a name that Crossplane generates, which is not known",
  remedy: `${GIVE_EXPORT} ${CHOOSE_UID}`,
};

function refusalOfSensitive({ at, path, from }: ComposedInput): Problem {
  const cause = `${formatPath(at)} would take ${path} of ${from}, which is sensitive`;
  return { cause, remedy: "A patch cannot carry a secret. Use a SecretRef field." };
}

export class PatchBinder implements Binder {
  readonly #claim: ComposedClaim;

  constructor(claim: ComposedClaim) {
    this.#claim = claim;
  }

  unbound({ identity: { id } }: RenderedResource, unawaited: ReadonlySet<Address>): Draft | undefined {
    const resource = this.#render(id, NO_VALUES, unawaited).resources.get(id);
    return resource && draftOf(this.#claim, resource);
  }

  bind(unbound: Draft, values: ValueSource, unawaited: ReadonlySet<Address>): Draft {
    const { id } = unbound.resource.identity;
    const { resources, failure } = this.#render(id, values, unawaited);
    const bound = draftOf(this.#claim, resources.get(id) ?? unbound.resource);
    // Where a patch is skipped, the field has what an earlier patch gave it, which may be another sibling's value.
    const inputs = distinct([...bound.inputs, ...unbound.inputs]).map((input) => ({
      ...input,
      value: values(input.from, input.path, input.isOptional),
    }));
    const sensitive = inputs.find(({ value }) => value instanceof SensitiveValue);
    if (sensitive) return { ...unbound, inputs, problem: refusalOfSensitive(sensitive) };
    const problem = unbound.problem ?? (failure && { cause: describeFinding(failure) }) ?? bound.problem;
    return { ...bound, inputs, problem: problem ?? this.#whyNotToSend(bound.resource, unbound.resource, inputs) };
  }

  #whyNotToSend(bound: RenderedResource, unbound: RenderedResource, inputs: Draft["inputs"]): Problem | undefined {
    if (inputs.some(({ value }) => value === undefined)) return undefined;
    // It waits for nothing more, so a placeholder that is left would reach AWS.
    if (usesIn(bound.object).length > 0) return NOT_RENDERED;
    const checked = this.#guessesIn(unbound);
    return this.#guessesIn(bound).every((guess) => checked.includes(guess)) ? undefined : NAME_NOT_SOUGHT;
  }

  #guessesIn({ identity, object }: RenderedResource): string[] {
    const hasExternalName = usesIn(object).some(({ at }) => at[2] === EXTERNAL_NAME);
    const name = annotationOf(object, EXTERNAL_NAME) ?? (hasExternalName ? "" : objectNameOf(identity));
    return this.#claim.identities.guesses.foundIn(JSON.stringify([name, withoutConnectionSecret(object).spec]));
  }

  /** Only the resource `id` is sure to be current in the result. */
  #render(id: string, values: ValueSource, unawaited: ReadonlySet<Address>): Rendering {
    const claim = this.#claim;
    const lookUp: Lookup = (identity, path) => {
      const source = claim.served.get(identity.id);
      const output = source && outputPathOf(source, path);
      if (!source || output === undefined) return claim.lookUpOffline(identity, path);
      // The outputs as a whole stay unknown, so that each is asked for by itself.
      if (unawaited.has(source.address))
        return claim.observations.at(identity, path) ?? (output === "" ? undefined : null);
      const value = values(source.address, output, true);
      return value instanceof SensitiveValue ? undefined : value;
    };
    const needed = unknownsIn(claim.initial.resources.get(id)?.object).flatMap(({ origins }) => origins);
    return claim.renderer.withValues(lookUp, needed);
  }
}
