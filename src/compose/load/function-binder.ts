// A function cannot be called in the middle of a pass. Its resources are rendered from the outputs that were last seen,
// and what it has computed from one that has changed since must wait for the next rendering.

import { placeholderFor } from "../../manifests/templates.ts";
import type { Address } from "../../model/address.ts";
import { append } from "../../model/collections.ts";
import { mappingIn, sameJson } from "../../model/json.ts";
import type { ValueSource } from "../../model/values.ts";
import type { RenderedResource } from "../render/rendering.ts";
import { isValueList, isValueObject, type Value } from "../value.ts";
import type { ComposedClaim } from "./composed-claim.ts";
import { type Binder, type Draft, distinct, draftOf, inputFor } from "./draft.ts";
import { type ComposedInput, usesIn } from "./inputs.ts";

/** Shorter texts turn up by chance. */
const SHORTEST_OUTPUT = 6;
const IDENTIFYING = new Set(["id", "arn", "externalName", "url"]);

type KnownOutput = Pick<ComposedInput, "from" | "path"> & { readonly value: string };

/**
 * A function does not say what it has read. These are the outputs that can be recognized in its results: the texts that
 * identify a resource, and any other that only one resource has.
 */
function recognizableOutputs(claim: ComposedClaim): KnownOutput[] {
  const byValue = new Map<string, KnownOutput[]>();
  for (const [{ address: from, dialect }, object] of claim.existing()) {
    const declared = new Set(Object.values(mappingIn(mappingIn(object, "spec"), "forProvider")));
    for (const [path, value] of Object.entries(mappingIn(mappingIn(object, "status"), "atProvider"))) {
      if (typeof value !== "string" || value.length < SHORTEST_OUTPUT) continue;
      const isAlias = Object.hasOwn(dialect.outputAliases ?? {}, path);
      if (!isAlias && (IDENTIFYING.has(path) || !declared.has(value))) append(byValue, value, { from, path, value });
    }
  }
  return [...byValue.values()].flatMap(
    (holders) => holders.find(({ path }) => IDENTIFYING.has(path)) ?? (holders.length === 1 ? holders : []),
  );
}

function mapTexts(value: Value | undefined, change: (text: string) => string): Value | undefined {
  if (typeof value === "string") return change(value);
  if (isValueList(value)) return value.map((item) => mapTexts(item, change) ?? null);
  if (!isValueObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, mapTexts(member, change)]));
}

/** The longest values go first, since an ARN has the id in it. */
function withPlaceholders(resource: RenderedResource, outdated: readonly ComposedInput[]): RenderedResource {
  const texts = outdated
    .flatMap(({ from, path, value }) => (typeof value === "string" ? { target: from, path, value } : []))
    .sort((a, b) => b.value.length - a.value.length);
  const replace = (text: string): string =>
    texts.reduce((result, output) => result.replaceAll(output.value, placeholderFor(output)), text);
  return { ...resource, object: { ...resource.object, spec: mapTexts(resource.object.spec, replace) } };
}

export class FunctionBinder implements Binder {
  readonly #claim: ComposedClaim;
  readonly #outputs: readonly KnownOutput[];

  constructor(claim: ComposedClaim) {
    this.#claim = claim;
    this.#outputs = recognizableOutputs(claim);
  }

  unbound(resource: RenderedResource, unawaited: ReadonlySet<Address>): Draft {
    const draft = draftOf(this.#claim, resource);
    const taken = this.#outputsIn(resource).filter(({ from }) => !unawaited.has(from));
    return { ...draft, inputs: distinct([...draft.inputs, ...taken]) };
  }

  bind(unbound: Draft, values: ValueSource): Draft {
    const outdated = unbound.inputs.filter(
      ({ from, path, value }) => value !== undefined && !sameJson(value, values(from, path)),
    );
    const inputs = unbound.inputs.map((input) => (outdated.includes(input) ? { ...input, value: undefined } : input));
    return { ...unbound, resource: withPlaceholders(unbound.resource, outdated), inputs };
  }

  /** The outputs that a resource has taken. They were not there when nothing existed. */
  #outputsIn({ identity, object }: RenderedResource): ComposedInput[] {
    const claim = this.#claim;
    const before = claim.initial.resources.get(identity.id)?.object ?? {};
    const text = JSON.stringify(object.spec ?? "");
    const textBefore = JSON.stringify(before.spec ?? "");
    const copied = this.#outputs
      .filter(({ value }) => text.includes(value) && !textBefore.includes(value))
      .map((output) => ({ ...output, at: ["spec", "forProvider"], awaitsRender: true }));
    const patched = usesIn(before).flatMap((use) => {
      const input = inputFor(claim, use);
      const value = input && claim.lastSeen(input.from, input.path);
      return input && value !== undefined ? { ...input, value } : [];
    });
    return [...copied, ...patched];
  }
}
