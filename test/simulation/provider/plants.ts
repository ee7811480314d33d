import type { Plant } from "../suite.ts";

export const PLANTS: Plant[] = [
  {
    fault: "a create that is being finished sends its first write again",
    breaks: "accountable",
    from: 9,
    edits: [
      ["kinds/provider/proxy/journal.ts", "if (!entry?.reply) return", "if (!entry?.reply || call.isWrite) return"],
    ],
  },
  {
    fault: "a write that the provider makes during a read is let through",
    breaks: "neighbourly",
    from: 37,
    edits: [["kinds/provider/proxy/operation.ts", 'call.isWrite && allows !== "writes"', "false"]],
  },
];
