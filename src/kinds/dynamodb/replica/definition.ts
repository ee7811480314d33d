import type { Definition } from "../../definition.ts";
import { upjetDialects } from "../../shared/dialects.ts";
import { KMS_KEY } from "../../shared/fields.ts";
import { recordingIgnored } from "../../shared/ignored-fields.ts";
import { arn, secretTags, tagsAll, textOutput } from "../../shared/outputs.ts";
import { DYNAMODB_CALLS, DYNAMODB_REPLIES } from "../calls.ts";
import { replicaPermissions } from "../permissions.ts";
import { TABLE } from "../table/spec.ts";
import { tableReplicaKind } from "./kind.ts";
import {
  type ReplicaParameters,
  replicaFields,
  TABLE_REPLICA,
  type TableReplicaSpec,
  translateReplica,
} from "./spec.ts";

const definition: Definition<TableReplicaSpec> = {
  name: TABLE_REPLICA,
  description: "One replica of a DynamoDB table, which the table itself then leaves alone.",
  backEnd: "native",
  testedBy: ["conformance", "simulation"],
  dialects: upjetDialects<TableReplicaSpec, ReplicaParameters>({
    target: TABLE_REPLICA,
    versions: ["v1beta1"],
    fields: () => replicaFields,
    translate: recordingIgnored(translateReplica),
  }),
  references: { globalTableArn: [{ kind: TABLE }], kmsKeyArn: [KMS_KEY] },
  secretFields: { tags: secretTags },
  outputs: (sameAs) => ({
    id: textOutput("The table's name and its own region, as NAME:REGION."),
    arn,
    replicaStatus: textOutput("The replica's status, such as ACTIVE."),
    ...sameAs("region", "globalTableArn", "kmsKeyArn", "tableClassOverride"),
    ...sameAs("pointInTimeRecovery", "deletionProtectionEnabled"),
    tagsAll,
  }),
  exclusivePaths: () => ["tags"],
  permissions: replicaPermissions,
  calls: DYNAMODB_CALLS,
  replies: DYNAMODB_REPLIES,
  implementation: tableReplicaKind,
};

export default definition;
