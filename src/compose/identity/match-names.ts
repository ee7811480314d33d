// Finds the names in a listing that Crossplane could have generated in place of a guessed one.

import type { SortedTexts } from "../../model/sorted-texts.ts";
import type { Guesses } from "./guesses.ts";
import { SHORTEST_CUT, SUFFIX_PATTERN } from "./names.ts";

export interface Match {
  readonly name: string;
  /** The real suffix for each guess. Undefined if the name does not show them, and may or may not be the one. */
  readonly suffixes?: ReadonlyMap<string, string>;
}

const escaped = (text: string): string => text.replace(/[^\w-]/g, "\\$&");

export function matchesOf(guessedName: string, guesses: Guesses, listing: SortedTexts): Match[] {
  const found = guesses.foundIn(guessedName);
  if (found.length === 0) return [];
  const anyGuess = new RegExp(found.join("|"), "g");
  const guessesInOrder = guessedName.match(anyGuess) ?? [];
  const fixedParts = guessedName.split(anyGuess);
  const pattern = new RegExp(`^${fixedParts.map(escaped).join(`(${SUFFIX_PATTERN})`)}$`);
  const prefix = (fixedParts[0] ?? "").slice(0, SHORTEST_CUT);
  const mayBeCut = guessedName.lastIndexOf("-") >= SHORTEST_CUT;

  return listing.withEither(prefix, "").flatMap((name): Match[] => {
    const suffixes = pattern.exec(name)?.slice(1);
    if (suffixes) return [{ name, suffixes: new Map(guessesInOrder.map((guess, at) => [guess, suffixes[at] ?? ""])) }];
    return mayBeCut && name.length > SHORTEST_CUT && name.startsWith(prefix) ? [{ name }] : [];
  });
}
