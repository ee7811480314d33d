import type { Aws } from "../../../aws/aws.ts";
import type { Kind } from "../../../model/kind.ts";
import { apiOfWrite, DYNAMODB, sendWrite, type Write } from "../service.ts";
import { type LiveReplica, observeReplica } from "./observe.ts";
import { planReplica, planReplicaDeletion } from "./plan.ts";
import { externalNameOf, TABLE_REPLICA, type TableReplicaSpec } from "./spec.ts";

export function tableReplicaKind(aws: Aws): Kind<TableReplicaSpec, LiveReplica, Write> {
  return {
    name: TABLE_REPLICA,
    // The call that makes a replica takes no tags.
    isTaggable: () => false,
    locate: (spec) => aws.locate(DYNAMODB, spec.region),
    // A replica is a table in its own region, so it conflicts with a Table of that name there.
    identify: (spec) => `table ${spec.source.name}`,
    observe: (request) => observeReplica(aws, request),
    plan: planReplica,
    planDeletion: planReplicaDeletion,
    apiOf: ({ request }, spec) => apiOfWrite(request, spec.region),
    send: async ({ request }, { spec }) => {
      await sendWrite(aws, spec.region, request);
      return { externalName: externalNameOf(spec.source) };
    },
  };
}
