import { createHash } from "node:crypto";
import type { Organization } from "./state.ts";

export function hexFrom(seed: string, length: number): string {
  return createHash("sha256").update(seed).digest("hex").slice(0, length);
}

export function issueHex(organization: Organization, length: number): string {
  return hexFrom(`${organization.id}/${organization.idsIssued++}`, length);
}

export function issueAccountId(organization: Organization): string {
  return String(1e11 + (Number.parseInt(issueHex(organization, 12), 16) % 9e11));
}

export function arnOf({ partition, management, id }: Organization, kind: string, ...path: string[]): string {
  return `arn:${partition}:organizations::${management.id}:${[kind, id, ...path].join("/")}`;
}
