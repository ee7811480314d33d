import type { Plant } from "../suite.ts";

export const PLANTS: Plant[] = [
  {
    fault: "a holder does not check its lease again after a write to the state",
    breaks: "accountable",
    from: 14,
    edits: [["stores/dynamodb/store.ts", "this.#lease.check();\n      return result;", "return result;"]],
  },
  {
    fault: "a holder that takes over does not stamp the records",
    breaks: "accountable",
    from: 63693,
    edits: [["stores/dynamodb/open.ts", "await fence(items, lease.epoch);", ""]],
  },
  {
    fault: "another stack's owner tag counts as our own",
    breaks: "neighbourly",
    from: 11,
    edits: [
      [
        "engine/lifecycle/ownership.ts",
        'if (otherStack !== undefined && !(external && mayOverwrite)) return { is: "foreign", stackId: otherStack };',
        "",
      ],
    ],
  },
];
