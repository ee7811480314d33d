// `--compose` in a run. The claims are first rendered offline. Once there is a session, AWS is asked what Crossplane has
// made for them, and they are rendered again. The engine passes most values from one resource to the next by itself, and
// the claims that it cannot follow are rendered once more after each round of work.

import { type Composed, Composer } from "../../compose/composer.ts";
import { type Identity, objectNameOf } from "../../compose/identity/identity.ts";
import type { ComposedClaim } from "../../compose/load/composed-claim.ts";
import { plan } from "../../engine/plan.ts";
import { type Diagnostic, formatDiagnostic, InvalidInput } from "../../manifests/diagnostic.ts";
import type { ParsedSource } from "../../manifests/load.ts";
import type { ManifestLoader } from "../../manifests/loader.ts";
import type { Address } from "../../model/address.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import type { StoreReader } from "../../model/store.ts";
import { requireProvider } from "../provider/require.ts";
import type { Session } from "../session.ts";
import type { Settings } from "../settings.ts";
import { recordsUnlessOffline } from "../state/stored.ts";
import { checkClaims, checkNested, withoutUnusedWarnings } from "./checks.ts";
import { finderFor } from "./finder.ts";
import { isSameSet, MOST_ROUNDS } from "./rounds.ts";

type Log = { diagnostic(diagnostic: Diagnostic): void };

function withDependencies(wanted: Iterable<Address>, resources: readonly Resource[]): Resource[] {
  const byAddress = new Map(resources.map((resource) => [resource.address, resource]));
  const needed = new Set(wanted);
  for (const address of needed) for (const other of byAddress.get(address)?.dependsOn ?? []) needed.add(other);
  return resources.filter(({ address }) => needed.has(address));
}

export class Claims {
  readonly composer: Composer;
  /** The latest rendering that had no error, or else the first. */
  loaded: Composed;
  readonly #load: () => Promise<Composed>;
  readonly #log: Log;
  readonly #reported: Set<string>;

  private constructor(composer: Composer, load: () => Promise<Composed>, loaded: Composed, log: Log) {
    this.composer = composer;
    this.#load = load;
    this.loaded = loaded;
    this.#log = log;
    this.#reported = new Set(loaded.diagnostics.map(formatDiagnostic));
  }

  /** The caller reports the diagnostics of this first rendering. */
  static async open(
    options: Settings,
    parsed: readonly ParsedSource[],
    loader: ManifestLoader,
    log: Log,
    signal?: AbortSignal,
  ): Promise<Claims> {
    const { readComposed } = options.operator ?? {};
    const composer = await Composer.open(parsed, {
      loader,
      functions: options.function ?? new Map(),
      connect: options.connectToFunction,
      records: await recordsUnlessOffline(options),
      readCluster:
        readComposed &&
        ((claims) =>
          readComposed(
            claims.map(({ document, name }) => ({
              ...name,
              apiVersion: (document.value as { apiVersion: string }).apiVersion,
            })),
          )),
      signal,
    });
    const checked = checkClaims(options, parsed, composer.claims);
    const load = async (): Promise<Composed> => {
      const loaded = await composer.load();
      const all = [...checked, ...checkNested(composer.claims), ...loaded.diagnostics];
      return {
        ...loaded,
        diagnostics: options.allWarnings ? all : withoutUnusedWarnings(all, parsed, composer.claims),
      };
    };
    return new Claims(composer, load, await load(), log);
  }

  get addresses(): Address[] {
    return this.composer.claims.map(({ claim }) => claim.address);
  }

  /** Only reads. */
  async prepare(session: Session<StoreReader>): Promise<Composed> {
    await this.#identify(session);
    for (let round = 0; round < MOST_ROUNDS && this.composer.followsObservations; round++) {
      const before = this.loaded;
      if (!(await this.#read(session))) break;
      await this.#reload(session);
      if (isSameSet(before, this.loaded)) break;
    }
    return this.loaded;
  }

  /** After some work. With `retry`, what has failed is tried again too. */
  async renderAgain(
    session: Session<StoreReader>,
    records: readonly ResourceRecord[],
    retry = false,
  ): Promise<Composed> {
    if (retry) this.composer.retry();
    const hasNews = this.composer.followsObservations && this.composer.observeRecords(records);
    if (hasNews || retry) await this.#reload(session);
    return this.loaded;
  }

  async #reload(session: Session<StoreReader>): Promise<void> {
    this.#accept(await this.#load());
    await this.#identify(session);
  }

  async #identify({ runtime, options }: Session<StoreReader>): Promise<void> {
    for (let hasChanged = true; hasChanged; ) {
      await requireProvider(options, this.loaded.resources, []);
      const names = new Map(this.#served().map(({ address, identity }) => [address, objectNameOf(identity)]));
      const finder = await finderFor(runtime, this.loaded.resources, (address) => names.get(address));
      hasChanged = await this.composer.identify(finder);
      if (hasChanged) this.#accept(await this.#load());
    }
  }

  /** Reads the resources that the renderings depend on, by planning them. Says whether that has shown anything new. */
  async #read({ runtime, store }: Session<StoreReader>): Promise<boolean> {
    const wanted = new Map(
      this.#served().flatMap((one) => (one.claim.followsObservations ? [[one.address, one] as const] : [])),
    );
    const resources = withDependencies(wanted.keys(), this.loaded.resources);
    const manifests = new Map(resources.map(({ address, manifest }) => [address, manifest]));
    let hasNews = false;
    await plan(runtime, store, {
      resources,
      stateFlags: null,
      onFound: (address, { atProvider, readiness }) => {
        const [one, manifest] = [wanted.get(address), manifests.get(address)];
        if (!one || !manifest) return;
        const seen = {
          manifest,
          objectName: objectNameOf(one.identity),
          atProvider,
          isReady: readiness === "Available",
        };
        if (this.composer.observe(one.claim, one.identity.path, seen)) hasNews = true;
      },
    });
    return hasNews && !runtime.signal.aborted;
  }

  #served(): ServedResource[] {
    return this.composer.claims.flatMap((claim) =>
      [...claim.served.values()].flatMap(({ address }) => {
        const identity = claim.identityAt(address);
        return identity ? { claim, address, identity } : [];
      }),
    );
  }

  #accept(loaded: Composed): void {
    for (const diagnostic of loaded.diagnostics) {
      const text = formatDiagnostic(diagnostic);
      if (!this.#reported.has(text)) this.#log.diagnostic(diagnostic);
      this.#reported.add(text);
    }
    if (loaded.diagnostics.some(({ severity }) => severity === "error"))
      throw new InvalidInput(
        "With the names and values that AWS has, the Compositions render invalid resources.",
        loaded.diagnostics,
      );
    this.loaded = loaded;
  }
}

interface ServedResource {
  readonly claim: ComposedClaim;
  readonly address: Address;
  readonly identity: Identity;
}
