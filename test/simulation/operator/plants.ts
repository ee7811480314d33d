import type { Plant } from "../suite.ts";

export const PLANTS: Plant[] = [
  {
    fault: "a deletion trusts watches that lag",
    breaks: "consent",
    from: 11,
    edits: [["operator/sync/watch-lag.ts", "if (last && !last.isPostponed) return;", "if (object) return;"]],
  },
  {
    fault: "a lost record is not restored",
    breaks: "accountable",
    from: 3,
    edits: [["operator/sync/recovery.ts", 'if (resource) return "restore";', "if (resource) return undefined;"]],
  },
  {
    fault: "credentials go with their namespace",
    breaks: "converges",
    from: 1,
    edits: [
      [
        "operator/sync/credentials.ts",
        '"digest" in version && version.digest',
        '!("digest" in version) || version.digest',
      ],
      ["operator/sync/reader.ts", "const lastConfig = isTerminating ?", "const lastConfig = false ?"],
    ],
  },
];
