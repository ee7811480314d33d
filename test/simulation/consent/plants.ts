import type { Plant } from "../suite.ts";

export const PLANTS: Plant[] = [
  {
    fault: "a digest names the losses, and not the instance",
    breaks: "consent",
    from: 20,
    edits: [["engine/diff/consent.ts", "[fingerprint ?? external?.intentId, count, losses,", "[count, losses,"]],
  },
  {
    fault: "a saved plan lets a manifest through that was edited since",
    breaks: "consent",
    from: 6,
    edits: [["engine/review/guard.ts", "return stopped([objection, ...differences]);", "return decision;"]],
  },
];
