import type { Address } from "../model/address.ts";
import { cached } from "../model/collections.ts";
import { checkOutput, type OutputShape } from "../model/outputs.ts";
import type { Resource } from "../model/resource.ts";
import { knownLater, type ValueSource } from "../model/values.ts";
import { inTheFiles, orUseProfile } from "../model/wording.ts";
import { DEPENDS_ON, EXTERNAL_NAME, RETRY_AFTER } from "./annotations.ts";
import { keyOf, type ProviderConfig } from "./config-sources.ts";
import { readConnectionDetails } from "./connection-details.ts";
import { checkConnectionSecret, readControls } from "./controls.ts";
import { formatDiagnostic, SILENT } from "./diagnostic.ts";
import type { ReferenceTarget, Report } from "./dialect.ts";
import type { Envelope } from "./envelope.ts";
import { readExclusivePaths } from "./exclusive.ts";
import { chooseAmong, ReferenceFiller, type ReferenceOptions } from "./fill-references.ts";
import { fillGaps } from "./init-provider.ts";
import { InputCollector } from "./inputs.ts";
import { namePathOf, parameterPath, parameterReport } from "./parameter-report.ts";
import { type ParsedObject, parseObject } from "./parse-object.ts";
import { type Directory, type Referring, referringIn } from "./references.ts";
import { pairedReports, SecretCollector, type SecretOptions } from "./secrets.ts";

export interface TranslateOptions extends SecretOptions, ReferenceOptions {
  /** What to do with a `providerConfigRef`, other than `default`, to a ProviderConfig that is not in the files. */
  readonly otherProviderConfigs: "refuse" | "warn" | "accept";
  /** The names of ProviderConfigs that need not be in the files, since `--provider-config` gives a profile for them. */
  readonly profileOverrides?: readonly string[];
  /** Whether the objects are, or are meant for, an operator's. */
  readonly inCluster?: boolean;
}

export function readProviderConfig(
  { dialect, namespace }: Pick<ParsedObject, "dialect" | "namespace">,
  { spec }: Envelope,
  { otherProviderConfigs, configSources, profileOverrides, inCluster }: TranslateOptions,
  report: Report,
): { readonly key: string; readonly config?: ProviderConfig } {
  const field = spec.providerRef ? "providerRef" : "providerConfigRef";
  const { name = "default" } = spec[field] ?? {};
  const ref = { name, kind: spec.providerConfigRef?.kind, namespace, apiVersion: dialect.apiVersion };
  const config = configSources.config(dialect.provider ?? "aws", ref);
  const isAws = dialect.provider === undefined;
  if (config?.fault !== undefined) {
    report.error(["spec", field], `the ${config.dialect.kind} "${name}" is invalid: ${config.fault}`);
    return { key: keyOf(config) };
  }
  // In a cluster, the SDK's chain is the operator's own identity, which no namespace's ProviderConfig stands for.
  const mayBeMissing = name === "default" && !(inCluster && ref.kind === "ProviderConfig");
  if (!config && !mayBeMissing && otherProviderConfigs !== "accept" && !(isAws && profileOverrides?.includes(name))) {
    const alternative = isAws ? orUseProfile(name) : ", or take this out";
    const message = `the ${ref.kind ?? "ProviderConfig"} "${name}" is not ${inTheFiles()}. Add it${alternative}`;
    if (otherProviderConfigs === "refuse") report.error(["spec", field, "name"], message, "missingTarget");
    else report.warn(["spec", field, "name"], message);
  }
  return { key: config ? keyOf(config) : name, config };
}

const NO_VALUES: ValueSource = () => undefined;

/** The object that a field leads to, and the field that says so, such as `parentIdRef`. */
interface Choice {
  readonly target: ParsedObject;
  readonly by: string;
  readonly output: ReferenceTarget["output"];
}

/** Turns parsed objects into resources, each after those that it refers to. */
export class Translator {
  readonly #directory: Directory<ParsedObject>;
  readonly #options: TranslateOptions;
  readonly #values: ValueSource;
  readonly #reportOf: (object: ParsedObject) => Report;
  readonly #resources = new Map<ParsedObject, Resource | undefined>();
  readonly #outputs = new Map<Address, OutputShape | undefined>();

  constructor(
    directory: Directory<ParsedObject>,
    options: TranslateOptions,
    values = NO_VALUES,
    reportOf = (object: ParsedObject): Report => object.report,
  ) {
    this.#directory = directory;
    this.#options = options;
    this.#values = values;
    this.#reportOf = reportOf;
  }

  resourceOf(object: ParsedObject): Resource | undefined {
    if (!this.#resources.has(object)) {
      // Marked first, so that a cycle of references ends here. The cycle is reported once all are translated.
      this.#resources.set(object, undefined);
      const resource = this.#translate(object);
      this.#resources.set(object, resource?.inputs.length ? this.#bindable(object, resource) : resource);
    }
    return this.#resources.get(object);
  }

  /** Values go through the same checks as the manifest's own text, by translating it again. */
  #bindable(object: ParsedObject, unbound: Resource): Resource {
    const bind = (values: ValueSource): Resource => {
      const errors: string[] = [];
      const reportOf = ({ document }: ParsedObject): Report => ({
        error: (path, message) => errors.push(formatDiagnostic(document.diagnose("error", path, message))),
        warn: () => undefined,
      });
      const bound = new Translator(this.#directory, this.#options, values, reportOf).resourceOf(object);
      if (bound && errors.length === 0) return { ...bound, bind };
      const cause = `a value from another resource does not fit: ${errors.join("; ")}`;
      const inputs = unbound.inputs.map((input) => ({
        ...input,
        value: values(input.from, input.path, input.isOptional),
      }));
      return { ...unbound, inputs, bind, fault: { cause } };
    };
    return { ...unbound, bind };
  }

  /** A composed resource takes its values by being rendered again. Its manifest stays the same, as a template's does. */
  #withValues(object: ParsedObject): ParsedObject {
    const { document, dialect, valid: unbound } = object;
    if (this.#values === NO_VALUES || !document.composed?.inputs.length || !unbound) return object;
    const bound = parseObject(document.composed.withValues(this.#values), dialect, this.#reportOf(object));
    return { ...bound, valid: bound.valid && { ...bound.valid, manifest: unbound.manifest } };
  }

  /** An object with sensitive values is translated twice. The resource has placeholders, and holds the real spec aside. */
  #translate(given: ParsedObject): Resource | undefined {
    const object = this.#withValues(given);
    const reports = pairedReports(this.#reportOf(object));
    const concealed = new InputCollector(object, this.#values, reports.concealed);
    const resource = this.#translateWith(object, concealed);
    if (!resource || !concealed.hasSensitive) return resource;
    const secrets = new SecretCollector(object, this.#options, reports.concealed);
    const revealed = new InputCollector(object, this.#values, reports.revealed, secrets);
    const real = this.#translateWith(object, revealed);
    if (!real) return undefined;
    const specs = object.dialect.readsSecrets ? resource : real;
    return { ...resource, sensitive: secrets.sensitiveInputs(concealed.filled, revealed.filled, specs) };
  }

  #translateWith(object: ParsedObject, collector: InputCollector): Resource | undefined {
    const { address, kind, dialect, document, valid } = object;
    const envelope = valid && collector.envelope(this.#directory, (from, path) => this.checkOutput(from, path));
    if (!valid || !envelope) return undefined;
    const { report, inputs } = collector;
    const { metadata } = envelope;
    const filler = new ReferenceFiller(object, this.#directory, this.#options, collector);
    const forProvider = filler.fill(envelope.spec.forProvider, "forProvider");
    const initProvider = filler.fill(envelope.spec.initProvider, "initProvider");
    const merged = fillGaps(forProvider, initProvider) as object;
    const controls = readControls(envelope, report);
    const { inCluster = false } = this.#options;
    checkConnectionSecret(envelope, inCluster, report);
    const outputs = (): OutputShape | undefined => this.#outputsOf(address);
    const connectionDetails = readConnectionDetails({ envelope, dialect, inCluster, outputs }, report);
    const dependsOn = new Set(this.#namedDependencies(object, report, metadata.annotations?.[DEPENDS_ON]));
    const externalName = metadata.annotations?.[EXTERNAL_NAME] || undefined;
    const parameters = parameterReport(envelope, dialect, report);
    const choose = (field: string): Choice | "invalid" | undefined => {
      const choice = this.#choose(object, parameters, field, referringIn(merged, field));
      if (typeof choice === "object") dependsOn.add(choice.target.address);
      return choice;
    };
    const { key: providerConfig, config } = readProviderConfig(object, envelope, this.#options, report);
    const translation = dialect.translate({
      config,
      configSources: this.#options.configSources,
      namespace: object.namespace,
      forProvider,
      initProvider: initProvider as object | undefined,
      merged,
      externalName,
      objectName: document.composed?.objectName ?? metadata.name,
      address,
      family: dialect.family,
      inCluster,
      mayDelete: controls.policies.delete,
      mayCreate: controls.policies.create,
      report: parameters,
      reportName: (message) => report.error(namePathOf(envelope), message),
      follow: (field) => {
        const choice = choose(field);
        if (typeof choice !== "object") return choice;
        const followed = this.resourceOf(choice.target);
        if (followed) collector.follow(followed, field, parameterPath(envelope, [choice.by]));
        return followed ?? "invalid";
      },
      idOf: (field) => {
        const choice = choose(field);
        if (choice === "invalid") return knownLater();
        if (!choice) return referringIn(merged, field).value;
        return collector.id(choice.target.address, choice.output ?? "id", parameterPath(envelope, [choice.by]));
      },
      secret: (ref, { path, route }) => collector.secret(ref, { path: parameterPath(envelope, path), route }),
    });
    if (!translation) {
      collector.reportSuppressed();
      return undefined;
    }
    const { keptBecause, retryAfter = controls.retryPolicy.retryAfter, ...translated } = translation;
    if ((controls.retryPolicy.retryAfter ?? retryAfter) !== retryAfter)
      parameters.error(["retryAfter"], `differs from the annotation ${RETRY_AFTER}. Keep one of them.`);
    const ownRetryPolicy = retryAfter !== undefined || controls.retryPolicy.maxDelay !== undefined;
    const policies =
      keptBecause && controls.policies.delete
        ? { ...controls.policies, delete: false, keptBecause }
        : controls.policies;
    return {
      address,
      kind,
      manifest: valid.manifest,
      source: document.source,
      providerConfig,
      inputs,
      // A composite resource, whose uid may be an input, is no resource to wait for.
      dependsOn: [...new Set([...dependsOn, ...inputs.flatMap(({ from }) => (this.#directory.get(from) ? from : []))])],
      ...(document.composed && { isUsuallyForeign: true, isFoundByListing: true, fault: document.composed.problem }),
      ...(document.composed?.nameDoubt && { nameDoubt: document.composed.nameDoubt }),
      ...translated,
      ...controls,
      connectionDetails,
      exclusivePaths: readExclusivePaths(envelope, dialect, translated.spec, report),
      retryPolicy: {
        ...controls.retryPolicy,
        retryAfter,
        ...(ownRetryPolicy ? {} : config?.dialect.retryPolicyOf?.(config.spec)),
      },
      policies,
    };
  }

  /** A translation with values has passed this check without them. */
  checkOutput(from: Address, path: string): string | undefined {
    const shape = this.#values === NO_VALUES ? this.#outputsOf(from) : undefined;
    return shape && checkOutput(shape, from, path);
  }

  #outputsOf(from: Address): OutputShape | undefined {
    return cached(this.#outputs, from, () => {
      const source = this.#directory.get(from);
      if (!source?.valid) return undefined;
      const { envelope } = source.valid;
      return source.dialect.outputs?.({
        forProvider: envelope.spec.forProvider,
        config: readProviderConfig(source, envelope, this.#options, SILENT).config,
        mayUpdate: readControls(envelope, SILENT).policies.update,
      });
    });
  }

  #namedDependencies(object: ParsedObject, report: Report, annotation = ""): Address[] {
    return annotation
      .split(/[\s,]+/)
      .filter(Boolean)
      .flatMap((text) => {
        const found = this.#directory.resolve(object, text, "remove this entry");
        if ("error" in found) report.error(["metadata", "annotations", DEPENDS_ON], found.error, "missingTarget");
        return "address" in found ? found.address : [];
      });
  }

  /** The object that a field's reference or selector leads to. */
  #choose(object: ParsedObject, report: Report, field: string, referring: Referring): Choice | "invalid" | undefined {
    const targets = object.dialect.references?.[field];
    if (!targets) throw new Error(`The definition of ${object.kind} lists no reference for ${field}`);
    const wanted = (referring.ref ?? referring.selector)?.kind;
    const kinds = targets.map(({ kind }) => kind).filter((kind) => wanted === undefined || kind.endsWith(`.${wanted}`));
    const found = this.#directory.lookUp(object, kinds, referring);
    if (!found) return undefined;
    const { suffix, matches, missing } = found;
    if (missing !== undefined) report.error([field + suffix], missing, "missingTarget");
    const address = chooseAmong(
      matches,
      () => this.#options.earlierDependencies?.(object.address),
      (message) => report.warn([field + suffix], message),
    );
    if (address === undefined) return missing === undefined ? undefined : "invalid";
    const target = this.#directory.get(address);
    return target && { target, by: field + suffix, output: targets.find(({ kind }) => kind === target.kind)?.output };
  }
}
