import { AwsError, validationError } from "../errors.ts";
import { DYNAMODB_MANAGED_KEY, type KeyState, keyStateOf, resolveKey, whyNoKey } from "../kms.ts";
import { parseArn } from "../names.ts";
import type { RegionView } from "../region-view.ts";
import type { Table } from "./state.ts";

// D32: DynamoDB passes on KMS's refusals inside errors of its own.

export function encryptionType(keyArn: string | undefined): "owned" | "managed" | "customer" {
  const location = parseArn(keyArn ?? "");
  if (!location) return "owned";
  return keyArn === resolveKey(DYNAMODB_MANAGED_KEY, location)?.arn ? "managed" : "customer";
}

function fromKms(exception: string, message: string, code = exception): string {
  return `com.amazonaws.services.kms.model.${exception}: ${message} (Service: AWSKMS; Status Code: 400; Error Code: ${code}; Proxy: null)`;
}

function refusalOf(arn: string, state: Exclude<KeyState, "Enabled">, where = ""): AwsError {
  switch (state) {
    case "Disabled":
      return validationError(`KMS key disabled error: ${fromKms("DisabledException", `${arn} is disabled.`)}`);
    case "PendingDeletion":
      return validationError(
        `KMS validation error${where}: ${fromKms("KMSInvalidStateException", `${arn} is pending deletion.`)}`,
      );
    case "Missing":
      return validationError(
        `KMS validation error${where}: ${fromKms("NotFoundException", `Key '${arn}' does not exist`)}`,
      );
    case "Asymmetric": {
      const message = "EncryptionContext is supported only when creating a grant for a symmetric encryption KMS key.";
      const detail = fromKms("AWSKMSException", message, "ValidationException");
      return new AwsError("InternalServerError", `KMS internal error: ${detail}`, 500);
    }
    case "GrantDenied": {
      const message = `User is not authorized to perform: kms:CreateGrant on resource: ${arn} because no resource-based policy allows the kms:CreateGrant action`;
      const detail = fromKms("AWSKMSException", message, "AccessDeniedException");
      return new AwsError("AccessDeniedException", `KMS key access denied error: ${detail}`);
    }
  }
}

/** The ARN of a key that a table in this region can be given. `where` names a replica's region in the refusal. */
export function usableKeyArn(reference: string, view: RegionView, where = ""): string {
  const [key, absence] = [resolveKey(reference, view), whyNoKey(reference, view)];
  if (!key || absence) {
    throw validationError(`KMS validation error${where}: ${fromKms("NotFoundException", absence ?? "")}`);
  }
  const state = keyStateOf(view.world, key.arn);
  if (state !== "Enabled") throw refusalOf(key.arn, state, where);
  return key.arn;
}

/** A change of encryption or TTL needs the present key, even before the table's status shows that it has failed. */
export function checkOwnKey({ keyArn, name, impairment }: Table, { world }: RegionView): void {
  const state = keyStateOf(world, keyArn);
  if (state !== "Enabled") throw refusalOf(keyArn ?? name, state);
  if (impairment?.status === "INACCESSIBLE_ENCRYPTION_CREDENTIALS") throw refusalOf(keyArn ?? name, "Disabled");
}
