import { EXTERNAL_NAME } from "../../../manifests/annotations.ts";
import { escapedText } from "../../../manifests/templates.ts";
import type { JsonObject } from "../../../model/json.ts";
import { type Nameable, nameKey, objectNamesOf } from "./names.ts";

type ImportDialect = "evenkeel" | "crossplane" | "crossplane-v2";

export interface Style {
  readonly dialect: ImportDialect;
  readonly namespace?: string;
  readonly observeOnly?: boolean;
}

/** What is known only once everything has been read. */
export interface ManifestContext {
  /** False in Crossplane's dialects. */
  readonly isOurs: boolean;
  /** Undefined if that resource is not among the manifests. */
  nameOf(kind: string, id: string): string | undefined;
}

export interface Body {
  /** It is left out where the object's name says the same. */
  readonly externalName?: string;
  readonly forProvider: JsonObject;
  readonly initProvider?: JsonObject;
}

/** One live resource, from which a manifest is made once all have been read. */
export interface ImportedResource extends Nameable {
  /** True if its cluster-scoped v1beta1 writes blocks as lists, so that v1beta2 is the one to use. */
  readonly hasBlocks?: boolean;
  body(manifestContext: ManifestContext): Body;
}

function apiVersionOf(service: string, { hasBlocks }: ImportedResource, dialect: ImportDialect): string {
  if (dialect === "evenkeel") return `${service}.evenkeel.dev/v1beta1`;
  if (dialect === "crossplane-v2") return `${service}.aws.m.upbound.io/v1beta1`;
  return `${service}.aws.upbound.io/${hasBlocks ? "v1beta2" : "v1beta1"}`;
}

/** Nothing that was imported is deleted until someone edits its manifest. */
function policiesOf({ dialect, observeOnly }: Style): JsonObject {
  if (observeOnly) return { managementPolicies: ["Observe"] };
  if (dialect === "crossplane-v2") return { managementPolicies: ["Observe", "Create", "Update"] };
  return { deletionPolicy: "Orphan" };
}

/** A live text that looks like a reference or a secret must stay text. */
function escapingReferences(_key: string, value: unknown): unknown {
  return typeof value === "string" ? escapedText(value) : value;
}

export function manifestsOf(resources: readonly ImportedResource[], style: Style): JsonObject[] {
  const names = objectNamesOf(resources);
  const manifestContext: ManifestContext = {
    isOurs: style.dialect === "evenkeel",
    nameOf: (kind, id) => names.get(nameKey(kind, id)),
  };
  return resources.map((imported) => {
    const [service = "", kind] = imported.kind.split(".");
    const name = manifestContext.nameOf(imported.kind, imported.id);
    const { externalName = name, forProvider, initProvider } = imported.body(manifestContext);
    const annotations = externalName === name ? undefined : { [EXTERNAL_NAME]: externalName };
    const manifest = {
      apiVersion: apiVersionOf(service, imported, style.dialect),
      kind,
      metadata: { name, namespace: style.namespace, annotations },
      spec: { ...policiesOf(style), forProvider, initProvider },
    };
    // Through JSON, which drops the members that are undefined.
    return JSON.parse(JSON.stringify(manifest, manifestContext.isOurs ? escapingReferences : undefined));
  });
}

/** Undefined in place of a list or a block that holds nothing. */
export function unlessEmpty<Value extends object>(value: Value): Value | undefined {
  return Object.values(value).some((member) => member !== undefined) ? value : undefined;
}
