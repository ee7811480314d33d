import { account, attachment, denying, organization, policy, under, unit } from "../support/organizations.ts";
import type { Sample } from "./suite.ts";

export const organizationsSamples: Sample[] = [
  {
    name: "an account that moves to a new unit, while its old unit goes",
    versions: [
      [unit("old"), account("shop", under("old"))],
      [unit("new"), account("shop", { ...under("new"), tags: { team: "a" } })],
    ],
  },
  {
    name: "a unit that is replaced under another parent, with its attachment",
    versions: [
      [unit("top"), unit("apps"), policy("no-s3"), attachment("no-s3", "apps")],
      [
        unit("top"),
        unit("apps", under("top")),
        policy("no-s3", { content: denying("ec2:*") }),
        attachment("no-s3", "apps"),
      ],
    ],
  },
  {
    name: "a new organization with a tag policy on its root",
    options: { account: "222222222222" },
    versions: [
      [
        organization({ enabledPolicyTypes: ["TAG_POLICY"], awsServiceAccessPrincipals: ["config.amazonaws.com"] }),
        policy("tags", { type: "TAG_POLICY", content: '{"tags":{}}' }),
        attachment("tags", "main"),
      ],
    ],
  },
];
