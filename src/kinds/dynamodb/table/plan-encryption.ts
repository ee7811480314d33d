import { isKeyAlias, namesKey } from "../../../aws/kms.ts";
import { isObject } from "../../../model/json.ts";
import type { Change } from "../../../model/step.ts";
import { unresolvedNote, unresolvedProblem } from "../../shared/dialects.ts";
import { keyDiffers } from "../replica/plan-regional.ts";
import type { Draft } from "./draft.ts";
import { KEY_PATH, replicaPath } from "./fields.ts";
import { encryptionRequest } from "./requests.ts";
import { inRegion } from "./spec.ts";

/** Sending the same key under another name would succeed, and spend one of the day's four changes (D14). */
function keyChange(draft: Draft): Change | undefined {
  const { live, comparison, request } = draft;
  const change = comparison.change(KEY_PATH);
  const key = request.spec.encryption?.key;
  if (!change || key === undefined || !live.encryption?.enabled) return change;
  if (!isKeyAlias(key)) return namesKey(key, live.encryption.key) ? undefined : change;
  if (live.alias?.state === "found") return live.alias.keyArn === live.encryption.key ? undefined : change;
  if (live.alias?.state === "missing") {
    draft.refuse({ cause: `the KMS key ${key} does not exist`, remedy: `Create it, or correct ${KEY_PATH}.` }, [
      change,
    ]);
    return undefined;
  }
  const lastSent = isObject(request.memo) ? request.memo.key : undefined;
  if (lastSent !== undefined && lastSent !== key) return change;
  if (live.alias)
    draft.notes.push(`${KEY_PATH} is unverified, since the alias cannot be resolved: ${live.alias.reason}`);
  return undefined;
}

/** The regions of a global table share one type of key, so all that change do so in one call (D30). */
function planRegionalKeys(draft: Draft, own: readonly Change[]): void {
  const { live, request } = draft;
  const moves = request.spec.replicas.flatMap(({ region, key }) => {
    const table = live.members?.[region]?.table;
    if (key === undefined || !inRegion(live.replicas, region) || !keyDiffers(key, table)) return [];
    return {
      region,
      key,
      changes: [{ path: `${replicaPath(region)}.kmsKeyArn`, from: table?.encryption?.key ?? null, to: key }],
    };
  });
  const all = [
    ...(own.length > 0 ? [{ region: live.region, key: request.spec.encryption?.key, changes: own }] : []),
    ...moves,
  ];
  if (all.length === 0) return;
  draft.update(
    { ReplicaUpdates: all.map(({ region, key }) => ({ Update: { RegionName: region, KMSMasterKeyId: key } })) },
    {
      id: own.length > 0 ? "encryption" : "replica:keys",
      summary: `change the key in ${all.map(({ region }) => region).join(", ")}`,
      changes: all.flatMap(({ changes }) => changes),
    },
  );
}

export function planEncryption(draft: Draft): void {
  const { live, comparison, request } = draft;
  const { encryption } = request.spec;
  const toggle = comparison.change("serverSideEncryption.enabled");
  const reference = request.unresolved.find(({ field }) => field === KEY_PATH);
  if (reference && toggle) draft.refuse(unresolvedProblem(reference), [toggle]);
  else if (reference) draft.notes.push(unresolvedNote(reference));
  const changes = reference ? [] : [toggle, keyChange(draft)].filter((change) => change !== undefined);

  const regional = live.replicas.length > 0 && encryption?.key !== undefined;
  if (encryption && changes.length > 0 && !regional) {
    const summary = `encrypt with ${encryption.enabled ? (encryption.key ?? "the AWS managed key") : "the AWS owned key"}`;
    draft.update(
      { SSESpecification: encryptionRequest(encryption.enabled, encryption.key) },
      { id: "encryption", summary, changes },
    );
  }
  planRegionalKeys(draft, regional ? changes : []);
}
