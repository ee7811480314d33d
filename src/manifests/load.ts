import { type Address, addressOf } from "../model/address.ts";
import { isObject, type JsonObject } from "../model/json.ts";
import type { Manifest, Resource } from "../model/resource.ts";
import { EXTERNAL_NAME } from "./annotations.ts";
import { readControls } from "./controls.ts";
import type { Diagnostic, FieldPath } from "./diagnostic.ts";
import type { Dialect, Report } from "./dialect.ts";
import { type Document, parseDocuments } from "./documents.ts";
import { type Envelope, isNamespaced, objectSchemaOf } from "./envelope.ts";
import { fillGaps } from "./init-provider.ts";
import { type Catalogue, recognise } from "./recognise.ts";
import { check } from "./schema-errors.ts";
import type { Source } from "./sources.ts";

export interface LoadOptions {
  readonly catalogue: Catalogue;
  /** What to do with a `providerConfigRef` other than `default`, whose credentials cannot be honoured. */
  readonly otherProviderConfigs: "refuse" | "warn" | "accept";
}

export interface Loaded {
  readonly resources: readonly Resource[];
  /** Every error and warning, in the order of the files. */
  readonly diagnostics: readonly Diagnostic[];
  /** How many objects of each kind that evenkeel does not serve. */
  readonly skipped: ReadonlyMap<string, number>;
}

/** Holds a whole copy of the spec, and kubectl alone has a use for it. */
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

function readProviderConfig({ spec }: Envelope, options: LoadOptions, report: Report): string {
  const field = spec.providerRef ? "providerRef" : "providerConfigRef";
  const name = spec[field]?.name ?? "default";
  if (name !== "default" && options.otherProviderConfigs !== "accept") {
    const message =
      `"${name}" is not supported: ProviderConfigs are not read, and other credentials might reach the wrong account. ` +
      'Use "default" with --profile, or try it with --sandbox';
    report[options.otherProviderConfigs === "refuse" ? "error" : "warn"](["spec", field, "name"], message);
  }
  return name;
}

function manifestOf(value: unknown, dialect: Dialect, { metadata }: Envelope, report: Report): Manifest {
  const namespaced = isNamespaced(dialect.family);
  if (metadata.namespace !== undefined && !namespaced) {
    report.warn(["metadata", "namespace"], `has no effect: ${dialect.apiVersion} is cluster-scoped`);
  }
  const { [LAST_APPLIED]: _lastApplied, ...annotations } = metadata.annotations ?? {};
  return {
    apiVersion: dialect.apiVersion,
    kind: dialect.kind,
    metadata: {
      name: metadata.name,
      namespace: namespaced ? metadata.namespace : undefined,
      labels: metadata.labels,
      annotations: metadata.annotations && annotations,
    },
    spec: (value as { spec: JsonObject }).spec,
  };
}

/** Points at `initProvider` for a field that only it has. */
function parameterPath({ spec }: Envelope, path: FieldPath): FieldPath {
  const has = (block: unknown): boolean =>
    path.reduce(
      (inner: unknown, key) => (isObject(inner) || Array.isArray(inner) ? Reflect.get(inner, key) : undefined),
      block,
    ) !== undefined;
  return ["spec", !has(spec.forProvider) && has(spec.initProvider) ? "initProvider" : "forProvider", ...path];
}

function readResource(
  document: Document,
  dialect: Dialect,
  options: LoadOptions,
  report: Report,
): Resource | undefined {
  const checked = check(objectSchemaOf(dialect), document.value);
  if ("errors" in checked) {
    for (const { path, message } of checked.errors) report.error(path, message);
    return undefined;
  }
  const envelope = checked.data;
  const { metadata, spec } = envelope;
  const manifest = manifestOf(document.value, dialect, envelope, report);
  const controls = readControls(envelope, report);
  const externalName = metadata.annotations?.[EXTERNAL_NAME] || undefined;
  const translation = dialect.translate({
    forProvider: spec.forProvider,
    merged: fillGaps(spec.forProvider, spec.initProvider),
    externalName,
    objectName: metadata.name,
    mayCreate: controls.policies.create,
    report: {
      error: (path, message) => report.error(parameterPath(envelope, path), message),
      warn: (path, message) => report.warn(parameterPath(envelope, path), message),
    },
    reportName: (message) =>
      report.error(externalName ? ["metadata", "annotations", EXTERNAL_NAME] : ["metadata", "name"], message),
  });
  return {
    address: addressOf(dialect.target, metadata.name, manifest.metadata.namespace),
    kind: dialect.target,
    manifest,
    source: document.source,
    providerConfig: readProviderConfig(envelope, options, report),
    ...translation,
    ...controls,
  };
}

/** Text to validated resources. If any diagnostic is an error, the resources are incomplete and must not be used. */
export function loadManifests(sources: readonly Source[], options: LoadOptions): Loaded {
  const resources = new Map<Address, Resource>();
  const diagnostics: Diagnostic[] = [];
  const skipped = new Map<string, number>();

  const load = (document: Document): void => {
    const report: Report = {
      error: (path, message) => diagnostics.push(document.diagnose("error", path, message)),
      warn: (path, message) => diagnostics.push(document.diagnose("warning", path, message)),
    };
    const found = recognise(document.value, options.catalogue);
    if ("error" in found) report.error(found.error.path, found.error.message);
    if ("foreign" in found) skipped.set(found.foreign, (skipped.get(found.foreign) ?? 0) + 1);
    const resource = "dialect" in found ? readResource(document, found.dialect, options, report) : undefined;
    const twin = resource && resources.get(resource.address);
    if (twin)
      report.error(
        ["metadata", "name"],
        `${twin.address} is already declared at ${twin.source()}. Rename one of them.`,
      );
    else if (resource) resources.set(resource.address, resource);
  };

  for (const source of sources) {
    const parsed = parseDocuments(source);
    diagnostics.push(...parsed.diagnostics);
    for (const document of parsed.documents) load(document);
  }
  return { resources: [...resources.values()], diagnostics, skipped };
}
