// Renders one claim: its composite resource, and those nested in it. Each pipeline is run until nothing changes, as
// Crossplane's reconciles would run it.

import { asText, sameJson } from "../../model/json.ts";
import { admit, admitStatus } from "../definitions/admit.ts";
import { compositeOf } from "../definitions/claim.ts";
import { configure } from "../definitions/configure.ts";
import type { CompositeDefinition } from "../definitions/definition.ts";
import type { Composition, CompositionRegistry } from "../definitions/registry.ts";
import type { Identities } from "../identity/identities.ts";
import { type Identity, objectNameOf, UID } from "../identity/identity.ts";
import type { Pipelines } from "../pipeline/run.ts";
import type { Observed } from "../step.ts";
import { mappingAt, merged, type ValueObject } from "../value.ts";
import type { AdmittedClaim } from "./claims.ts";
import { composedObject, wantedBy, withMetadata } from "./composed-object.ts";
import { compositeReport, findingOf, isFailure, resourceReport, unusedNameFinding } from "./findings.ts";
import { checkNesting, MOST_RUNS, ResourceCounter, tooManyRuns } from "./limits.ts";
import { hasSameResources, isSameObservation, type Observer, observedAfter, observedAtFirst } from "./next-run.ts";
import { type Finding, type Position, type RenderedComposite, type RenderedResource, Stopped } from "./rendering.ts";

/** A function may put the time in the status, which then never stops changing. */
const RUNS_WITHOUT_EFFECT = 4;

export interface RenderContext {
  readonly registry: CompositionRegistry;
  readonly pipelines: Pipelines;
  readonly identities: Identities;
  readonly observer: Observer;
}

/** A composite resource that is about to be rendered. */
interface Request {
  readonly identity: Identity;
  readonly definition: CompositeDefinition;
  readonly object: ValueObject;
  /** Where its parent has declared it. Undefined for the claim's own. */
  readonly place?: Position;
  readonly ancestors: readonly Composition[];
}

interface Selection {
  readonly composition: Composition;
  readonly warnings: readonly Finding[];
}

export class Renderer {
  /** Whether what it composes can depend on what exists: a step is not built in, or an output chooses a Composition. */
  isDynamic = false;
  readonly #context: RenderContext;
  readonly #counter = new ResourceCounter();
  /** By id. A nested composite resource is rendered again only when its parent has changed it. */
  readonly #nested = new Map<string, { readonly object: ValueObject; readonly rendered: RenderedComposite }>();

  constructor(context: RenderContext) {
    this.#context = context;
  }

  /** Throws `Stopped` if a step fails, or has yet to be answered. */
  render({ definition, object: declared, isClaim }: AdmittedClaim): RenderedComposite {
    const identity = this.#context.identities.root();
    const { uid } = identity;
    const own = withMetadata(declared, "annotations", { [UID]: undefined });
    const object = isClaim ? compositeOf(definition, own, { name: objectNameOf(identity), uid }) : withUid(own, uid);
    return this.#runUntilStable({ identity, definition, object, ancestors: [] });
  }

  #runUntilStable(given: Request): RenderedComposite {
    const { observer } = this.#context;
    const selection = this.#select(given);
    checkNesting([...given.ancestors, selection.composition], given.place);
    const request = { ...given, object: configure(given.definition, given.object, selection.composition) };
    const existing = observer.existingIn(request.identity);
    let observed = observedAtFirst(request.identity, request.object, existing);
    let last: RenderedComposite | undefined;
    let idleRuns = 0;
    for (let runs = 0; runs < MOST_RUNS; runs++) {
      const rendered = this.#runOnce(request, selection, observed);
      const next = observedAfter(rendered, existing, observer);
      idleRuns = last && hasSameResources(last, rendered) ? idleRuns + 1 : 0;
      if (isSameObservation(observed, next) || idleRuns === RUNS_WITHOUT_EFFECT) return rendered;
      observed = next;
      last = rendered;
    }
    throw tooManyRuns(selection.composition);
  }

  #select({ identity, definition, object, place }: Request): Selection {
    const { registry } = this.#context;
    let selected = registry.select(definition, object, identity.boundComposition);
    // Among several that match, the last run's choice stands.
    if ("warning" in selected && selected.warning && identity.lastComposition && !identity.boundComposition) {
      const kept = registry.select(definition, object, identity.lastComposition);
      if ("composition" in kept) selected = kept;
    }
    if ("problem" in selected) {
      const { message, path } = selected.problem;
      throw new Stopped({ severity: "invalid", message, field: path, place });
    }
    const { composition, warning: message } = selected;
    return { composition, warnings: message ? [{ severity: "warning", message, field: ["spec"], place }] : [] };
  }

  /** One reconcile: Crossplane runs the pipeline, names and applies each resource, and updates the composite resource. */
  #runOnce(request: Request, { composition, warnings }: Selection, observed: Observed): RenderedComposite {
    const { identity, definition, object } = request;
    const { desired, results, callsRemote, isPending } = this.#context.pipelines.run(composition.value, observed);
    this.isDynamic ||= callsRemote;
    if (isPending) throw new Stopped(undefined);
    const findings = [...warnings, ...results.map((result) => findingOf(result, composition, identity))];
    stopAtFailure(findings);
    const isReady =
      findings.every(({ withheld }) => !withheld) && [...desired.resources.values()].every(({ ready }) => ready);

    const resources: RenderedResource[] = [];
    const nested: RenderedComposite[] = [];
    for (const [key, one] of desired.resources) {
      const place = { composition, key, desired: one, at: one.at };
      const inner = this.#definitionOf(place);
      const own = this.#context.identities.child(identity, key, wantedBy(place, inner !== undefined));
      this.#counter.add(own.id, place);
      if (own.unusedName !== undefined) findings.push(unusedNameFinding(own, place));
      const resource = { identity: own, object: composedObject(one.resource, own, observed.composite), place };
      if (inner) nested.push(...this.#renderNested(resource, inner, request, findings));
      else resources.push(resource);
    }

    // Only the legacy mode lets a patch change more of the composite resource than its status.
    const updated = composition.isLegacy ? merged(object, desired.composite) : object;
    const report = compositeReport(findings, composition);
    const status = admitStatus(definition, asText(object.apiVersion), mappingAt(desired.composite, "status"), report);
    const composite = { ...updated, status };
    return { identity, composition, composite, resources, nested, findings, isReady: desired.ready ?? isReady };
  }

  /** Undefined unless the resource is itself a composite resource. */
  #definitionOf(place: Position): CompositeDefinition | undefined {
    const found = this.#context.registry.recognise(place.desired.resource);
    if (found && "problem" in found)
      throw new Stopped({ severity: "invalid", message: found.problem.message, field: found.problem.path, place });
    return found && !found.isClaim ? found.definition : undefined;
  }

  /** It gives none while the choice of its Composition waits for a value. */
  #renderNested(
    { identity, object: composed, place }: RenderedResource,
    definition: CompositeDefinition,
    parent: Request,
    findings: Finding[],
  ): RenderedComposite[] {
    const unknownFields = place.composition.isLegacy ? "prune" : "refuse";
    const report = resourceReport(findings, place);
    const object = withUid(admit(definition, composed, { isClaim: false, unknownFields, report }), identity.uid);
    stopAtFailure(findings);
    const selected = this.#context.registry.select(definition, object, identity.boundComposition);
    if ("unknown" in selected) {
      this.isDynamic = true;
      findings.push({ severity: "warning", message: selected.problem.message, place, withheld: identity.path });
      return [];
    }
    const earlier = this.#nested.get(identity.id);
    if (earlier && sameJson(earlier.object, object)) return [earlier.rendered];
    const ancestors = [...parent.ancestors, place.composition];
    const rendered = this.#runUntilStable({ identity, definition, object, place, ancestors });
    this.#nested.set(identity.id, { object, rendered });
    return [rendered];
  }
}

function withUid(object: ValueObject, uid: Identity["uid"]): ValueObject {
  return { ...object, metadata: { ...mappingAt(object, "metadata"), uid } };
}

function stopAtFailure(findings: readonly Finding[]): void {
  const failure = findings.find(isFailure);
  if (failure) throw new Stopped(failure);
}
