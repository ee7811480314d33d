import { type Json, leavesOf } from "../model/json.ts";
import { routesTo } from "../model/routes.ts";
import {
  holdsSecretPlaceholder,
  privateDigest,
  type Revealed,
  type SensitiveInput,
  type SensitiveInputs,
  type SensitiveValue,
  secretPlaceholder,
} from "../model/sensitive.ts";
import { valueAt } from "../model/values.ts";
import { inTheFiles, worded } from "../model/wording.ts";
import { type ConfigSources, describeKey, type KeyRef } from "./config-sources.ts";
import { type FieldPath, formatPath } from "./diagnostic.ts";
import type { Report, SecretPlace, SecretRef } from "./dialect.ts";
import { isNamespaced } from "./envelope.ts";
import type { ParsedObject } from "./parse-object.ts";
import { nameOfPlace, sensitivePlacesIn } from "./secret-fields.ts";

export interface SecretOptions {
  readonly configSources: ConfigSources;
  /** What to do with a `${secret:…}` whose Secret or key is not at hand. By default it is an error. */
  readonly missingSecrets?: "refuse" | "warn" | "accept";
}

/** A Secret's name is not checked, and a bracket would end the placeholder. */
export const placeholderOf = ({ name, key = "*" }: SecretRef): string =>
  secretPlaceholder(`${name}#${key}`.replace(/[()]/g, ""));

/** The sensitive values that one translation of one object takes, from Secrets and from other resources. */
export class SecretCollector {
  readonly #object: ParsedObject;
  readonly #options: SecretOptions;
  readonly #report: Report;
  readonly #secrets: Json[] = [];
  readonly #referenced: { readonly input: SensitiveInput; readonly value: Json }[] = [];
  readonly #missing = new Set<string>();

  constructor(object: ParsedObject, options: SecretOptions, report: Report) {
    this.#report = report;
    this.#object = object;
    this.#options = options;
  }

  /** An object reads only from its own namespace. Undefined if the key is missing, or cannot be used. */
  read({ name, key }: KeyRef, at: FieldPath): string | undefined {
    return this.#readKey({ namespace: this.#object.namespace, name, key }, at);
  }

  /** For a `SecretRef` field, whose path is from the object's root. It gives the placeholder for what it cannot read. */
  readRef(given: SecretRef, { path, route }: SecretPlace): Json {
    const { dialect, namespace: own } = this.#object;
    const ref = { ...given, namespace: isNamespaced(dialect.family) ? own : given.namespace };
    const concealed = placeholderOf(given);
    const found = ref.key === undefined ? this.#readAll(ref, path) : this.#readKey({ ...ref, key: ref.key }, path);
    const field = { changes: [route], outputs: [], privateState: [] };
    this.#referenced.push({ input: { path: formatPath(path.slice(2)), concealed, field }, value: found ?? concealed });
    return found ?? concealed;
  }

  take(output: SensitiveValue): Json {
    const value = output.reveal();
    for (const { keys } of routesTo(output.concealed, holdsSecretPlaceholder, true))
      this.#secrets.push(valueAt(value, keys) ?? value);
    return value;
  }

  /** `concealed` and `real` are the whole object, filled with placeholders and with values. */
  sensitiveInputs(concealed: unknown, real: unknown, translation: Pick<Revealed, "spec" | "initial">): SensitiveInputs {
    const { dialect } = this.#object;
    const places = dialect.readsSecrets ? [] : sensitivePlacesIn(concealed, dialect);
    const { spec, initial } = translation;
    const values = dialect.readsSecrets
      ? this.#secrets
      : [...places.map(({ at }) => valueAt(real, at)), ...this.#referenced.map(({ value }) => value)];
    const revealed = { spec, initial, secrets: this.#secrets, values };
    const inputs = places.map((place) => ({
      path: nameOfPlace(place),
      concealed: leavesOf(place.concealed).join(),
      field: place.field,
    }));
    return {
      inputs: [...inputs, ...this.#referenced.map(({ input }) => input)],
      missing: [...this.#missing],
      version: privateDigest(this.#secrets),
      reveal: () => revealed,
    };
  }

  #readKey(ref: KeyRef & SecretRef, at: FieldPath): string | undefined {
    const { configSources } = this.#options;
    const [text, which] = [configSources.text("Secret", ref), describeKey("Secret", ref)];
    const flaw = configSources.flawIn(ref);
    if (flaw) this.#report.error(at, `${which} ${flaw}`);
    else if (text !== undefined) this.#secrets.push(text);
    else this.#reportMissing(which, ref, at);
    return flaw ? undefined : text;
  }

  #readAll(ref: SecretRef, at: FieldPath): Json | undefined {
    const keys = this.#options.configSources.keysOf(ref);
    if (keys) return Object.fromEntries(keys.map((key) => [key, this.#readKey({ ...ref, key }, at) ?? ""]));
    this.#reportMissing(`the Secret ${ref.namespace ? `${ref.namespace}/` : ""}${ref.name}`, { ...ref, key: "" }, at);
    return undefined;
  }

  #reportMissing(which: string, ref: KeyRef & SecretRef, at: FieldPath): void {
    const { configSources, missingSecrets = "refuse" } = this.#options;
    const { document, namespace } = this.#object;
    this.#missing.add(which);
    const remedy = configSources.remedyForMissing(ref, ref.namespace === namespace ? undefined : "that namespace");
    const message = document.isFromProgram
      ? "secret() was given no value. Set the variable that it comes from."
      : [`${which} is not ${inTheFiles()}.`, ref.ifMissing, remedy].filter(Boolean).join(" ");
    const orPlan = worded({ cli: " To plan without it, pass --allow-missing-secrets.", watch: "", cluster: "" });
    if (missingSecrets === "refuse") this.#report.error(at, message + orPlan, "missingTarget");
    if (missingSecrets === "warn") this.#report.warn(at, message);
  }
}

/** The start of a message that says what a field takes. The rest may quote the value, or hint at it. */
const EXPECTATION = /^(expected [^"]*?)(?=, but found )|^(must|may|a tag value may) [\w ]*$|^is not JSON/;

/**
 * The reports for an object's two translations. The one with the real values adds only the errors that the one with
 * placeholders did not have, and says no more of those than what the field takes.
 */
export function pairedReports(report: Report): { readonly concealed: Report; readonly revealed: Report } {
  const reported = new Set<string>();
  const error: Report["error"] = (path, message, reason) => {
    reported.add(formatPath(path));
    report.error(path, message, reason);
  };
  const revealed: Report = {
    warn: () => undefined,
    error: (path, message) => {
      if (reported.has(formatPath(path))) return;
      const [expected] = EXPECTATION.exec(message) ?? [];
      report.error(
        path,
        `the sensitive value does not fit this field${expected ? `: ${expected}` : ""}. Correct it at its source.`,
      );
    },
  };
  return { concealed: { error, warn: report.warn }, revealed };
}
