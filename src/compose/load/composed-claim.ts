// One claim through a run: its names, what has been seen of its resources, and its latest rendering.

import type { Address } from "../../model/address.ts";
import { cached } from "../../model/collections.ts";
import type { JsonObject } from "../../model/json.ts";
import type { Problem } from "../../model/step.ts";
import { parseValuePath, type ValueSource } from "../../model/values.ts";
import { Identities } from "../identity/identities.ts";
import type { Identity, Sources } from "../identity/identity.ts";
import type { StoredClaim } from "../identity/stored.ts";
import { ClaimRenderer, type Lookup, NOTHING_KNOWN, type Rendering } from "../render/claim-renderer.ts";
import type { AdmittedClaim } from "../render/claims.ts";
import { isReadyObject, Observations } from "../render/observations.ts";
import type { RenderContext } from "../render/renderer.ts";
import { compositesIn, describeFinding } from "../render/rendering.ts";
import type { Served } from "./inputs.ts";
import { sourcesToSkip } from "./optional-cycles.ts";

/** How the loader has had to treat one resource. */
export interface Adjustment {
  /** The resources whose outputs it takes as they were last seen, since waiting for them would close a cycle. */
  readonly unawaited: Set<Address>;
  /** True if it cannot be planned with placeholders, and so starts from the outputs that were last seen. */
  needsValues?: boolean;
  /** Why it is left out for now. */
  postponed?: string;
}

const UNRENDERED: Rendering = { resources: new Map(), findings: [], isDynamic: false };

export class ComposedClaim {
  readonly claim: AdmittedClaim;
  readonly sources: Sources;
  readonly identities: Identities;
  readonly renderer: ClaimRenderer;
  readonly observations: Observations;
  /** What the state holds for it now. */
  records: StoredClaim["records"] = [];
  /** As if none of its resources existed. */
  initial = UNRENDERED;
  /** What is loaded. It has placeholders for all outputs, unless it is dynamic. */
  rendering = UNRENDERED;
  /** These three are by id. */
  served: ReadonlyMap<string, Served> = new Map();
  readonly adjustments = new Map<string, Adjustment>();
  /** The resources that depend on a name which Crossplane generated, and which could not be found. */
  readonly unidentified = new Map<string, Problem>();
  /** The ids whose names AWS has been searched for, and why some were not found. */
  readonly searched = new Set<string>();
  readonly searchProblems = new Map<string, Problem>();
  /** A digest of the files that it is rendered from. */
  revision = "";
  #ids: ReadonlyMap<Address, string> = new Map();
  #compositions: ReadonlyMap<string, string> = new Map();

  constructor(claim: AdmittedClaim, sources: Sources, context: Pick<RenderContext, "registry" | "pipelines">) {
    this.claim = claim;
    this.sources = sources;
    this.identities = new Identities(claim.subject, sources);
    this.renderer = new ClaimRenderer(claim, { ...context, identities: this.identities });
    this.observations = new Observations(claim.address);
  }

  /** Whether every resource that it will have is among its documents. */
  get isComplete(): boolean {
    const { isDynamic, findings } = this.rendering;
    if (findings.some(({ withheld }) => withheld)) return false;
    if ([...this.adjustments.values()].some(({ postponed }) => postponed !== undefined)) return false;
    return !isDynamic || this.isAllReady;
  }

  get isNewToCluster(): boolean {
    return this.sources.isWholeCluster && this.identities.isNew;
  }

  /** A function may be holding back a resource for as long as this is false. */
  get isAllReady(): boolean {
    return [...this.rendering.resources.values()].every(({ identity }) =>
      isReadyObject(this.observations.of(identity)),
    );
  }

  /** Why none of its resources can be worked on. */
  get problem(): Problem | undefined {
    const { failure } = this.rendering;
    return failure ? { cause: describeFinding(failure) } : this.identities.exported.problem;
  }

  /** Whether its resources can change in ways that the engine cannot follow, so that it must be loaded again. */
  get followsObservations(): boolean {
    const isAdjusted = ({ unawaited, needsValues, postponed }: Adjustment): boolean =>
      unawaited.size > 0 || needsValues === true || postponed !== undefined;
    return this.rendering.isDynamic || [...this.adjustments.values()].some(isAdjusted);
  }

  render(): void {
    this.initial = this.renderer.withValues(NOTHING_KNOWN);
    this.rendering = this.initial.isDynamic ? this.#renderAsObserved() : this.initial;
    const composites = this.rendering.root ? compositesIn(this.rendering.root) : [];
    this.#compositions = new Map(composites.map(({ identity, composition }) => [identity.id, composition.name]));
  }

  #renderAsObserved(): Rendering {
    const { skippedSources } = this.renderer;
    const rendering = this.renderer.asObserved(this.observations);
    const more = sourcesToSkip(rendering).filter((id) => !skippedSources.has(id));
    for (const id of more) skippedSources.add(id);
    return more.length > 0 ? this.#renderAsObserved() : rendering;
  }

  serve(served: ReadonlyMap<string, Served>): void {
    this.served = served;
    this.#ids = new Map([...served].map(([id, { address }]) => [address, id]));
  }

  /** For all but the outputs of a served resource, which the engine reads. */
  readonly lookUpOffline: Lookup = (identity, path) => {
    const isReadByEngine = this.served.has(identity.id) || path[1] === "conditions";
    return isReadByEngine ? NOTHING_KNOWN(identity, path) : this.observations.at(identity, path);
  };

  /** The outputs of its served resources, as they were last seen. */
  readonly lastSeen: ValueSource = (from, path, isOptional) => {
    const identity = this.identityAt(from);
    const value = identity && this.observations.at(identity, ["status", "atProvider", ...(parseValuePath(path) ?? [])]);
    return value === null && !isOptional ? undefined : value;
  };

  identityAt(address: Address): Identity | undefined {
    return this.rendering.resources.get(this.#ids.get(address) ?? "")?.identity;
  }

  compositionOf(id: string): string | undefined {
    return this.#compositions.get(id);
  }

  adjustmentOf(id: string): Adjustment {
    return cached(this.adjustments, id, () => ({ unawaited: new Set() }));
  }

  *existing(): Generator<readonly [Served, JsonObject]> {
    for (const [id, { identity }] of this.rendering.resources) {
      const [served, object] = [this.served.get(id), this.observations.of(identity)];
      if (served && object) yield [served, object];
    }
  }
}
