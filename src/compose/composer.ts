// Renders all the claims in a set of files, and loads their resources. Start here.

import type { Catalogue } from "../manifests/catalogue.ts";
import type { Diagnostic } from "../manifests/diagnostic.ts";
import type { Document } from "../manifests/documents.ts";
import { type Loaded, type ParsedSource, reportInto } from "../manifests/load.ts";
import type { ManifestLoader } from "../manifests/loader.ts";
import { digestOf, type JsonObject } from "../model/json.ts";
import { formatCount, MOST_OBJECTS } from "../model/limits.ts";
import type { ResourceRecord } from "../model/record.ts";
import { UserError } from "../model/user-error.ts";
import { CompositionRegistry } from "./definitions/registry.ts";
import { typeOf } from "./identity/metadata.ts";
import { idOf } from "./identity/names.ts";
import { StoredClaim, storedClaimsIn } from "./identity/stored.ts";
import { assignAddresses, headerOf } from "./load/addresses.ts";
import { ComposedClaim } from "./load/composed-claim.ts";
import { diagnoseRenderings } from "./load/diagnostics.ts";
import { blockGuessed, confirmNames, type Finder, takenNames } from "./load/identify.ts";
import { loadComposed } from "./load/loader.ts";
import { plainSources } from "./load/plain-sources.ts";
import { type CompositeReport, reportOf, retainedBy } from "./load/report.ts";
import { assignRevisions } from "./load/revisions.ts";
import { type Connect, RemoteFunctions } from "./pipeline/remote.ts";
import { Pipelines } from "./pipeline/run.ts";
import { admitClaim, type Claim, findClaims, liveObjectsIn } from "./render/claims.ts";
import type { Seen } from "./render/observations.ts";

export interface ComposerOptions {
  readonly loader: ManifestLoader;
  /** The address of each running function, by its name. */
  readonly functions: ReadonlyMap<string, string>;
  readonly connect?: Connect;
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
  /** The values of those documents. */
  readonly #objects: readonly unknown[];
  readonly #diagnostics: Diagnostic[] = [];
  #plain: readonly ParsedSource[];
  #catalogue: Catalogue | undefined;

  private constructor(parsed: readonly ParsedSource[], options: ComposerOptions) {
    this.#options = options;
    this.#plain = parsed;
    this.#documents = parsed.flatMap(({ documents }) => documents);
    this.#objects = this.#documents.map(({ value }) => value);
    this.#remote = new RemoteFunctions(options.functions, undefined, options.connect);
    this.#registry = new CompositionRegistry(this.#documents, (document) => reportInto(this.#diagnostics, document));
    this.#pipelines = new Pipelines({ objects: this.#objects, remote: this.#remote });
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
    const objects = liveObjectsIn([...this.#objects, ...((await readCluster?.(claims)) ?? [])]);
    const stored = storedClaimsIn(records);
    const context = { registry: this.#registry, pipelines: this.#pipelines };
    for (const claim of claims) {
      const admitted = admitClaim(claim, objects, reportOf(claim.document));
      const sources = { objects, stored: stored.get(claim.address), isWholeCluster: readCluster !== undefined };
      if (admitted) this.claims.push(new ComposedClaim(admitted, sources, context));
    }
    this.#plain = plainSources(this.#plain, taken, this.claims, this.#registry.groups);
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
    assignRevisions(this.claims, this.#objects);
    const loaded = await loadComposed(this.claims, this.#plain, catalogue, loader);
    return {
      ...loaded,
      catalogue,
      diagnostics: [
        ...this.#diagnostics,
        ...diagnoseRenderings(this.claims, this.#registry, this.#pipelines),
        ...loaded.diagnostics,
      ],
      skippedAddresses: new Set([...loaded.skippedAddresses, ...this.claims.flatMap(retainedBy)]),
      composites: this.claims.map((claim) => reportOf(claim, this.#registry)),
    };
  }

  /** Searches AWS for the names that are only guessed. Says whether that has changed what `load` would give. */
  async identify(finder: Finder): Promise<boolean> {
    const claims = this.claims.filter(({ identities, problem }) => identities.guesses.size > 0 && !problem);
    const unsearched = claims.filter(({ identities, searched }) =>
      identities.guesses.ids.some((id) => !searched.has(id)),
    );
    const blocked = (): string => digestOf(claims.map(({ unidentified }) => [...unidentified]));
    const before = blocked();
    if (unsearched.length > 0)
      await confirmNames(unsearched, takenNames(this.#objects, this.#options.records, this.claims), finder);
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
        const objectName = own.member(idOf(claim.claim.address, path), typeOf(manifest))?.name;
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
}
