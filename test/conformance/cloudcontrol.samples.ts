import { cloudAccount, DATABASE, database, LINK, link, ref, resource } from "../support/cloud-control.ts";
import { withPermissions } from "../support/least-privilege.ts";
import { example } from "../support/manifests.ts";
import { organization } from "../support/organizations.ts";
import type { Sample } from "./suite.ts";

/** Where the reply was lost, no read shows whether a write-only value arrived. */
const unverifiable = ["UpdateResource"];
const schemas = [withPermissions(DATABASE), withPermissions(LINK)];
const pointing = link({ Target: ref("db#properties.Arn") });
const observed = organization({}, { spec: { managementPolicies: ["Observe"] } });

export const cloudControlSamples: Sample[] = [
  {
    name: "scaling policies that Cloud Control cannot read",
    isLong: true,
    versions: [example("unreadable-policy.yaml")],
  },
  {
    name: "a Cloud Control resource that is changed, then replaced with its dependant repointed",
    schemas,
    unverifiable,
    versions: [
      [database({ Password: "first-secret", Size: 1 }), pointing],
      [database({ Password: "second-secret", Tags: [{ Key: "a", Value: "1" }] }), pointing],
      [database({ Name: "store", Password: "second-secret" }), pointing],
    ],
  },
  {
    name: "an untaggable Cloud Control resource that AWS names",
    schemas,
    versions: [[link()], [link({ Zone: "b" })]],
  },
  {
    name: "an account in a unit, through Cloud Control",
    isLong: true,
    makes: 2,
    keeps: 0,
    versions: [
      [
        observed,
        resource("apps", "AWS::Organizations::OrganizationalUnit", { Name: "apps", ParentId: ref("main#roots[0].id") }),
        cloudAccount("shop", { ParentIds: [ref("apps#id")] }),
      ],
    ],
  },
];
