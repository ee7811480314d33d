export const LATE_STEP = "a frozen holder sent its recorded step late";
export const LATE_RECORD = "the first write of a record arrived late";
export const RACED = "a write raced with the other stack's";

export const LATE_CREATE = "a late create outlived its record";
export const LEFT_WITH_TABLE = "its scaling stayed with a table that the other stack adopted";
export const NO_TABLE = "its scaling waits for a table that is missing or the other stack's";
export const ADOPTED_UNLIKE = "an adopted resource has another create-only value";
export const NEVER_READ = "the other stack adopted and deleted it before it was ever read";

export const EXCUSES = {
  "writes that were allowed": { names: [LATE_STEP, LATE_RECORD, RACED], ceiling: 15 },
  "ends that were allowed": {
    names: [LATE_CREATE, LEFT_WITH_TABLE, NO_TABLE, ADOPTED_UNLIKE, NEVER_READ],
    ceiling: 10,
  },
};
