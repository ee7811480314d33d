import {
  AssumeRoleCommand,
  AssumeRoleWithWebIdentityCommand,
  type Credentials as StsCredentials,
} from "@aws-sdk/client-sts";
import { type Clock, MINUTE } from "../model/clock.ts";
import { Failure } from "../model/failure.ts";
import { orUseProfile } from "../model/wording.ts";
import { Aws, type AwsOptions, getCallerIdentity } from "./aws.ts";
import { homeRegionOf, homeRegionOfProfile, regionForRole } from "./home-region.ts";
import { defaultRegionIn } from "./profile.ts";

export interface Role {
  readonly arn: string;
  readonly externalId?: string;
  readonly sessionName?: string;
  readonly durationSeconds?: number;
  /** Session policies, which narrow what the role allows. */
  readonly policy?: string;
  readonly policyArns?: readonly string[];
  readonly tags?: readonly { readonly key: string; readonly value: string }[];
  readonly transitiveTagKeys?: readonly string[];
}

/** Texts are read again at each refresh, since tokens and mounted Secrets rotate. */
export type Identity =
  | { readonly from: "sdk" }
  | { readonly from: "profile"; readonly profile: string }
  | { readonly from: "ini"; read(): string }
  | { readonly from: "web"; readonly roleArn: string; readonly sessionName?: string; read(): string }
  | { readonly from: "nothing" };

/** How to reach one account. */
export interface Access extends Pick<AwsOptions, "endpointUrl" | "endpointPattern"> {
  /** For messages: `the ProviderConfig "production"`. */
  readonly name: string;
  readonly identity: Identity;
  /** Assumed in turn. */
  readonly roles: readonly Role[];
}

interface Keys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

type Provider = () => Promise<Keys>;

const SESSION_NAME = "evenkeel";
const RENEW_BEFORE = 5 * MINUTE;
/** Keys that do not expire are read again this often. */
const REREAD = 15 * MINUTE;

/** One fetch serves every client until shortly before the keys expire. A failure is not kept. */
function cached(clock: Clock, fetch: Provider): Provider {
  let current: { readonly keys: Promise<Keys>; renewAt: number } | undefined;
  return () => {
    if (current && clock.now() < current.renewAt) return current.keys;
    const entry = { keys: fetch(), renewAt: Number.POSITIVE_INFINITY };
    current = entry;
    entry.keys.then(
      ({ expiration }) => {
        entry.renewAt = expiration ? expiration.getTime() - RENEW_BEFORE : clock.now() + REREAD;
      },
      () => {
        entry.renewAt = 0;
      },
    );
    return entry.keys;
  };
}

/** The profile `default`, as Crossplane reads it. */
function keysIn(ini: string, name: string): Keys {
  const section = ini.split(/^[ \t\ufeff]*(?=\[)/m).find((part) => /^\[\s*default\s*\]/.test(part)) ?? "";
  // A value ends with its line, or an empty one would take the next line, and send the secret key in a header.
  const setting = (key: string): string | undefined =>
    new RegExp(`^[ \\t]*${key}[ \\t]*=[ \\t]*["']?([^\\s"']+)`, "m").exec(section)?.[1];
  const [accessKeyId, secretAccessKey] = [setting("aws_access_key_id"), setting("aws_secret_access_key")];
  if (accessKeyId && secretAccessKey)
    return { accessKeyId, secretAccessKey, sessionToken: setting("aws_session_token") };
  const remedy = "Give INI text with [default], aws_access_key_id and aws_secret_access_key.";
  throw new Failure({ class: "permanent", message: `The credentials of ${name} hold no keys`, remedy });
}

function keysOf({
  AccessKeyId = "",
  SecretAccessKey = "",
  SessionToken,
  Expiration,
}: Partial<StsCredentials> = {}): Keys {
  return {
    accessKeyId: AccessKeyId,
    secretAccessKey: SecretAccessKey,
    sessionToken: SessionToken,
    expiration: Expiration,
  };
}

function regionOfKeys(identity: Identity): string | undefined {
  try {
    return identity.from === "ini" ? defaultRegionIn(identity.read()) : undefined;
  } catch {
    // The first call reports it.
    return undefined;
  }
}

/** The profile's region says nothing of keys that come from elsewhere. A role's ARN names its partition. */
function homeRegionFor({ identity, roles }: Access, { profile, credentials }: AwsOptions): string {
  const usesChain = (identity.from === "sdk" || identity.from === "profile") && !credentials;
  const roleArn = roles.at(-1)?.arn ?? (identity.from === "web" ? identity.roleArn : undefined);
  const region = usesChain ? homeRegionOfProfile(profile) : homeRegionOf(regionOfKeys(identity));
  return roleArn === undefined ? region : regionForRole(roleArn, region);
}

function explained(name: string, roleArn: string, error: unknown): unknown {
  if (!(error instanceof Failure) || error.message.startsWith("Cannot assume")) return error;
  const remedy =
    `Check the role's trust policy${orUseProfile("NAME", name)}. ` +
    "If these manifests make the role, apply it first, without the resources that use it.";
  const { details } = error;
  return new Failure({
    ...details,
    message: `Cannot assume ${roleArn} for ${name}: ${details.message}`,
    remedy:
      details.code && (details.class === "permanent" || details.transientFor !== undefined) ? remedy : details.remedy,
  });
}

function firstProvider({ identity, name, endpointUrl }: Access, options: AwsOptions): Provider | undefined {
  if (identity.from === "ini") return async () => keysIn(identity.read(), name);
  if (identity.from === "nothing") {
    // An emulator takes any keys, and a request must be signed with some.
    if (endpointUrl ?? options.endpointUrl) return async () => ({ accessKeyId: "none", secretAccessKey: "none" });
    const remedy = `Give it a source${orUseProfile("NAME")}.`;
    return () => Promise.reject(new Failure({ class: "permanent", message: `${name} has no credentials`, remedy }));
  }
  if (identity.from !== "web") return undefined;
  const { roleArn: RoleArn, sessionName: RoleSessionName = SESSION_NAME } = identity;
  // The call is not signed.
  const anonymous = new Aws({ ...options, credentials: { accessKeyId: "none", secretAccessKey: "none" } });
  return async () => {
    const command = new AssumeRoleWithWebIdentityCommand({
      RoleArn,
      RoleSessionName,
      WebIdentityToken: identity.read().trim(),
    });
    const reply = await anonymous
      .callSts(anonymous.homeRegion, "AssumeRoleWithWebIdentity", (client) => client.send(command))
      .catch((error: unknown) => {
        throw explained(name, RoleArn, error);
      });
    return keysOf(reply.Credentials);
  };
}

function assuming(from: Aws, role: Role, name: string): Provider {
  const { arn, externalId, tags, transitiveTagKeys } = role;
  const Tags = tags?.map(({ key, value }) => ({ Key: key, Value: value }));
  const input = {
    RoleArn: arn,
    RoleSessionName: role.sessionName ?? SESSION_NAME,
    DurationSeconds: role.durationSeconds,
    Policy: role.policy,
    PolicyArns: role.policyArns?.map((policyArn) => ({ arn: policyArn })),
    ExternalId: externalId,
    Tags,
    TransitiveTagKeys: transitiveTagKeys?.slice(),
  };
  return async () => {
    const reply = await from
      .callSts(from.homeRegion, "AssumeRole", (client) => client.send(new AssumeRoleCommand(input)))
      .catch((error: unknown) => {
        throw explained(name, arn, error);
      });
    return keysOf(reply.Credentials);
  };
}

/** A profile from `--provider-config` may not be allowed to assume the roles. It is used directly if it is in their account. */
function orOwnCredentials(chain: Provider, own: Aws, { arn }: Role): Provider {
  return () =>
    chain().catch(async (error: unknown) => {
      if (!(error instanceof Failure) || !error.message.includes("AccessDenied")) throw error;
      const { Account } = await own.callSts(own.homeRegion, "GetCallerIdentity", getCallerIdentity);
      if (Account !== arn.split(":")[4]) throw error;
      return own.keys();
    });
}

/** The endpoint covers every service, STS included, so that no call bypasses it. The command line's own outranks it. */
export function connect(access: Access, base: AwsOptions): Aws {
  const { identity, roles, name } = access;
  const options: AwsOptions = {
    ...base,
    endpointUrl: base.endpointUrl ?? access.endpointUrl,
    endpointPattern: access.endpointPattern,
    homeRegion: homeRegionFor(access, base),
  };
  const using = (provider: Provider | undefined): Aws =>
    new Aws({ ...options, credentials: provider ? cached(base.clock, provider) : base.credentials });
  const own = using(firstProvider(access, options));
  const last = roles.at(-1);
  if (!last) return own;
  const chain = assuming(
    roles.slice(0, -1).reduce((from, role) => using(assuming(from, role, name)), own),
    last,
    name,
  );
  return using(identity.from === "profile" ? orOwnCredentials(chain, own, last) : chain);
}
