// Decides, from the names that AWS lists, which of each claim's guesses can be confirmed.

import { abridged, append, cached } from "../../model/collections.ts";
import type { SortedTexts } from "../../model/sorted-texts.ts";
import type { Problem } from "../../model/step.ts";
import type { Guesses } from "./guesses.ts";
import type { Identities } from "./identities.ts";
import { GIVE_EXPORT } from "./identity.ts";
import { type Match, matchesOf } from "./match-names.ts";

/** What AWS has of one kind, in one account and region. Undefined if that kind cannot be listed. */
export type Listing = SortedTexts | Problem | undefined;

/** A resource whose name has a guess in it. */
export interface Sought {
  readonly id: string;
  readonly objectName: string;
  readonly nameInVersion1?: string;
  /** If the Composition sets one. */
  readonly externalName?: string;
  readonly listing: Listing;
}

/** The search for one claim. */
export interface Search {
  /** The id of its composite resource. */
  readonly rootId: string;
  readonly identities: Identities;
  readonly resources: readonly Sought[];
}

const isFailure = (listing: Listing): listing is Problem => listing !== undefined && "cause" in listing;
const isListed = (listing: Listing): listing is SortedTexts => listing !== undefined && !isFailure(listing);

function matchesFor({ listing, objectName, nameInVersion1, externalName }: Sought, guesses: Guesses): Match[] {
  if (!isListed(listing)) return [];
  const find = (name: string | undefined): Match[] => (name === undefined ? [] : matchesOf(name, guesses, listing));
  // Its suffix would not give this name back, so such a match can only block the resource.
  const inVersion1 = find(nameInVersion1).map(({ name }) => ({ name }));
  const all = [...inVersion1, ...find(objectName), ...find(externalName)];
  return [...new Map(all.map((match) => [match.name, match])).values()];
}

/** A listing may have AWS's names, which say nothing of the object's where the Composition has fixed them. */
function isConclusive({ listing, objectName, externalName }: Sought, guesses: Guesses): boolean {
  return isListed(listing) && guesses.foundIn(externalName ?? objectName).length > 0;
}

/** A name that has the guess itself is evenkeel's own, from a state that has been lost. */
function isOurs({ suffixes }: Match, rootGuess: string | undefined): boolean {
  if (!suffixes) return false;
  const deciding = rootGuess === undefined ? [...suffixes.keys()] : [rootGuess];
  return deciding.every((guess) => suffixes.get(guess) === guess);
}

/** The suffix that all the matches have for a guess. */
function agreedSuffix(matches: readonly Match[], guess: string): string | undefined {
  const suffixes = new Set(matches.map((match) => match.suffixes?.get(guess)));
  return suffixes.size === 1 ? [...suffixes][0] : undefined;
}

function ambiguity(matches: readonly Match[]): Problem {
  const names = abridged([...new Set(matches.map(({ name }) => name))], " or ");
  const cause = `Crossplane may have made it as ${names}, and the name does not show which resource of which claim that is`;
  return { cause, remedy: GIVE_EXPORT };
}

export class NameMatcher {
  readonly #matches = new Map<Sought, Match[]>();
  /** For each listed name, the claim of every resource that it could belong to. */
  readonly #candidates = new Map<Listing, Map<string, Search[]>>();

  /** `taken` has the names that are known to be those of some object. */
  constructor(searches: readonly Search[], taken: ReadonlySet<string>) {
    for (const search of searches) {
      for (const sought of search.resources) {
        const isFree = ({ name }: Match): boolean =>
          !taken.has(name) || name === sought.objectName || name === sought.externalName;
        const matches = matchesFor(sought, search.identities.guesses).filter(isFree);
        this.#matches.set(sought, matches);
        const candidates = cached(this.#candidates, sought.listing, () => new Map());
        for (const { name } of matches) append(candidates, name, search);
      }
    }
  }

  /** Confirms the guesses that it can. It gives the reasons for the rest by id, where the root's holds for all. */
  resolve(search: Search): Map<string, Problem> {
    const { rootId, identities, resources } = search;
    const { guesses } = identities;
    const matches = resources.flatMap((sought) => this.#matchesOf(sought));
    const rootGuess = guesses.of(rootId);

    // One name with the suffix that is derived for this claim shows that the others are those of a namesake.
    const ours = matches.filter((match) => isOurs(match, rootGuess));
    const isNamedByUs = ours.length === matches.length || (rootGuess !== undefined && ours.length > 0);
    if (!identities.isCrossplanes && isNamedByUs) {
      const failure = resources.map(({ listing }) => listing).find(isFailure);
      if (failure) return new Map([[rootId, failure]]);
      if (resources.some((sought) => isConclusive(sought, guesses))) identities.confirmNew();
      return new Map();
    }

    const rootSuffix = rootGuess && agreedSuffix(matches, rootGuess);
    if (this.#sharesMatch(search) || (rootGuess && !rootSuffix)) return new Map([[rootId, ambiguity(matches)]]);

    const problems = new Map<string, Problem>();
    const confirmed = new Map(rootGuess && rootSuffix ? [[rootGuess, rootSuffix]] : []);
    for (const sought of resources) {
      const found = this.#suffixesOf(sought, guesses);
      if ("cause" in found) problems.set(sought.id, found);
      else for (const [guess, suffix] of found) confirmed.set(guess, suffix);
    }
    for (const [guess, suffix] of confirmed) guesses.confirm(guess, suffix);
    return problems;
  }

  /** The guesses that one resource's matches settle, each with its suffix. */
  #suffixesOf(sought: Sought, guesses: Guesses): ReadonlyMap<string, string> | Problem {
    if (isFailure(sought.listing)) return sought.listing;
    const matches = this.#matchesOf(sought);
    const [match] = matches;
    if (!match) {
      const own = guesses.of(sought.id);
      return new Map(own !== undefined && isConclusive(sought, guesses) ? [[own, own]] : []);
    }
    const isOnlyOne = matches.length === 1 && this.#candidatesFor(sought, match).length === 1;
    return isOnlyOne && match.suffixes ? match.suffixes : ambiguity(matches);
  }

  /** Whether a name could be another claim's as well. */
  #sharesMatch(search: Search): boolean {
    const isShared = (sought: Sought, match: Match): boolean => {
      // Each claim's entries are together, so the first and the last show whether there are several claims.
      const candidates = this.#candidatesFor(sought, match);
      return candidates[0] !== candidates.at(-1);
    };
    return search.resources.some((sought) => this.#matchesOf(sought).some((match) => isShared(sought, match)));
  }

  #matchesOf(sought: Sought): readonly Match[] {
    return this.#matches.get(sought) ?? [];
  }

  #candidatesFor({ listing }: Sought, { name }: Match): readonly Search[] {
    return this.#candidates.get(listing)?.get(name) ?? [];
  }
}
