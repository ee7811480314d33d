import { homedir } from "node:os";
import type * as z from "zod";
import { endpointKindOf } from "../../aws/aws.ts";
import { isRegion } from "../../aws/region.ts";
import { SECOND } from "../../model/clock.ts";
import { sameJson } from "../../model/json.ts";
import { closestTo } from "../../model/suggest.ts";
import { UserError } from "../../model/user-error.ts";
import type { Checked, Diff, Failure } from "../contract.ts";
import type { DefaultTags } from "../names/default-tags.ts";
import { formatPath, type Path } from "../names/paths.ts";
import { entriesOf, holdsSecret, holdsUnknown, withoutSecrets } from "../names/plain.ts";
import { type PropertyMap, Secret } from "../values.ts";
import { FIELDS, type Fields, isHttpUrl, URL_REMEDY } from "./fields.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Settings
  extends Pick<
    Fields,
    "profile" | "sharedCredentialsFile" | "assumeRole" | "autoNaming" | "allowedAccountIds" | "forbiddenAccountIds"
  > {
  readonly region: string;
  /** The role that Cloud Control's handlers use. */
  readonly roleArn?: string;
  readonly keys?: { readonly accessKeyId: string; readonly secretAccessKey: string; readonly sessionToken?: string };
  readonly defaultTags: DefaultTags;
  /** By service. */
  readonly endpoints: Readonly<Record<string, string>>;
  /** For the other services, once one endpoint is not AWS's. */
  readonly fallbackEndpoint?: string;
  readonly skipCredentialsValidation: boolean;
  /** The least time for which throttling is waited out, in milliseconds. */
  readonly throttlingTimeout: number;
  readonly warnings: readonly string[];
}

/** Pulumi's engine adds these for itself. */
const ENGINE_KEYS = /^(version|pluginDownloadURL|__\w+)$/;
const ENDPOINT_VARIABLE = /^AWS_ENDPOINT_URL(_(CLOUDCONTROL|CLOUDFORMATION|STS|EC2|SSM))?$/;

/** What each of `maxRetries` is worth: the delay that a throttled call's backoff grows to. */
const TIME_PER_RETRY = 30 * SECOND;
const NO_RETRY_TOKENS =
  "The setting aws-native:maxRetryRateTokens has no effect, since evenkeel's retries never run out of tokens. You can remove it.";

function failureAt(path: Path, problem: string): Failure {
  const property = formatPath(path);
  return { property, reason: `The setting aws-native:${property} ${problem}.` };
}

function failuresOf(issue: z.core.$ZodIssue): Failure[] {
  const path = issue.path as Path;
  if (issue.code !== "unrecognized_keys") return [failureAt(path, issue.message)];
  return issue.keys.map((key) => failureAt([...path, key], "is not known. Remove it"));
}

function unknownSetting(key: string): Failure {
  const closest = closestTo(key, Object.keys(FIELDS.shape));
  return failureAt([key], `is not known. ${closest === undefined ? "Remove it" : `The nearest is ${closest}`}`);
}

function regionOf(fields: Fields, environment: Environment): string | undefined {
  return fields.region ?? (environment.AWS_REGION || environment.AWS_DEFAULT_REGION || undefined);
}

const localEndpointOf = ({ endpoints = {} }: Fields): string | undefined =>
  [endpoints.cloudcontrol, ...Object.values(endpoints)].find((url) => endpointKindOf(url) === "local");

/** What is wrong with the settings as a whole. */
function conflictsIn(fields: Fields, environment: Environment): Failure[] {
  const failures: Failure[] = [];
  const region = regionOf(fields, environment);
  if (region === undefined) {
    failures.push(failureAt(["region"], 'is missing. Run "pulumi config set aws-native:region", or set AWS_REGION'));
  } else if (fields.skipRegionValidation === false ? !isRegion(region) : !/^[a-z0-9-]+$/.test(region)) {
    failures.push(failureAt(["region"], "must be a region, such as eu-west-1"));
  }
  if (fields.accessKey || fields.secretKey || fields.token) {
    const missing = (["accessKey", "secretKey"] as const).filter((key) => !fields[key]);
    failures.push(...missing.map((key) => failureAt([key], "is missing. Give both accessKey and secretKey")));
  }
  if (localEndpointOf(fields) && !fields.endpoints?.cloudcontrol && !environment.AWS_ENDPOINT_URL) {
    failures.push(failureAt(["endpoints", "cloudcontrol"], "is missing, and another endpoint is not AWS's. Set it"));
  }
  for (const [name, url] of Object.entries(environment)) {
    if (!ENDPOINT_VARIABLE.test(name) || url === undefined || isHttpUrl(url)) continue;
    failures.push({ property: "", reason: `${name} ${URL_REMEDY}. To use AWS, unset it.` });
  }
  return failures;
}

/** A setting that is not known yet is judged once it is. No failure quotes a value, which may be secret. */
function parse(args: PropertyMap, environment: Environment): { fields?: Fields; failures: Failure[] } {
  const given = entriesOf(args).filter(([key, value]) => !ENGINE_KEYS.test(key) && value !== null);
  const known = given.filter(([, value]) => !holdsUnknown(value));
  const { data, error } = FIELDS.safeParse(withoutSecrets(Object.fromEntries(known)));
  const failures = [
    ...given.flatMap(([key]) => (Object.hasOwn(FIELDS.shape, key) ? [] : unknownSetting(key))),
    ...(error?.issues.flatMap(failuresOf) ?? []),
    ...(data && known.length === given.length ? conflictsIn(data, environment) : []),
  ];
  return { fields: data, failures };
}

export function checkConfig(news: PropertyMap, environment: Environment = process.env): Checked {
  return { inputs: news, failures: parse(news, environment).failures };
}

/** As in Pulumi's provider, no change replaces the provider, which would replace all its resources. */
export function diffConfig(olds: PropertyMap, news: PropertyMap): Diff {
  const changed = Object.keys({ ...olds, ...news }).filter((key) => {
    const after = news[key] ?? null;
    return holdsUnknown(after) || !sameJson(withoutSecrets(olds[key] ?? null), withoutSecrets(after));
  });
  const kindOf = (key: string): Diff["detailedDiff"][string] => {
    if (olds[key] === undefined) return "add";
    return news[key] === undefined ? "delete" : "update";
  };
  const detailedDiff = Object.fromEntries(changed.map((key) => [formatPath([key]), kindOf(key)]));
  return { hasChanges: changed.length > 0, detailedDiff };
}

export function readConfig(args: PropertyMap, environment: Environment = process.env): Settings {
  const unknown = entriesOf(args).filter(([, value]) => holdsUnknown(value));
  const { fields = {}, failures } = parse(args, environment);
  failures.push(...unknown.map(([key]) => failureAt([key], "is not known yet")));
  const region = regionOf(fields, environment);
  if (failures.length > 0 || region === undefined) throw new UserError(failures.map(({ reason }) => reason).join("\n"));

  const { accessKey: accessKeyId, secretKey: secretAccessKey, token } = fields;
  const tags = Object.entries(fields.defaultTags?.tags ?? {});
  const areTagsSecret = holdsSecret(args.defaultTags);
  const local = localEndpointOf(fields);
  return {
    region,
    profile: fields.profile || environment.AWS_PROFILE || undefined,
    sharedCredentialsFile: fields.sharedCredentialsFile?.replace(/^~(?=\/)/, () => homedir()) || undefined,
    keys:
      accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken: token || undefined } : undefined,
    assumeRole: fields.assumeRole,
    roleArn: fields.roleArn,
    defaultTags: Object.fromEntries(tags.map(([key, value]) => [key, areTagsSecret ? new Secret(value) : value])),
    autoNaming: fields.autoNaming,
    endpoints: fields.endpoints ?? {},
    fallbackEndpoint: local && (environment.AWS_ENDPOINT_URL || local),
    allowedAccountIds: fields.allowedAccountIds,
    forbiddenAccountIds: fields.forbiddenAccountIds,
    skipCredentialsValidation:
      fields.skipCredentialsValidation ?? environment.AWS_SKIP_CREDENTIALS_VALIDATION === "true",
    throttlingTimeout: (fields.maxRetries ?? 0) * TIME_PER_RETRY,
    // Zero and less mean no limit in Pulumi's provider too.
    warnings: (fields.maxRetryRateTokens ?? 0) > 0 ? [NO_RETRY_TOKENS] : [],
  };
}
