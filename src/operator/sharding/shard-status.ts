import * as z from "zod";
import type { Location } from "../../model/location.ts";

// `status.shard`: which account's shard an object is in, and what the other shards need to know of it.
// Only the replica that has the object writes it. The member names are part of the stored format.

export const STATUS_FORMAT = 1;
/** The shard of new objects, and of those that are in no AWS account. */
export const NO_ACCOUNT = "none";
const ACCOUNT_ID = /^\d{12}$/;

const shardStatus = z.object({
  format: z.literal(STATUS_FORMAT),
  account: z.union([z.string().regex(ACCOUNT_ID), z.literal(NO_ACCOUNT)]),
  /** Absent until the account's replica has worked on it. */
  phase: z.enum(["Working", "Retrying", "Waiting", "Settled", "Blocked", "NotReconciled"]).optional(),
  /** Whether others may build on it. */
  ready: z.boolean().optional(),
  /** Identifies its external resource, if it has one. */
  instance: z.string().optional(),
  /** For a dependency in another shard, `instance` is the one that `phase` speaks of. */
  dependsOn: z.array(z.object({ address: z.string(), instance: z.string().optional() })).optional(),
});

export type ShardStatus = z.infer<typeof shardStatus>;
export type Phase = NonNullable<ShardStatus["phase"]>;

/** All of it can be worked out again, so one in another format counts as absent, and its object is placed afresh. */
export function parseShardStatus(value: unknown): ShardStatus | undefined {
  return value === undefined ? undefined : shardStatus.safeParse(value).data;
}

/** A plugin's own name for an account is no AWS account. */
export function accountAt({ account }: Location): string {
  return account !== undefined && ACCOUNT_ID.test(account) ? account : NO_ACCOUNT;
}
