// Turns a claim's rendered resources into documents for the loader. A value that comes from a sibling is an input, so the
// engine waits for it, and then has the document made again.

import { COMPOSED } from "../../manifests/annotations.ts";
import type { Diagnostic, ErrorReason } from "../../manifests/diagnostic.ts";
import type { Document } from "../../manifests/documents.ts";
import type { JsonObject } from "../../model/json.ts";
import type { ValueSource } from "../../model/values.ts";
import { NAMESAKE, objectNameOf } from "../identity/identity.ts";
import { nameOf } from "../identity/metadata.ts";
import { diagnose, type RenderedResource } from "../render/rendering.ts";
import { unknownsIn } from "../value.ts";
import type { Adjustment, ComposedClaim } from "./composed-claim.ts";
import type { Binder, Draft } from "./draft.ts";
import { FunctionBinder } from "./function-binder.ts";
import { acceptsPlaceholder, type Served, usesIn } from "./inputs.ts";
import { inheritedAnnotationsOf, lineageAnnotation, manifestOf, plainObject } from "./manifest.ts";
import { PatchBinder } from "./patch-binder.ts";

/** `id` is that of the resource that the diagnostic is about. */
type OnDiagnostic = (diagnostic: Diagnostic, id: string, reason: ErrorReason | undefined) => void;

/** The loader reads these as they are, and would take a placeholder for a value. */
const READ_AS_GIVEN = /^(Secret|ConfigMap)$|ProviderConfig$/;

const canBePlanned = ({ resource }: Draft): boolean =>
  usesIn(resource.object).every(({ at }) => acceptsPlaceholder(at));

export class ClaimDocuments {
  readonly #claim: ComposedClaim;
  readonly #binder: Binder;
  readonly #onDiagnostic: OnDiagnostic;

  constructor(claim: ComposedClaim, onDiagnostic: OnDiagnostic) {
    this.#claim = claim;
    this.#binder = claim.rendering.isDynamic ? new FunctionBinder(claim) : new PatchBinder(claim);
    this.#onDiagnostic = onDiagnostic;
  }

  /** One that evenkeel skips has its status from the export, since references may lead to it. */
  ofSkipped(resource: RenderedResource): Document | undefined {
    const { object, identity } = resource;
    if (READ_AS_GIVEN.test(nameOf(object).kind) && unknownsIn(object).length > 0) return undefined;
    return this.#documentOf(resource, { ...plainObject(object), status: identity.live?.object?.status });
  }

  /** Undefined if a value that it cannot do without is not known. */
  ofServed(resource: RenderedResource, served: Served, adjustment: Adjustment): Document | undefined {
    const { isDynamic } = this.#claim.rendering;
    const { unawaited } = adjustment;
    // A resource cannot wait for its own outputs.
    if (isDynamic || usesIn(resource.object).some(({ from }) => from === resource.identity.id))
      unawaited.add(served.address);
    const unbound = this.#binder.unbound(resource, unawaited);
    if (!unbound) return undefined;
    const bind = (values: ValueSource): Draft => this.#binder.bind(unbound, values, unawaited);

    if (!canBePlanned(unbound)) adjustment.needsValues = true;
    const draft = adjustment.needsValues && !isDynamic ? bind(this.#claim.lastSeen) : unbound;
    return canBePlanned(draft) ? this.#servedDocumentOf(draft, served, bind) : undefined;
  }

  #servedDocumentOf(draft: Draft, served: Served, bind: (values: ValueSource) => Draft): Document {
    const { resource, inputs, problem } = draft;
    const { identity, object, place } = resource;
    const { claim, identities } = this.#claim;
    const lineage = lineageAnnotation(claim, identity, identities, (id) => this.#claim.compositionOf(id));
    const manifest = manifestOf(object, served.name, { ...inheritedAnnotationsOf(claim), [COMPOSED]: lineage });
    return {
      ...this.#documentOf(resource, manifest),
      composed: {
        objectName: objectNameOf(identity),
        dropsUnknownFields: place.composition.isLegacy,
        inputs,
        problem,
        nameDoubt: identities.mayBeNamesakes(identity) ? NAMESAKE : undefined,
        withValues: (values) => this.#servedDocumentOf(bind(values), served, bind),
      },
    };
  }

  #documentOf({ identity, place }: RenderedResource, value: JsonObject): Document {
    const { claim } = this.#claim;
    return {
      value,
      source: claim.document.source,
      diagnose: (given, field, message, reason) => {
        const severity = given === "error" ? "invalid" : "warning";
        const diagnostic = diagnose(claim, { severity, message, field, place });
        this.#onDiagnostic(diagnostic, identity.id, reason);
        return diagnostic;
      },
    };
  }
}
