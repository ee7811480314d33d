import { createHash } from "node:crypto";

export const DEFAULT_ACCOUNT = "123456789012";

/** Where a resource lives. */
export interface Location {
  account: string;
  region: string;
}

interface Arn extends Location {
  partition: string;
  service: string;
  resource: string;
}

const PARTITIONS: readonly (readonly [regionPrefix: string, partition: string])[] = [
  ["cn-", "aws-cn"],
  ["us-gov-", "aws-us-gov"],
  ["us-iso-", "aws-iso"],
  ["us-isob-", "aws-iso-b"],
  ["eu-isoe-", "aws-iso-e"],
  ["us-isof-", "aws-iso-f"],
  ["eusc-", "aws-eusc"],
];

export function partitionOf(region: string): string {
  return PARTITIONS.find(([prefix]) => region.startsWith(prefix))?.[1] ?? "aws";
}

export function accountOf(accessKeyId: string): string {
  return /^(?:ASIA)?(\d{12})(?:-.*)?$/.exec(accessKeyId)?.[1] ?? DEFAULT_ACCOUNT;
}

export function formatArn(service: string, { account, region }: Location, resource: string): string {
  return `arn:${partitionOf(region)}:${service}:${region}:${account}:${resource}`;
}

export function parseArn(text: string): Arn | undefined {
  const [prefix, partition, service, region, account, ...rest] = text.split(":");
  const resource = rest.join(":");
  if (prefix !== "arn" || !partition || !service || !region || !account || !resource) return undefined;
  return { partition, service, region, account, resource };
}

/** Looks like a random UUID, but the same seed always gives the same one. */
export function uuidFrom(seed: string): string {
  const hex = createHash("sha256").update(seed).digest("hex");
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-a${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}
