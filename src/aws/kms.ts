import { DescribeKeyCommand, KMSClient } from "@aws-sdk/client-kms";
import type { Caller } from "../model/api.ts";
import { Failure } from "../model/failure.ts";
import type { Aws, Service } from "./aws.ts";

export const KMS: Service<KMSClient> = { name: "kms", createClient: (config) => new KMSClient(config) };

export type AliasTarget =
  | { readonly state: "found"; readonly keyArn: string }
  | { readonly state: "missing" }
  | { readonly state: "unknown"; readonly reason: string };

export function isKeyAlias(key: string): boolean {
  return /^(arn:[^:]*:kms:[^:]*:[^:]*:)?alias\//.test(key);
}

/** Whether a key ARN or a bare key id names the key with this ARN. */
export function namesKey(key: string, keyArn: string | undefined): boolean {
  return keyArn !== undefined && (key === keyArn || keyArn.endsWith(`:key/${key}`));
}

/** Services report a key by its ARN, so an alias can be compared only through KMS. */
export async function resolveAlias(aws: Aws, region: string, alias: string, caller: Caller): Promise<AliasTarget> {
  try {
    const { KeyMetadata } = await aws
      .channel(KMS, region)
      .read("DescribeKey", caller, (client) => client.send(new DescribeKeyCommand({ KeyId: alias })));
    return KeyMetadata?.Arn ? { state: "found", keyArn: KeyMetadata.Arn } : { state: "missing" };
  } catch (error) {
    if (!(error instanceof Failure) || error.details.class !== "permanent") throw error;
    return error.details.code === "NotFoundException"
      ? { state: "missing" }
      : { state: "unknown", reason: error.message };
  }
}
