import type { Plant } from "../suite.ts";

export const PLANTS: Plant[] = [
  {
    fault: "a record forgets where its earlier secrets were",
    breaks: "secrecy",
    from: 16,
    edits: [
      ["engine/sensitive/sensitivity.ts", "fields: distinctFields(stored?.fields, declared),", "fields: declared,"],
    ],
  },
  {
    fault: "an error from AWS is shown as it came",
    breaks: "secrecy",
    from: 11,
    edits: [["engine/sensitive/reports.ts", "new Failure(this.#failure(detailsOf(error)))", "error"]],
  },
  {
    fault: "a late error is shown after a rotation",
    breaks: "secrecy",
    from: 30,
    edits: [["engine/sensitive/reports.ts", "!failure.isOfEarlierTry && (!sent || sent.goal === goal)", "true"]],
  },
];
