import { isObject, type Json } from "../../model/json.ts";

export const SENSITIVE = "(sensitive)";

/** Anything shorter would match all over a message, and hide nothing worth hiding. */
const SHORTEST = 4;
const ASSIGNED = /[=:][ \t]*(?:"((?:[^"\\\n]|\\.)*)"|([^\s"{[]\S*)[ \t]*$)/gm;
/** A quoted text that is no key, such as a member of a list. */
const QUOTED = /"((?:[^"\\\n]|\\.)*)"(\s*[:=])?/g;
const URL_PASSWORD = /(?<=:\/\/)[^/\s@]+(?=@)/g;

/** Keeps what came from a Secret, or is marked sensitive, out of all that is shown. */
export class Scrubber {
  readonly #secrets = new Set<string>();
  /** Those that came from a Secret or a credential, and not from what the module marks. */
  readonly #given = new Set<string>();

  /** Takes a whole file too: a tool may quote any one line or value of it. */
  addText(text: string): void {
    const values = [...text.matchAll(ASSIGNED)].map(([, quoted, bare]) => quoted ?? bare ?? "");
    const lines = text.split("\n").filter((line) => line.trim().length >= 16);
    const quoted = [...text.matchAll(QUOTED)].flatMap(([, inner = "", isKey]) => (isKey ? [] : inner));
    for (const part of [text, ...lines, ...values, ...quoted].map((raw) => raw.trim())) {
      if (part.length < SHORTEST || /^(true|false|null)$/.test(part)) continue;
      this.addValue(part);
      this.#given.add(JSON.stringify(part).slice(1, -1));
    }
  }

  holdsGivenSecret(value: Json): boolean {
    const text = JSON.stringify(value);
    return [...this.#given].some((secret) => text.includes(secret));
  }

  addValue(value: unknown): void {
    if (typeof value === "object" && value !== null) for (const member of Object.values(value)) this.addValue(member);
    if (typeof value !== "string" || value.length < SHORTEST) return;
    this.#secrets.add(value).add(JSON.stringify(value).slice(1, -1));
  }

  readonly scrub = (text: string): string =>
    [...this.#secrets]
      .filter((secret) => text.includes(secret))
      .sort((a, b) => b.length - a.length)
      .reduce((rest, secret) => rest.replaceAll(secret, SENSITIVE), text)
      .replace(URL_PASSWORD, (user) => (user === "git" ? user : SENSITIVE));

  scrubValue(value: Json): Json {
    if (typeof value === "string") return this.scrub(value);
    if (typeof value === "number") return this.#secrets.has(String(value)) ? SENSITIVE : value;
    if (Array.isArray(value)) return value.map((member) => this.scrubValue(member));
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, this.scrubValue(member as Json)]));
  }
}
