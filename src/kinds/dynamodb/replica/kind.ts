import type { Accounts } from "../../../aws/accounts.ts";
import type { Kind } from "../../../model/kind.ts";
import { notingIgnored } from "../../shared/ignored-fields.ts";
import { apiOfWrite, DYNAMODB, sendWrite, type Write } from "../service.ts";
import { type LiveReplica, observeReplica } from "./observe.ts";
import { planReplica, planReplicaDeletion } from "./plan.ts";
import { externalNameOf, TABLE_REPLICA, type TableReplicaSpec } from "./spec.ts";

export function tableReplicaKind(accounts: Accounts): Kind<TableReplicaSpec, LiveReplica, Write> {
  return {
    name: TABLE_REPLICA,
    // The call that makes a replica takes no tags.
    isTaggable: () => false,
    locate: (spec, config) => accounts.of(config).locate(DYNAMODB, spec.region),
    // A replica is a table in its own region, so it conflicts with a Table of that name there.
    identify: (spec) => ({ name: `table ${spec.source.name}` }),
    observe: (request) => observeReplica(accounts.of(request.providerConfig), request),
    plan: notingIgnored(planReplica),
    planDeletion: planReplicaDeletion,
    apiOf: ({ request }, spec) => apiOfWrite(request, spec.region),
    send: async ({ request }, { spec, providerConfig }) => {
      await sendWrite(accounts.of(providerConfig), spec.region, request);
      return { externalName: externalNameOf(spec.source) };
    },
  };
}
