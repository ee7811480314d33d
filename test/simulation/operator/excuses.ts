/** Why an object may be neither settled nor gone once the faults have stopped. */
export const HELD = [
  "it is paused",
  "it is invalid",
  "its credentials are gone",
  "another object names its resource",
  "what it refers to is missing or unsettled",
  "another object still uses it",
  "a policy or a protection forbids the change",
  "it has never managed the resource that it would replace",
  "it waits for approval",
  "it waits to be told to adopt",
  "its lost record cannot be rebuilt from its spec",
  "an older record has a create that no read confirms",
] as const;

/** Why a resource may stay in AWS with no object that answers for it. */
export const LEFT = [
  "its policy kept it",
  "another object named it",
  "its object went without its finalizer",
  "an older copy of its record predates its takeover",
] as const;

/** What the operator cannot know. */
export const UNKNOWABLE = [
  "its record was lost, and no annotation named it",
  "the operator had not yet heard of an edit",
  "the count of deletions was lost",
  "its record was lost, and with it the ownership of an index",
  "its user was invalid, and had lost its record",
  "an older copy of its record spoke for it until the next check",
  "its ProviderConfig went before it was first reconciled",
] as const;

export type Held = (typeof HELD)[number];
export type LeftBecause = (typeof LEFT)[number] | (typeof UNKNOWABLE)[0];
export type Excuse = Held | LeftBecause | (typeof UNKNOWABLE)[number];

/** Each ceiling is in percent of the slots that were judged. */
export const EXCUSES = {
  "held for a documented reason": { names: HELD, ceiling: 65 },
  "left in AWS for a documented reason": { names: LEFT, ceiling: 60 },
  "beyond what the operator can know": { names: UNKNOWABLE, ceiling: 6 },
};
