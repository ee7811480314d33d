import { TRUST } from "../../support/samples.ts";
import { type Sample, unlessMissing } from "../samples.ts";

export const samples: Sample[] = [
  {
    kind: "iam.Role",
    fields: () => ({ assumeRolePolicy: TRUST, description: "ours", tags: { team: "a" } }),
    read: ({ outsider, name }) =>
      unlessMissing(outsider.query("iam", "GetRole", { RoleName: name }).then(({ Role }) => Role.Description)),
    change: () => ({ description: "theirs" }),
    tamper: ({ outsider, name }) =>
      outsider.query("iam", "UpdateRoleDescription", { RoleName: name, Description: "theirs" }),
    kills: true,
    quick: true,
  },
];
