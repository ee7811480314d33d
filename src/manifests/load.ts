import type { Address } from "../model/address.ts";
import { describeCycle, Graph, type GraphNode } from "../model/graph.ts";
import { isObject } from "../model/json.ts";
import type { Resource } from "../model/resource.ts";
import { DEPENDS_ON } from "./annotations.ts";
import type { Catalogue } from "./catalogue.ts";
import { ConfigSources } from "./config-sources.ts";
import type { Diagnostic, FieldPath } from "./diagnostic.ts";
import type { Report } from "./dialect.ts";
import { type Document, newAliasAllowance, parseDocuments } from "./documents.ts";
import { isNamespaced } from "./envelope.ts";
import { CLUSTER_AUTH, candidateOf, isInGroup, isNamedBy, lastMatch, patternFor } from "./opt-in.ts";
import { describeFile } from "./other-tools.ts";
import { namePathOf, parameterReport } from "./parameter-report.ts";
import { type ParsedObject, parseObject } from "./parse-object.ts";
import { recogniserOf } from "./recognise.ts";
import { Directory } from "./references.ts";
import { type SkippedKind, SkippedKinds } from "./skipped.ts";
import { lookupAmong } from "./skipped-objects.ts";
import { mayConcernUs, type Source } from "./sources.ts";
import { type TranslateOptions, Translator } from "./translator.ts";

export interface LoadOptions extends Omit<TranslateOptions, "configSources" | "lookUpSkipped" | "serves"> {
  readonly catalogue: Catalogue;
  /** Whether an object of a kind that evenkeel does not serve is an error. */
  readonly strict?: boolean;
  /** For objects of namespaced kinds that name none. */
  readonly namespace?: string;
  /** Kinds that are errors here, each with the reason. */
  readonly refused?: ReadonlyMap<string, string>;
}

export interface Loaded {
  readonly resources: readonly Resource[];
  readonly configSources: ConfigSources;
  /** Every error and warning, in the order of the files. */
  readonly diagnostics: readonly Diagnostic[];
  /** How many objects of each kind that evenkeel does not serve. */
  readonly skipped: ReadonlyMap<string, number>;
  /** The same with their API groups, the commonest first. */
  readonly skippedKinds: readonly SkippedKind[];
  /** The addresses that the skipped objects would have under `--serve`. They must not be pruned. */
  readonly skippedAddresses: ReadonlySet<Address>;
  /** Why a resource can never have a value at a path, as far as that is known offline. */
  checkOutput(from: Address, path: string): string | undefined;
  /** An error that is found later, in a resource's name or in a field below its `forProvider`. */
  diagnose(address: Address, at: FieldPath | "name", message: string): Diagnostic[];
}

/** Kustomize lets this one file go without apiVersion and kind. */
const KUSTOMIZATION = /(^|[/\\])kustomization\.ya?ml$/;

/** A folder may hold Helm values, patches and settings. A document there is skipped unless it looks like a Kubernetes object. */
function otherThan({ file, inFolder }: Source, value: unknown): string | undefined {
  if (KUSTOMIZATION.test(file)) return "Kustomization";
  const looksLikeOne = isObject(value) && ["kind", "metadata", "spec"].some((key) => key in value);
  return inFolder && !looksLikeOne ? "other document" : undefined;
}

function inNamespace(document: Document, namespaced: boolean, namespace: string | undefined): Document {
  const { value } = document;
  if (namespace === undefined || !namespaced || !isObject(value) || !isObject(value.metadata)) return document;
  return { ...document, value: { ...value, metadata: { namespace, ...value.metadata } } };
}

/** For a file that was named itself, has no Kubernetes object in it, and is in a format that is known. */
function describeWrongFile(
  source: Source,
  documents: readonly Document[],
  errors: readonly Diagnostic[],
): string | undefined {
  const { file, text, inFolder, described } = source;
  const isManifest = ({ value }: Document): boolean =>
    isObject(value) && "apiVersion" in value && ("kind" in value || "metadata" in value);
  const hasManifests =
    errors.length > 0
      ? /\bapiVersion["']?[ \t]*:/.test(text) && /\bkind["']?[ \t]*:/.test(text)
      : documents.length === 0 || documents.some(isManifest);
  return inFolder || described || hasManifests ? undefined : describeFile(file, text);
}

/** One long list can have an error in every item. */
const MOST_FINDINGS = 100;

export function reportInto(found: Diagnostic[], document: Document): Report {
  const counts = { error: 0, warning: 0 };
  const reporter =
    (severity: Diagnostic["severity"]): Report["error"] =>
    (path, message, reason) => {
      const count = ++counts[severity];
      if (count <= MOST_FINDINGS) found.push(document.diagnose(severity, path, message, reason));
      if (count === MOST_FINDINGS + 1)
        found.push(
          document.diagnose(severity, [], `this object has more ${severity}s than the ${MOST_FINDINGS} shown.`),
        );
    };
  return { error: reporter("error"), warn: reporter("warning") };
}

function diagnose(object: ParsedObject | undefined, at: FieldPath | "name", message: string): Diagnostic[] {
  if (!object?.valid) return [];
  const [{ envelope }, found] = [object.valid, [] as Diagnostic[]];
  const report = reportInto(found, object.document);
  if (at !== "name") parameterReport(envelope, object.dialect, report).error(at, message);
  else report.error(namePathOf(envelope), message);
  return found;
}

type ResourceNode = Resource & GraphNode;

/** Offline, the provider config is all that tells one account from another. */
export function graphOf(resources: readonly Resource[]): { nodes: ResourceNode[]; graph: Graph<ResourceNode> } {
  const nodes = resources.map((resource) => ({ ...resource, scope: resource.providerConfig }));
  return { nodes, graph: new Graph(nodes) };
}

type ReportFinder = (address: Address) => Report | undefined;

function checkCycles(resources: readonly Resource[], reportOf: ReportFinder): void {
  const cycle = graphOf(resources).graph.findCycle();
  const reportedAt = cycle?.find(({ manifest }) => manifest.metadata.annotations?.[DEPENDS_ON]) ?? cycle?.[0];
  if (cycle && reportedAt) {
    const named = reportedAt.manifest.metadata.annotations?.[DEPENDS_ON];
    const path = named ? ["metadata", "annotations", DEPENDS_ON] : ["spec", "forProvider"];
    reportOf(reportedAt.address)?.error(path, `${describeCycle(cycle)}. Remove one link.`);
  }
}

/** Finds what is declared both as a field and as a resource. */
export function checkEmbeddings(resources: readonly Resource[], reportOf: ReportFinder): void {
  if (resources.every(({ links }) => Object.keys(links.embeds ?? {}).length === 0)) return;
  const { nodes, graph } = graphOf(resources);
  for (const node of nodes.filter(({ policies }) => !policies.observeOnly)) {
    for (const [field, key] of Object.entries(node.links.embeds ?? {})) {
      const [path, report] = [["spec", "forProvider", field.replace(/\[.*/, "")], reportOf(node.address)];
      for (const other of graph.providers(node, key).filter(({ policies }) => !policies.observeOnly)) {
        const both = `${other.address} (${other.source()}) declares the same as ${field} of ${node.address}`;
        if (other.links.embeddedAs?.field === field)
          report?.warn(path, `${both}, and outranks it. Remove one of them.`);
        else report?.error(path, `${both}. Remove one of them, or make it observe-only.`);
      }
    }
  }
}

/** A file's documents, before their kinds are known. */
export interface ParsedSource {
  readonly source: Source;
  readonly documents: readonly Document[];
  readonly diagnostics: readonly Diagnostic[];
}

export function parseSources(sources: readonly Source[]): ParsedSource[] {
  const aliases = newAliasAllowance();
  return sources.map((source) => ({ source, ...parseDocuments(source, aliases) }));
}

/** Text to validated resources, for a catalogue that has every kind loaded. */
export function loadManifests(sources: readonly Source[], options: LoadOptions): Loaded {
  return loadDocuments(parseSources(sources), options);
}

/** Documents to validated resources. If any diagnostic is an error, the resources are incomplete and must not be used. */
export function loadDocuments(parsed: readonly ParsedSource[], options: LoadOptions): Loaded {
  const objects = new Map<Address, ParsedObject>();
  const configSources = new ConfigSources();
  const recognise = recogniserOf(options.catalogue);
  const foreign: unknown[] = [];
  // A list for each document, since its errors are found in several rounds.
  const findings: (readonly Diagnostic[])[] = [];
  const skipped = new SkippedKinds();
  const skippedAddresses = new Set<Address>();
  const { kinds: servable = [], patterns = [] } = options.catalogue.optIn ?? {};
  const servableByName = new Map(servable.map((names) => [names.name, names]));

  for (const { source, documents, diagnostics } of parsed) {
    const wrongFile = describeWrongFile(source, documents, diagnostics);
    if (wrongFile !== undefined) {
      findings.push([{ severity: "error", file: source.file, message: wrongFile }]);
      continue;
    }
    // A folder may hold templates, and other tools' flavours of YAML.
    if (diagnostics.length > 0 && source.inFolder && !options.strict && !mayConcernUs(source.text))
      skipped.add("unreadable file");
    else findings.push(diagnostics);
    for (const document of documents) {
      const found: Diagnostic[] = [];
      findings.push(found);
      const report = reportInto(found, document);
      const other = otherThan(source, document.value);
      const what = other ? { foreign: other } : recognise(document.value);
      if ("error" in what) report.error(what.error.path, what.error.message);
      if ("foreign" in what) {
        const candidate = candidateOf(document.value, options.namespace);
        const names = candidate && servableByName.get(candidate.name);
        const isKnownKind = candidate !== undefined && names !== undefined && isInGroup(names, candidate.group);
        if (isKnownKind) skippedAddresses.add(candidate.address);
        const isClusterAuth = candidate?.name === CLUSTER_AUTH;
        const isServable = isKnownKind && !isClusterAuth && lastMatch(patterns, candidate) === undefined;
        skipped.add(what.foreign, isObject(document.value) && document.value.apiVersion, isServable);
        foreign.push(document.value);
        if (source.described?.[0]?.fieldsAt)
          report.error([], `${what.foreign} is a custom kind. Name its module with --plugin.`);
        else if (options.strict)
          report.error(
            other ? [] : ["kind"],
            `evenkeel does not serve this ${what.foreign}. ${isServable ? `Pass --serve ${patternFor(candidate.group, what.foreign)}` : "Take it out"}, or drop --strict.`,
          );
        else if (isClusterAuth && isNamedBy(patterns, candidate))
          report.warn(
            ["kind"],
            `${candidate.address} is skipped: it makes nothing in AWS, and evenkeel writes no kubeconfig. Use "aws eks update-kubeconfig".`,
          );
      }
      if ("config" in what)
        configSources.addConfig(inNamespace(document, what.config.namespaced, options.namespace), what.config, report);
      if ("holder" in what) configSources.addHolder(what.holder, document.value as Record<string, unknown>);
      if (!("dialect" in what)) continue;
      const refusal = options.refused?.get(what.dialect.target);
      if (refusal !== undefined) report.error(["kind"], refusal);
      const object = parseObject(
        inNamespace(document, isNamespaced(what.dialect.family), options.namespace),
        what.dialect,
        report,
      );
      const duplicate = objects.get(object.address);
      if (!duplicate) objects.set(object.address, object);
      else if (object.valid) {
        report.error(
          ["metadata", "name"],
          `${duplicate.address} is already declared at ${duplicate.document.source()}. Rename one of them.`,
        );
      }
    }
  }

  const lookUpSkipped = lookupAmong(foreign);
  const serves = (name: string, group: string): boolean => isNamedBy(patterns, { name, group });
  const translator = new Translator(new Directory(objects.values()), {
    ...options,
    configSources,
    lookUpSkipped,
    serves,
  });
  const resources = [...objects.values()].flatMap((object) => translator.resourceOf(object) ?? []);
  for (const check of [checkCycles, checkEmbeddings]) check(resources, (address) => objects.get(address)?.report);
  return {
    resources,
    configSources,
    diagnostics: findings.flat(),
    skipped: skipped.byKind(),
    skippedKinds: skipped.sorted(),
    skippedAddresses,
    checkOutput: (from, path) => translator.checkOutput(from, path),
    diagnose: (address, at, message) => diagnose(objects.get(address), at, message),
  };
}
