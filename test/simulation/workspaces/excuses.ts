export const UNTRACKED = "a person deleted what evenkeel had named as untracked";
export const UNLOCKED = "a person released a lock that nothing showed to be evenkeel's";
export const UNFINISHED = "what a failed apply had left tainted was deleted without consent";
export const UNSTORED = "a failure could not be stored, so its delay was lost";
export const RACED = "the outsider's change came during the run";

export const EXCUSES = {
  "stopped for a person": { names: [UNTRACKED, UNLOCKED], ceiling: 35 },
  allowed: { names: [UNFINISHED, RACED, UNSTORED], ceiling: 10 },
};
