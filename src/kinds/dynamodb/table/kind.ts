import type { Accounts } from "../../../aws/accounts.ts";
import type { Kind } from "../../../model/kind.ts";
import { notingIgnored } from "../../shared/ignored-fields.ts";
import { apiOfWrite, DYNAMODB, sendWrite, type Write } from "../service.ts";
import { fingerprintOf, type LiveTable } from "./live.ts";
import { observeTable } from "./observe.ts";
import { planTable } from "./plan.ts";
import { planTableDeletion, planTableRelease } from "./plan-removal.ts";
import { TABLE, type TableSpec } from "./spec.ts";

export function tableKind(accounts: Accounts): Kind<TableSpec, LiveTable, Write> {
  return {
    name: TABLE,
    isTaggable: () => true,
    locate: (spec, config) => accounts.of(config).locate(DYNAMODB, spec.region),
    identify: (spec) => ({ name: `table ${spec.name}` }),
    observe: (request) => observeTable(accounts.of(request.providerConfig), request),
    plan: notingIgnored(planTable),
    planDeletion: planTableDeletion,
    planRelease: planTableRelease,
    apiOf: ({ request }, spec) => apiOfWrite(request, spec.region),
    send: async ({ id, request }, { spec, providerConfig }) => {
      const created = await sendWrite(accounts.of(providerConfig), spec.region, request);
      // Where KMS cannot be asked, the key that we last sent is all that shows whether an alias has been changed.
      const sendsKey = id === "create" || id === "encryption";
      return {
        externalName: spec.name,
        fingerprint: created && fingerprintOf(created),
        privateState: sendsKey ? { key: spec.encryption?.key ?? null } : undefined,
      };
    },
  };
}
