// Every reason for which a judge lets something pass. docs/explanation/simulation/stack.md names each, and a run counts each.

/** Why a slot did not become what the files say, or was not destroyed. */
export const ENDINGS = {
  "forbidden by AWS or a policy": [
    "someone else has the name",
    "a policy keeps it",
    "a policy forbids updates",
    "a policy forbids moving its account",
    "it was renamed under a policy that keeps it",
    "it has deletion protection",
    "its email is spent",
    "a TableReplica keeps it",
    "something in it stays",
    "a protected account still depends on it",
    "what it builds on cannot settle",
    "someone else has a replica of it",
    "someone else has a unit in it",
    "someone else has its target",
    "someone else's replica needs its stream",
    "someone else's part has no capacity",
    "someone else's index does not scale",
    "someone else's replica needs scaled indexes",
    "someone deleted the source of its replica",
  ],
  "stopped for a person": [
    "it converged once a person had adopted it",
    "an untagged create was never confirmed",
    "it was deleted before it was ever read",
  ],
} as const;

/** Why a write or a difference that would fail a seed does not. */
export const ALLOWANCES = [
  "a write raced with the outsider's",
  "a stale read or a clock jump hid an earlier write",
  "a failure could not be stored, so its delay was lost",
  "a denial came just after a dependency had changed",
  "the read of a service's scalable target was denied",
  "a pruned part kept its own retry interval",
  "the outsider's change came after the last read",
  "it is left from a manifest that a policy released",
  "an adopted queue has a value that no read shows",
  "AWS gave the table a stream for its replicas",
  "a link follows a database that cannot be replaced",
] as const;

export type Excuse = (typeof ENDINGS)[keyof typeof ENDINGS][number];
export type Allowance = (typeof ALLOWANCES)[number];

/** The most of each that a run may have, in percent of the slots that were judged. */
export const CEILINGS = { "forbidden by AWS or a policy": 20, "stopped for a person": 2, allowed: 25 };
