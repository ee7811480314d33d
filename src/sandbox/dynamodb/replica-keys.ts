import { validationError } from "../errors.ts";
import { DYNAMODB_MANAGED_KEY, keyStateOf, resolveKey } from "../kms.ts";
import type { RegionView } from "../region-view.ts";
import { after, type Context, inRegion } from "../service.ts";
import { invalidParameter } from "./errors.ts";
import type { Member } from "./group.ts";
import { checkOwnKey, encryptionType, usableKeyArn } from "./keys.ts";
import { DELAYS } from "./limits.ts";
import { spendEncryptionChange } from "./quotas.ts";
import type { ReplicaRequest } from "./requests.ts";

// D25, D30, D33: members share the type of encryption, and each has a key in its own region.

function keyRequired(): Error {
  return invalidParameter("KMSMasterKeyId must be specified for each replica.");
}

function mixedKeys(): Error {
  return invalidParameter("All replica keys must either be Customer Managed CMK or AWS Managed CMK.");
}

function regionalKey(reference: string, there: RegionView): string {
  return usableKeyArn(reference, there, ` for region ${there.region}`);
}

/** The key of a member whose peer has `peerKeyArn`. */
export function matchingKey(
  peerKeyArn: string | undefined,
  reference: string | undefined,
  there: RegionView,
): string | undefined {
  const type = encryptionType(peerKeyArn);
  if (reference === undefined) {
    if (type === "customer") throw keyRequired();
    return type === "owned" ? undefined : regionalKey(DYNAMODB_MANAGED_KEY, there);
  }
  if (type === "owned") throw keyRequired();
  const keyArn = regionalKey(reference, there);
  if (encryptionType(keyArn) !== type) throw mixedKeys();
  return keyArn;
}

/** A disabled key, of a member or of the replica to be added, is reported as a transient error. */
export function checkNoKeyDisabled(members: readonly Member[], request: ReplicaRequest, context: Context): void {
  const { KMSMasterKeyId: reference, RegionName } = request;
  const requested = reference === undefined ? undefined : resolveKey(reference, inRegion(context, RegionName));
  const arns = [requested?.arn, ...members.map(({ table }) => table.keyArn)];
  if (arns.every((arn) => keyStateOf(context.world, arn) !== "Disabled")) return;
  throw validationError(
    "Operation cannot be performed while replica server-side encryption status is in UPDATING state. " +
      "Please retry the request after the status is updated to ENABLED.",
  );
}

/** D33: a call that names one member's key must name every member's. `members` are the caller's own copies. */
export function changeKeys(members: readonly Member[], updates: readonly ReplicaRequest[], context: Context): void {
  if (updates.every((update) => update.KMSMasterKeyId === undefined)) return;
  const types = new Set<string>();
  const named = members.map((member) => {
    const reference = updates.find((update) => update.RegionName === member.region)?.KMSMasterKeyId;
    if (reference === undefined) throw keyRequired();
    return { ...member, reference };
  });
  for (const { region, table, reference } of named) {
    const there = inRegion(context, region);
    const to = regionalKey(reference, there);
    types.add(encryptionType(to));
    if (reference === table.keyArn) continue;
    checkOwnKey(table, there);
    spendEncryptionChange(table, there);
    table.keyChange = { until: after(there, DELAYS.encryption), to };
  }
  if (types.size > 1) throw mixedKeys();
}
