import {
  type ConfigDialect,
  ConfigSources,
  type KeyHolder,
  type KeyRef,
  nameIn,
  type Provider,
  type ProviderConfig,
} from "../../manifests/config-sources.ts";
import { withoutNulls } from "../../manifests/documents.ts";
import type { Address } from "../../model/address.ts";
import { AddressIndex } from "../../model/collections.ts";
import { sameJson } from "../../model/json.ts";
import { CONFIG_MAPS, type KubeObject, pathOf, SECRETS } from "../kube/objects.ts";
import { scopesOf } from "../settings.ts";
import type { Track } from "./dependents.ts";
import { documentOf, Findings } from "./findings.ts";
import { informAndLog, nameQuery, type WatchContext, type WatchState, watchWhileRead } from "./on-demand-watch.ts";

/** One Secret or ConfigMap that is being watched. */
interface Holder extends WatchState {
  content?: Record<string, unknown>;
  /** It outlasts a deletion, for as long as something names the Secret. */
  lastContent?: Record<string, unknown>;
}

const configKeyOf = (name: string, namespace?: string): string => `ProviderConfig ${namespace ?? ""}/${name}`;
const holderKeyOf = (kind: KeyHolder, { namespace = "default", name }: KeyRef): string =>
  `${kind} ${namespace}/${name}`;

/** An invalid one is kept, so that its users stop and do not fall back on another identity. */
function parseConfig(dialect: ConfigDialect, { metadata: { name, namespace }, spec }: KubeObject): ProviderConfig {
  const { apiVersion, kind } = dialect;
  const document = documentOf({ apiVersion, kind, metadata: { name, namespace }, spec: withoutNulls(spec ?? {}) });
  const { report, errors } = new Findings();
  const config = new ConfigSources().addConfig(document, dialect, report);
  const borrowed = config && dialect.namespaced ? dialect.hostAccessOf?.(config.spec) : undefined;
  if (borrowed)
    report.error(
      ["spec", ...borrowed],
      "would use the operator's own identity or files, which only a ClusterProviderConfig may. Use a Secret.",
    );
  if (config && !borrowed) return config;
  return { dialect, name, namespace, spec: undefined, source: document.source, fault: errors.join(" ") };
}

/** The config sources that one object reads. Each is copied when it is first asked for, so no answer changes later. */
export class ObjectSources extends ConfigSources {
  /** The first lists that are still unanswered. Until then, their Secrets and ConfigMaps look missing. */
  readonly arriving: Promise<void>[] = [];
  /** Whether a key that was asked for is missing. */
  lacksKey = false;
  /** Set if that is because the operator may not read it. */
  refusal: string | undefined;
  readonly #watcher: ConfigWatcher;
  readonly #track: Track;
  readonly #copied = new Set<string>();
  readonly #lastConfig: string | undefined;

  /**
   * `lastConfig` is given for an object that is being deleted, and is the ProviderConfig in its record. The last copies
   * of that, and of any Secret or ConfigMap, then stand in for those that have gone.
   */
  constructor(watcher: ConfigWatcher, track: Track, lastConfig?: string) {
    super();
    const { name, namespace } = nameIn(lastConfig ?? "");
    this.#lastConfig = lastConfig && configKeyOf(name, namespace);
    this.#watcher = watcher;
    this.#track = track;
  }

  override config(provider: Provider, ref: Parameters<ConfigSources["config"]>[1]): ProviderConfig | undefined {
    for (const namespace of [ref.namespace, undefined]) this.#copyConfigs(ref.name, namespace);
    return super.config(provider, ref);
  }

  override configAt(provider: Provider, key: string): ProviderConfig | undefined {
    const { name, namespace } = nameIn(key);
    this.#copyConfigs(name, namespace);
    return super.configAt(provider, key);
  }

  override text(kind: KeyHolder, ref: KeyRef): string | undefined {
    this.#copyHolder(kind, ref);
    const text = super.text(kind, ref);
    this.lacksKey ||= text === undefined;
    return text;
  }

  override keysOf(ref: Omit<KeyRef, "key">): string[] | undefined {
    this.#copyHolder("Secret", { ...ref, key: "" });
    const keys = super.keysOf(ref);
    this.lacksKey ||= keys === undefined;
    return keys;
  }

  /** The sources that the same object will have once it is being deleted. */
  withLastCopies(lastConfig: string): ObjectSources {
    return new ObjectSources(this.#watcher, this.#track, lastConfig);
  }

  /** Whether all that was asked for was there, and none of it may be a last copy. */
  isComplete(): boolean {
    return !this.lacksKey && this.refusal === undefined && this.arriving.length === 0 && this.#lastConfig === undefined;
  }

  withRefusal(message: string): string {
    return this.refusal === undefined ? message : `${message} ${this.refusal}`;
  }

  #copyHolder(kind: KeyHolder, ref: KeyRef): void {
    const key = holderKeyOf(kind, ref);
    if (!this.#isFirstRead(key)) return;
    const { content: present, lastContent, refusal, arriving } = this.#watcher.watch(kind, ref);
    const content = this.#lastConfig === undefined ? present : lastContent;
    if (content) this.addHolder(kind, content);
    else if (refusal !== undefined) this.refusal = `The operator cannot read that ${key}. ${refusal}`;
    if (arriving) this.arriving.push(arriving);
  }

  #copyConfigs(name: string, namespace: string | undefined): void {
    const key = configKeyOf(name, namespace);
    if (this.#isFirstRead(key)) this.configs.push(...this.#watcher.configsNamed(key, key === this.#lastConfig));
  }

  #isFirstRead(key: string): boolean {
    if (this.#copied.has(key)) return false;
    this.#copied.add(key);
    this.#track(key);
    return true;
  }
}

/** Watches the ProviderConfigs, and just those Secrets and ConfigMaps that something names. No other Secret is read. */
export class ConfigWatcher {
  readonly #context: WatchContext;
  readonly #configsByUid = new Map<string, { readonly spec: unknown; readonly config: ProviderConfig }>();
  readonly #uidsByName = new AddressIndex();
  /** By name, the ProviderConfigs that have gone, for as long as something names them. */
  readonly #lastConfigs = new Map<string, { readonly config: ProviderConfig; readonly goneAt: number }>();
  readonly #holders = new Map<string, Holder>();

  constructor(context: WatchContext) {
    this.#context = context;
  }

  /** Resolves once every kind of ProviderConfig has been listed. */
  async follow(): Promise<void> {
    const { settings } = this.#context;
    const lists = settings.served.configs.flatMap(({ dialects: [dialect], ...api }) =>
      scopesOf(settings, api).map((namespace) => dialect && this.#followConfigs(dialect, pathOf(api, namespace))),
    );
    await Promise.all(lists);
  }

  /** When a namespace's ProviderConfig of this name was last seen to go, if it was. */
  goneAt(name: string, namespace: string): number | undefined {
    return this.#lastConfigs.get(configKeyOf(name, namespace))?.goneAt;
  }

  /** The objects that name a ProviderConfig, Secret or ConfigMap of which only the last copy is left. */
  readersOfLastCopies(): Address[] {
    const configs = [...this.#lastConfigs.keys()].filter((key) => this.#uidsByName.get(key).length === 0);
    const holders = [...this.#holders].flatMap(([key, { content, lastContent }]) =>
      lastContent && !content ? key : [],
    );
    return [...configs, ...holders].flatMap((key) => this.#context.dependents.readersOf(key));
  }

  hasConfig(uid: string): boolean {
    return this.#configsByUid.has(uid);
  }

  configsNamed(key: string, orLast = false): ProviderConfig[] {
    const configs = this.#uidsByName.get(key).flatMap((uid) => this.#configsByUid.get(uid)?.config ?? []);
    const last = this.#lastConfigs.get(key);
    return orLast && last && configs.length === 0 ? [last.config] : configs;
  }

  /** With `orLast`, a deleted Secret gives its last value. Deleting a namespace deletes its Secrets first. */
  secret(ref: KeyRef, orLast: boolean): string | undefined {
    const [holder, sources] = [this.#holders.get(holderKeyOf("Secret", ref)), new ConfigSources()];
    sources.addHolder("Secret", (orLast ? holder?.lastContent : holder?.content) ?? {});
    return sources.text("Secret", ref);
  }

  /** Starts to watch it, unless that has begun. The watch ends once no object reads it. */
  watch(kind: KeyHolder, ref: KeyRef): Readonly<Holder> {
    const [key, { namespace = "default", name }] = [holderKeyOf(kind, ref), ref];
    const known = this.#holders.get(key);
    if (known) return known;
    const holder: Holder = {};
    const update = (change: Holder): void => {
      Object.assign(holder, change);
      this.#context.dependents.changed(key);
    };
    let currentUid: string | undefined;
    this.#holders.set(key, holder);
    watchWhileRead(this.#context, key, holder, {
      path: pathOf(kind === "Secret" ? SECRETS : CONFIG_MAPS, namespace),
      query: nameQuery(name),
      onObject: ({ metadata, data, binaryData }) => {
        const content = { metadata: { name, namespace }, data, binaryData };
        currentUid = metadata.uid;
        if (!sameJson(content, holder.content)) update({ content, lastContent: content });
      },
      onGone: (uid) => uid === currentUid && update({ content: undefined }),
      onEnd: () => this.#holders.delete(key),
    });
    return holder;
  }

  #followConfigs(dialect: ConfigDialect, path: string): Promise<void> {
    const drop = (uid: string): void => {
      const [{ dependents, kube }, config] = [this.#context, this.#configsByUid.get(uid)?.config];
      for (const key of this.#uidsByName.keysOf(uid)) {
        if (config && config.fault === undefined) this.#lastConfigs.set(key, { config, goneAt: kube.clock.now() });
        dependents.whenUnread(key, () => this.#lastConfigs.delete(key));
        dependents.changed(key);
      }
      this.#uidsByName.set(uid, []);
      this.#configsByUid.delete(uid);
    };
    const take = (object: KubeObject): void => {
      const [{ spec = {} }, { uid, name, namespace }] = [object, object.metadata];
      if (sameJson(this.#configsByUid.get(uid)?.spec, spec)) return;
      this.#configsByUid.set(uid, { spec, config: parseConfig(dialect, object) });
      this.#uidsByName.set(uid, [configKeyOf(name, namespace)]);
      this.#context.dependents.changed(configKeyOf(name, namespace));
    };
    return informAndLog(this.#context, { path, signal: this.#context.signal, onObject: take, onGone: drop });
  }
}
