import type { Plant } from "../suite.ts";

export const PLANTS: Plant[] = [
  {
    fault: "a create whose outcome is unknown counts as refused",
    breaks: "accountable",
    from: 14,
    edits: [["kinds/custom/kind.ts", 'details.outcomeUnknown ?? details.class === "transient"', "false"]],
  },
  {
    fault: "a new resource that one read misses is created again",
    breaks: "accountable",
    from: 11,
    edits: [["kinds/custom/kind.ts", "clock.now() < (stored.shownBy ?? 0)", "false"]],
  },
  {
    fault: "a plugin's loses is ignored",
    breaks: "consent",
    from: 3,
    edits: [["kinds/custom/plan.ts", "changes: [], loses, request", "changes: [], request"]],
  },
];
