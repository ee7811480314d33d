import type { Plant } from "../suite.ts";

export const PLANTS: Plant[] = [
  {
    fault: "a holder that takes over does not stamp the records",
    breaks: "accountable",
    from: 1,
    edits: [["stores/dynamodb/open.ts", "await fence(items, lease.epoch);", ""]],
  },
  {
    fault: "another stack's owner tag counts as our own",
    breaks: "neighbourly",
    from: 1,
    edits: [
      [
        "engine/lifecycle/ownership.ts",
        'if (otherStack !== undefined && !(external && mayOverwrite)) return { is: "foreign", stackId: otherStack };',
        "",
      ],
    ],
  },
];
