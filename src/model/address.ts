import { abridged, append, cached } from "./collections.ts";
import { SortedTexts } from "./sorted-texts.ts";
import { UserError } from "./user-error.ts";

/** `dynamodb.Table/orders`, or `dynamodb.Table/team-a/orders` with a namespace. */
export type Address = string;

export function addressOf(kind: string, name: string, namespace?: string): Address {
  return namespace === undefined ? `${kind}/${name}` : `${kind}/${namespace}/${name}`;
}

/** Every way to write an address, in lower case: with or without its service, kind and namespace. */
export function spellingsOf(address: Address): string[] {
  const [kind = "", ...rest] = address.toLowerCase().split("/");
  const names = [rest.join("/"), ...rest.slice(1)];
  const kinds = [kind, kind.slice(kind.indexOf(".") + 1)];
  return [...kinds.flatMap((prefix) => names.map((name) => `${prefix}/${name}`)), ...names];
}

export function matchesWildcards(pattern: string, text: string): boolean {
  return matchesParts(pattern.split("*"), text);
}

/** Whether a text is these parts in order, with anything between them. */
export function matchesParts([first = "", ...middle]: readonly string[], text: string): boolean {
  const last = middle.pop();
  if (last === undefined) return first === text;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of middle) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.length - position >= last.length && text.endsWith(last);
}

/** A set of addresses, indexed by every way to write them. */
export class AddressResolver {
  readonly #positions: ReadonlyMap<Address, number>;
  readonly #bySpelling = new Map<string, Address[]>();
  readonly #byPattern = new Map<string, readonly Address[]>();
  #sorted: SortedTexts | undefined;

  constructor(known: readonly Address[]) {
    this.#positions = new Map(known.map((address, at) => [address, at]));
    for (const address of this.#positions.keys())
      for (const spelling of new Set(spellingsOf(address))) append(this.#bySpelling, spelling, address);
  }

  /** The addresses that a full address, a short form or a `*` pattern could mean. */
  candidatesFor(text: string): readonly Address[] {
    if (this.#positions.has(text)) return [text];
    const wanted = text.toLowerCase();
    if (!wanted.includes("*")) return this.#bySpelling.get(wanted) ?? [];
    return cached(this.#byPattern, wanted, () => this.#matching(wanted));
  }

  /** The spelling that a text is most likely a misspelling of. */
  suggest(text: string): string | undefined {
    const meant = this.#spellings().closestTo(text.toLowerCase());
    // A full address is shown with its capitals.
    return (
      (meant &&
        this.#bySpelling
          .get(meant)
          ?.slice(0, 1)
          .find((address) => address.toLowerCase() === meant)) ??
      meant
    );
  }

  /** The one address that a full or short form names. `among` completes "no resource … is". */
  resolve(text: string, among: string): Address {
    const candidates = this.candidatesFor(text);
    const [first] = candidates;
    if (first === undefined) {
      const meant = this.suggest(text);
      throw new UserError(`No resource "${text}" is ${among}.${meant ? ` Did you mean "${meant}"?` : ""}`);
    }
    if (candidates.length > 1) throw new UserError(describeAmbiguity(text, candidates));
    return first;
  }

  #spellings(): SortedTexts {
    this.#sorted ??= new SortedTexts(this.#bySpelling.keys());
    return this.#sorted;
  }

  /** Only the spellings that begin as the pattern does, or end as it does, are tried: whichever are fewer. */
  #matching(pattern: string): Address[] {
    const parts = pattern.split("*");
    // A pattern without a slash is about names: `dyn*` must not catch every `dynamodb.Table`.
    const spellings = this.#spellings()
      .withEither(parts[0] ?? "", parts.at(-1) ?? "")
      .filter((spelling) => (pattern.includes("/") || !spelling.includes("/")) && matchesWildcards(pattern, spelling));
    const position = (address: Address): number => this.#positions.get(address) ?? 0;
    const addresses = new Set(spellings.flatMap((spelling) => this.#bySpelling.get(spelling) ?? []));
    return [...addresses].sort((a, b) => position(a) - position(b));
  }
}

export function describeAmbiguity(text: string, candidates: readonly Address[]): string {
  return `"${text}" could mean ${abridged(candidates, " or ")}. Give the full address.`;
}

export function resolveAddress(text: string, known: readonly Address[], among: string): Address {
  return new AddressResolver(known).resolve(text, among);
}

/** All that the patterns name. A pattern may match nothing; a plain address must match exactly one. */
export function resolvePatterns(patterns: readonly string[], known: readonly Address[], among: string): Set<Address> {
  if (patterns.length === 0) return new Set();
  const index = new AddressResolver(known);
  return new Set(
    patterns.flatMap((text) => (text.includes("*") ? index.candidatesFor(text) : index.resolve(text, among))),
  );
}
