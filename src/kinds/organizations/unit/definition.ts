import type { Definition } from "../../definition.ts";
import { recordingIgnored } from "../../shared/ignored-fields.ts";
import { arn, secretTags, tagsAll, textOutput } from "../../shared/outputs.ts";
import { callsIn, together } from "../../shared/permissions.ts";
import { organizationsDialects, PARENT_REFERENCE, UNIT } from "../dialects.ts";
import { organizationsActions, PARENT_READS, SHARED_REPLIES, TAGGING } from "../permissions.ts";
import { unitKind } from "./kind.ts";
import { translateUnit, type UnitParameters, type UnitSpec, unitFields } from "./spec.ts";

const PERMISSIONS = together(
  TAGGING,
  PARENT_READS,
  organizationsActions(
    "DescribeOrganizationalUnit ListOrganizationalUnitsForParent ListAccountsForParent",
    "CreateOrganizationalUnit UpdateOrganizationalUnit",
    "DeleteOrganizationalUnit",
  ),
);

const definition: Definition<UnitSpec> = {
  name: UNIT,
  description: "A unit of an organization.",
  backEnd: "native",
  testedBy: ["conformance", "simulation", "moto"],
  dialects: organizationsDialects<UnitSpec, UnitParameters>({
    target: UNIT,
    fields: unitFields,
    additions: ["parentIdRef", "parentIdSelector"],
    translate: recordingIgnored(translateUnit),
  }),
  references: PARENT_REFERENCE,
  secretFields: { tags: secretTags },
  outputs: (sameAs) => ({
    id: textOutput("Its id, such as ou-ab12-c3d4e5f6."),
    arn,
    ...sameAs("name", "parentId"),
    tagsAll,
  }),
  exclusivePaths: () => ["tags"],
  permissions: () => PERMISSIONS,
  calls: callsIn(PERMISSIONS, "organizations"),
  replies: {
    ...SHARED_REPLIES,
    CreateOrganizationalUnit: "OrganizationalUnit.Id",
    DescribeOrganizationalUnit: "OrganizationalUnit.Id",
    ListAccountsForParent: "Accounts",
    ListOrganizationalUnitsForParent: "OrganizationalUnits",
    DeleteOrganizationalUnit: null,
  },
  implementation: unitKind,
};

export default definition;
