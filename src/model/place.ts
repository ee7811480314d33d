/** Where a resource lives. It is part of identity: the same name in another place is another resource. */
export interface Place {
  /** An emulator's accounts have nothing to do with the real ones of the same number. */
  readonly endpoint: "real" | "local";
  readonly partition?: string;
  readonly account?: string;
  readonly region?: string;
  /** The user or role that the credentials stand for. It is no part of identity. */
  readonly principal?: string;
}

export function describePlace({ endpoint, partition, account, region }: Place): string {
  const where = [account && `account ${account}`, region, partition && partition !== "aws" && `partition ${partition}`];
  return [...where, endpoint === "local" && "on a local endpoint"].filter(Boolean).join(", ") || "no particular place";
}

export function placeKey({ endpoint, partition, account, region }: Place): string {
  return [endpoint, partition, account, region].join(":");
}
