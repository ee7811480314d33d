import { asText, isObject, mappingIn } from "../model/json.ts";

/** A field that may refer to an object of a kind that evenkeel skips. */
export interface ForeignField {
  readonly field: string;
  readonly group: RegExp;
  readonly kind: string;
  /** Where the value is in that object's `status.atProvider`. */
  readonly from: string;
}

interface Exported {
  readonly rule: ForeignField;
  readonly metadata: Record<string, unknown>;
  readonly value: string | undefined;
}

/** What skipped objects say of themselves, as in the output of `kubectl get`. */
export class ForeignValues {
  readonly #rules: readonly ForeignField[];
  readonly #objects: Exported[] = [];

  constructor(rules: readonly ForeignField[]) {
    this.#rules = rules;
  }

  add(object: unknown): void {
    const { kind, apiVersion } = isObject(object) ? object : { kind: undefined, apiVersion: undefined };
    for (const rule of this.#rules.filter((other) => other.kind === kind && other.group.test(asText(apiVersion)))) {
      const value = mappingIn(mappingIn(object, "status"), "atProvider")[rule.from];
      this.#objects.push({
        rule,
        metadata: mappingIn(object, "metadata"),
        value: typeof value === "string" ? value : undefined,
      });
    }
  }

  /** A copy of parameters in which each such field has the value that its reference or selector leads to, if any. */
  fill<T>(parameters: T, namespace: string | undefined): T {
    if (this.#objects.length === 0) return parameters;
    if (Array.isArray(parameters)) return parameters.map((entry) => this.fill(entry, namespace)) as T;
    if (!isObject(parameters)) return parameters;
    const filled = Object.fromEntries(
      Object.entries(parameters).map(([key, inner]) => [key, this.fill(inner, namespace)]),
    );
    for (const rule of this.#rules) {
      const value = filled[rule.field] ?? this.#follow(rule, parameters, namespace);
      if (value !== undefined) filled[rule.field] = value;
    }
    return filled as T;
  }

  /** A selector with several matches gives nothing: guessing a key is worse than leaving it unverified. */
  #follow(rule: ForeignField, holder: Record<string, unknown>, own: string | undefined): string | undefined {
    const [ref, selector] = [holder[`${rule.field}Ref`], holder[`${rule.field}Selector`]];
    const wanted = ref ?? selector;
    if (!isObject(wanted)) return undefined;
    const labels = Object.entries(mappingIn(wanted, "matchLabels"));
    const [only, ...others] = this.#objects.filter(
      ({ rule: other, metadata }) =>
        other === rule &&
        (metadata.namespace === undefined || metadata.namespace === (wanted.namespace ?? own)) &&
        (ref
          ? metadata.name === wanted.name
          : labels.every(([key, value]) => mappingIn(metadata, "labels")[key] === value)),
    );
    return others.length === 0 ? only?.value : undefined;
  }
}
