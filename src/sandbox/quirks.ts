import { MINUTE, SECOND } from "../model/clock.ts";

/** The points on which AWS's documentation and recordings of AWS disagree. Durations are milliseconds at speed 1. */
export interface Quirks {
  /** D1: deleting a table that is already DELETING succeeds, as documented. */
  repeatedDeleteSucceeds: boolean;
  /** D3: how long DescribeTable denies that a new table exists. */
  notFoundAfterCreate: number;
  /** D12: switches to on-demand per rolling day. It used to be 1. */
  onDemandSwitchesPerDay: number;
  /** D18: how long one TTL change blocks the next. Documented as an hour. */
  timeToLiveCooldown: number;
  /** D22: only one table with indexes may be CREATING, as documented. */
  oneIndexedCreateAtATime: boolean;
  /** D27: how long a new replica is missing from `Replicas`. Once recorded as 149 s. */
  replicaEntryDelay: number;
  /** D35: how long a restore takes. Recorded as 1 to 13 minutes for an empty table, and a large one takes hours. */
  restoreDuration: number;
  /** D37: how long an import takes. */
  importDuration: number;
  /** O4: how long a new organization refuses to create accounts. Documented as up to an hour. */
  finalizingOrganization: number;
  /** O9: which of an account's `State` and `Status` are reported. */
  accountStateMembers: "both" | "State" | "Status";
  /** O12: every Organizations list starts with an empty page that carries a token. */
  emptyPages: boolean;
  /** C8: how long Cloud Control denies a resource after its creation has succeeded. */
  notFoundAfterCloudControlCreate: number;
  /** C25: Cloud Control gives up on a new account with NotStabilized, and the account still arrives. */
  accountCreationNotStabilized: boolean;
  /** How long other services cannot use a new IAM role. */
  iamPropagationDelay: number;
  /** The regions that no account has enabled. */
  disabledRegions: readonly string[];
  /** D21, D22: TTL and backup reads are limited for each connection, and tag reads not at all. Documented as 10 a second for the account. */
  connectionThrottles: boolean;
}

/** Fills the gaps with the recorded behaviour. */
export function withDefaultQuirks(quirks: Partial<Quirks> = {}): Quirks {
  return {
    repeatedDeleteSucceeds: quirks.repeatedDeleteSucceeds ?? false,
    notFoundAfterCreate: quirks.notFoundAfterCreate ?? 0,
    onDemandSwitchesPerDay: quirks.onDemandSwitchesPerDay ?? 4,
    timeToLiveCooldown: quirks.timeToLiveCooldown ?? 31 * MINUTE,
    oneIndexedCreateAtATime: quirks.oneIndexedCreateAtATime ?? false,
    replicaEntryDelay: quirks.replicaEntryDelay ?? 6 * SECOND,
    restoreDuration: quirks.restoreDuration ?? 4 * MINUTE,
    importDuration: quirks.importDuration ?? 110 * SECOND,
    finalizingOrganization: quirks.finalizingOrganization ?? 2 * MINUTE,
    accountStateMembers: quirks.accountStateMembers ?? "both",
    emptyPages: quirks.emptyPages ?? false,
    notFoundAfterCloudControlCreate: quirks.notFoundAfterCloudControlCreate ?? 0,
    accountCreationNotStabilized: quirks.accountCreationNotStabilized ?? false,
    iamPropagationDelay: quirks.iamPropagationDelay ?? 0,
    disabledRegions: quirks.disabledRegions ?? [],
    connectionThrottles: quirks.connectionThrottles ?? true,
  };
}
