const REGION = /^[a-z]{2,4}(-(gov|iso[a-z]?|de))?-(central|north|south|(north|south)?(east|west))-\d{1,2}$/;

/** By form, not from a list, so that a new region works on the day it opens. */
export function isRegion(text: string): boolean {
  return REGION.test(text);
}

/** The same for all regions of one partition, and so for all that one set of credentials can reach. */
export function partitionKeyOf(region: string): string {
  return /^(cn|us-gov|[a-z]+-iso[a-z]?|eusc)-/.exec(region)?.[1] ?? "aws";
}

/** Every account has these. AWS has made each region since March 2019 opt-in, so the list no longer grows. */
const ENABLED_BY_DEFAULT =
  /^(us-(east|west)-[12]|ca-central-1|sa-east-1|eu-(central-1|north-1|west-[123])|ap-(south-1|northeast-[123]|southeast-[12]))$/;

/** Whether an account has to enable it. Until then it refuses the account's credentials as it does bad ones. */
export function isOptIn(region: string): boolean {
  return partitionKeyOf(region) === "aws" && !ENABLED_BY_DEFAULT.test(region);
}

export function isUnknownToken(code: string | undefined): boolean {
  return /^(InvalidClientTokenId|UnrecognizedClient)/.test(code ?? "");
}

/** Every commercial account has it, and cannot deactivate STS in it. */
export const DEFAULT_REGION = "us-east-1";

const GLOBAL_REGIONS: Readonly<Record<string, string>> = {
  aws: DEFAULT_REGION,
  cn: "cn-northwest-1",
  "us-gov": "us-gov-west-1",
};

/** The region whose tagging API lists the resources of global services, in the partition of the given one. */
export function regionOfGlobalServices(region: string): string {
  return GLOBAL_REGIONS[partitionKeyOf(region)] ?? region;
}
