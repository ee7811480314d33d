import { type Address, AddressResolver } from "../model/address.ts";
import { printLog, warningLines } from "./terminal.ts";

/** A pattern may match nothing. `iam.*` is a likely mistake, since `--serve` takes it, but here it is about names. */
export function warnOfUnmatched(patterns: readonly string[], known: readonly Address[]): void {
  if (known.length === 0) return;
  const resolver = new AddressResolver(known);
  const matches = (pattern: string): boolean => resolver.candidatesFor(pattern).length > 0;
  const warnings = patterns
    .filter((pattern) => pattern.includes("*") && !matches(pattern))
    .map(
      (pattern) => `"${pattern}" matches no resource.${matches(`${pattern}/*`) ? ` Did you mean "${pattern}/*"?` : ""}`,
    );
  if (warnings.length > 0) printLog(warningLines(warnings));
}
