// Every reason for which a judge lets something pass. docs/explanation/simulation/plugins.md names each.

export const EXCUSES = {
  "forbidden by the API or a policy": {
    ceiling: 15,
    names: [
      "someone else has the name",
      "it is protected",
      "what it builds on cannot settle",
      "a hook that stays depends on it",
    ],
  },
  "stopped for a person": { ceiling: 3, names: ["it was deleted before it was ever read"] },
  allowed: {
    ceiling: 15,
    names: ["a stale read hid the truth", "a write-only value was sent again after a lost reply"],
  },
} as const;

export type Excuse = (typeof EXCUSES)[keyof typeof EXCUSES]["names"][number];
