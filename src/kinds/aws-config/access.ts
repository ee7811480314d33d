import { readFileSync } from "node:fs";
import type { Access, Identity, Role } from "../../aws/access.ts";
import {
  type ConfigSources,
  describeKey,
  type KeyRef,
  keyOf,
  nameIn,
  type ProviderConfig,
} from "../../manifests/config-sources.ts";
import { Failure } from "../../model/failure.ts";
import { digestOf } from "../../model/json.ts";
import { messageOf } from "../../model/user-error.ts";
import { orUseProfile, worded } from "../../model/wording.ts";
import type { AwsConfig } from "./dialects.ts";

type Config = ProviderConfig<AwsConfig>;
type WebIdentity = NonNullable<AwsConfig["credentials"]["webIdentity"]>;

const UPBOUND_TOKEN = "/var/run/secrets/upbound.io/provider/token";

function lacking({ name, source }: Config, what: string, remedy: string): never {
  const message = `The ProviderConfig "${name}" (${source()}) needs ${what}`;
  throw new Failure({
    class: "permanent",
    message,
    remedy: `${remedy}${orUseProfile(name)}.`,
  });
}

/** A ProviderConfig in a namespace reads only from that namespace. */
const within = ({ namespace }: Config, ref: KeyRef): KeyRef => ({ ...ref, namespace: namespace || ref.namespace });

function reader(
  config: Config,
  configSources: ConfigSources,
  from: { secretRef?: KeyRef; variable?: string; path?: string },
): () => string {
  const { secretRef, variable, path } = from;
  return () => {
    const ref = secretRef && within(config, secretRef);
    if (ref)
      return (
        configSources.text("Secret", ref) ??
        lacking(
          config,
          describeKey("Secret", ref),
          worded({ cli: "Add that Secret to the manifests", cluster: "Create that Secret" }),
        )
      );
    if (variable !== undefined) return process.env[variable] ?? lacking(config, `the variable ${variable}`, "Set it");
    if (path === undefined) return lacking(config, "a token", "Set AWS_WEB_IDENTITY_TOKEN_FILE");
    try {
      return readFileSync(path, "utf8");
    } catch (error) {
      return lacking(config, `the file ${path} (${messageOf(error)})`, "Check the path");
    }
  };
}

function webIdentityOf(
  config: Config,
  configSources: ConfigSources,
  web: WebIdentity | undefined,
  path: string | undefined,
): Identity {
  const {
    roleARN: roleArn = lacking(config, "a roleARN for its web identity", "Add one"),
    roleSessionName,
    tokenConfig,
  } = web ?? {};
  const from =
    tokenConfig?.source === "Secret" ? { secretRef: tokenConfig.secretRef } : { path: tokenConfig?.fs?.path ?? path };
  return { from: "web", roleArn, sessionName: roleSessionName, read: reader(config, configSources, from) };
}

function identityOf(config: Config, configSources: ConfigSources): Identity {
  const { credentials, assumeRoleWithWebIdentity: legacyWeb } = config.spec;
  const { source, secretRef, env, fs, webIdentity, upbound } = credentials;
  const tokenFile = process.env.AWS_WEB_IDENTITY_TOKEN_FILE;
  switch (source) {
    case "Secret":
      return { from: "ini", read: reader(config, configSources, { secretRef }) };
    case "Environment":
      return { from: "ini", read: reader(config, configSources, { variable: env?.name }) };
    case "Filesystem":
      return { from: "ini", read: reader(config, configSources, { path: fs?.path }) };
    case "WebIdentity":
      return webIdentityOf(config, configSources, webIdentity, tokenFile);
    case "Upbound":
      return webIdentityOf(config, configSources, upbound?.webIdentity, UPBOUND_TOKEN);
    case "None":
      return { from: "nothing" };
    default:
      return legacyWeb ? webIdentityOf(config, configSources, legacyWeb, tokenFile) : { from: "sdk" };
  }
}

function rolesOf({ assumeRoleChain, assumeRole, assumeRoleARN, externalID }: AwsConfig): Role[] {
  const chain = assumeRoleChain ?? [
    { ...assumeRole, roleARN: assumeRole?.roleARN ?? assumeRoleARN, externalID: assumeRole?.externalID ?? externalID },
  ];
  return chain.flatMap(({ roleARN: arn, externalID: externalId, tags, transitiveTagKeys }) =>
    arn ? { arn, externalId, tags, transitiveTagKeys } : [],
  );
}

/**
 * The access that a resource's `providerConfig` stands for. Undefined means the SDK's own chain. `profileOverrides` maps the name
 * of a ProviderConfig to the profile that replaces its identity.
 */
export function findAccess(
  key: string,
  configSources: ConfigSources,
  profileOverrides: ReadonlyMap<string, string> = new Map(),
): Access | undefined {
  const config = configSources.configAt("aws", key) as Config | undefined;
  const { name, namespace } = nameIn(key);
  const profile = profileOverrides.get(`${namespace}/${name}`) ?? profileOverrides.get(name);
  if (!config && profile === undefined) {
    // A stored key with a group says that there was such a ProviderConfig, which may have led elsewhere.
    if (key === "default") return undefined;
    const remedy = `Supply it with -f${orUseProfile(name)}.`;
    throw new Failure({ class: "permanent", message: `The ProviderConfig "${name}" is not in the files`, remedy });
  }
  const { url } = config?.spec.endpoint ?? {};
  return {
    name: `the ProviderConfig "${name}"`,
    identity:
      profile !== undefined
        ? { from: "profile", profile }
        : config
          ? identityOf(config, configSources)
          : { from: "sdk" },
    roles: config ? rolesOf(config.spec) : [],
    endpointUrl: url?.type === "Static" ? url.static : undefined,
    endpointPattern: url?.type === "Dynamic" ? url.dynamic : undefined,
  };
}

/** Changes whenever the manifests may lead to other credentials, for one `providerConfig` or for any. */
export function accessDigestOf(configSources: ConfigSources, key?: string): string {
  const named = key === undefined ? configSources.configs : [configSources.configAt("aws", key)];
  const configs = named.filter((config) => config?.dialect.provider === "aws") as Config[];
  return digestOf(
    configs.map((config) => {
      const { secretRef, webIdentity, upbound } = config.spec.credentials;
      const refs = [secretRef, ...[webIdentity, upbound?.webIdentity].map((web) => web?.tokenConfig?.secretRef)];
      return [keyOf(config), config.spec, refs.map((ref) => ref && configSources.text("Secret", within(config, ref)))];
    }),
  );
}
