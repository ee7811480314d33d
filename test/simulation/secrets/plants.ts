import type { Plant } from "../suite.ts";

export const PLANTS: Plant[] = [
  {
    fault: "a record forgets where its earlier secrets were",
    breaks: "secrecy",
    from: 1,
    edits: [
      ["engine/sensitive/sensitivity.ts", "fields: distinctFields(stored?.fields, declared),", "fields: declared,"],
    ],
  },
  {
    fault: "a late failure is shown although the secret has been rotated since",
    breaks: "secrecy",
    from: 1,
    edits: [
      ["engine/sensitive/reports.ts", "if (isKnown) return this.#failure(failure);", "return this.#failure(failure);"],
    ],
  },
];
