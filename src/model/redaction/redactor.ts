import { leavesOf } from "../json.ts";
import { documentIn } from "../json-text.ts";
import { DISTINCTIVE, printedFormsOf, shortestFormOf } from "./printed-forms.ts";
import { SHORTEST, TextSet } from "./text-set.ts";

/** A service may quote only the start of a long value, so that start is also looked for in pieces of this length. */
const PIECE = 16;
const MOST_PIECES = 256;
const URL_PASSWORD = /(?<=:\/\/[^\s/:@]*:)[^\s/]+(?=@)/g;

const literally = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** What a message may quote of a secret: all of it, a line, a value in it, or its start. */
function partsOf(secret: string): string[] {
  const values = [secret, ...leavesOf(documentIn(secret))].flatMap((text) => [text, ...text.split(/[\r\n]+/)]);
  const length = Math.min(MOST_PIECES, Math.floor(secret.length / PIECE));
  const pieces = Array.from({ length }, (_, at) => secret.slice(at * PIECE, (at + 1) * PIECE));
  const parts = [...values, ...pieces, ...(secret.match(URL_PASSWORD) ?? [])];
  return [...new Set(parts.flatMap((part) => [part, part.trim().replace(/\s+/g, " ")]))].filter((part) => part.trim());
}

/** Takes secrets out of messages, in whatever form they are written there. */
export class Redactor {
  readonly #isPublic: (text: string) => boolean;
  readonly #added = new Set<string>();
  readonly #anywhere = new TextSet();
  /** For texts that would match by chance, and so count only where they stand as a value does. */
  readonly #patterns = new Set<string>();

  /** Blanking a text that the reader knows wherever it occurs would itself tell what the secret is. */
  constructor(isPublic: (text: string) => boolean = () => false) {
    this.#isPublic = isPublic;
  }

  add(secret: string): void {
    if (this.#added.has(secret)) return;
    this.#added.add(secret);
    for (const part of partsOf(secret)) this.#anywhere.defer(shortestFormOf(part), () => this.#addPart(part, secret));
  }

  redact(message: string, mask: string): string {
    const blanked = this.#anywhere.replaceIn(message, mask);
    if (this.#patterns.size === 0) return blanked;
    const longestFirst = [...this.#patterns].sort((a, b) => b.length - a.length);
    const pattern = new RegExp(`(?:${longestFirst.join("|")})(?![a-zA-Z\\d])`, "g");
    return blanked.replace(pattern, () => mask);
  }

  #addPart(part: string, secret: string): void {
    const isCommon = part.length < SHORTEST || /^(true|false|null)$/i.test(part) || this.#isPublic(part);
    const isDistinctive = !isCommon && part.length >= DISTINCTIVE;
    for (const form of printedFormsOf(part)) {
      if (form !== part && this.#isPublic(form)) continue;
      if (isDistinctive || (!isCommon && form !== part)) this.#anywhere.add(form);
      else if (!isCommon) this.#patterns.add(`(?<![a-zA-Z\\d])${literally(form)}`);
      else if (part === secret) this.#patterns.add(`(?<=["'\`([{=]|: )${literally(form)}`);
    }
  }
}
