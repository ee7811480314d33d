import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { append } from "../model/collections.ts";
import { asText, isObject, mappingIn } from "../model/json.ts";
import { groupOf, type RetryPolicy } from "../model/resource.ts";
import { closestTo } from "../model/suggest.ts";
import type { FieldPath, Report } from "./diagnostic.ts";
import type { Document } from "./documents.ts";
import { explainGenerateName, metadataSchema } from "./metadata.ts";
import { checkManifest } from "./schema-errors.ts";
import { checkStraySecrets } from "./templates.ts";

// The objects that manage nothing themselves, and that resources take their settings from.

/** Whose ProviderConfigs a kind uses. A custom kind finds its own credentials. */
export type Provider = "aws" | "tf" | "none";

/** One apiVersion of ProviderConfig or ClusterProviderConfig. */
export interface ConfigDialect<Spec = unknown> {
  readonly provider: Provider;
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespaced: boolean;
  readonly description: string;
  readonly spec: z.ZodType<Spec>;
  /** The retry policy of the resources that use it and set none of their own. */
  retryPolicyOf?(spec: Spec): Pick<RetryPolicy, "baseDelay" | "maxDelay">;
  /** The field, if any, by which it uses the identity, the environment or the files of the process. */
  hostAccessOf?(spec: Spec): FieldPath | undefined;
}

export interface ProviderConfig<Spec = unknown> {
  readonly dialect: ConfigDialect<Spec>;
  readonly name: string;
  /** Undefined when it is cluster-scoped. A namespaced one that names none has the empty namespace. */
  readonly namespace?: string;
  readonly spec: Spec;
  /** Why it cannot be used. It then has no spec. */
  readonly fault?: string;
  source(): string;
}

interface ConfigRef {
  readonly name: string;
  readonly kind?: string;
  /** Those of the object that refers to it. */
  readonly namespace?: string;
  readonly apiVersion?: string;
}

export interface KeyRef {
  readonly namespace?: string;
  readonly name: string;
  readonly key: string;
}

export type KeyHolder = "Secret" | "ConfigMap";

export function describeKey(kind: KeyHolder, { namespace, name, key }: KeyRef): string {
  return `the key ${key} of the ${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

/** `tf.m.upbound.io/v1beta1` and `tf.upbound.io/v1beta1` are one provider's. */
const originOf = (apiVersion = ""): string => groupOf(apiVersion).replace(".m.", ".").split(".").slice(-3).join(".");

/** `[NAMESPACE/]NAME@GROUP`. It is stored, so that a resource finds its ProviderConfig after its manifest has gone. */
export function keyOf({ dialect, name, namespace }: ProviderConfig): string {
  return `${namespace === undefined ? "" : `${namespace}/`}${name}@${groupOf(dialect.apiVersion)}`;
}

/** A ProviderConfig that was not in the files has only its name for a key. */
export function nameIn(key: string): Pick<ProviderConfig, "name" | "namespace"> {
  const [name = "", namespace] = key.replace(/@.*/, "").split("/").reverse();
  return { name, namespace };
}

/** The ProviderConfigs, Secrets and ConfigMaps of one set of manifests. */
export class ConfigSources {
  readonly configs: ProviderConfig[] = [];
  readonly #byName = new Map<string, ProviderConfig[]>();
  #indexed = 0;
  readonly #holders = new Map<string, Record<string, unknown>>();

  /** A Secret or a ConfigMap may be anyone's, so it is looked into only when it is asked for. */
  addHolder(kind: KeyHolder, object: Record<string, unknown>): void {
    const { namespace = "", name } = isObject(object.metadata) ? object.metadata : { name: undefined };
    this.#holders.set([kind, namespace, name].map(asText).join("/"), object);
  }

  addConfig(document: Document, dialect: ConfigDialect, report: Report): ProviderConfig | undefined {
    const whole = {
      apiVersion: z.string(),
      kind: z.string(),
      metadata: metadataSchema,
      status: z.unknown().optional(),
    };
    const checked = checkManifest(z.strictObject({ ...whole, spec: dialect.spec }), {
      spec: {},
      ...(document.value as object),
    });
    if ("errors" in checked) {
      for (const { path, message } of explainGenerateName(checked.errors, document.value)) report.error(path, message);
      return undefined;
    }
    if (groupOf(dialect.apiVersion).endsWith("evenkeel.dev"))
      checkStraySecrets(checked.data.spec, report, [], ["spec"]);
    const { name, namespace: given = "" } = checked.data.metadata;
    const namespace = dialect.namespaced ? given : undefined;
    const duplicate = this.#named(dialect.provider, name, namespace).find((other) => other.dialect === dialect);
    if (duplicate)
      report.error(["metadata", "name"], `is already declared at ${duplicate.source()}. Rename one of them.`);
    else this.configs.push({ dialect, name, namespace, spec: checked.data.spec, source: document.source });
    return duplicate ? undefined : this.configs.at(-1);
  }

  /** With no kind given, the object's own namespace comes first. Among equals, its own provider's does. */
  config(provider: Provider, { name, kind, namespace, apiVersion }: ConfigRef): ProviderConfig | undefined {
    const near = this.#named(provider, name, namespace ?? "");
    const wide = this.#named(provider, name, undefined);
    const wanted = kind === "ProviderConfig" ? near : kind === undefined && near.length > 0 ? near : wide;
    const sameGroup = wanted.find(({ dialect }) => apiVersion?.endsWith(dialect.apiVersion));
    return (
      sameGroup ?? wanted.find(({ dialect }) => originOf(dialect.apiVersion) === originOf(apiVersion)) ?? wanted[0]
    );
  }

  /** The one that a key names, or else the one with the same name in another group. */
  configAt(provider: Provider, key: string): ProviderConfig | undefined {
    const { name, namespace } = nameIn(key);
    const named = this.#named(provider, name, namespace);
    return named.find((config) => keyOf(config) === key) ?? named[0];
  }

  text(kind: KeyHolder, ref: KeyRef): string | undefined {
    const [holder, { key }] = [this.#holderOf(kind, ref), ref];
    const [plain, encoded] = (kind === "Secret" ? ["stringData", "data"] : ["data", "binaryData"]).map((field) => {
      const entries = holder?.[field];
      return isObject(entries) && Object.hasOwn(entries, key) ? asText(entries[key]) : undefined;
    });
    return plain ?? (encoded === undefined ? undefined : Buffer.from(encoded, "base64").toString());
  }

  /** The keys of a Secret. Undefined if it is missing. */
  keysOf(ref: Omit<KeyRef, "key">): string[] | undefined {
    const holder = this.#holderOf("Secret", ref);
    return holder && Object.keys({ ...mappingIn(holder, "data"), ...mappingIn(holder, "stringData") });
  }

  /** Why the value of a Secret's key is not what its author meant, if that shows. It quotes none of the value. */
  flawIn(ref: KeyRef): string | undefined {
    const holder = this.#holderOf("Secret", ref);
    const field = ["stringData", "data"].find((name) => Object.hasOwn(mappingIn(holder, name), ref.key));
    const given = field && mappingIn(holder, field)[ref.key];
    if (given === undefined) return undefined;
    if (typeof given !== "string") return "is not text, so YAML may have changed it. Put it in quotes.";
    if (given.startsWith("ENC[")) return "is still encrypted. Decrypt it first, as with -f <(sops -d FILE).";
    if (field === "stringData") return undefined;
    const encoded = given.replace(/[\r\n]/g, "");
    if (encoded.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(encoded))
      return "is not base64. Encode it, or move it to stringData.";
    return isUtf8(Buffer.from(encoded, "base64"))
      ? undefined
      : "is not UTF-8 text. Give it text, such as its base64 form.";
  }

  remedyForMissing(ref: KeyRef, where = "the object's own namespace"): string {
    const keys = this.keysOf(ref);
    if (!keys) return `Add that Secret, in ${where}, or name its file with -f.`;
    const meant = closestTo(ref.key, keys);
    return meant ? `Did you mean "${meant}"?` : "Add that key to the Secret.";
  }

  /** An object that names no namespace stands for any, as it does to `kubectl apply -n`. */
  #holderOf(
    kind: KeyHolder,
    { namespace = "default", name }: Omit<KeyRef, "key">,
  ): Record<string, unknown> | undefined {
    return this.#holders.get([kind, namespace, name].join("/")) ?? this.#holders.get([kind, "", name].join("/"));
  }

  #named(provider: Provider, name: string, namespace: string | undefined): readonly ProviderConfig[] {
    // Callers append to `configs` too, so the index catches up here.
    for (const config of this.configs.slice(this.#indexed))
      append(this.#byName, JSON.stringify([config.dialect.provider, config.name, config.namespace]), config);
    this.#indexed = this.configs.length;
    return this.#byName.get(JSON.stringify([provider, name, namespace])) ?? [];
  }
}
