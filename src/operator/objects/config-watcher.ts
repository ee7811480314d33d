import { type ConfigDialect, ConfigSources, type KeyHolder, type KeyRef } from "../../manifests/config-sources.ts";
import { withoutNulls } from "../../manifests/documents.ts";
import { SECOND, systemClock } from "../../model/clock.ts";
import { sameJson } from "../../model/json.ts";
import type { Kube } from "../kube/client.ts";
import { type Following, Informer } from "../kube/informer.ts";
import { CONFIG_MAPS, type KubeObject, pathOf, SECRETS } from "../kube/objects.ts";
import { type Settings, scopesOf } from "../settings.ts";
import { documentOf, Findings } from "./findings.ts";

/** For how long the other objects wait for a Secret that cannot be listed. */
const FIRST_READ = 5 * SECOND;

/** Adds itself to a new set. */
type Item = { readonly content: unknown; addTo(configSources: ConfigSources): void };

/** Says which Secrets and ConfigMaps are asked for. */
class WatchedConfigSources extends ConfigSources {
  readonly asked = new Set<string>();
  readonly #onAsked: (kind: KeyHolder, namespace: string, name: string) => string;

  constructor(onAsked: (kind: KeyHolder, namespace: string, name: string) => string) {
    super();
    this.#onAsked = onAsked;
  }

  override text(kind: KeyHolder, ref: KeyRef): string | undefined {
    this.asked.add(this.#onAsked(kind, ref.namespace ?? "default", ref.name));
    return super.text(kind, ref);
  }
}

/** A faulty one stays in the set, so that its users stop and do not fall back on another identity. */
function configItem(dialect: ConfigDialect, { metadata: { name, namespace }, spec }: KubeObject): Item {
  const document = documentOf({
    apiVersion: dialect.apiVersion,
    kind: dialect.kind,
    metadata: { name, namespace },
    spec: withoutNulls(spec ?? {}),
  });
  const addTo = (configSources: ConfigSources): void => {
    const { report, errors } = new Findings();
    const config = configSources.addConfig(document, dialect, report);
    const borrowed = config && dialect.namespaced ? dialect.hostAccessOf?.(config.spec) : undefined;
    if (borrowed)
      report.error(
        ["spec", ...borrowed],
        "would use the operator's own identity or files, which only a ClusterProviderConfig may. Use a Secret.",
      );
    if (errors.length === 0) return;
    if (config) configSources.configs.pop();
    configSources.configs.push({
      dialect,
      name,
      namespace,
      spec: undefined,
      source: document.source,
      fault: errors.join(" "),
    });
  };
  return { content: document.value, addTo };
}

/** The ProviderConfigs, and just those Secrets and ConfigMaps that something names. No other Secret is ever read. */
export class ConfigWatcher {
  readonly #kube: Kube;
  readonly #settings: Settings;
  readonly #signal: AbortSignal;
  readonly #onChange: () => void;
  /** By uid. */
  readonly #items = new Map<string, Item>();
  readonly #watches = new Map<string, () => void>();
  /** Why one cannot be read, by how messages name it. */
  readonly #refusals = new Map<string, string>();
  readonly #arriving: Promise<void>[] = [];
  /** The last content of each Secret that has been deleted, for as long as something names it. */
  readonly #deleted = new Map<string, Item>();
  #current: WatchedConfigSources | undefined;

  constructor(kube: Kube, settings: Settings, signal: AbortSignal, onChange: () => void) {
    this.#kube = kube;
    this.#settings = settings;
    this.#signal = signal;
    this.#onChange = onChange;
    signal.addEventListener("abort", () => {
      for (const stop of this.#watches.values()) stop();
    });
  }

  /** Resolves once every kind of ProviderConfig has been listed. */
  async follow(): Promise<void> {
    const lists = this.#settings.served.configs.flatMap(({ dialects: [dialect], ...api }) =>
      scopesOf(this.#settings, api).map(
        (namespace) =>
          dialect &&
          this.#inform({ path: pathOf(api, namespace), signal: this.#signal }, (object) => configItem(dialect, object)),
      ),
    );
    await Promise.all(lists);
  }

  /** A set that never changes. It is the same one for as long as nothing in it has. */
  get configSources(): ConfigSources {
    if (this.#current) return this.#current;
    this.#current = new WatchedConfigSources((...holder) => this.#watch(...holder));
    for (const { addTo } of this.#items.values()) addTo(this.#current);
    return this.#current;
  }

  /** A Secret's value, or the last that it had. A namespace's deletion takes its Secrets before its objects have finished. */
  lastSecret(ref: KeyRef): string | undefined {
    const current = this.configSources.text("Secret", ref);
    if (current !== undefined) return current;
    const last = new ConfigSources();
    this.#deleted.get(["Secret", ref.namespace ?? "default", ref.name].join("/"))?.addTo(last);
    return last.text("Secret", ref);
  }

  /** Waits for what has been asked for the first time, and says whether there was any. */
  async arrivals(): Promise<boolean> {
    const arriving = this.#arriving.splice(0);
    if (arriving.length === 0) return false;
    const waited = new AbortController();
    await Promise.race([Promise.all(arriving), systemClock.sleep(FIRST_READ, waited.signal)]);
    waited.abort();
    return true;
  }

  /** To the rest of evenkeel, one that may not be read looks like one that is missing. */
  explain(message: string): string {
    const [holder = ""] = /(Secret|ConfigMap) [a-z\d-]+\/[a-z\d.-]*[a-z\d]/.exec(message) ?? [];
    const refusal = this.#refusals.get(holder);
    if (refusal === undefined) return message;
    return `${message.replace(/ ?(Add|Create) that Secret[^.]*\./, "")} The operator cannot read that ${holder}. ${refusal}`;
  }

  /** To be called once every object has been read with this set. */
  dropUnasked(used: ConfigSources): void {
    const current = this.#current;
    if (current !== used) return;
    for (const [key, stop] of this.#watches) {
      if (current.asked.has(key)) continue;
      stop();
      this.#watches.delete(key);
    }
  }

  #watch(kind: KeyHolder, namespace: string, name: string): string {
    const key = [kind, namespace, name].join("/");
    if (this.#watches.has(key) || this.#signal.aborted) return key;
    const [stop, uids] = [new AbortController(), new Set<string>()];
    const holder = `${kind} ${namespace}/${name}`;
    this.#watches.set(key, () => {
      stop.abort();
      this.#refusals.delete(holder);
      this.#deleted.delete(key);
      for (const uid of uids) this.#set(uid, undefined);
    });
    const following = {
      path: pathOf(kind === "Secret" ? SECRETS : CONFIG_MAPS, namespace),
      query: { fieldSelector: `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}` },
      signal: stop.signal,
      onDeleted: (item: Item): void => void this.#deleted.set(key, item),
      onList: (error: Error | undefined): void => {
        if (error?.message === this.#refusals.get(holder)) return;
        if (error) this.#refusals.set(holder, error.message);
        else this.#refusals.delete(holder);
        this.#onChange();
      },
    };
    const listed = this.#inform(following, ({ metadata, data, binaryData }) => {
      const content = { metadata: { name, namespace }, data, binaryData };
      uids.add(metadata.uid);
      this.#deleted.delete(key);
      return { content, addTo: (configSources) => configSources.addHolder(kind, content) };
    });
    this.#arriving.push(listed);
    return key;
  }

  #inform(
    following: Pick<Following, "path" | "query" | "signal" | "onList"> & { onDeleted?(item: Item): void },
    itemOf: (object: KubeObject) => Item,
  ): Promise<void> {
    return new Informer(this.#kube, {
      ...following,
      onObject: (object) => this.#set(object.metadata.uid, itemOf(object)),
      onGone: (uid) => {
        const item = this.#items.get(uid);
        if (item) following.onDeleted?.(item);
        this.#set(uid, undefined);
      },
      onError: ({ message }) => this.#settings.log("warn", "watch-failed", { path: following.path, message }),
    }).listed;
  }

  #set(uid: string, item: Item | undefined): void {
    if (sameJson(this.#items.get(uid)?.content, item?.content)) return;
    if (item) this.#items.set(uid, item);
    else this.#items.delete(uid);
    this.#current = undefined;
    this.#onChange();
  }
}
