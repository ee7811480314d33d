import { isObject, type Json, leavesOf } from "../../../model/json.ts";
import { printedFormsOf } from "../../../model/redaction/printed-forms.ts";
import { SHORTEST, TextSet } from "../../../model/redaction/text-set.ts";
import { SENSITIVE } from "../../../model/sensitive.ts";
import { INSTANCE_KEY, withoutKeys } from "../state/state-file.ts";
import { URL_USER, valuesIn } from "./secret-values.ts";

/** A value that is computed from a secret gives part of it away if the two share this many characters in a row. */
const SHARED_RUN = 6;

/** OpenTofu wraps and indents what it prints. */
const unwrapped = (text: string): string => text.replace(/\s+/g, " ");

/** A command's output is reported a line at a time. Anything shorter than `SHORTEST` would match all over a message. */
function partsOf(value: string): string[] {
  const parts = new Set([value, ...value.split(/[\r\n]+/)].map((part) => part.trim()));
  return [...parts].filter((part) => part.length >= SHORTEST && !/^(true|false|null)$/.test(part));
}

function runsOf(text: string): string[] {
  const lower = text.toLowerCase();
  return Array.from({ length: lower.length - SHARED_RUN + 1 }, (_, at) => lower.slice(at, at + SHARED_RUN));
}

function textsOf(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return leavesOf(value);
  return [...(isObject(value) ? Object.keys(value) : []), ...Object.values(value).flatMap(textsOf)];
}

export function withoutUrlCredentials(text: string): string {
  return text.replace(URL_USER, (user) => (user === "git" ? user : SENSITIVE));
}

/** Keeps what came from a Secret, or is marked sensitive, out of all that is shown. */
export class Scrubber {
  /** The references, such as `aws_db_instance.main.password`, whose values are computed from a secret. */
  readonly derived = new Set<string>();
  /** Those that were at an earlier apply. The state may still hold a secret there that has since been rotated. */
  readonly formerlyDerived = new Set<string>();
  readonly #secrets = new TextSet();
  /** Those that came from a Secret or a credentials file, and not from what the module marks. */
  readonly #given = new TextSet();
  readonly #givenValues = new Set<string>();
  /** The given texts that are whole files. Their keys are no secret. */
  readonly #files = new Set<string>();
  readonly #added = new Set<string>();
  #givenRuns: ReadonlySet<string> | undefined;

  /** Whether the Workspace takes anything from a Secret or a credentials file, or did at its last apply. */
  get hasSecrets(): boolean {
    return this.#givenValues.size > 0 || this.formerlyDerived.size > 0;
  }

  /** Takes a whole file too: a tool may quote any one line or value of it. */
  addText(text: string): void {
    if (/["\n]/.test(text)) this.#files.add(text);
    for (const value of valuesIn(text)) this.addGiven(value);
  }

  /** Takes a value that needs no decoding. */
  addGiven(value: unknown): void {
    for (const leaf of leavesOf(value)) {
      if (this.#givenValues.has(leaf) || leaf === "") continue;
      this.#givenValues.add(leaf);
      this.#givenRuns = undefined;
      this.#add(leaf, [this.#secrets, this.#given]);
    }
  }

  /** Takes the strings of a value that is to be blanked, but withholds no output. */
  addValue(value: unknown): void {
    if (typeof value === "object" && value !== null) for (const member of Object.values(value)) this.addValue(member);
    if (typeof value !== "string" || this.#added.has(value)) return;
    this.#added.add(value);
    this.#add(value, [this.#secrets]);
  }

  isDerived(reference: string): boolean {
    return this.derived.has(reference) || this.formerlyDerived.has(reference);
  }

  holdsGivenSecret(value: unknown): boolean {
    return textsOf(value).some((text) => this.#given.rangesIn(unwrapped(text)).length > 0);
  }

  /** Other resources take outputs, so one that is computed from a secret is withheld only if it shows some of its text. */
  revealsSecret(output: string, value: unknown): boolean {
    if (this.holdsGivenSecret(value)) return true;
    if (!this.derived.has(`output.${output}`)) return false;
    return textsOf(value).some((text) => (this.#givenValues.has(text) && !/^\d+$/.test(text)) || this.#showsPart(text));
  }

  /** For a message that the module has composed. Each word that shows part of a secret is left out too. */
  scrubParts(text: string): string {
    return this.scrub(text).replace(/\S+/g, (word) => (this.#showsPart(word) ? SENSITIVE : word));
  }

  readonly scrub = (text: string): string => {
    const flat = unwrapped(text);
    const blanked = this.#secrets.replaceIn(flat, SENSITIVE);
    return withoutUrlCredentials(blanked === flat ? text : blanked);
  };

  /** Only the keys of an address are values. The rest is the module's own text. */
  scrubAddress(address: string): string {
    return address.replace(INSTANCE_KEY, (key: string, at: number) =>
      this.isDerived(`${withoutKeys(address.slice(0, at))}.for_each`) || this.scrub(key) !== key
        ? `["${SENSITIVE}"]`
        : key,
    );
  }

  /** A value that holds a secret is left out whole. */
  scrubValue(value: string | number | boolean): Json {
    return this.scrub(String(value)) === String(value) ? value : SENSITIVE;
  }

  #showsPart(text: string): boolean {
    this.#givenRuns ??= new Set(
      [...this.#givenValues].flatMap((given) => (this.#files.has(given) ? [] : runsOf(given))),
    );
    return runsOf(text).some((run) => this.#givenRuns?.has(run));
  }

  #add(value: string, sets: readonly TextSet[]): void {
    for (const part of partsOf(value))
      for (const form of printedFormsOf(part)) for (const set of sets) set.add(unwrapped(form));
  }
}
