import type { Accounts } from "../../../aws/accounts.ts";
import type { Kind, ObserveRequest } from "../../../model/kind.ts";
import { notingIgnored } from "../../shared/ignored-fields.ts";
import { type MissingTable, observeWithDataSource } from "../data-source/observe.ts";
import { planWithDataSource } from "../data-source/plan.ts";
import { privateStateOf } from "../data-source/private-state.ts";
import { describeSource } from "../data-source/spec.ts";
import { apiOfWrite, DYNAMODB, listTables, sendWrite, type Write } from "../service.ts";
import { fingerprintOf, type LiveTable } from "./live.ts";
import { planTableDeletion, planTableRelease } from "./plan-removal.ts";
import { TABLE, type TableSpec } from "./spec.ts";

export function tableKind(accounts: Accounts): Kind<TableSpec, LiveTable | MissingTable, Write> {
  return {
    name: TABLE,
    isTaggable: () => true,
    locate: (spec, config) => accounts.of(config).locate(DYNAMODB, spec.region),
    identify: (spec) => ({ name: `table ${spec.name}` }),
    knownOutputs: ({ name }) => ({ id: name }),
    sourceOf: ({ dataSource: source }) =>
      source && (source.type === "import" ? describeSource(source) : `table ${source.table}`),
    howToCopy: ({ name }) => `set restoreSourceName: ${name} and restoreDateTime`,
    listObjectNames: ({ spec, providerConfig, caller }) => listTables(accounts.of(providerConfig), spec.region, caller),
    listingActions: () => ["dynamodb:ListTables"],
    observe: (request: ObserveRequest<TableSpec, LiveTable>) =>
      observeWithDataSource(accounts.of(request.providerConfig), request),
    plan: notingIgnored<TableSpec, LiveTable, Write>(planWithDataSource),
    planDeletion: planTableDeletion,
    planRelease: planTableRelease,
    apiOf: ({ request }, spec) => apiOfWrite(request, spec.region),
    send: async ({ id, request }, { spec, providerConfig, privateState }) => {
      const created = await sendWrite(accounts.of(providerConfig), spec.region, request);
      // Where KMS cannot be asked, the key that we last sent is all that shows whether an alias has been changed.
      const sendsKey = id === "create" || id === "encryption";
      const state = privateStateOf(privateState);
      const sent = state.sent && created?.ImportArn ? { ...state.sent, importArn: created.ImportArn } : state.sent;
      return {
        externalName: spec.name,
        fingerprint: created && fingerprintOf(created),
        privateState: sendsKey ? { ...state, sent, key: spec.encryption?.key ?? null } : undefined,
      };
    },
  };
}
