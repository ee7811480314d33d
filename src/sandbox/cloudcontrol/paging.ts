import { validationError } from "../errors.ts";
import { PAGE_SIZE } from "./limits.ts";

const TOKEN_PREFIX = "after:";

function lastKeyOf(token: string): string {
  const decoded = Buffer.from(token, "base64").toString();
  if (!decoded.startsWith(TOKEN_PREFIX)) throw validationError("Invalid NextToken");
  return decoded.slice(TOKEN_PREFIX.length);
}

/** A token names the last key, so that a deletion between two pages hides nothing. */
export function page<T>(
  items: readonly T[],
  keyOf: (item: T) => string,
  { NextToken, MaxResults = PAGE_SIZE.usual }: { NextToken?: string; MaxResults?: number },
): { items: T[]; NextToken?: string } {
  const lastKey = NextToken === undefined ? "" : lastKeyOf(NextToken);
  const remaining = items.filter((item) => keyOf(item) > lastKey).sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  const last = remaining[MaxResults - 1];
  if (last === undefined || remaining.length === MaxResults) return { items: remaining };
  return {
    items: remaining.slice(0, MaxResults),
    NextToken: Buffer.from(TOKEN_PREFIX + keyOf(last)).toString("base64"),
  };
}
