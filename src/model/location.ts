import { withoutCredentials } from "./credentials-in-text.ts";

/** Where a resource lives. It is part of identity: the same name in another location is another resource. */
export interface Location {
  /** An emulator's accounts have nothing to do with the real ones of the same number. */
  readonly endpoint: "real" | "local";
  readonly partition?: string;
  readonly account?: string;
  readonly region?: string;
  /** The user or role that the credentials stand for. It is no part of identity. */
  readonly principal?: string;
}

/** A plugin names its own account, and an older record may have that with its password. AWS's are twelve digits. */
function accountOf({ account }: Location): string | undefined {
  return account && /[@=]/.test(account) ? withoutCredentials(account) : account;
}

export function describeLocation(location: Location): string {
  const [{ endpoint, partition, region }, account] = [location, accountOf(location)];
  const where = [account && `account ${account}`, region, partition && partition !== "aws" && `partition ${partition}`];
  return (
    [...where, endpoint === "local" && "on a local endpoint"].filter(Boolean).join(", ") || "no particular location"
  );
}

export function locationKey(location: Location): string {
  return [location.endpoint, location.partition, accountOf(location), location.region].join(":");
}
