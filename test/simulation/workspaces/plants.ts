import type { Plant } from "../suite.ts";

export const PLANTS: Plant[] = [
  {
    fault: "what a killed apply had begun to create is forgotten",
    breaks: "accountable",
    from: 3,
    edits: [["kinds/workspace/observe.ts", "if (untracked.length > 0 &&", "if (false &&"]],
  },
  {
    fault: "a replacement does not count as a loss",
    breaks: "consent",
    from: 13,
    edits: [
      [
        "kinds/workspace/tofu/saved-plan.ts",
        'having("delete").filter(({ address }) => !unfinished.has(address))',
        'having("delete").filter(({ change }) => change.actions.length === 1)',
      ],
    ],
  },
];
