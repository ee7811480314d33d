import { canonicalJson, digestOf, isObject, type Json, type JsonObject, leavesOf } from "../../model/json.ts";
import { documentIn } from "../../model/json-text.ts";
import { DISTINCTIVE, printedFormsOf, shortestFormOf } from "../../model/redaction/printed-forms.ts";
import { Redactor } from "../../model/redaction/redactor.ts";
import { TextSet } from "../../model/redaction/text-set.ts";
import { routesTo } from "../../model/routes.ts";
import {
  type Digests,
  holdsSecretPlaceholder,
  type Route,
  SENSITIVE,
  type SensitiveField,
  type SensitiveInputs,
  type Sensitivity,
  saltedDigest,
  WRITE_ONLY,
} from "../../model/sensitive.ts";
import type { Change } from "../../model/step.ts";
import { concealedAt, labelsIn, meetingOf, replaceAt, valuesAt } from "./routes.ts";
import { distinctFields } from "./sensitivity.ts";

/** The start of an ARN, up to the word for its type. AWS chose those words, even if a weak password is one of them. */
const ARN_START = /\barn:[\w-]+:[\w-]+:([\w-]*:\d{12}:[a-z]+[:/])?/g;

/** A copy with `change` applied to each scalar, and without the keys that `keeps` refuses. */
function mapLeaves(value: Json, change: (leaf: Json) => Json, keeps: (key: string) => boolean = () => true): Json {
  if (Array.isArray(value)) return value.map((member: Json) => mapLeaves(member, change, keeps));
  if (!isObject(value)) return change(value);
  const members = Object.entries(value as JsonObject).filter(([key]) => keeps(key));
  return Object.fromEntries(
    members.map(([key, member]) => [key, member === undefined ? member : mapLeaves(member, change, keeps)]),
  );
}

function membersNamed(value: Json | undefined, key: string): Json[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([name, member]) =>
    name === key ? [member ?? null] : membersNamed(member, key),
  );
}

const comparable = (value: Json): string =>
  typeof value === "object" || documentIn(value) ? canonicalJson(documentIn(value) ?? value) : String(value);

/** A kind may give a text the type that its API asks for. */
function readingsOf(value: Json): Json[] {
  if (typeof value !== "string") return [value, JSON.stringify(value)];
  const isNumber = value.trim() !== "" && Number.isFinite(Number(value));
  const flag = /^(true|false)$/i.test(value) ? value.toLowerCase() === "true" : undefined;
  return [value, documentIn(value) ?? flag ?? (isNumber ? Number(value) : value)];
}

/**
 * Takes one resource's sensitive values out of what its kind reports. It finds a value by its route, whatever it is now,
 * and by its text, wherever else that has got to.
 */
export class Concealer implements Digests {
  readonly #salt: string;
  readonly #declared: readonly SensitiveField[];
  #fields: readonly SensitiveField[];
  /** The declared values, where they are at hand. */
  readonly #values: readonly Json[];
  /** The routes of those that are JSON documents, whose own keys must not get into paths. */
  readonly #documents: readonly Route[];
  readonly #spec: Json;
  readonly #publicText: string;
  readonly #distinctive = new TextSet();
  readonly #messages = new Redactor((text) => this.#publicText.includes(text));

  /** `spec` has placeholders, so it is no secret. Nor is anything in `known`. */
  constructor({ salt, fields }: Sensitivity, given: SensitiveInputs | undefined, spec: unknown, known: unknown) {
    const { values = [], secrets = [] } = given?.reveal() ?? {};
    const inputs = (given?.inputs ?? []).map(({ field }, at) => ({ field, value: values[at] ?? null }));
    this.#salt = salt;
    this.#fields = fields;
    this.#declared = inputs.map(({ field }) => field);
    this.#values = inputs.flatMap(({ value }) => (value === null || holdsSecretPlaceholder(value) ? [] : [value]));
    this.#documents = inputs.flatMap(({ field, value }) =>
      typeof value === "object" || documentIn(value) ? field.changes : [],
    );
    this.#spec = (spec ?? null) as Json;
    this.#publicText = [JSON.stringify(this.#spec), ...leavesOf([spec, known]), SENSITIVE, WRITE_ONLY].join("\n");
    for (const secret of leavesOf(secrets)) this.addSecret(secret);
  }

  addSecret(text: string): void {
    this.#messages.add(text);
    if (text.trim().length < DISTINCTIVE || this.#publicText.includes(text)) return;
    this.#distinctive.defer(shortestFormOf(text.trim()), () => {
      for (const form of printedFormsOf(text.trim())) if (!this.#publicText.includes(form)) this.#distinctive.add(form);
    });
  }

  text(message: string): string {
    return this.#messages.redact(message, SENSITIVE);
  }

  /** For a value whose routes are not known. */
  value(value: Json): Json {
    return mapLeaves(value, (leaf) => (this.#holdsSecret(leaf) ? SENSITIVE : leaf));
  }

  /**
   * The outputs as they may be shown, and the fields that the record must go on remembering. The values that it finds are
   * secrets from then on, since a message may quote a live value.
   */
  outputs(live: JsonObject, marked: readonly Route[]): { shown: JsonObject; fields: SensitiveField[] } {
    const known = [...marked, ...this.#routes("outputs")];
    for (const secret of leavesOf(valuesAt(live, known))) this.addSecret(secret);
    const byRoute = replaceAt(live, known, () => SENSITIVE);
    // After a rotation, or with no manifest, the route is all that is left to find such a copy by.
    const copies = routesTo(byRoute, (leaf) => this.#holdsSecret(leaf), true).map(({ route }) => route);
    const found = copies.map((route): SensitiveField => ({ changes: [], outputs: [route], privateState: [] }));
    const inUse = this.#fields.filter((field) => this.#isInUse(field, live));
    this.#fields = distinctFields(this.#fields, found);
    return {
      shown: replaceAt(byRoute, copies, () => SENSITIVE) as JsonObject,
      fields: distinctFields(inUse, this.#declared, found),
    };
  }

  change(change: Change): Change {
    const byRoute = concealedAt(change, this.#routes("changes"));
    const to = this.value(byRoute.to);
    const from = to === SENSITIVE && change.from !== null ? SENSITIVE : this.value(byRoute.from);
    return { ...change, path: this.path(change.path), from, to };
  }

  /** A path that leads into a sensitive document ends where that begins. */
  path(path: string): string {
    const meetings = this.#documents.map((route) => meetingOf(route, path));
    return meetings.find((meeting) => meeting?.rest.length === 0)?.shared ?? path;
  }

  /** Whether a path names a member of a list by a sensitive value. */
  isNamedBySecret(path: string): boolean {
    const isSecret = (name: string): boolean =>
      this.#values.some((value) => String(value) === name) &&
      !JSON.stringify(this.#spec).includes(JSON.stringify(name));
    return labelsIn(this.path(path)).some((label) => [label, ...label.split("|")].some(isSecret));
  }

  /** The private state as it may be stored. A declared value becomes its salted digest, which `restored` undoes. */
  stored(privateState: Json): Json {
    const byRoute = replaceAt(privateState, this.#routes("privateState"), (value) => this.#tokenOf(value));
    const conceal = (leaf: Json): Json => {
      if (!this.#holdsSecret(leaf)) return leaf;
      return this.#values.includes(leaf) ? this.#tokenOf(leaf) : this.#distinctive.replaceIn(String(leaf), SENSITIVE);
    };
    return mapLeaves(byRoute, conceal, (key) => this.path(key) === key && !this.isNamedBySecret(key));
  }

  /** A value that has since been rotated stays a digest, which differs from the new value as the old one did. */
  restored(privateState: Json): Json {
    const values = new Map<Json, Json>(this.#values.flatMap(readingsOf).map((value) => [this.#tokenOf(value), value]));
    return mapLeaves(privateState, (leaf) => values.get(leaf) ?? leaf);
  }

  isSensitive(path: string): boolean {
    return this.#routes("changes").some((route) => meetingOf(route, path));
  }

  of(value: unknown, path = ""): string {
    return this.isSensitive(path) ? saltedDigest(this.#salt, value) : digestOf(value);
  }

  matches(digest: unknown, value: unknown): boolean {
    return digest === digestOf(value) || digest === saltedDigest(this.#salt, value);
  }

  #tokenOf(value: Json): Json {
    const isToken = typeof value === "string" && value.startsWith("(sensitive: ");
    return isToken ? value : `(sensitive: ${saltedDigest(this.#salt, value)})`;
  }

  #routes(of: keyof SensitiveField): Route[] {
    return this.#fields.flatMap((field) => field[of]);
  }

  #holdsSecret(leaf: Json): boolean {
    const text = String(leaf ?? "");
    const found = this.#distinctive.rangesIn(text).map((range) => text.slice(...range));
    if (found.length === 0) return false;
    const areWords = found.every((one) => /^[a-z]+$/.test(one));
    return !areWords || this.#distinctive.rangesIn(text.replace(ARN_START, " ")).length > 0;
  }

  /** Whether it has a live value that the manifest does not now give in the open, under the same key. */
  #isInUse({ outputs }: SensitiveField, live: JsonObject): boolean {
    return outputs.some((route) => {
      const key = route.findLast((step) => typeof step === "string") ?? "";
      const declared = new Set(membersNamed(this.#spec, key).map(comparable));
      return valuesAt(live, [route]).some((value) => value !== WRITE_ONLY && !declared.has(comparable(value)));
    });
  }
}
