import SERVICES from "./generated/services.json" with { type: "json" };

/** By the SDK's package, which most of Crossplane's API groups are named after. */
const BY_PACKAGE = new Map(Object.entries(SERVICES).map(([name, [, signingName = name]]) => [name, signingName]));

/** The services that the provider may call, as rate limits and metrics name them. */
export const SIGNING_NAMES: readonly string[] = [...new Set(BY_PACKAGE.values())];

export function signingNameOf(sdkPackage: string): string | undefined {
  return BY_PACKAGE.get(sdkPackage);
}
