// Matches the names that AWS lists against the names that Crossplane could have generated for each claim.

import { abridged, append, cached } from "../../model/collections.ts";
import type { SortedTexts } from "../../model/sorted-texts.ts";
import type { Problem } from "../../model/step.ts";
import { GIVE_EXPORT, type Identities } from "./identities.ts";
import { SHORTEST_CUT, SUFFIX_PATTERN } from "./names.ts";

/** What AWS has of one kind, in one account and region. Undefined if that kind cannot be listed. */
export type Listing = SortedTexts | Problem | undefined;

/** A resource whose name has a guess in it. */
export interface Sought {
  readonly id: string;
  readonly objectName: string;
  /** If the Composition sets one. */
  readonly externalName?: string;
  readonly listing: Listing;
}

export interface Search {
  readonly identities: Identities;
  readonly resources: readonly Sought[];
}

interface Match {
  readonly name: string;
  /** The real suffix for each guess. Undefined if the name was cut short, and may or may not be the one. */
  readonly suffixes?: ReadonlyMap<string, string>;
}

function matchesOf(guessed: string, identities: Identities, listing: SortedTexts): Match[] {
  const guesses = identities.guessesIn(guessed);
  if (guesses.length === 0) return [];
  const parts = guessed.split(new RegExp(`(${guesses.join("|")})`));
  const escaped = (text: string): string => text.replace(/[^\w-]/g, "\\$&");
  const pattern = new RegExp(`^${parts.map((part, at) => (at % 2 ? `(${SUFFIX_PATTERN})` : escaped(part))).join("")}$`);
  const [start = "", order] = [parts[0]?.slice(0, SHORTEST_CUT), parts.filter((_, at) => at % 2)];
  const mayBeCut = guessed.lastIndexOf("-") >= SHORTEST_CUT;
  return listing.withEither(start, "").flatMap((name): Match[] => {
    const found = pattern.exec(name);
    if (found) return [{ name, suffixes: new Map(order.map((guess, at) => [guess, found[at + 1] ?? ""])) }];
    return mayBeCut && name.length > SHORTEST_CUT && name.startsWith(start) ? [{ name }] : [];
  });
}

const isListed = (listing: Listing): listing is SortedTexts => listing !== undefined && !("cause" in listing);

/** A listing may have AWS's names, which say nothing of the object's where the Composition has fixed them. */
function isConclusive({ listing, objectName, externalName }: Sought, identities: Identities): boolean {
  return isListed(listing) && identities.guessesIn(externalName ?? objectName).length > 0;
}

function ambiguity(names: readonly string[]): Problem {
  const cause = `Crossplane may have made it as ${abridged([...new Set(names)], " or ")}, and the name does not show which resource of which claim that is`;
  return { cause, remedy: GIVE_EXPORT };
}

export class NameMatcher {
  readonly #matches = new Map<Sought, Match[]>();
  /** Every resource that a listed name could belong to. */
  readonly #takers = new Map<Listing, Map<string, { readonly search: Search }[]>>();

  /** `isTaken` is true of a name that is known to be some other object's. */
  constructor(searches: readonly Search[], isTaken: (name: string, by: Sought) => boolean) {
    for (const search of searches)
      for (const sought of search.resources) {
        const { listing, objectName, externalName = "" } = sought;
        const all = isListed(listing)
          ? [objectName, externalName].flatMap((name) => matchesOf(name, search.identities, listing))
          : [];
        const matches = [
          ...new Map(all.filter(({ name }) => !isTaken(name, sought)).map((one) => [one.name, one])).values(),
        ];
        this.#matches.set(sought, matches);
        for (const { name } of matches)
          append(
            cached(this.#takers, listing, () => new Map()),
            name,
            { search },
          );
      }
  }

  /** Confirms the guesses that it can. For a resource that keeps one, it gives the reason, where there is more to say. */
  resolve(search: Search, rootId: string): Map<string, Problem> {
    const { identities, resources } = search;
    const matchesFor = (sought: Sought): Match[] => this.#matches.get(sought) ?? [];
    const takersOf = ({ listing }: Sought, { name }: Match): { search: Search }[] =>
      this.#takers.get(listing)?.get(name) ?? [];
    const all = resources.flatMap(matchesFor);
    const failure = resources.map(({ listing }) => listing).find((one) => one !== undefined && "cause" in one);
    const forAll = (problem: Problem): Map<string, Problem> => new Map([[rootId, problem]]);

    const rootGuess = [...identities.guesses].find(([, id]) => id === rootId)?.[0];
    // A name that has the guess itself is evenkeel's own, from a state that has been lost.
    const isOurs = ({ suffixes }: Match): boolean =>
      suffixes !== undefined &&
      (rootGuess === undefined ? [...suffixes.keys()] : [rootGuess]).every((guess) => suffixes.get(guess) === guess);
    if (all.every(isOurs) && !identities.isCrossplanes) {
      if (failure) return forAll(failure);
      if (resources.some((sought) => isConclusive(sought, identities))) identities.confirmNew();
      return new Map();
    }

    const roots = new Set(all.map(({ suffixes }) => suffixes?.get(rootGuess ?? "")));
    const isShared = resources.some((one) =>
      matchesFor(one).some((match) => takersOf(one, match).some((taker) => taker.search !== search)),
    );
    const [root] = roots;
    if (isShared || (rootGuess !== undefined && (roots.size > 1 || root === undefined)))
      return forAll(ambiguity(all.map(({ name }) => name)));

    const problems = new Map<string, Problem>();
    const confirmed = new Map(rootGuess === undefined || root === undefined ? [] : [[rootGuess, root]]);
    for (const sought of resources) {
      const [matches, { id, listing }] = [matchesFor(sought), sought];
      const [match] = matches;
      const own = identities.guessesIn(sought.objectName).find((guess) => identities.guesses.get(guess) === id);
      if (listing && "cause" in listing) problems.set(id, listing);
      else if (!match && own !== undefined && isConclusive(sought, identities)) confirmed.set(own, own);
      else if (match?.suffixes && matches.length === 1 && takersOf(sought, match).length === 1)
        for (const [guess, suffix] of match.suffixes) confirmed.set(guess, suffix);
      else if (match) problems.set(id, ambiguity(matches.map(({ name }) => name)));
    }
    for (const [guess, suffix] of confirmed) identities.confirm(guess, suffix);
    return problems;
  }
}
