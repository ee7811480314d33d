import type { Context } from "../service.ts";
import { invalidInput } from "./errors.ts";
import { hexFrom } from "./ids.ts";
import { PAGE_SIZE } from "./requests.ts";

interface PageRequest {
  NextToken?: string;
  MaxResults?: number;
}

/** O12. A token is good only for the list and the filters that it came from. */
export function page(member: string, items: object[], request: PageRequest, { quirks }: Context): object {
  const { NextToken, MaxResults = PAGE_SIZE, ...filters } = request;
  const tokenAt = (offset: number): string => `${offset}-${hexFrom(JSON.stringify([member, filters, offset]), 16)}`;
  if (NextToken === undefined && quirks.emptyPages) return { [member]: [], NextToken: tokenAt(0) };
  const start = NextToken === undefined ? 0 : Number.parseInt(NextToken, 10);
  if (NextToken !== undefined && NextToken !== tokenAt(start)) {
    throw invalidInput("INVALID_NEXT_TOKEN", "You specified an invalid value for nextToken.");
  }
  const end = start + MaxResults;
  return { [member]: items.slice(start, end), NextToken: end < items.length ? tokenAt(end) : undefined };
}
