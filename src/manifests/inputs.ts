import type { Address } from "../model/address.ts";
import type { Json } from "../model/json.ts";
import type { Resource } from "../model/resource.ts";
import { SensitiveValue } from "../model/sensitive.ts";
import { type Input, isKnown, type ValueSource } from "../model/values.ts";
import { EXTERNAL_NAME } from "./annotations.ts";
import { checkFilled, NEEDED_AT_ONCE, PathSet, withValues } from "./check-filled.ts";
import { type FieldPath, formatDiagnostic, formatPath } from "./diagnostic.ts";
import type { Report, SecretPlace, SecretRef } from "./dialect.ts";
import { type Envelope, objectSchemaOf } from "./envelope.ts";
import { checkSize } from "./object-size.ts";
import type { ParsedObject } from "./parse-object.ts";
import type { Directory } from "./references.ts";
import { refusalOfSecret } from "./secret-fields.ts";
import { placeholderOf, type SecretCollector } from "./secrets.ts";
import { fill, isSecretSlot, placeholderFor } from "./templates.ts";

/** Why a resource can never have an output, if that is known. */
type OutputCheck = (from: Address, path: string) => string | undefined;

const EXTERNAL_NAME_FIELD = formatPath([EXTERNAL_NAME]);

/** It is made outside the class, so that a resource does not keep its whole translation in memory. */
function errorFormatter({ document }: ParsedObject, at: FieldPath): Input["formatError"] {
  return (message) => formatDiagnostic(document.diagnose("error", at, message));
}

/** The values that one translation of one object takes from other resources. */
export class InputCollector {
  readonly inputs: Input[] = [];
  /** Suppresses errors and warnings about a value that is not known yet. */
  readonly report: Report;
  readonly #object: ParsedObject;
  readonly #secrets: SecretCollector | undefined;
  readonly #values: ValueSource;
  readonly #unfilteredReport: Report;
  readonly #unknown = new PathSet();
  readonly #suppressed: FieldPath[] = [];
  readonly #followed = new Set<Address>();

  #fillings: { readonly at: FieldPath; readonly value: Json }[] = [];
  #hasSensitive = false;

  /** Without `secrets`, each sensitive value gets a placeholder. */
  constructor(object: ParsedObject, values: ValueSource, report: Report, secrets?: SecretCollector) {
    this.#secrets = secrets;
    this.#object = object;
    this.#values = values;
    this.#unfilteredReport = report;
    const isPremature = (path: FieldPath, message: string): boolean =>
      !this.#unknown.isEmpty && (!isKnown(message) || this.#unknown.covers(path));
    for (const { at, ...input } of object.document.composed?.inputs ?? []) {
      const field = at[0] === "metadata" ? EXTERNAL_NAME_FIELD : formatPath(at.slice(2));
      this.inputs.push({ ...input, field, formatError: errorFormatter(object, at) });
    }
    if (!isKnown(object.document.composed?.objectName)) this.#unknown.add(["metadata", "name"]);
    this.report = {
      error: (path, message, reason) =>
        isPremature(path, message) ? this.#suppressed.push(path) : report.error(path, message, reason),
      warn: (path, message) => isPremature(path, message) || report.warn(path, message),
    };
  }

  /** Whether it has met a secret, or a sensitive output. */
  get hasSensitive(): boolean {
    return this.#hasSensitive;
  }

  /** The object as `envelope` has filled it, before its schema is applied. */
  get filled(): unknown {
    return withValues(this.#object.document.value, this.#fillings);
  }

  /** The object with its templates filled. Undefined after an error. */
  envelope(directory: Directory, checkOutput: OutputCheck): Envelope | undefined {
    const { templates, dialect, document, valid } = this.#object;
    if (templates.length === 0) return valid?.envelope;
    let resolved = true;
    const fillings = templates.map((template) => {
      const { at } = template;
      let takesSensitive = false;
      const lookUp: Parameters<typeof fill>[1] = ({ target, path }, escaped) => {
        const found = directory.resolve(this.#object, target, "give the value itself");
        const error = "address" in found ? checkOutput(found.address, path) : found.error;
        if (error === undefined && "address" in found) {
          const taken = this.#take(found.address, path, at);
          if (!(taken instanceof SensitiveValue)) return taken;
          takesSensitive = true;
          return escaped(this.#secrets ? this.#secrets.take(taken) : taken.concealed);
        }
        this.#unfilteredReport.error(at, error ?? "", "address" in found ? undefined : "missingTarget");
        resolved = false;
        return undefined;
      };
      const value = fill(template, lookUp, ({ name, key }) => this.#secrets?.read({ name, key }, at));
      const refusal = takesSensitive && !this.#secrets && refusalOfSecret(dialect, at, value);
      if (refusal) this.#unfilteredReport.error(at, `takes a sensitive output, and ${refusal}`);
      resolved &&= !refusal;
      this.#hasSensitive ||= takesSensitive || template.parts.some(isSecretSlot);
      if (!isKnown(value)) this.#unknown.add(at);
      return { at, value };
    });
    this.#fillings = fillings;
    if (this.#hasSensitive && !resolved) return undefined;
    const excess = checkSize(fillings);
    if (excess) {
      this.#unfilteredReport.error(excess.path, excess.message);
      return undefined;
    }
    const checked = checkFilled(objectSchemaOf(dialect), document.value, fillings);
    if ("data" in checked) return resolved ? checked.data : undefined;
    for (const { path, message, reason } of checked.errors) this.#unfilteredReport.error(path, message, reason);
    return undefined;
  }

  /** What a `SecretRef` field names, or its placeholder. */
  secret(ref: SecretRef, place: SecretPlace): Json {
    this.#hasSensitive = true;
    return this.#secrets?.readRef(ref, place) ?? placeholderOf(ref);
  }

  /** An id that AWS chose, or its placeholder. */
  id(from: Address, path: string, at: FieldPath): string {
    const value = this.#take(from, path, at);
    const isSensitive = value instanceof SensitiveValue;
    if (isSensitive) this.#unfilteredReport.error(at, `the ${path} of ${from} is sensitive. Give the value itself.`);
    if (value !== undefined && !isSensitive) return String(value);
    this.#unknown.add(at);
    return placeholderFor({ target: from, path });
  }

  /**
   * For the reference or selector `at`, which copies `field` from another manifest. What that one takes from others, this
   * one takes too, and the copy is not known for as long as the original is not.
   */
  follow({ address, inputs }: Resource, field: string, at: FieldPath): void {
    const isCopied = (input: Input): boolean => input.field === field || input.field === EXTERNAL_NAME_FIELD;
    if (inputs.some((input) => input.value === undefined && isCopied(input))) this.#unknown.add(at);
    if (this.#followed.has(address)) return;
    this.#followed.add(address);
    for (const input of inputs) this.inputs.push({ ...input, field: `${input.field} of ${address}` });
  }

  /** For when the translation could not do without a value that is not known yet. */
  reportSuppressed(): void {
    for (const path of this.#suppressed) this.#unfilteredReport.error(path, NEEDED_AT_ONCE, "neededAtOnce");
  }

  #take(from: Address, path: string, at: FieldPath): Input["value"] {
    const value = this.#values(from, path);
    this.inputs.push({
      from,
      path,
      field: formatPath(at.slice(2)),
      value,
      formatError: errorFormatter(this.#object, at),
    });
    return value;
  }
}
