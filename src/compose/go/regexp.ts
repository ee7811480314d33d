// Go's regexp, which matches in linear time.

import { RE2JS, RE2JSException } from "re2js";
import { Fault } from "./fault.ts";

export interface Regexp {
  matches(text: string): boolean;
  /** Undefined if there is no match or no such group. A group that took no part in the match is empty. */
  group(text: string, group: number): string | undefined;
}

function compile(pattern: string): RE2JS {
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    throw new Fault(`is not a regular expression in Go's syntax (${error.message.slice(0, 200)})`);
  }
}

export function compileRegexp(pattern: string): Regexp {
  const compiled = compile(pattern);
  return {
    matches: (text) => compiled.test(text),
    group(text: string, group: number): string | undefined {
      const matcher = compiled.matcher(text);
      if (group < 0 || group > matcher.groupCount() || !matcher.find()) return undefined;
      return matcher.group(group) ?? "";
    },
  };
}
