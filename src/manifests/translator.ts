import type { Address } from "../model/address.ts";
import { isObject } from "../model/json.ts";
import type { Resource } from "../model/resource.ts";
import { DEPENDS_ON, EXTERNAL_NAME } from "./annotations.ts";
import { readControls } from "./controls.ts";
import type { FieldPath } from "./diagnostic.ts";
import type { Declaration, Report } from "./dialect.ts";
import type { Envelope } from "./envelope.ts";
import { fillGaps } from "./init-provider.ts";
import type { ParsedObject } from "./parse-object.ts";
import { Directory } from "./references.ts";

export interface TranslateOptions {
  /** What to do with a `providerConfigRef` other than `default`, whose credentials cannot be honoured. */
  readonly otherProviderConfigs: "refuse" | "warn" | "accept";
  /** What an object depended on at the last run, so that a selector with several matches keeps its choice. */
  earlierDependencies?(address: Address): readonly Address[];
}

function readProviderConfig({ spec }: Envelope, { otherProviderConfigs }: TranslateOptions, report: Report): string {
  const field = spec.providerRef ? "providerRef" : "providerConfigRef";
  const name = spec[field]?.name ?? "default";
  if (name !== "default" && otherProviderConfigs !== "accept") {
    const message =
      `"${name}" is not supported: ProviderConfigs are not read, and other credentials might reach the wrong account. ` +
      'Use "default" with --profile, or try it with --sandbox';
    report[otherProviderConfigs === "refuse" ? "error" : "warn"](["spec", field, "name"], message);
  }
  return name;
}

/** Takes paths below `forProvider`, and points at `initProvider` for a field that only it has. */
function parameterReport({ spec }: Envelope, report: Report): Report {
  const step = (inner: unknown, key: string | number): unknown =>
    isObject(inner) || Array.isArray(inner) ? Reflect.get(inner, key) : undefined;
  const whole = (path: FieldPath): FieldPath => {
    const has = (block: unknown): boolean => path.reduce(step, block) !== undefined;
    return ["spec", !has(spec.forProvider) && has(spec.initProvider) ? "initProvider" : "forProvider", ...path];
  };
  return {
    error: (path, message) => report.error(whole(path), message),
    warn: (path, message) => report.warn(whole(path), message),
  };
}

/** Turns parsed objects into resources, each after those that it refers to. */
export class Translator {
  readonly #objects: ReadonlyMap<Address, ParsedObject>;
  readonly #options: TranslateOptions;
  readonly #directory = new Directory();
  readonly #resources = new Map<ParsedObject, Resource | undefined>();

  constructor(objects: ReadonlyMap<Address, ParsedObject>, options: TranslateOptions) {
    this.#objects = objects;
    this.#options = options;
    for (const object of objects.values()) this.#directory.add(object);
  }

  resourceOf(object: ParsedObject): Resource | undefined {
    if (!this.#resources.has(object)) {
      // Marked first, so that references which go round end here. The cycle is reported once all are translated.
      this.#resources.set(object, undefined);
      this.#resources.set(object, this.#translate(object));
    }
    return this.#resources.get(object);
  }

  #translate(object: ParsedObject): Resource | undefined {
    const { address, kind, dialect, document, report, valid } = object;
    if (!valid) return undefined;
    const { envelope, manifest } = valid;
    const { metadata, spec } = envelope;
    const controls = readControls(envelope, report);
    const dependsOn = new Set(this.#namedDependencies(object, metadata.annotations?.[DEPENDS_ON]));
    const externalName = metadata.annotations?.[EXTERNAL_NAME] || undefined;
    const parameters = parameterReport(envelope, report);
    const translation = dialect.translate({
      forProvider: spec.forProvider,
      merged: fillGaps(spec.forProvider, spec.initProvider),
      externalName,
      objectName: metadata.name,
      address,
      family: dialect.family,
      mayCreate: controls.policies.create,
      report: parameters,
      reportName: (message) =>
        report.error(externalName ? ["metadata", "annotations", EXTERNAL_NAME] : ["metadata", "name"], message),
      follow: this.#follower(object, parameters, dependsOn),
    });
    const providerConfig = readProviderConfig(envelope, this.#options, report);
    if (!translation) return undefined;
    const { keeps, ...translated } = translation;
    const policies = keeps ? { ...controls.policies, delete: false } : controls.policies;
    return {
      address,
      kind,
      manifest,
      source: document.source,
      providerConfig,
      dependsOn: [...dependsOn],
      ...translated,
      ...controls,
      policies,
    };
  }

  #namedDependencies(object: ParsedObject, annotation = ""): Address[] {
    return annotation
      .split(/[\s,]+/)
      .filter(Boolean)
      .flatMap((text) => {
        const found = this.#directory.resolve(object, text);
        if ("error" in found) object.report.error(["metadata", "annotations", DEPENDS_ON], found.error);
        return "address" in found ? found.address : [];
      });
  }

  #follower(object: ParsedObject, report: Report, dependsOn: Set<Address>): Declaration<unknown>["follow"] {
    return (field, kind, referring) => {
      const found = this.#directory.lookUp(object, kind, referring);
      if (!found) return undefined;
      const { suffix, matches, missing } = found;
      if (missing !== undefined) report.error([field + suffix], missing);
      const earlier = matches.length > 1 ? this.#options.earlierDependencies?.(object.address) : undefined;
      const address = matches.find((match) => earlier?.includes(match)) ?? matches[0];
      if (address === undefined) return missing === undefined ? undefined : "invalid";
      if (matches.length > 1) report.warn([field + suffix], `matches ${matches.join(", ")}. It takes ${address}.`);
      dependsOn.add(address);
      const target = this.#objects.get(address);
      return (target && this.resourceOf(target)) ?? "invalid";
    };
  }
}
