// Every reason for which a judge lets something pass. docs/explanation/simulation/compositions.md names each.

export const EXCUSES = {
  "not rendered": {
    ceiling: 15,
    names: [
      "a required patch has no value",
      "its claim is not complete, so nothing is pruned",
      "a required patch is skipped for a resource that exists",
    ],
  },
  "stopped for a person": {
    ceiling: 10,
    names: [
      "nothing of its claim can be searched for",
      "it was removed while it was paused",
      "its namesake's table could be its own",
    ],
  },
  "lost with the state": {
    ceiling: 10,
    names: [
      "it could not be found again",
      "the edit that would replace it was not seen",
      "a field that it no longer declares was not known to be ours",
    ],
  },
} as const;

export type Excuse = (typeof EXCUSES)[keyof typeof EXCUSES]["names"][number];
