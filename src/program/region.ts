import { programScope } from "./collect.ts";
import { plain } from "./plain.ts";
import { ProgramError } from "./tokens.ts";

/** Constructors work outside a program too, as in a unit test. No program takes this region. */
let outsidePrograms: string | undefined;

/** Sets the region of the resources that this program declares from here on, unless they give their own. */
export function setRegion(region: string): void {
  // An unset variable must not pass for "no region".
  if (typeof region !== "string" || plain(region, false, ["region"]) === "")
    throw new ProgramError('setRegion takes a region, such as "eu-west-1".');
  const scope = programScope();
  if (scope?.region !== undefined && scope.region !== region)
    throw new ProgramError(
      `The program's region is already ${scope.region}. Give a resource in another region its own region.`,
    );
  if (scope) scope.region = region;
  else outsidePrograms = region;
}

/** @internal */
export function defaultRegion(): string | undefined {
  const scope = programScope();
  return scope ? scope.region : outsidePrograms;
}
