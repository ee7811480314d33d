import type { Access } from "../aws/access.ts";
import { accessDigestOf, findAccess } from "../kinds/aws-config/access.ts";
import { Companions, nameIn } from "../manifests/companions.ts";
import { HOUR, MINUTE, SECOND, systemClock } from "../model/clock.ts";
import { detailsOf, Failure } from "../model/failure.ts";
import { isObject } from "../model/json.ts";
import type { Kind } from "../model/kind.ts";
import { describeProblems } from "../model/outcome.ts";
import type { Place } from "../model/place.ts";

/** For how long the other objects wait to hear whose some new credentials are. */
const FIRST_ANSWER = 2 * SECOND;
const FIRST_RETRY = 2 * SECOND;

export const UNANSWERED = "Waiting for AWS to say whose its credentials are.";

/** One spec, and the ProviderConfig that is to find it. */
export interface Seeker {
  readonly kind: Kind;
  readonly spec: unknown;
  readonly providerConfig: string;
}

/** The first question to AWS for all that share a ProviderConfig, a kind and a region. */
interface Probe {
  readonly providerConfig: string;
  readonly stop: AbortController;
  /** Undefined once it has been answered. */
  fault: string | undefined;
}

function sentenceOf(error: unknown): string {
  const { message, remedy } = detailsOf(error);
  return describeProblems([{ cause: message, remedy }]);
}

function probeKeyOf({ kind, spec, providerConfig }: Seeker): string {
  return `${providerConfig} ${kind.name} ${isObject(spec) ? spec.region : ""}`;
}

/** Only the bare name `default` stands for the operator's own identity, never a ProviderConfig that has gone. */
function accessOf(key: string, companions: Companions): Access | undefined {
  const [config, { name, namespace }] = [companions.configAt("aws", key), nameIn(key)];
  const which = `The ProviderConfig ${namespace ? `${namespace}/` : ""}${name}`;
  if (config?.fault !== undefined)
    throw new Failure({ class: "permanent", message: `${which} is invalid: ${config.fault}` });
  if (!config && key !== "default")
    throw new Failure({ class: "permanent", message: `${which} is gone`, remedy: "Put it back." });
  return findAccess(key, companions);
}

/** Finds where each resource is, so that credentials which are broken or slow hold up only their own users. */
export class Credentials {
  readonly #onNews: () => void;
  readonly #reload: (providerConfig: string) => void;
  readonly #digests = new Map<string, string>();
  readonly #probes = new Map<string, Probe>();
  #companions = new Companions();
  #inUse: ReadonlySet<string> = new Set();

  constructor(reload: (providerConfig: string) => void, onNews: () => void) {
    this.#reload = reload;
    this.#onNews = onNews;
  }

  find(providerConfig: string): Access | undefined {
    return accessOf(providerConfig, this.#companions);
  }

  /** Why a ProviderConfig gives no credentials, if it does not. */
  static faultOf(providerConfig: string, companions: Companions): string | undefined {
    try {
      const identity = accessOf(providerConfig, companions)?.identity;
      if (identity && "read" in identity) identity.read();
      return undefined;
    } catch (error) {
      return sentenceOf(error);
    }
  }

  /**
   * Takes up the ProviderConfigs that are in use. `suspend` must stop the users of those that have changed. One that has
   * gone keeps its connection, which lets the objects of a deleted namespace finish their own deletion. Returns why, for
   * each that gives no credentials now.
   */
  async use(
    inUse: ReadonlySet<string>,
    companions: Companions,
    suspend: (changed: ReadonlySet<string>) => Promise<void>,
  ): Promise<Map<string, string | undefined>> {
    const faults = new Map([...inUse].map((key) => [key, Credentials.faultOf(key, companions)]));
    const usable = [...inUse].filter((key) => faults.get(key) === undefined);
    const digests = new Map(usable.map((key) => [key, accessDigestOf(companions, key)]));
    const changed = new Set(usable.filter((key) => this.#digests.get(key) !== digests.get(key)));
    const renewed = new Set(
      [...changed].filter(
        (key) => this.#digests.has(key) || [...this.#probes.values()].some((probe) => probe.providerConfig === key),
      ),
    );
    await suspend(renewed);
    this.#companions = companions;
    for (const key of [...changed, ...[...this.#inUse].filter((known) => !inUse.has(known))]) this.#forget(key);
    this.#inUse = inUse;
    for (const [key, digest] of digests) this.#digests.set(key, digest);
    return faults;
  }

  /** Each one's place, or why that is not known. */
  async locate<Key>(seekers: ReadonlyMap<Key, Seeker>): Promise<Map<Key, Place | string>> {
    const wanted = new Map([...seekers.values()].map((seeker) => [probeKeyOf(seeker), seeker]));
    for (const key of this.#probes.keys()) if (!wanted.has(key)) this.#endProbe(key);
    const asked = [...wanted]
      .filter(([key]) => !this.#probes.has(key))
      .map(([key, seeker]) => this.#probe(key, seeker));
    const waited = new AbortController();
    await Promise.race([Promise.all(asked), systemClock.sleep(FIRST_ANSWER, waited.signal)]);
    waited.abort();
    const found = new Map<Key, Place | string>();
    for (const [key, seeker] of seekers)
      found.set(key, this.#probes.get(probeKeyOf(seeker))?.fault ?? (await this.#placeOf(seeker)));
    return found;
  }

  close(): void {
    for (const key of this.#probes.keys()) this.#endProbe(key);
  }

  async #placeOf({ kind, spec, providerConfig }: Seeker): Promise<Place | string> {
    return kind.locate(spec, providerConfig).catch(sentenceOf);
  }

  /** Resolves at the first answer, and goes on asking for as long as that is a failure. */
  #probe(key: string, { kind, spec, providerConfig }: Seeker): Promise<void> {
    const probe: Probe = {
      providerConfig,
      stop: new AbortController(),
      fault: UNANSWERED,
    };
    this.#probes.set(key, probe);
    const ask = async (failures: number): Promise<void> => {
      const error = await Promise.resolve()
        .then(() => kind.locate(spec, providerConfig))
        .then(
          () => undefined,
          (thrown: unknown) => thrown,
        );
      const fault = error === undefined ? undefined : sentenceOf(error);
      if (fault !== probe.fault) this.#onNews();
      probe.fault = fault;
      if (error === undefined) return;
      const longest = detailsOf(error).class === "permanent" && detailsOf(error).code ? HOUR : MINUTE;
      const { signal } = probe.stop;
      void systemClock
        .sleep(Math.min(longest, FIRST_RETRY * 2 ** failures), signal)
        .then(() => (signal.aborted ? undefined : ask(failures + 1)));
    };
    return ask(0);
  }

  #endProbe(key: string): void {
    this.#probes.get(key)?.stop.abort();
    this.#probes.delete(key);
  }

  #forget(providerConfig: string): void {
    this.#digests.delete(providerConfig);
    this.#reload(providerConfig);
    for (const [key, probe] of this.#probes) if (probe.providerConfig === providerConfig) this.#endProbe(key);
  }
}
