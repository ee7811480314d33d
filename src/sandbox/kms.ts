import { followKeyState } from "./dynamodb/key-outages.ts";
import { AwsError } from "./errors.ts";
import { formatArn, type Location, parseArn, uuidFrom } from "./names.ts";
import type { RegionView } from "./region-view.ts";
import type { Context, Service } from "./service.ts";
import { parse, struct, text } from "./shape.ts";
import type { World } from "./world.ts";

export const DYNAMODB_MANAGED_KEY = "alias/aws/dynamodb";

export interface Key extends Location {
  id: string;
  arn: string;
}

/** Every well-formed reference names a key until `setKeyState` says otherwise, so a test needs no set-up. */
export function resolveKey(reference: string, caller: Location): Key | undefined {
  const arn = parseArn(reference);
  if (reference.startsWith("arn:") && arn?.service !== "kms") return undefined;
  const { account, region } = arn ?? caller;
  const resource = arn?.resource ?? (reference.startsWith("alias/") ? reference : `key/${reference}`);
  if (!/^(key|alias)\/\S+$/.test(resource)) return undefined;
  const id = resource.startsWith("key/") ? resource.slice("key/".length) : uuidFrom(`${account}/${region}/${resource}`);
  return { account, region, id, arn: formatArn("kms", { account, region }, `key/${id}`) };
}

/** `Asymmetric` and `GrantDenied` are enabled keys that DynamoDB cannot use. */
export type KeyState = "Enabled" | "Disabled" | "PendingDeletion" | "Missing" | "Asymmetric" | "GrantDenied";

export function keyStateOf(world: World, arn: string | undefined): KeyState {
  return world.keys?.find((key) => key.arn === arn)?.state ?? "Enabled";
}

export function setKeyState(context: Context, reference: string, state: KeyState): void {
  const arn = resolveKey(reference, context)?.arn;
  if (arn === undefined) throw new RangeError(`${reference} is not the id, ARN or alias of a KMS key`);
  const others = (context.world.keys ?? []).filter((key) => key.arn !== arn);
  context.world.keys = state === "Enabled" ? others : [...others, { arn, state }];
  followKeyState(context, arn, state === "Enabled");
}

/** What KMS says when the reference names no key that the caller's region has. */
export function whyNoKey(reference: string, caller: RegionView): string | undefined {
  const key = resolveKey(reference, caller);
  if (!key) return `Invalid keyId '${reference}'`;
  if (key.region !== caller.region) return `Invalid arn ${key.region}`;
  if (keyStateOf(caller.world, key.arn) !== "Missing") return undefined;
  const alias = /(?:^|:)(alias\/.+)$/.exec(reference)?.[1];
  return alias ? `Alias ${formatArn("kms", key, alias)} is not found.` : `Key '${key.arn}' does not exist`;
}

const describeKeyInput = struct({ KeyId: text({ min: 1, max: 2048 }) });

function describeKey(input: unknown, context: Context): object {
  const { KeyId } = parse(describeKeyInput, input);
  const [key, absence] = [resolveKey(KeyId, context), whyNoKey(KeyId, context)];
  if (!key || absence) throw new AwsError("NotFoundException", absence ?? "");
  const state = keyStateOf(context.world, key.arn);
  const KeyState = state === "Disabled" || state === "PendingDeletion" ? state : "Enabled";
  return {
    KeyMetadata: {
      AWSAccountId: key.account,
      KeyId: key.id,
      Arn: key.arn,
      CreationDate: 0,
      Description: "",
      Enabled: KeyState === "Enabled",
      KeyState,
      KeyManager: key.id === resolveKey(DYNAMODB_MANAGED_KEY, key)?.id ? "AWS" : "CUSTOMER",
      KeyUsage: "ENCRYPT_DECRYPT",
      KeySpec: state === "Asymmetric" ? "RSA_2048" : "SYMMETRIC_DEFAULT",
      EncryptionAlgorithms: [state === "Asymmetric" ? "RSAES_OAEP_SHA_256" : "SYMMETRIC_DEFAULT"],
      Origin: "AWS_KMS",
      MultiRegion: key.id.startsWith("mrk-"),
    },
  };
}

export const kms: Service = { DescribeKey: { write: false, run: describeKey } };
