// Turns a claim's rendered resources into documents for the loader. A value that comes from a sibling is an input, so the
// engine waits for it, and then has the document rendered again.

import { COMPOSED } from "../../manifests/annotations.ts";
import { type Diagnostic, type FieldPath, formatPath } from "../../manifests/diagnostic.ts";
import type { Composed, Document } from "../../manifests/documents.ts";
import { placeholderFor } from "../../manifests/templates.ts";
import { isObject, type Json, type JsonObject, sameJson } from "../../model/json.ts";
import { SensitiveValue } from "../../model/sensitive.ts";
import type { Problem } from "../../model/step.ts";
import { parseValuePath, type ValueSource } from "../../model/values.ts";
import { GIVE_EXPORT, type Identity, UID } from "../identity/identities.ts";
import { nameOf } from "../identity/metadata.ts";
import type { Lookup } from "../render/claim-renderer.ts";
import { describeFinding, describePlace, diagnose, type RenderedResource } from "../render/rendering.ts";
import { unknownsIn } from "../value.ts";
import type { Adjustment, ComposedClaim } from "./composed-claim.ts";
import {
  acceptsPlaceholder,
  type ComposedInput,
  type KnownOutput,
  outputPathOf,
  recognizableOutputs,
  type Served,
  type Use,
  usesIn,
} from "./inputs.ts";
import { inheritedAnnotationsOf, lineageAnnotation, manifestOf, plainObject } from "./manifest.ts";

export const CHOOSE_UID = `If Crossplane has never composed this claim, set its annotation ${UID} to a new UUID.`;
const NO_VALUES: ValueSource = () => undefined;

/** What one document is made from. */
interface Draft extends Pick<Composed, "inputs" | "problem"> {
  readonly resource: RenderedResource;
  /** Changes the manifest's texts. */
  rewrite?(text: string): string;
}

function rewritten(value: Json | undefined, rewrite: (text: string) => string): Json | undefined {
  if (typeof value === "string") return rewrite(value);
  if (Array.isArray(value)) return value.map((item) => rewritten(item, rewrite) as Json);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value as JsonObject).map(([key, member]) => [key, rewritten(member, rewrite)]),
  );
}

export class ClaimDocuments {
  readonly #claim: ComposedClaim;
  readonly #onDiagnostic: (diagnostic: Diagnostic, id: string) => void;
  #outputs: KnownOutput[] | undefined;

  constructor(claim: ComposedClaim, onDiagnostic: (diagnostic: Diagnostic, id: string) => void) {
    this.#claim = claim;
    this.#onDiagnostic = onDiagnostic;
  }

  /** One that evenkeel skips has its status from the export, since references may lead to it. */
  ofSkipped(resource: RenderedResource): Document | undefined {
    const { object, identity } = resource;
    // These would be read as they are, placeholders and all.
    if (/^(Secret|ConfigMap)$|ProviderConfig$/.test(nameOf(object).kind) && unknownsIn(object).length > 0)
      return undefined;
    return this.#documentOf(resource, { ...plainObject(object), status: identity.live?.object?.status });
  }

  /** Undefined if a value that it cannot do without is not known. */
  ofServed(given: RenderedResource, served: Served, adjustment: Adjustment): Document | undefined {
    const { isDynamic } = this.#claim.rendering;
    if (isDynamic || usesIn(given.object).some(({ from }) => from === given.identity.id))
      adjustment.unawaited.add(served.address);
    const resource = isDynamic ? given : this.#renderedWith(NO_VALUES, given, adjustment).resource;
    if (!resource) return undefined;
    const uses = usesIn(resource.object);
    const blocking = uses.find((use) => !this.#inputOf(use));
    const base: Draft = {
      resource,
      inputs: this.#inputsOf(uses, resource, adjustment),
      problem: this.#claim.problemOf(given.identity.id) ?? (blocking && this.#problemOf(blocking, resource)),
    };
    const draftWith = (values: ValueSource): Draft =>
      isDynamic ? this.#confirmed(base, values) : this.#bound(base, values, adjustment);
    const documentOf = (draft: Draft): Document =>
      this.#servedDocumentOf(draft, served, (values) => documentOf(draftWith(values)));

    const fits = ({ resource: { object } }: Draft): boolean => usesIn(object).every(({ at }) => acceptsPlaceholder(at));
    if (fits(base) && !adjustment.needsValues) return documentOf(base);
    adjustment.needsValues = true;
    const seen = isDynamic ? base : draftWith(this.#lastSeen);
    return fits(seen) ? documentOf(seen) : undefined;
  }

  readonly #lastSeen: ValueSource = (from, path, isOptional) => {
    const identity = this.#claim.identityAt(from);
    const value =
      identity && this.#claim.observations.at(identity, ["status", "atProvider", ...(parseValuePath(path) ?? [])]);
    return value === null && !isOptional ? undefined : value;
  };

  #renderedWith(
    values: ValueSource,
    { identity: { id } }: RenderedResource,
    { unawaited }: Adjustment,
  ): { readonly resource?: RenderedResource; readonly problem?: Problem } {
    const claim = this.#claim;
    const lookUp: Lookup = (identity, path) => {
      const source = claim.served.get(identity.id);
      const output = source && outputPathOf(source, path);
      if (!source || output === undefined) return claim.lookUpOffline(identity, path);
      if (unawaited.has(source.address))
        return claim.observations.at(identity, path) ?? (output === "" ? undefined : null);
      const value = values(source.address, output, true);
      return value instanceof SensitiveValue ? undefined : value;
    };
    const { resources, failure } = claim.renderer.withValues(lookUp);
    return { resource: resources.get(id), problem: failure && { cause: describeFinding(failure) } };
  }

  #inputOf({ from, path, isRequired, at }: Use): ComposedInput | undefined {
    const claim = this.#claim;
    const source = claim.served.get(from);
    const output = source && outputPathOf(source, path);
    if (source && output !== undefined)
      return claim.rendering.isDynamic
        ? { from: source.address, path: output, at, awaitsRender: true }
        : { from: source.address, path: output, at, isOptional: !isRequired, revision: claim.revision };
    // Only a plan has the whole cluster, and Crossplane will supply the value once the claim is applied.
    return claim.isNewToCluster ? { from: claim.claim.address, path: formatPath(path), at } : undefined;
  }

  #inputsOf(uses: readonly Use[], resource: RenderedResource, { unawaited }: Adjustment): ComposedInput[] {
    const all = [
      ...uses.flatMap((use) => this.#inputOf(use) ?? []),
      ...this.#recognizedIn(resource).filter(({ from }) => !unawaited.has(from)),
    ];
    return [...new Map(all.map((input) => [JSON.stringify([input.from, input.path, input.at]), input])).values()];
  }

  /** The outputs that a function has put in a resource. They were not there when nothing existed. */
  #recognizedIn({ identity: { id }, object }: RenderedResource): ComposedInput[] {
    const claim = this.#claim;
    if (!claim.rendering.isDynamic) return [];
    this.#outputs ??= recognizableOutputs(claim.existing());
    const before = claim.initial.resources.get(id)?.object;
    const [text, textBefore] = [object, before].map((one) => JSON.stringify(one?.spec ?? ""));
    const copied = this.#outputs.filter(({ value }) => text?.includes(value) && !textBefore?.includes(value));
    const patched = (before ? usesIn(before) : []).flatMap((use) => {
      const input = this.#inputOf(use);
      const value = input && this.#lastSeen(input.from, input.path);
      return input && value !== undefined ? { ...input, value } : [];
    });
    return [...copied.map((output) => ({ ...output, at: ["spec", "forProvider"], awaitsRender: true })), ...patched];
  }

  #problemOf({ from, path, at }: Use, { place }: RenderedResource): Problem {
    const [field, where] = [formatPath(at), describePlace(place, at)];
    const source = this.#claim.rendering.resources.get(from);
    if (!source) {
      const cause = `${field} needs the uid of its composite resource, which is not known (${where})`;
      return { cause, remedy: `${GIVE_EXPORT} ${CHOOSE_UID}` };
    }
    const [name, { kind }] = [source.identity.path.join("."), nameOf(source.object)];
    const cause = `${field} needs ${formatPath(path)} of the ${kind} "${name}", which evenkeel cannot read (${where})`;
    return { cause, remedy: `If it is one of Crossplane's AWS kinds, pass --serve. Otherwise: ${GIVE_EXPORT}` };
  }

  /** For a claim whose steps are all built in. */
  #bound(base: Draft, values: ValueSource, adjustment: Adjustment): Draft {
    const inputs = base.inputs.map((input) => ({ ...input, value: values(input.from, input.path, input.isOptional) }));
    const sensitive = inputs.find(({ value }) => value instanceof SensitiveValue);
    if (sensitive) {
      const cause = `${formatPath(sensitive.at)} would take ${sensitive.path} of ${sensitive.from}, which is sensitive`;
      return { ...base, inputs, problem: { cause, remedy: "A patch cannot carry a secret. Use a SecretRef field." } };
    }
    const { resource = base.resource, problem } = this.#renderedWith(values, base.resource, adjustment);
    // A placeholder must never be sent, so a resource that still has one must have an input to wait for.
    const isStranded = usesIn(resource.object).length > 0 && inputs.every(({ value }) => value !== undefined);
    const stranded = {
      cause: "a patch with the policy Required has no value to copy, so Crossplane would not render it",
    };
    return { resource, inputs, problem: base.problem ?? problem ?? (isStranded ? stranded : undefined) };
  }

  /** A function cannot be called in the middle of a pass. What it has computed from an outdated value must wait. */
  #confirmed(base: Draft, values: ValueSource): Draft {
    const outdated = base.inputs.filter(
      ({ from, path, value }) => value !== undefined && !sameJson(value, values(from, path)),
    );
    const texts = outdated
      .filter(({ value }) => typeof value === "string")
      .sort((a, b) => String(b.value).length - String(a.value).length);
    return {
      ...base,
      inputs: base.inputs.map((input) => (outdated.includes(input) ? { ...input, value: undefined } : input)),
      rewrite: (text) =>
        texts.reduce(
          (result, { from, path, value }) => result.replaceAll(String(value), placeholderFor({ target: from, path })),
          text,
        ),
    };
  }

  #servedDocumentOf(draft: Draft, { name }: Served, withValues: Composed["withValues"]): Document {
    const { resource, inputs, problem, rewrite } = draft;
    const { identity, object, place } = resource;
    const { claim, identities } = this.#claim;
    const lineage = lineageAnnotation(claim, identity, identities, (id) => this.#claim.compositionOf(id));
    const manifest = manifestOf(object, name, { ...inheritedAnnotationsOf(claim), [COMPOSED]: lineage });
    const value = rewrite ? { ...manifest, spec: rewritten(manifest.spec, rewrite) } : manifest;
    const objectName = objectNameOf(identity);
    const composed = { objectName, dropsUnknownFields: place.composition.isLegacy, inputs, problem, withValues };
    return { ...this.#documentOf(resource, value), composed };
  }

  #documentOf({ identity, place }: RenderedResource, value: JsonObject): Document {
    const { claim } = this.#claim;
    return {
      value,
      source: claim.document.source,
      diagnose: (severity, field: FieldPath, message) => {
        const found = diagnose(claim, {
          severity: severity === "error" ? "invalid" : "warning",
          message,
          field,
          place,
        });
        this.#onDiagnostic(found, identity.id);
        return found;
      },
    };
  }
}

export const objectNameOf = ({ name }: Identity): string => (typeof name === "string" ? name : name.text);
