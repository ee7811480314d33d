import { isKeyAlias, namesKey } from "../../../aws/kms.ts";
import { isObject } from "../../../model/json.ts";
import type { Neighbour } from "../../../model/links.ts";
import type { Change, Problem } from "../../../model/step.ts";
import { isKnown } from "../../../model/values.ts";
import { unresolvedNote, unresolvedProblem } from "../../shared/dialects.ts";
import { isAwsManagedAlias, keyDiffers, unusableKeyProblem } from "../keys.ts";
import type { PlannerInput } from "../planner/input.ts";
import { replicaRemovals } from "../planner/replicas.ts";
import { keysWrite, missingKeysProblem, presentKeys } from "../replica/plan-keys.ts";
import { KEY_PATH, replicaPath } from "./fields.ts";
import type { KeyStatus } from "./live.ts";
import { type PlanBuilder, SHOWS_LATE } from "./plan-builder.ts";
import { replicaOwner } from "./plan-replicas.ts";
import { encryptionRequest } from "./requests.ts";
import { inRegion, type ReplicaSpec } from "./spec.ts";

/** Sending the same key under another name would succeed, and use up one of the day's four changes (D14). */
function keyChange(builder: PlanBuilder): Change | undefined {
  const { live, comparison, request } = builder;
  const change = comparison.change(KEY_PATH);
  const key = request.spec.encryption?.key;
  if (!change || key === undefined || !live.encryption?.enabled) return change;
  if (!isKeyAlias(key)) return namesKey(key, live.encryption.key) ? undefined : change;
  if (live.alias?.state === "found") return live.alias.keyArn === live.encryption.key ? undefined : change;
  if (live.alias?.state === "missing") {
    builder.refuse({ cause: `the KMS key ${key} does not exist`, remedy: `Create it, or correct ${KEY_PATH}.` }, [
      change,
    ]);
    return undefined;
  }
  const lastSent = isObject(request.privateState) ? request.privateState.key : undefined;
  if (lastSent !== undefined && lastSent !== key) return change;
  if (live.alias)
    builder.notes.push(`${KEY_PATH} is unverified, since the alias cannot be resolved: ${live.alias.reason}`);
  return undefined;
}

interface KeyChange {
  readonly region: string;
  readonly key: string;
  readonly changes: readonly Change[];
}

function inlineKeyChanges(builder: PlanBuilder): KeyChange[] {
  const { live, request } = builder;
  return request.spec.replicas.flatMap(({ region, key }) => {
    const { table, declaredKey } = live.members?.[region] ?? {};
    if (key === undefined || !inRegion(live.replicas, region) || !keyDiffers(key, table)) return [];
    const changes = [{ path: `${replicaPath(region)}.kmsKeyArn`, from: table?.encryption?.key ?? null, to: key }];
    const problem = unusableKeyProblem(key, declaredKey);
    if (problem) builder.refuse(problem, changes);
    return problem ? [] : { region, key, changes };
  });
}

/** Why the table's call cannot set the key that a TableReplica declares. */
function whyNotRekeyed({ address, updatable, spec }: Neighbour, status: KeyStatus | undefined): Problem | undefined {
  const { key } = spec as ReplicaSpec;
  const together = "a global table takes customer keys in all its regions at once";
  if (!updatable)
    return {
      cause: `${together}, and ${address} may not be updated`,
      remedy: "Allow Update in its managementPolicies, and do not pause it.",
    };
  if (!isKnown(key))
    return { cause: `${together}, and the key of ${address} is not known yet`, remedy: "Apply again once it exists." };
  return unusableKeyProblem(key, status);
}

/** A TableReplica changes its own key, except on the way to customer keys, which all regions must take in one call. */
function planRegionalKeys(
  builder: PlanBuilder,
  input: PlannerInput,
  own: KeyChange | undefined,
  leavesCustomerKeys: boolean,
): void {
  const { live, request } = builder;
  const changing = [...(own ? [own] : []), ...inlineKeyChanges(builder)];
  if (changing.length === 0) return;
  const keys = new Map(presentKeys(leavesCustomerKeys ? { ...live, encryption: undefined } : live));
  for (const { region, key } of changing) keys.set(region, key);
  const keyless = live.replicas.map(({ region }) => region).filter((region) => keys.get(region) === undefined);
  const { regions: leaving, ...waits } = replicaRemovals(input, keyless);
  const problems: (Problem | undefined)[] = [];
  for (const region of keyless) {
    const owner = replicaOwner(live, region, request.neighbours);
    if (leaving.includes(region)) keys.delete(region);
    else if (owner?.disposition === "managed" || owner?.disposition === "observed") {
      keys.set(region, (owner.spec as ReplicaSpec).key);
      problems.push(whyNotRekeyed(owner, live.replicaKeys?.[region]));
    }
  }
  const changes = changing.flatMap((change) => change.changes);
  const problem = problems.find(Boolean) ?? missingKeysProblem(keys);
  if (problem) {
    builder.refuse(problem, changes);
    return;
  }
  const regions = [...keys.keys()].filter((region) => keyless.includes(region) || inRegion(changing, region));
  builder.add(keysWrite(live, keys), {
    id: own ? "encryption" : "replica:keys",
    summary: `change the key in ${regions.join(", ")}`,
    changes,
    ...waits,
    ...SHOWS_LATE,
  });
}

export function planEncryption(builder: PlanBuilder, input: PlannerInput): void {
  const { live, comparison, request } = builder;
  const { encryption } = request.spec;
  const toggle = comparison.change("serverSideEncryption.enabled");
  const reference = request.unresolved.find(({ field }) => field === KEY_PATH);
  if (reference && toggle) builder.refuse(unresolvedProblem(reference), [toggle]);
  else if (reference) builder.notes.push(unresolvedNote(reference));
  const wanted = reference ? [] : [toggle, keyChange(builder)].filter((change) => change !== undefined);
  const key = encryption?.key;
  const problem = wanted.length > 0 ? unusableKeyProblem(key, live.declaredKey) : undefined;
  if (problem) {
    builder.refuse(problem, wanted);
    return;
  }

  const isChanging = encryption !== undefined && wanted.length > 0;
  if (isChanging && live.replicas.length > 0 && key !== undefined && !isAwsManagedAlias(key)) {
    planRegionalKeys(builder, input, { region: live.region, key, changes: wanted }, false);
    return;
  }
  if (isChanging) {
    const summary = `encrypt with ${encryption.enabled ? (key ?? "the AWS managed key") : "the AWS owned key"}`;
    builder.update(
      { SSESpecification: encryptionRequest(encryption.enabled, key) },
      { id: "encryption", summary, changes: wanted, ...SHOWS_LATE },
    );
  }
  planRegionalKeys(builder, input, undefined, isChanging);
}
