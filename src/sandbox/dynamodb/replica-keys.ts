import { validationError } from "../errors.ts";
import { DYNAMODB_MANAGED_KEY, resolveKey } from "../kms.ts";
import { type Place, parseArn } from "../names.ts";
import { invalidParameter } from "./errors.ts";

// D25, D30: members share the type of encryption, and each has a key in its own region.

export function encryptionType(keyArn: string | undefined): "owned" | "managed" | "customer" {
  const place = parseArn(keyArn ?? "");
  if (!place) return "owned";
  return keyArn === resolveKey(DYNAMODB_MANAGED_KEY, place)?.arn ? "managed" : "customer";
}

export function keyRequired(): Error {
  return invalidParameter(
    "KMSMasterKeyId must be specified for each replica when the table uses a customer managed key",
  );
}

export function regionalKey(reference: string, there: Place): string {
  const key = resolveKey(reference, there);
  if (key?.region === there.region) return key.arn;
  throw validationError(
    `KMS validation error for region ${there.region}: NotFoundException: Invalid keyId '${reference}'`,
  );
}

/** The key of a member whose peer has `peerKeyArn`. */
export function matchingKey(
  peerKeyArn: string | undefined,
  reference: string | undefined,
  there: Place,
): string | undefined {
  const type = encryptionType(peerKeyArn);
  if (reference === undefined) {
    if (type === "customer") throw keyRequired();
    return type === "owned" ? undefined : regionalKey(DYNAMODB_MANAGED_KEY, there);
  }
  const keyArn = regionalKey(reference, there);
  if (encryptionType(keyArn) !== type) throw invalidParameter("All replicas must use the same type of encryption key");
  return keyArn;
}
