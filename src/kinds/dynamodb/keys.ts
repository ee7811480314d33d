import { DescribeKeyCommand } from "@aws-sdk/client-kms";
import { type Aws, askIfAllowed, unlessMissing } from "../../aws/aws.ts";
import { isKeyAlias, KMS, namesKey } from "../../aws/kms.ts";
import type { Caller } from "../../model/api.ts";
import type { Problem } from "../../model/step.ts";
import { isKnown } from "../../model/values.ts";
import type { KeyStatus, LiveTable } from "./table/live.ts";

export function isAwsManagedAlias(key: string): boolean {
  return key.endsWith("alias/aws/dynamodb");
}

/** Undefined where KMS cannot be asked. Nor is it asked for `alias/aws/dynamodb`, since that would make the key. */
export async function describeKey(
  aws: Aws,
  region: string,
  KeyId: string | undefined,
  caller: Caller,
): Promise<KeyStatus | undefined> {
  if (KeyId === undefined || !isKnown(KeyId) || isAwsManagedAlias(KeyId)) return undefined;
  const command = new DescribeKeyCommand({ KeyId });
  const reading = aws.channel(KMS, region).read("DescribeKey", caller, (client) => client.send(command));
  const asked = await askIfAllowed(unlessMissing(reading, "NotFoundException"));
  if ("refusal" in asked) return undefined;
  if (!asked.answer) return { state: "Missing" };
  const { KeyState = "Enabled", KeyManager, KeySpec = "SYMMETRIC_DEFAULT" } = asked.answer.KeyMetadata ?? {};
  return { state: KeyState, isAwsManaged: KeyManager === "AWS", isAsymmetric: KeySpec !== "SYMMETRIC_DEFAULT" };
}

/** Whether a declared key is another than the one in use. An alias that cannot be resolved counts as the same. */
export function keyDiffers(key: string | undefined, table: LiveTable | undefined): boolean {
  if (key === undefined || !table) return false;
  if (!isKeyAlias(key)) return !namesKey(key, table.encryption?.key);
  return !table.encryption?.enabled || (table.alias?.state === "found" && table.alias.keyArn !== table.encryption.key);
}

/** DynamoDB reports the AWS managed key by its ARN too, so only KMS can tell it from a customer's. */
export async function withKeyManager(aws: Aws, table: LiveTable, caller: Caller): Promise<LiveTable> {
  const status = await describeKey(aws, table.region, table.encryption?.key, caller);
  return { ...table, hasAwsManagedKey: status?.isAwsManaged };
}

export function hasCustomerKey({ encryption, hasAwsManagedKey }: LiveTable): boolean {
  return encryption?.key !== undefined && !hasAwsManagedKey;
}

/** A declared key, unless it names the AWS managed key, which a replica gets without naming its own. */
export function customerKeyOf(key: string | undefined, table: LiveTable | undefined): string | undefined {
  if (key === undefined || isAwsManagedAlias(key)) return undefined;
  return table?.hasAwsManagedKey && namesKey(key, table.encryption?.key) ? undefined : key;
}

const REMEDIES: Readonly<Record<string, string>> = {
  Disabled: "Enable it",
  PendingDeletion: "Cancel its deletion and enable it",
  PendingReplicaDeletion: "Cancel its deletion and enable it",
  PendingImport: "Import its key material",
};

/**
 * AWS reports some unusable keys as a server fault or as an update in progress (D32), so they are not sent. A missing
 * key is, since this run may be about to make it, and AWS's refusal is clear.
 */
export function unusableKeyProblem(key: string | undefined, status: KeyStatus | undefined): Problem | undefined {
  if (status?.isAsymmetric) {
    return { cause: `the KMS key ${key} is not a symmetric encryption key`, remedy: "Set kmsKeyArn to one that is." };
  }
  const remedy = status && REMEDIES[status.state];
  return remedy === undefined
    ? undefined
    : { cause: `the KMS key ${key} is ${status?.state}`, remedy: `${remedy}, or set kmsKeyArn to another.` };
}
