import { type Json, leavesOf } from "../model/json.ts";
import { routesTo } from "../model/routes.ts";
import {
  holdsSecretPlaceholder,
  privateDigest,
  type Revealed,
  type SensitiveInputs,
  type SensitiveValue,
} from "../model/sensitive.ts";
import { valueAt } from "../model/values.ts";
import { inTheFiles, worded } from "../model/wording.ts";
import { type ConfigSources, describeKey, type KeyRef } from "./config-sources.ts";
import { type FieldPath, formatPath } from "./diagnostic.ts";
import type { Report } from "./dialect.ts";
import type { ParsedObject } from "./parse-object.ts";
import { nameOfPlace, sensitivePlacesIn } from "./secret-fields.ts";

export interface SecretOptions {
  readonly configSources: ConfigSources;
  /** What to do with a `${secret:…}` whose Secret or key is not at hand. By default it is an error. */
  readonly missingSecrets?: "refuse" | "warn" | "accept";
}

/** The sensitive values that one translation of one object takes, from Secrets and from other resources. */
export class SecretCollector {
  readonly #object: ParsedObject;
  readonly #options: SecretOptions;
  readonly #report: Report;
  readonly #secrets: Json[] = [];
  readonly #missing = new Set<string>();

  constructor(object: ParsedObject, options: SecretOptions, report: Report) {
    this.#report = report;
    this.#object = object;
    this.#options = options;
  }

  /** An object reads only from its own namespace. Undefined if the key is missing, or cannot be used. */
  read({ name, key }: KeyRef, at: FieldPath): string | undefined {
    const report = this.#report;
    const { configSources, missingSecrets = "refuse" } = this.#options;
    const ref = { namespace: this.#object.namespace, name, key };
    const [text, which] = [configSources.text("Secret", ref), describeKey("Secret", ref)];
    const flaw = configSources.flawIn(ref);
    if (flaw) report.error(at, `${which} ${flaw}`);
    else if (text !== undefined) this.#secrets.push(text);
    else {
      this.#missing.add(which);
      const message = this.#object.document.isFromProgram
        ? "secret() was given no value. Set the variable that it comes from."
        : `${which} is not ${inTheFiles()}. ${configSources.remedyForMissing(ref)}`;
      const orPlan = worded({ cli: " To plan without it, pass --allow-missing-secrets.", watch: "", cluster: "" });
      if (missingSecrets === "refuse") report.error(at, message + orPlan);
      if (missingSecrets === "warn") report.warn(at, message);
    }
    return flaw ? undefined : text;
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
    const values = dialect.readsSecrets ? this.#secrets : places.map(({ at }) => valueAt(real, at));
    const revealed = { spec, initial, secrets: this.#secrets, values };
    return {
      inputs: places.map((place) => ({
        path: nameOfPlace(place),
        concealed: leavesOf(place.concealed).join(),
        field: place.field,
      })),
      missing: [...this.#missing],
      version: privateDigest(this.#secrets),
      reveal: () => revealed,
    };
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
  const error: Report["error"] = (path, message) => {
    reported.add(formatPath(path));
    report.error(path, message);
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
