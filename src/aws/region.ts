const REGION = /^[a-z]{2,4}(-(gov|iso[a-z]?|de))?-(central|north|south|(north|south)?(east|west))-\d{1,2}$/;

/** By form, not from a list, so that a new region works on the day it opens. */
export function isRegion(text: string): boolean {
  return REGION.test(text);
}

/** The same for all regions of one partition, and so for all that one set of credentials can reach. */
export function partitionKeyOf(region: string): string {
  return /^(cn|us-gov|[a-z]+-iso[a-z]?|eusc)-/.exec(region)?.[1] ?? "aws";
}
