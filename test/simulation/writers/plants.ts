import type { Plant } from "../suite.ts";

export const PLANTS: Plant[] = [
  {
    fault: "a holder does not check its lease again after a write to the state",
    breaks: "accountable",
    from: 14,
    edits: [["stores/dynamodb/store.ts", "this.#lease.check();\n      return result;", "return result;"]],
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
