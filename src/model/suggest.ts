import { distance } from "fastest-levenshtein";

/** The candidate that `text` is most likely a misspelling of, if any is near enough. */
export function closestTo(text: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(text.length / 4)) + 1;
  for (const candidate of candidates) {
    const apart = distance(text.toLowerCase(), candidate.toLowerCase());
    if (apart < bestDistance && apart < candidate.length) [best, bestDistance] = [candidate, apart];
  }
  return best;
}
