// Renders all the claims in a set of files, and loads their resources. Start here.

import { EXTERNAL_NAME } from "../manifests/annotations.ts";
import type { Catalogue } from "../manifests/catalogue.ts";
import type { Diagnostic } from "../manifests/diagnostic.ts";
import type { Document } from "../manifests/documents.ts";
import { type Loaded, type ParsedSource, reportInto } from "../manifests/load.ts";
import { cached } from "../model/collections.ts";
import { digestOf, type JsonObject, leavesOf } from "../model/json.ts";
import { formatCount, MOST_OBJECTS } from "../model/limits.ts";
import type { ResourceRecord } from "../model/record.ts";
import { UserError } from "../model/user-error.ts";
import { type Composition, CompositionRegistry } from "./definitions/registry.ts";
import { annotationOf, nameOf } from "./identity/metadata.ts";
import { idOf } from "./identity/names.ts";
import { storedClaimsIn } from "./identity/stored.ts";
import { ComposedClaim } from "./load/composed-claim.ts";
import { objectNameOf } from "./load/documents.ts";
import { blockGuessed, confirmNames, type Finder } from "./load/identify.ts";
import { assignAddresses, headerOf, loadComposed, type ManifestLoader, withoutRepeats } from "./load/loader.ts";
import { type CompositeReport, reportOf, retainedBy } from "./load/report.ts";
import { RemoteFunctions } from "./pipeline/remote.ts";
import { Pipelines } from "./pipeline/run.ts";
import { admitClaim, type Claim, findClaims, liveObjectsIn } from "./render/claims.ts";
import type { Seen } from "./render/observations.ts";
import { compositesIn, diagnose } from "./render/rendering.ts";

export interface ComposerOptions {
  readonly loader: ManifestLoader;
  /** The address of each running function, by its name. */
  readonly functions: ReadonlyMap<string, string>;
  readonly records: readonly ResourceRecord[];
  /** Gives all that the cluster has for these claims. */
  readCluster?(claims: readonly Claim[]): Promise<readonly JsonObject[]>;
  readonly signal?: AbortSignal;
}

export interface Composed extends Loaded {
  readonly catalogue: Catalogue;
  readonly composites: readonly CompositeReport[];
}

export class Composer {
  readonly claims: ComposedClaim[] = [];
  readonly #options: ComposerOptions;
  readonly #remote: RemoteFunctions;
  readonly #registry: CompositionRegistry;
  readonly #pipelines: Pipelines;
  readonly #documents: readonly Document[];
  readonly #diagnostics: Diagnostic[] = [];
  readonly #checked = new Map<Composition, { readonly digest: string; readonly diagnostics: Diagnostic[] }>();
  #plain: readonly ParsedSource[];
  #catalogue: Catalogue | undefined;

  private constructor(parsed: readonly ParsedSource[], options: ComposerOptions) {
    this.#options = options;
    this.#plain = parsed;
    this.#documents = parsed.flatMap(({ documents }) => documents);
    this.#remote = new RemoteFunctions(options.functions);
    this.#registry = new CompositionRegistry(this.#documents, (document) => reportInto(this.#diagnostics, document));
    this.#pipelines = new Pipelines({ objects: this.#documents.map(({ value }) => value), remote: this.#remote });
  }

  static async open(parsed: readonly ParsedSource[], options: ComposerOptions): Promise<Composer> {
    const composer = new Composer(parsed, options);
    await composer.#findClaims();
    return composer;
  }

  async #findClaims(): Promise<void> {
    const { loader, records, readCluster } = this.#options;
    const reportOf = (document: Document): ReturnType<typeof reportInto> => reportInto(this.#diagnostics, document);
    const { claims, taken } = findClaims(this.#documents, this.#registry, loader.namespace ?? "default", reportOf);
    const objects = liveObjectsIn([...this.#documents.map(({ value }) => value), ...((await readCluster?.(claims)) ?? [])]);
    const stored = storedClaimsIn(records);
    const exported = new Set<unknown>();
    for (const claim of claims) {
      const admitted = admitClaim(claim, objects, reportOf(claim.document));
      const { live } = admitted?.subject ?? {};
      for (const object of live ? objects.familyOf(live) : []) exported.add(object);
      const sources = { objects, stored: stored.get(claim.address), isWholeCluster: readCluster !== undefined };
      if (admitted) this.claims.push(new ComposedClaim(admitted, sources, { registry: this.#registry, pipelines: this.#pipelines }));
    }
    // What Crossplane has composed for these claims shows what exists, and declares nothing.
    const isPlain = (document: Document): boolean => !taken.has(document) && !exported.has(document.value);
    this.#plain = this.#plain.map((one) => ({ ...one, documents: one.documents.filter(isPlain) }));
  }

  /** Whether `load` can give other resources once more has been seen. */
  get followsObservations(): boolean {
    return this.claims.some((claim) => claim.followsObservations);
  }

  async load(): Promise<Composed> {
    const { loader, records } = this.#options;
    const plain = this.#plain.flatMap(({ documents }) => documents.map(({ value }) => value));
    if (!this.#catalogue) {
      const composed = this.claims.flatMap(({ sources }) => sources.stored?.records ?? []);
      this.#catalogue = await loader.catalogueFor(composed.map(({ record }) => record.manifest));
      this.observeRecords(records);
    }
    await this.#untilAnswered(this.claims, (claim) => claim.render());
    const headers = this.claims.flatMap((claim) => [...claim.rendering.resources.values()].map((one) => headerOf(claim, one)));
    const catalogue = await loader.catalogueFor([...plain, ...headers]);
    this.#catalogue = catalogue;
    assignAddresses(this.claims, catalogue, loader);
    const diagnostics = this.#diagnose();
    const loaded = await loadComposed(this.claims, this.#plain, catalogue, loader);
    return {
      ...loaded,
      catalogue,
      diagnostics: [...diagnostics, ...loaded.diagnostics],
      skippedAddresses: new Set([...loaded.skippedAddresses, ...this.claims.flatMap(retainedBy)]),
      composites: this.claims.map((claim) => reportOf(claim, this.#registry)),
    };
  }

  /** Searches AWS for the names that are only guessed. Says whether there were any, and so whether to load again. */
  async identify(finder: Finder): Promise<boolean> {
    const claims = this.claims.filter((claim) => claim.identities.guesses.size > 0 && !claim.problem);
    if (claims.length === 0) return false;
    const named = new Set(
      claims.flatMap(({ served, rendering }) =>
        [...rendering.resources].filter(([id, { identity }]) => finder.dependsOnName(served.get(id)?.address ?? "", objectNameOf(identity))).map(([id]) => id),
      ),
    );
    const reasons = await confirmNames(claims, this.#takenNames(), finder);
    for (const claim of claims) {
      claim.renderer.forget();
      claim.unidentified.clear();
    }
    await this.#untilAnswered(
      claims.filter(({ identities }) => identities.guesses.size > 0),
      (claim) => {
        const { renderer, observations, identities } = claim;
        const both = [renderer.asObserved(observations), renderer.asObserved(observations, identities.withSalt("other"))] as const;
        claim.unidentified.clear();
        blockGuessed(claim, both, reasons.get(claim), (id) => named.has(id));
      },
    );
    return true;
  }

  observeRecords(records: readonly ResourceRecord[]): void {
    const stored = storedClaimsIn(records);
    for (const claim of this.claims) {
      const own = stored.get(claim.claim.address);
      claim.sources.stored?.records.splice(0, Infinity, ...(own?.records ?? []));
      for (const { record, path } of own?.records ?? []) {
        const { manifest, status, external, replacedBy } = record;
        if (!external || !status.atProvider || replacedBy !== undefined) continue;
        const isReady = status.conditions.some((one) => one.type === "Ready" && one.status === "True");
        const objectName = own?.members.get(idOf(claim.claim.address, path))?.name;
        this.observe(claim, path, { manifest, objectName, atProvider: status.atProvider, isReady });
      }
    }
  }

  observe(claim: ComposedClaim, path: readonly string[], seen: Seen): void {
    const { apiVersion, kind } = seen.manifest;
    claim.observations.set(path, seen, this.#catalogue?.dialects.find((one) => one.apiVersion === apiVersion && one.kind === kind));
  }

  /** Calls the functions afresh at the next load. */
  forgetReplies(): void {
    this.#remote.forget();
    for (const claim of this.claims) if (claim.rendering.callsFunctions) claim.renderer.forget();
  }

  /** Rendering never waits. It notes what it needs from a function, and is repeated once that has answered. */
  async #untilAnswered(claims: readonly ComposedClaim[], render: (claim: ComposedClaim) => void): Promise<void> {
    const { signal } = this.#options;
    try {
      for (let left = claims; ; left = left.filter(({ rendering }) => rendering.callsFunctions)) {
        let total = 0;
        for (const claim of left) {
          render(claim);
          total += claim.rendering.resources.size;
          if (total > MOST_OBJECTS) throw new UserError(`With ${claim.claim.document.source()}, the claims compose more than ${formatCount(MOST_OBJECTS)} resources. Split them into several stacks.`);
        }
        if (!this.#remote.hasPending) return;
        await this.#remote.fetchPending(signal);
        signal?.throwIfAborted();
      }
    } finally {
      this.#remote.close();
    }
  }

  #takenNames(): Set<string> {
    const objects = [...this.#documents.map(({ value }) => value), ...this.#options.records.map(({ manifest }) => manifest)];
    const rendered = this.claims.flatMap(({ rendering }) => [...rendering.resources.values()].map(({ object }) => object));
    const stored = [...storedClaimsIn(this.#options.records).values()].flatMap(({ members }) => leavesOf([...members.values()]));
    return new Set([...stored, ...[...objects, ...rendered].flatMap((one) => [nameOf(one).name, annotationOf(one, EXTERNAL_NAME) ?? ""])]);
  }

  /** Also gives each claim its revision, since both need the Compositions that it uses. */
  #diagnose(): Diagnostic[] {
    const environment = digestOf(this.#documents.map(({ value }) => value).filter((value) => nameOf(value).kind === "EnvironmentConfig"));
    const found = this.claims.flatMap((composed) => {
      const { claim, rendering } = composed;
      const used = (rendering.root ? compositesIn(rendering.root) : []).map(({ composition }) => this.#check(composition).digest);
      composed.revision = digestOf([claim.object.spec, used, environment]);
      const findings = [...rendering.findings, rendering.failure ?? []].flat();
      const shown = findings.filter(({ severity, withheld }) => severity === "invalid" || (severity === "warning" && !withheld));
      return shown.map((finding) => diagnose(claim, finding));
    });
    const ofCompositions = [...this.#checked.values()].flatMap(({ diagnostics }) => diagnostics);
    return [...this.#diagnostics, ...ofCompositions, ...withoutRepeats(found, () => true)];
  }

  #check(composition: Composition): { readonly digest: string } {
    return cached(this.#checked, composition, () => ({
      digest: digestOf(composition.value),
      diagnostics: this.#pipelines
        .check(composition.value)
        .map(({ severity, at, message }) => composition.document.diagnose(severity === "invalid" ? "error" : "warning", at, message)),
    }));
  }
}
