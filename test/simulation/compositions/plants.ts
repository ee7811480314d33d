import type { Plant } from "../suite.ts";

export const PLANTS: Plant[] = [
  {
    fault: "the resources of a claim whose function has failed are pruned",
    breaks: "consent",
    from: 16,
    edits: [["compose/load/report.ts", "if (claim.problem || (isDynamic", "if ((isDynamic"]],
  },
  {
    fault: "a resource is pruned while its function waits for another one",
    breaks: "consent",
    from: 2392,
    edits: [["compose/load/report.ts", "claim.problem || (isDynamic && !claim.isAllReady)", "claim.problem"]],
  },
  {
    fault: "the owner tag is proof for a name that a search has found",
    breaks: "neighbourly",
    from: 10872,
    edits: [["engine/diff/context.ts", " && !job.resource?.nameDoubt", ""]],
  },
  {
    fault: "a resource that has been moved gets a new name",
    breaks: "consent",
    from: 10,
    edits: [
      ["compose/identity/identities.ts", "live?.name ?? stored?.name;\n    const name", "live?.name;\n    const name"],
    ],
  },
];
