// Renders one claim: its composite resource, and those nested in it. Each pipeline is run until nothing changes, as
// Crossplane's reconciles would run it.

import { EXTERNAL_NAME } from "../../manifests/annotations.ts";
import { type FieldPath, formatPath, type Report } from "../../manifests/diagnostic.ts";
import { sameJson } from "../../model/json.ts";
import { formatCount } from "../../model/limits.ts";
import { admit, admitStatus } from "../definitions/admit.ts";
import { compositeOf } from "../definitions/claim.ts";
import { configure } from "../definitions/configure.ts";
import type { CompositeDefinition } from "../definitions/definition.ts";
import type { Composition, CompositionRegistry } from "../definitions/registry.ts";
import { type Identities, type Identity, UID } from "../identity/identities.ts";
import type { Pipelines } from "../pipeline/run.ts";
import { type Desired, MOST_COMPOSED, type Result } from "../step.ts";
import type { Value, ValueObject } from "../value.ts";
import type { AdmittedClaim } from "./claims.ts";
import { composedObject, merged, objectIn, wantedBy, withMetadata, withReadiness } from "./composed-object.ts";
import { type Finding, type Place, type RenderedComposite, type RenderedResource, Stopped } from "./rendering.ts";

const DEEPEST_NESTING = 20;
/** A value takes two runs to pass from one resource to the next. */
const MOST_RUNS = 100;
/** A function may put the time in the status, which then never stops changing. */
const RUNS_WITHOUT_EFFECT = 4;
/** Over all the composite resources of a claim. */
const MOST_WORK = 200_000;

/** What is known of the composed resources. */
export interface Observer {
  /** The value at a path of one that `existingIn` does not give. It may be an `Unknown`. */
  read(identity: Identity, path: FieldPath): Value | undefined;
  /** Those that a function may see, by their names in the Composition. */
  existingIn(composite: Identity): ReadonlyMap<string, ValueObject>;
}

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
  readonly place?: Place;
  readonly ancestors: readonly Composition[];
}

export class Renderer {
  /** Whether what it composes can depend on what exists: a step is not built in, or an output chooses a Composition. */
  isDynamic = false;
  readonly #claim: AdmittedClaim;
  readonly #context: RenderContext;
  readonly #nested = new Map<string, { readonly object: ValueObject; readonly rendered: RenderedComposite }>();
  readonly #ids = new Set<string>();
  #rootName = "";
  #work = 0;

  constructor(claim: AdmittedClaim, context: RenderContext) {
    this.#claim = claim;
    this.#context = context;
  }

  /** Throws `Stopped` if a step fails, or has yet to be answered. */
  render(): RenderedComposite {
    const { definition, object: declared, isClaim } = this.#claim;
    const identity = this.#context.identities.root();
    const [name, { uid }] = [String(identity.name), identity];
    this.#rootName = name;
    const own = withMetadata(declared, "annotations", { [UID]: undefined });
    const composite = isClaim
      ? compositeOf(definition, own, { name, uid })
      : { ...own, metadata: { ...objectIn(own, "metadata"), uid } };
    return this.#renderComposite({ identity, definition, object: composite, ancestors: [] });
  }

  #renderComposite(given: Request): RenderedComposite {
    const selection: Finding[] = [];
    const composition = this.#select(given, selection);
    const request = { ...given, object: configure(given.definition, given.object, composition) };
    const { identity, object } = request;
    const existing = this.#context.observer.existingIn(identity);
    // A function may keep values in the status, so it starts from what Crossplane has there.
    const status = existing.size > 0 ? (identity.live?.object?.status as Value | undefined) : undefined;
    let seen: Seen = { composite: { ...object, status }, resources: existing, existing: new Set(existing.keys()) };
    let [last, idleRuns] = [undefined as RenderedComposite | undefined, 0];
    for (let runs = 0; runs < MOST_RUNS; runs++) {
      const run = this.#context.pipelines.run(composition.value, seen);
      this.isDynamic ||= run.callsRemote;
      const findings = [...selection, ...run.results.map((result) => findingOf(result, composition, identity))];
      const failure = findings.find(({ severity }) => severity === "invalid" || severity === "fatal");
      if (run.isPending || failure) throw new Stopped(run.isPending ? undefined : failure);
      const rendered = this.#apply(request, composition, run.desired, seen.composite, findings);
      const next = this.#observe(rendered, existing);
      const hasSameResources = last !== undefined && sameJson(objectsOf(last), objectsOf(rendered));
      idleRuns = hasSameResources ? idleRuns + 1 : 0;
      if (isSameObservation(seen, next) || idleRuns === RUNS_WITHOUT_EFFECT) return rendered;
      [seen, last] = [next, rendered];
    }
    const message = `its resources are still changing after ${MOST_RUNS} runs. A value must not be computed from itself.`;
    throw new Stopped({ severity: "invalid", message, place: { composition, at: ["spec"] } });
  }

  #select({ identity, definition, object, place, ancestors }: Request, findings: Finding[]): Composition {
    const { registry } = this.#context;
    const refuse = (message: string, field: FieldPath = []): Stopped =>
      new Stopped({ severity: "invalid", message, field, place });
    let selected = registry.select(definition, object, identity.boundComposition);
    // Among several that match, the last run's choice stands.
    if ("warning" in selected && selected.warning && identity.lastComposition && !identity.boundComposition) {
      const kept = registry.select(definition, object, identity.lastComposition);
      if ("composition" in kept) selected = kept;
    }
    if ("problem" in selected) throw refuse(selected.problem.message, selected.problem.path);
    const { composition, warning } = selected;
    if (warning) findings.push({ severity: "warning", message: warning, field: ["spec"], place });
    if (ancestors.length === DEEPEST_NESTING) throw refuse(describeNesting([...ancestors, composition]));
    return composition;
  }

  /** What Crossplane does with a pipeline's result: it names and applies each resource, and updates the composite. */
  #apply(
    request: Request,
    composition: Composition,
    desired: Desired,
    observed: ValueObject,
    findings: Finding[],
  ): RenderedComposite {
    const { identity, definition, object } = request;
    const resources: RenderedResource[] = [];
    const nested: RenderedComposite[] = [];
    let isReady = !findings.some(({ withheld }) => withheld !== undefined);
    for (const [key, one] of desired.resources) {
      const place = { composition, key, desired: one, at: one.at };
      const found = this.#context.registry.recognise(one.resource);
      if (found && "problem" in found)
        throw new Stopped({ severity: "invalid", message: found.problem.message, field: found.problem.path, place });
      const inner = found && !found.isClaim ? found.definition : undefined;
      const own = this.#context.identities.child(identity, key, wantedBy(one.resource, !!inner), this.#rootName);
      this.#count(own, place);
      const composed = composedObject(one.resource, own, observed);
      if (own.unusedName !== undefined) findings.push(unusedNameFinding(own, place));
      if (inner)
        nested.push(
          ...this.#renderNested(request, { identity: own, definition: inner, object: composed, place }, findings),
        );
      else resources.push({ identity: own, object: composed, place });
      isReady &&= one.ready === true;
    }
    // Only the legacy mode lets a patch change more of the composite resource than its status.
    const updated = (composition.isLegacy ? merged(object, desired.composite) : object) as ValueObject;
    const report = reportInto(findings, { composition, at: ["spec"] }, "the composite's ");
    const status = admitStatus(definition, String(object.apiVersion), objectIn(desired.composite, "status"), report);
    const composite = { ...updated, status };
    return { identity, composition, composite, resources, nested, findings, isReady: desired.ready ?? isReady };
  }

  /** It gives none while the choice of its Composition waits for a value. */
  #renderNested(
    parent: Request,
    given: Omit<Request, "ancestors"> & { place: Place },
    findings: Finding[],
  ): RenderedComposite[] {
    const { identity, definition, place } = given;
    const unknownFields = place.composition.isLegacy ? "prune" : "refuse";
    const admitted = admit(definition, given.object, {
      isClaim: false,
      unknownFields,
      report: reportInto(findings, place),
    });
    const invalid = findings.find(({ severity }) => severity === "invalid");
    if (invalid) throw new Stopped(invalid);
    const object = { ...admitted, metadata: { ...objectIn(admitted, "metadata"), uid: identity.uid } };
    const selected = this.#context.registry.select(definition, object, identity.boundComposition);
    if ("unknown" in selected) {
      this.isDynamic = true;
      findings.push({ severity: "warning", message: selected.problem.message, place, withheld: identity.path });
      return [];
    }
    const earlier = this.#nested.get(identity.id);
    if (earlier && sameJson(earlier.object, object)) return [earlier.rendered];
    const ancestors = [...parent.ancestors, place.composition];
    const rendered = this.#renderComposite({ ...given, object, ancestors });
    this.#nested.set(identity.id, { object, rendered });
    return [rendered];
  }

  #count({ id }: Identity, place: Place): void {
    this.#ids.add(id);
    if (this.#ids.size <= MOST_COMPOSED && ++this.#work <= MOST_WORK) return;
    const message =
      this.#ids.size > MOST_COMPOSED
        ? `a claim may compose ${formatCount(MOST_COMPOSED)} resources, and this one composes more. Split it.`
        : "its nested composite resources keep changing each other's values, so rendering it would take too long.";
    throw new Stopped({ severity: "invalid", message, place });
  }

  /** What the next run of the pipeline sees. */
  #observe({ composite, resources, nested }: RenderedComposite, existing: ReadonlyMap<string, ValueObject>): Seen {
    const { observer } = this.#context;
    const seen = { composite, resources: new Map(existing), existing: new Set(existing.keys()) };
    for (const { identity, object, place } of resources) {
      if (existing.has(place.key)) continue;
      const declared = objectIn(objectIn(object, "metadata"), "annotations")[EXTERNAL_NAME];
      const externalName = declared ?? observer.read(identity, ["metadata", "annotations", EXTERNAL_NAME]);
      const named = withMetadata(object, "annotations", { [EXTERNAL_NAME]: externalName });
      const metadata = { ...objectIn(named, "metadata"), uid: identity.uid };
      seen.resources.set(place.key, { ...named, metadata, status: observer.read(identity, ["status"]) });
    }
    for (const { identity, composite: inner, isReady } of nested) {
      const key = identity.path.at(-1) ?? "";
      seen.resources.set(key, withReadiness(inner, isReady));
      seen.existing.add(key);
    }
    return seen;
  }
}

interface Seen {
  readonly composite: ValueObject;
  readonly resources: ReadonlyMap<string, ValueObject>;
  readonly existing: Set<string>;
}

/** A Composition may use itself, as long as that ends. */
function describeNesting(chain: readonly Composition[]): string {
  const end = chain.findIndex((one, at) => chain.indexOf(one) < at);
  const names = (end < 0 ? chain : chain.slice(chain.indexOf(chain[end] as Composition), end + 1)).map(
    ({ name }) => name,
  );
  const limit = `composite resources may be nested ${DEEPEST_NESTING} deep`;
  return end < 0
    ? `${limit}, and these go deeper: ${names.join(" -> ")}`
    : `${limit}, and these Compositions form a cycle: ${names.join(" -> ")}. Remove one link.`;
}

function isSameObservation(a: Seen, b: Seen): boolean {
  return sameJson(a.composite, b.composite) && sameJson([...a.resources], [...b.resources]);
}

function objectsOf({ resources, nested }: RenderedComposite): ValueObject[] {
  return [...resources.map(({ object }) => object), ...nested.map(({ composite }) => composite)];
}

function findingOf({ at, withheld, ...rest }: Result, composition: Composition, { path }: Identity): Finding {
  return { ...rest, place: { composition, at }, withheld: withheld === undefined ? undefined : [...path, withheld] };
}

function unusedNameFinding({ name, unusedName }: Identity, place: Place): Finding {
  const message = `is "${unusedName}", but the object exists as "${name}". It keeps that name, as it would under Crossplane.`;
  return { severity: "warning", message, field: ["metadata", "name"], place };
}

/** With a `subject`, the field is named in the message, since it is none of the composed resource's. */
function reportInto(findings: Finding[], place: Finding["place"], subject?: string): Report {
  const reporter =
    (severity: Finding["severity"]): Report["error"] =>
    (field, message) =>
      findings.push(
        subject
          ? { severity, message: `${subject}${formatPath(field)}: ${message}`, place }
          : { severity, message, field, place },
      );
  return { error: reporter("invalid"), warn: reporter("warning") };
}
