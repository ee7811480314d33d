import * as z from "zod";
import type { ConfigDialect } from "../../manifests/config-sources.ts";
import { choice, fields, text } from "../../manifests/field-schemas.ts";
import { SECOND } from "../../model/clock.ts";
import { parseDuration } from "../../model/duration.ts";

const secretRef = z.strictObject({ namespace: z.string().optional(), name: z.string(), key: z.string() });
const file = z.strictObject({ path: z.string() });
const tokenConfig = z.strictObject({
  source: z.enum(["Secret", "Filesystem"]),
  secretRef: secretRef.optional(),
  fs: file.optional(),
});
const webIdentity = fields({ roleARN: text, roleSessionName: text, tokenConfig });
const role = fields({
  roleARN: text,
  externalID: text,
  tags: z.array(z.strictObject({ key: z.string(), value: z.string() })),
  transitiveTagKeys: z.array(z.string()),
});
/** To pass over a role that a template left blank would be to work in the account before it. */
const chainedRole = role.refine(({ roleARN }) => roleARN !== undefined, { path: ["roleARN"], message: "is required" });
const duration = z
  .string()
  .refine((given) => parseDuration(given) !== undefined, "must be a duration, such as 30s or 5m")
  .transform((given) => Math.max(SECOND, parseDuration(given) ?? 0));

const NEEDS = {
  Secret: "secretRef",
  Environment: "env",
  Filesystem: "fs",
  WebIdentity: "webIdentity",
  Upbound: "upbound",
} as const;

const credentials = fields({
  secretRef,
  env: z.strictObject({ name: z.string() }),
  fs: file,
  webIdentity,
  upbound: fields({ webIdentity }),
})
  .extend({
    source: z.enum([
      "None",
      "IRSA",
      "PodIdentity",
      "InjectedIdentity",
      "Secret",
      "Environment",
      "Filesystem",
      "WebIdentity",
      "Upbound",
    ]),
  })
  .superRefine((given, context) => {
    const field = NEEDS[given.source as keyof typeof NEEDS];
    if (field && !given[field])
      context.addIssue({ code: "custom", path: [field], message: `is required with source: ${given.source}` });
  });

const url = fields({
  static: z
    .string()
    .refine(
      (given) => /^https?:/.test(given) && URL.canParse(given),
      "must be a whole URL, such as http://127.0.0.1:4566",
    ),
  dynamic: z.strictObject({ protocol: z.enum(["http", "https"]), host: z.string() }),
})
  .extend({ type: z.enum(["Static", "Dynamic", "Auto"]) })
  .superRefine((given, context) => {
    const field = ({ Static: "static", Dynamic: "dynamic", Auto: undefined } as const)[given.type];
    if (field && !given[field])
      context.addIssue({ code: "custom", path: [field], message: `is required with type: ${given.type}` });
  });

// The rest of an endpoint's fields tune the Go SDK, and the switches below only skip work that evenkeel never does.
const endpoint = fields({
  services: z.array(z.string()),
  hostnameImmutable: z.boolean(),
  partitionId: text,
  signingName: text,
  signingRegion: text,
  signingMethod: text,
  source: choice(["ServiceMetadata", "Custom"]),
}).extend({ url });
const SWITCHES = [
  "s3_use_path_style",
  "skip_credentials_validation",
  "skip_metadata_api_check",
  "skip_region_validation",
  "skip_requesting_account_id",
];

const current = fields({
  assumeRoleChain: z.array(chainedRole),
  endpoint,
  reconciliationPolicy: fields({ exponentialFailureRateLimiter: fields({ baseDelay: duration, maxDelay: duration }) }),
  ...Object.fromEntries(SWITCHES.map((name) => [name, z.boolean()])),
}).extend({ credentials });

const legacy = fields({
  assumeRole: role,
  assumeRoleARN: text,
  externalID: text,
  assumeRoleWithWebIdentity: webIdentity,
  endpoint,
  region: text,
})
  .extend({ credentials })
  .refine(({ assumeRole, assumeRoleARN }) => !assumeRole || (assumeRole.roleARN ?? assumeRoleARN) !== undefined, {
    path: ["assumeRole", "roleARN"],
    message: "is required",
  });

export type AwsConfig = Pick<
  z.infer<typeof current>,
  "credentials" | "endpoint" | "assumeRoleChain" | "reconciliationPolicy"
> &
  Omit<z.infer<typeof legacy>, "credentials" | "endpoint">;

function hostAccessOf({ credentials: { source, webIdentity: web } }: AwsConfig): string[] | undefined {
  if (source !== "WebIdentity") return source === "Secret" || source === "None" ? undefined : ["credentials", "source"];
  return web?.tokenConfig?.source === "Secret" ? undefined : ["credentials", "webIdentity", "tokenConfig"];
}

function dialect(
  group: string,
  kind: string,
  namespaced: boolean,
  spec: z.ZodType<AwsConfig>,
): ConfigDialect<AwsConfig> {
  return {
    provider: "aws",
    apiVersion: `${group}/v1beta1`,
    kind,
    namespaced,
    spec,
    hostAccessOf,
    retryPolicyOf: ({ reconciliationPolicy }) => reconciliationPolicy?.exponentialFailureRateLimiter ?? {},
  };
}

export const awsConfigDialects = [
  ...["aws.evenkeel.dev", "aws.m.upbound.io"].flatMap((group) => [
    dialect(group, "ProviderConfig", true, current),
    dialect(group, "ClusterProviderConfig", false, current),
  ]),
  dialect("aws.upbound.io", "ProviderConfig", false, current),
  dialect("aws.crossplane.io", "ProviderConfig", false, legacy),
];
