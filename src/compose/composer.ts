// Renders all the claims in a set of files, and loads their resources. Start here.

import { EXTERNAL_NAME } from "../manifests/annotations.ts";
import type { Catalogue } from "../manifests/catalogue.ts";
import type { Diagnostic } from "../manifests/diagnostic.ts";
import type { Document } from "../manifests/documents.ts";
import { type Loaded, type ParsedSource, reportInto } from "../manifests/load.ts";
import type { ManifestLoader } from "../manifests/loader.ts";
import { cached } from "../model/collections.ts";
import { digestOf, type JsonObject, leavesOf } from "../model/json.ts";
import { formatCount, MOST_OBJECTS } from "../model/limits.ts";
import type { ResourceRecord } from "../model/record.ts";
import { UserError } from "../model/user-error.ts";
import { type Composition, CompositionRegistry } from "./definitions/registry.ts";
import { annotationOf, nameOf } from "./identity/metadata.ts";
import { idOf } from "./identity/names.ts";
import { StoredClaim, storedClaimsIn } from "./identity/stored.ts";
import { ComposedClaim } from "./load/composed-claim.ts";
import { blockGuessed, confirmNames, type Finder } from "./load/identify.ts";
import { assignAddresses, headerOf, loadComposed, withoutRepeats } from "./load/loader.ts";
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
    const objects = liveObjectsIn([
      ...this.#documents.map(({ value }) => value),
      ...((await readCluster?.(claims)) ?? []),
    ]);
    const stored = storedClaimsIn(records);
    const exported = new Set<unknown>();
    for (const claim of claims) {
      const admitted = admitClaim(claim, objects, reportOf(claim.document));
      const { live } = admitted?.subject ?? {};
      for (const object of live ? objects.familyOf(live) : []) exported.add(object);
      const sources = { objects, stored: stored.get(claim.address), isWholeCluster: readCluster !== undefined };
      if (admitted)
        this.claims.push(
          new ComposedClaim(admitted, sources, { registry: this.#registry, pipelines: this.#pipelines }),
        );
    }
    // What Crossplane has composed for these claims shows what exists, and declares nothing.
    const isPlain = (document: Document): boolean => !taken.has(document) && !exported.has(document.value);
    // A folder's unreadable files are skipped unless they may concern us. To skip a claim would be to prune its resources.
    const mayHoldClaim = ({ source, diagnostics }: ParsedSource): boolean =>
      diagnostics.length > 0 && this.#registry.groups.some((group) => source.text.includes(group));
    this.#plain = this.#plain.map((one) => ({
      ...one,
      source: mayHoldClaim(one) ? { ...one.source, inFolder: false } : one.source,
      documents: one.documents.filter(isPlain),
    }));
  }

  /** Whether `load` can give other resources once more has been seen. */
  get followsObservations(): boolean {
    return this.claims.some((claim) => claim.followsObservations);
  }

  async load(): Promise<Composed> {
    const { loader, records, readCluster } = this.#options;
    const plain = this.#plain.flatMap(({ documents }) => documents.map(({ value }) => value));
    if (!this.#catalogue) {
      const composed = this.claims.flatMap(({ sources }) => sources.stored?.records ?? []);
      this.#catalogue = await loader.catalogueFor(composed.map(({ record }) => record.manifest));
      this.observeRecords(records);
    }
    await this.#untilAnswered(this.claims, (claim) => claim.render());
    const headers = this.claims.flatMap((claim) =>
      [...claim.rendering.resources.values()].map((one) => headerOf(claim, one)),
    );
    const catalogue = await loader.catalogueFor([...plain, ...headers]);
    this.#catalogue = catalogue;
    assignAddresses(this.claims, catalogue, loader, new Set(readCluster ? records.map(({ address }) => address) : []));
    this.#revise();
    const loaded = await loadComposed(this.claims, this.#plain, catalogue, loader);
    return {
      ...loaded,
      catalogue,
      diagnostics: [...this.#diagnose(), ...loaded.diagnostics],
      skippedAddresses: new Set([...loaded.skippedAddresses, ...this.claims.flatMap(retainedBy)]),
      composites: this.claims.map((claim) => reportOf(claim, this.#registry)),
    };
  }

  /** Searches AWS for the names that are only guessed. Says whether that has changed what `load` would give. */
  async identify(finder: Finder): Promise<boolean> {
    const claims = this.claims.filter(({ identities, problem }) => identities.guesses.size > 0 && !problem);
    const unsearched = claims.filter(({ identities, searched }) =>
      [...identities.guesses.values()].some((id) => !searched.has(id)),
    );
    const blocked = (): string => digestOf(claims.map(({ unidentified }) => [...unidentified]));
    const before = blocked();
    if (unsearched.length > 0) await confirmNames(unsearched, this.#takenNames(), finder);
    await this.#untilAnswered(claims, (claim) => blockGuessed(claim, finder));
    return unsearched.length > 0 || blocked() !== before;
  }

  /** Says whether any of it is news. */
  observeRecords(records: readonly ResourceRecord[]): boolean {
    const stored = storedClaimsIn(records);
    const news = this.claims.flatMap((claim) => {
      const own = stored.get(claim.claim.address) ?? new StoredClaim();
      claim.records = own.records;
      return own.records.map(({ record: { manifest, status, external, replacedBy }, path }) => {
        if (!external || !status.atProvider || replacedBy !== undefined) return false;
        const isReady = status.conditions.some((one) => one.type === "Ready" && one.status === "True");
        const objectName = own.members.get(idOf(claim.claim.address, path))?.name;
        return this.observe(claim, path, { manifest, objectName, atProvider: status.atProvider, isReady });
      });
    });
    return news.includes(true);
  }

  observe(claim: ComposedClaim, path: readonly string[], seen: Seen): boolean {
    const { apiVersion, kind } = seen.manifest;
    return claim.observations.set(
      path,
      seen,
      this.#catalogue?.dialects.find((one) => one.apiVersion === apiVersion && one.kind === kind),
    );
  }

  /** Has the next load call the functions again, and search again where a search has failed. */
  retry(): void {
    this.#remote.forget();
    for (const claim of this.claims) {
      if (claim.rendering.isDynamic) claim.renderer.forget();
      if (claim.unidentified.size > 0) claim.searched.clear();
    }
  }

  /** Rendering never waits. It notes what it needs from a function, and is repeated once that has answered. */
  async #untilAnswered(claims: readonly ComposedClaim[], render: (claim: ComposedClaim) => void): Promise<void> {
    const { signal } = this.#options;
    try {
      for (let left = claims; ; left = left.filter(({ rendering }) => rendering.isDynamic)) {
        let total = 0;
        for (const claim of left) {
          render(claim);
          total += claim.rendering.resources.size;
          if (total > MOST_OBJECTS)
            throw new UserError(
              `With ${claim.claim.document.source()}, the claims compose more than ${formatCount(MOST_OBJECTS)} resources. Split them into several stacks.`,
            );
        }
        if (!this.#remote.hasPending) return;
        await this.#remote.fetchPending(signal);
        signal?.throwIfAborted();
      }
    } finally {
      this.#remote.disconnect();
    }
  }

  #takenNames(): Set<string> {
    const objects = [
      ...this.#documents.map(({ value }) => value),
      ...this.#options.records.map(({ manifest }) => manifest),
    ];
    const rendered = this.claims.flatMap(({ rendering }) =>
      [...rendering.resources.values()].map(({ object }) => object),
    );
    const stored = [...storedClaimsIn(this.#options.records).values()].flatMap(({ members }) =>
      leavesOf([...members.values()]),
    );
    return new Set([
      ...stored,
      ...[...objects, ...rendered].flatMap((one) => [nameOf(one).name, annotationOf(one, EXTERNAL_NAME) ?? ""]),
    ]);
  }

  /** Gives each claim a digest of the files that it is rendered from. */
  #revise(): void {
    const environment = digestOf(
      this.#documents.map(({ value }) => value).filter((value) => nameOf(value).kind === "EnvironmentConfig"),
    );
    const digests = new Map<Composition, string>();
    for (const composed of this.claims) {
      const {
        claim,
        rendering: { root },
      } = composed;
      const used = (root ? compositesIn(root) : []).map(({ composition }) =>
        cached(digests, composition, () => digestOf(composition.value)),
      );
      composed.revision = digestOf([claim.object.spec, used, environment]);
    }
  }

  /** A fault in a Composition is an error for the claims that use it. Where none does, it is only a warning. */
  #diagnose(): Diagnostic[] {
    const findings = this.claims.flatMap(({ claim, rendering }) =>
      [rendering.findings, rendering.failure ?? []].flat().map((finding) => ({ claim, finding })),
    );
    const shown = findings.filter(
      ({ finding: { severity, withheld } }) => severity === "invalid" || (severity === "warning" && !withheld),
    );
    const reported = new Set(shown.map(({ finding }) => finding.message));
    const ofCompositions = this.#registry.compositions.flatMap(({ value, document }) =>
      this.#pipelines
        .check(value)
        .flatMap(({ at, message }) => (reported.has(message) ? [] : document.diagnose("warning", at, message))),
    );
    const ofClaims = withoutRepeats(
      shown.map(({ claim, finding }) => diagnose(claim, finding)),
      () => true,
    );
    return [...this.#diagnostics, ...ofCompositions, ...ofClaims];
  }
}
