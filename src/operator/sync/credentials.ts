import type { Access } from "../../aws/access.ts";
import { endsWithin, GRACE } from "../../engine/background.ts";
import { accessDigestOf, findAccess } from "../../kinds/aws-config/access.ts";
import { ConfigSources, nameIn } from "../../manifests/config-sources.ts";
import type { Address } from "../../model/address.ts";
import { HOUR, MINUTE, SECOND, systemClock } from "../../model/clock.ts";
import { append } from "../../model/collections.ts";
import { detailsOf, Failure } from "../../model/failure.ts";
import { isObject, sameJson } from "../../model/json.ts";
import type { Kind } from "../../model/kind.ts";
import type { Location } from "../../model/location.ts";
import { describeProblems } from "../../model/outcome.ts";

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
  isTransient?: boolean;
  /** The last answer for each resource. It stands while a later question is unanswered. */
  answers: Map<Address, { readonly spec: unknown; readonly location: Location | string }>;
  isLocating?: boolean;
  isWanted?: boolean;
}

function sentenceOf(error: unknown): string {
  const { message, remedy } = detailsOf(error);
  return describeProblems([{ cause: message, remedy }]);
}

function probeKeyOf({ kind, spec, providerConfig }: Seeker): string {
  return `${providerConfig} ${kind.name} ${isObject(spec) ? spec.region : ""}`;
}

/** Only the bare name `default` stands for the operator's own identity, never a ProviderConfig that has gone. */
function accessOf(key: string, configSources: ConfigSources): Access | undefined {
  const [config, { name, namespace }] = [configSources.configAt("aws", key), nameIn(key)];
  const which = `The ProviderConfig ${namespace ? `${namespace}/` : ""}${name}`;
  if (config?.fault !== undefined)
    throw new Failure({ class: "permanent", message: `${which} is invalid: ${config.fault}` });
  if (!config && key !== "default")
    throw new Failure({ class: "permanent", message: `${which} is gone`, remedy: "Put it back." });
  return findAccess(key, configSources);
}

/** Finds where each resource is, so that credentials which are broken or slow hold up only their own users. */
export class Credentials {
  readonly #onNews: () => void;
  readonly #reload: (providerConfig: string) => void;
  readonly #digests = new Map<string, string>();
  readonly #probes = new Map<string, Probe>();
  #configSources = new ConfigSources();
  #inUse: ReadonlySet<string> = new Set();

  constructor(reload: (providerConfig: string) => void, onNews: () => void) {
    this.#reload = reload;
    this.#onNews = onNews;
  }

  find(providerConfig: string): Access | undefined {
    return accessOf(providerConfig, this.#configSources);
  }

  /** Why a ProviderConfig gives no credentials, if it does not. */
  static faultOf(providerConfig: string, configSources: ConfigSources): string | undefined {
    try {
      const identity = accessOf(providerConfig, configSources)?.identity;
      if (identity && "read" in identity) identity.read();
      return undefined;
    } catch (error) {
      return sentenceOf(error);
    }
  }

  /**
   * Takes up the ProviderConfigs that are in use. `suspend` must stop the users of those that have changed, and returns
   * those that still have a call in progress, which keep their old connections until a later time. One that has
   * gone keeps its connection, which lets the objects of a deleted namespace finish their own deletion. Returns why, for
   * each that gives no credentials now.
   */
  async use(
    inUse: ReadonlySet<string>,
    configSources: ConfigSources,
    suspend: (changed: ReadonlySet<string>) => Promise<Iterable<string>>,
  ): Promise<Map<string, string | undefined>> {
    const faults = new Map([...inUse].map((key) => [key, Credentials.faultOf(key, configSources)]));
    const usable = [...inUse].filter((key) => faults.get(key) === undefined);
    const digests = new Map(usable.map((key) => [key, accessDigestOf(configSources, key)]));
    const changed = new Set(usable.filter((key) => this.#digests.get(key) !== digests.get(key)));
    const renewed = new Set(
      [...changed].filter(
        (key) => this.#digests.has(key) || [...this.#probes.values()].some((probe) => probe.providerConfig === key),
      ),
    );
    for (const busy of await suspend(renewed)) {
      changed.delete(busy);
      digests.delete(busy);
    }
    this.#configSources = configSources;
    for (const key of [...changed, ...[...this.#inUse].filter((known) => !inUse.has(known))]) this.#forget(key);
    this.#inUse = inUse;
    for (const [key, digest] of digests) this.#digests.set(key, digest);
    return faults;
  }

  /** Each one's place, or why that is not known. */
  async locate(seekers: ReadonlyMap<Address, Seeker>): Promise<Map<Address, Location | string>> {
    const groups = new Map<string, [Address, Seeker][]>();
    for (const entry of seekers) append(groups, probeKeyOf(entry[1]), entry);
    for (const key of this.#probes.keys()) if (!groups.has(key)) this.#endProbe(key);
    let isLate = false;
    const asking = [...groups].map(([key, group]) => this.#locateGroup(key, group, () => isLate && this.#onNews()));
    isLate = !(await endsWithin(systemClock, GRACE, Promise.all(asking)));
    return new Map(
      [...seekers].map(([address, seeker]) => {
        const probe = this.#probes.get(probeKeyOf(seeker));
        const answer = probe?.answers.get(address);
        return [address, probe?.fault ?? (answer && sameJson(answer.spec, seeker.spec) ? answer.location : UNANSWERED)];
      }),
    );
  }

  /** Whether this is the text of a failure to reach AWS that may pass by itself. */
  isTransient(fault: string): boolean {
    return [...this.#probes.values()].some((probe) => probe.isTransient && probe.fault === fault);
  }

  close(): void {
    for (const key of this.#probes.keys()) this.#endProbe(key);
  }

  async #locateGroup(key: string, group: readonly [Address, Seeker][], onChange: () => void): Promise<void> {
    const first = group[0]?.[1];
    if (first && !this.#probes.has(key)) await this.#probe(key, first);
    const probe = this.#probes.get(key);
    if (!probe || probe.fault !== undefined) return;
    // Those that have come meanwhile are asked about once that has ended.
    if (probe.isLocating) {
      probe.isWanted ||= group.some(([address, { spec }]) => !sameJson(probe.answers.get(address)?.spec, spec));
      return;
    }
    probe.isLocating = true;
    const answers: Probe["answers"] = new Map();
    let hasChanged = false;
    for (const [address, { kind, spec, providerConfig }] of group) {
      const answer = { spec, location: await kind.locate(spec, providerConfig).catch(sentenceOf) };
      hasChanged ||= !sameJson(probe.answers.get(address), answer);
      for (const kept of [answers, probe.answers]) kept.set(address, answer);
    }
    if (hasChanged || probe.isWanted) onChange();
    Object.assign(probe, { answers, isLocating: false, isWanted: false });
  }

  /** Resolves at the first answer, and goes on asking for as long as that is a failure. */
  #probe(key: string, { kind, spec, providerConfig }: Seeker): Promise<void> {
    const probe: Probe = {
      providerConfig,
      stop: new AbortController(),
      fault: UNANSWERED,
      answers: new Map(),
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
      const { class: failure, code, transientFor } = detailsOf(error);
      probe.isTransient = failure !== "permanent";
      const longest = code && (failure === "permanent" || transientFor !== undefined) ? HOUR : MINUTE;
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
