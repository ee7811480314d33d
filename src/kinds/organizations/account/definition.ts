import type { Definition } from "../../definition.ts";
import { recordingIgnored } from "../../shared/ignored-fields.ts";
import { arn, secretTags, tagsAll, textOutput } from "../../shared/outputs.ts";
import { callsIn, together } from "../../shared/permissions.ts";
import { ACCOUNT, organizationsDialects, PARENT_REFERENCE } from "../dialects.ts";
import { LINKED_ROLE, organizationsActions, PARENT_READS, SHARED_REPLIES, TAGGING } from "../permissions.ts";
import { accountKind } from "./kind.ts";
import { type AccountParameters, type AccountSpec, accountFields, translateAccount } from "./spec.ts";

const PERMISSIONS = together(
  TAGGING,
  PARENT_READS,
  LINKED_ROLE,
  organizationsActions(
    "DescribeAccount ListAccounts DescribeCreateAccountStatus ListCreateAccountStatus",
    "CreateAccount MoveAccount",
    "CloseAccount",
  ),
);

const definition: Definition<AccountSpec> = {
  name: ACCOUNT,
  description: "A member account of an organization.",
  backEnd: "native",
  testedBy: ["conformance", "simulation", "moto"],
  dialects: organizationsDialects<AccountSpec, AccountParameters>({
    target: ACCOUNT,
    fields: accountFields,
    additions: ["roleName", "parentIdRef", "parentIdSelector"],
    translate: recordingIgnored(translateAccount),
  }),
  references: PARENT_REFERENCE,
  secretFields: { tags: secretTags },
  outputs: (sameAs) => ({
    id: textOutput("Its id, of 12 digits."),
    arn,
    ...sameAs("name", "email", "parentId"),
    state: textOutput("Its state, such as ACTIVE."),
    status: textOutput("The earlier form of state, which AWS is retiring."),
    joinedMethod: textOutput("CREATED or INVITED."),
    joinedTimestamp: textOutput("When it joined the organization, in ISO 8601."),
    tagsAll,
  }),
  exclusivePaths: () => ["tags"],
  permissions: () => PERMISSIONS,
  calls: callsIn(PERMISSIONS, "organizations"),
  replies: {
    ...SHARED_REPLIES,
    CreateAccount: "CreateAccountStatus.Id",
    DescribeAccount: "Account.Id",
    DescribeCreateAccountStatus: "CreateAccountStatus.State",
    ListAccounts: "Accounts",
    ListCreateAccountStatus: "CreateAccountStatuses",
    CloseAccount: null,
    MoveAccount: null,
  },
  implementation: accountKind,
};

export default definition;
