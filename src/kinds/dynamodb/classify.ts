import type { AwsError, Verdict } from "../../aws/errors.ts";
import { anyOf, notVisibleYet, staleRead } from "../../aws/transient-messages.ts";
import { DAY, HOUR } from "../../model/clock.ts";

/** The table is doing something that ends by itself, however long it takes (D1, D6, D8, D19, ACK 442 and 443). */
const BUSY_CODES = /^(ResourceInUse|TableInUse|BackupInUse|ContinuousBackupsUnavailable)Exception$/;
const BUSY_MESSAGES = anyOf(
  "Cannot describe time to live while",
  "Only 1 online index",
  "tags are being updated",
  "modified within the previous",
  "while the replica is being",
  "Backups are being enabled",
  "Only \\d+ restore operations",
);

/** Each of these means that the table is not as we last read it (D3, D21, D35). */
const STALE_CODES = /^((Resource|Table)NotFound|TableAlreadyExists)Exception$/;
const STALE_MESSAGES = anyOf(
  "will not change",
  "already has an enabled stream",
  "has no stream to disable",
  "is already encrypted",
  "TimeToLive is already",
  "replicas already existed as tables",
  "replicas were not part of the global table",
  "Replica specified in .* was not found",
  "is not in a valid state to",
);

const permanent = (remedy: string): Verdict => ({ class: "permanent", remedy });

/** The first that matches counts. */
const OTHER_MESSAGES: readonly (readonly [RegExp, Verdict])[] = [
  // DynamoDB says the same for as long as a replica's key is disabled (ACK 312).
  [
    /encryption status is in UPDATING state/,
    staleRead("If it goes on, a KMS key of the table or of a replica is disabled. Enable it."),
  ],
  // Scaling that has just been set up may not show to DynamoDB yet (D25).
  [
    /Pay-Per-Request or AutoScaled/,
    notVisibleYet("If it goes on, scale the write capacity of the table and every index, or use PAY_PER_REQUEST."),
  ],
  [/(limit exceeded|can be created).*simultaneously/i, { class: "throttled" }],
  [/KMS key disabled error/, permanent("Enable the key, or declare another.")],
  [/KMS validation error.*pending deletion/, permanent("Cancel the key's deletion and enable it, or declare another.")],
  [/KMS validation error/, permanent("Create the key in the table's region, or correct kmsKeyArn.")],
  [/KMS key access denied error/, permanent("Allow these credentials kms:CreateGrant and kms:DescribeKey on the key.")],
  // It comes with HTTP 500, every time (ACK 22).
  [/KMS internal error.*symmetric/, permanent("Use a symmetric encryption key.")],
  [/must be within EarliestRestorableDateTime/, permanent("Set restoreDateTime to a time between those two.")],
  [
    /MultiRegionConsistency set to STRONG/,
    permanent("AWS needs an empty table, and three regions that support strong consistency."),
  ],
  [/since the region is disabled/, permanent("Enable that region for the account, or choose another.")],
  [
    /above the per (table|index) maximum|limit to be exceeded for the account|exceeds TableMax/,
    permanent("Ask for less capacity, or raise the quota in Service Quotas."),
  ],
];

/** Where the error names no time, the wait is the longest that the quota can need, or a day (D12 to D14, D18). */
const QUOTAS: readonly { readonly message: RegExp; readonly wait: number; readonly rule: string }[] = [
  { message: /Time to live has been modified/, wait: HOUR, rule: "one change of TTL an hour" },
  { message: /decreases are limited/, wait: HOUR, rule: "four decreases a day, then one an hour" },
  {
    message: /Encryption mode changes/,
    wait: 6 * HOUR,
    rule: "four changes of encryption a day, then one in six hours",
  },
  { message: /TableClass are limited/, wait: DAY, rule: "two changes of class in 30 days" },
  {
    message: /acted as a source region/,
    wait: DAY,
    rule: "the source of a replica to go only after that replica, or a day",
  },
  // The present wording of this one is unknown.
  {
    message: /(Pay.?Per.?Request|on.?demand|billing).*limited/i,
    wait: 6 * HOUR,
    rule: "four switches to on-demand a day",
  },
];

/** The time at which a message says to try again. AWS writes it in three ways, always in UTC. */
function nextTimeIn(message: string, now: number): number | undefined {
  const text = /(?:can be made at|try again after) (.+?)\.?$/.exec(message)?.[1] ?? "";
  const spelt = text.replace(" at ", " ").replace("Coordinated Universal Time", "UTC");
  const time = Date.parse(/^\d{4}-\d\d-\d\dT[\d:.]+$/.test(text) ? `${text}Z` : spelt);
  return time > now ? time : undefined;
}

export function classify({ code, message }: AwsError, now: number): Verdict | undefined {
  if (BUSY_CODES.test(code) || BUSY_MESSAGES.test(message)) return { class: "busy", retryAt: nextTimeIn(message, now) };
  if (STALE_CODES.test(code) || STALE_MESSAGES.test(message)) return staleRead();
  const quota = QUOTAS.find((candidate) => candidate.message.test(message));
  if (quota) {
    return {
      class: "quota",
      retryAt: nextTimeIn(message, now) ?? now + quota.wait,
      remedy: `AWS allows ${quota.rule}.`,
    };
  }
  return OTHER_MESSAGES.find(([pattern]) => pattern.test(message))?.[1];
}
