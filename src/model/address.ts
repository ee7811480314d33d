import { closestTo } from "./suggest.ts";
import { UserError } from "./user-error.ts";

/** `dynamodb.Table/orders`, or `dynamodb.Table/team-a/orders` with a namespace. */
export type Address = string;

export function addressOf(kind: string, name: string, namespace?: string): Address {
  return namespace === undefined ? `${kind}/${name}` : `${kind}/${namespace}/${name}`;
}

/** Every way to write an address, in lower case: with or without its service, kind and namespace. */
function spellingsOf(address: Address): string[] {
  const [kind = "", ...rest] = address.toLowerCase().split("/");
  const names = [rest.join("/"), ...rest.slice(1)];
  const kinds = [kind, kind.slice(kind.indexOf(".") + 1)];
  return [...kinds.flatMap((prefix) => names.map((name) => `${prefix}/${name}`)), ...names];
}

export function matchesWildcards(pattern: string, text: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return pattern === text;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of middle) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.length - position >= last.length && text.endsWith(last);
}

/** The addresses that a full address, a short form or a `*` pattern could mean. */
export function candidatesFor(text: string, known: readonly Address[]): Address[] {
  if (known.includes(text)) return [text];
  const wanted = text.toLowerCase();
  const matches = (address: Address): boolean => {
    // A pattern without a slash is about names: `dyn*` must not catch every `dynamodb.Table`.
    const spellings = spellingsOf(address).filter((spelling) => wanted.includes("/") || !spelling.includes("/"));
    return spellings.some((spelling) => matchesWildcards(wanted, spelling));
  };
  return known.filter(matches);
}

/** The one address that a full or short form names. `among` completes "no resource … is". */
export function resolveAddress(text: string, known: readonly Address[], among: string): Address {
  const [first, ...others] = candidatesFor(text, known);
  if (first === undefined) {
    const meant = closestTo(text.toLowerCase(), known.flatMap(spellingsOf));
    throw new UserError(`No resource "${text}" is ${among}.${meant ? ` Did you mean "${meant}"?` : ""}`);
  }
  if (others.length > 0) {
    throw new UserError(`"${text}" could mean ${[first, ...others].join(" or ")}. Give the full address.`);
  }
  return first;
}

/** All that the patterns name. A pattern may match nothing; a plain address must match exactly one. */
export function resolvePatterns(patterns: readonly string[], known: readonly Address[], among: string): Set<Address> {
  return new Set(
    patterns.flatMap((text) => (text.includes("*") ? candidatesFor(text, known) : resolveAddress(text, known, among))),
  );
}
