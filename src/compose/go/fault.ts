/** What Go returns as an error. The caller adds which patch it came from. */
export class Fault extends Error {}

/** About the most that Kubernetes stores in one object, so no working Composition makes more. */
const LARGEST_VALUE = 1_500_000;

export function checkSize(size: number): void {
  if (size > LARGEST_VALUE)
    throw new Fault(`the result is larger than the limit of ${LARGEST_VALUE.toLocaleString("en-US")} characters`);
}

/** Joins as it goes, so that it stops at the limit. */
export function joinWithinLimit<T>(items: readonly T[], separator: string, textOf: (item: T) => string): string {
  let text = "";
  for (const [index, item] of items.entries()) {
    text += (index === 0 ? "" : separator) + textOf(item);
    checkSize(text.length);
  }
  return text;
}

/** For messages. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}...` : text);
}
