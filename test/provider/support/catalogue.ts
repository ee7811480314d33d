import { catalogueFor } from "../../../src/kinds/catalogue/on-demand.ts";
import type { ProviderSpec } from "../../../src/kinds/provider/spec.ts";
import { formatDiagnostic } from "../../../src/manifests/diagnostic.ts";
import { type LoadOptions, loadDocuments, parseSources } from "../../../src/manifests/load.ts";
import type { Source } from "../../../src/manifests/sources.ts";
import type { Resource } from "../../../src/model/resource.ts";

export interface ReadOptions extends Partial<LoadOptions> {
  readonly serve?: readonly string[];
  readonly stored?: readonly string[];
}

export async function readSource(source: Source, { serve = ["*"], stored = [], ...options }: ReadOptions = {}) {
  const parsed = parseSources([source]);
  const objects = parsed.flatMap(({ documents }) => documents.map(({ value }) => value));
  const catalogue = await catalogueFor(objects, [], { patterns: serve, readStored: async () => new Set(stored) });
  const loaded = loadDocuments(parsed, { catalogue, otherProviderConfigs: "accept", ...options });
  const resource = (name: string) => {
    const found = loaded.resources.find(({ address }) => address.endsWith(`/${name}`));
    if (!found) throw new Error(`${name} was not read: ${loaded.diagnostics.map(formatDiagnostic)}`);
    return found as Resource<ProviderSpec>;
  };
  const messages = loaded.diagnostics.map(({ severity, field, message }) => `${severity}: ${field}: ${message}`);
  return { ...loaded, resource, messages, addresses: loaded.resources.map(({ address }) => address) };
}

export function readObjects(objects: readonly object[], options?: ReadOptions) {
  const text = objects.map((object) => JSON.stringify(object, null, 1)).join("\n---\n");
  return readSource({ file: "a.yaml", text }, options);
}

/** `kind` is such as `iam.Role`, `s3.BucketVersioning/v1beta2` or `iam.Role/m`, which is in the namespace team-a. */
export function object(
  kind: string,
  name: string,
  forProvider: object = {},
  { metadata, spec, status }: { metadata?: object; spec?: object; status?: object } = {},
) {
  const [service, bare, version = "v1beta1"] = kind.split(/[./]/);
  const isNamespaced = version === "m";
  return {
    apiVersion: isNamespaced ? `${service}.aws.m.upbound.io/v1beta1` : `${service}.aws.upbound.io/${version}`,
    kind: bare,
    metadata: { name, ...(isNamespaced && { namespace: "team-a" }), ...metadata },
    spec: { ...spec, forProvider: { ...(service !== "iam" && { region: "eu-west-1" }), ...forProvider } },
    status,
  };
}
