// KMS, CloudWatch Logs, Secrets Manager and Systems Manager.

import { object } from "../../support/rig.ts";
import { policyOf, role, secret } from "../../support/samples.ts";
import { ACCOUNT, jsonApi, named, valueAt } from "../reads.ts";
import type { Context, Sample } from "../samples.ts";

const tags = { team: "a" };
const kms = jsonApi("kms", "TrentService");
const logs = jsonApi("logs", "Logs_20140328");
const secrets = jsonApi("secretsmanager", "secretsmanager");
const ssm = jsonApi("ssm", "AmazonSSM");
const allowing = (Action: string) =>
  policyOf({ Action, Resource: "*", Principal: { AWS: `arn:aws:iam::${ACCOUNT}:root` } });

const key = ({ name, region }: Context, suffix = "") =>
  object("kms.Key", name + suffix, { region, description: name + suffix });
async function keysOf(c: Context) {
  const { Keys } = await kms(c, "ListKeys");
  const replies = await Promise.all(Keys.map(({ KeyId }: { KeyId: string }) => kms(c, "DescribeKey", { KeyId })));
  return replies
    .map(({ KeyMetadata }) => KeyMetadata)
    .filter(({ Description, KeyState }) => Description.includes(c.name) && KeyState !== "PendingDeletion");
}

const logGroup = ({ name, region }: Context) => object("cloudwatchlogs.Group", name, { region });
const storedSecret = ({ name, region }: Context) =>
  object("secretsmanager.Secret", name, { region, name, recoveryWindowInDays: 0 });
const fromSecret = (name: string, key = "ours") => ({ namespace: "default", name, key });
const values = ({ name }: Context) => secret(name, { ours: "first", theirs: "second" }) as { kind: "Secret" };

export const samples: Sample[] = [
  {
    kind: "kms.Key",
    fields: ({ region, name }) => ({ region, description: `${name} ours`, deletionWindowInDays: 7, tags }),
    read: async (c) => named(await keysOf(c), "Description", c.name),
    change: ({ name }) => ({ description: `${name} theirs` }),
    tamper: (c, KeyId) => kms(c, "UpdateKeyDescription", { KeyId, Description: `${c.name} theirs` }),
    idFromAws: true,
  },
  {
    kind: "kms.Alias",
    needs: (c) => [key(c), key(c, "-other")],
    fields: ({ region, name }) => ({ region, targetKeyIdRef: { name } }),
    read: (c) => valueAt(kms(c, "DescribeKey", { KeyId: `alias/${c.name}` }), "KeyMetadata.Description"),
    change: ({ name }) => ({ targetKeyIdRef: { name: `${name}-other` } }),
  },
  // Grant is left out: its life cycle did not end within 200 seconds.
  {
    kind: "cloudwatchlogs.Group",
    fields: ({ region }) => ({ region, retentionInDays: 30, tags }),
    read: async (c) =>
      named(
        (await logs(c, "DescribeLogGroups", { logGroupNamePrefix: c.name })).logGroups,
        "logGroupName",
        c.name,
        "retentionInDays",
      ),
    change: () => ({ retentionInDays: 1 }),
    tamper: (c) => logs(c, "PutRetentionPolicy", { logGroupName: c.name, retentionInDays: 1 }),
    kills: true,
    quick: true,
  },
  {
    kind: "cloudwatchlogs.Stream",
    needs: (c) => [logGroup(c)],
    fields: ({ region, name }) => ({ region, name, logGroupNameRef: { name } }),
    read: async (c) =>
      named((await logs(c, "DescribeLogStreams", { logGroupName: c.name })).logStreams, "logStreamName", c.name),
    tamper: (c) => logs(c, "DeleteLogStream", { logGroupName: c.name, logStreamName: c.name }),
  },
  {
    kind: "cloudwatchlogs.MetricFilter",
    needs: (c) => [logGroup(c)],
    fields: ({ region, name }) => ({
      region,
      logGroupNameRef: { name },
      pattern: "ours",
      metricTransformation: [{ name: "errors", namespace: "app", value: "1" }],
    }),
    read: async (c) =>
      named(
        (await logs(c, "DescribeMetricFilters", { logGroupName: c.name })).metricFilters,
        "filterName",
        c.name,
        "filterPattern",
      ),
    // moto adds a second filter with the same name, instead of changing the first.
    tamper: (c) => logs(c, "DeleteMetricFilter", { logGroupName: c.name, filterName: c.name }),
  },
  {
    kind: "cloudwatchlogs.ResourcePolicy",
    fields: ({ region }) => ({ region, policyDocument: allowing("logs:PutLogEvents") }),
    read: async (c) =>
      named((await logs(c, "DescribeResourcePolicies")).resourcePolicies, "policyName", c.name, "policyDocument"),
    change: () => ({ policyDocument: allowing("logs:*") }),
    tamper: (c) => logs(c, "PutResourcePolicy", { policyName: c.name, policyDocument: allowing("logs:*") }),
  },
  {
    kind: "cloudwatchlogs.Destination",
    needs: ({ name }) => [role(name)],
    fields: ({ region, name }) => ({
      region,
      roleArnRef: { name },
      targetArn: `arn:aws:kinesis:${region}:${ACCOUNT}:stream/ours`,
      tags,
    }),
    read: async (c) =>
      named(
        (await logs(c, "DescribeDestinations", { DestinationNamePrefix: c.name })).destinations,
        "destinationName",
        c.name,
        "targetArn",
      ),
    change: ({ region }) => ({ targetArn: `arn:aws:kinesis:${region}:${ACCOUNT}:stream/theirs` }),
  },
  // Alarms and dashboards are left out: the provider calls CloudWatch in CBOR, which moto lacks.
  {
    kind: "secretsmanager.Secret",
    fields: ({ region, name }) => ({ region, name, description: "ours", recoveryWindowInDays: 0, tags }),
    read: async (c) => named((await secrets(c, "ListSecrets")).SecretList, "Name", c.name, "Description"),
    change: () => ({ description: "theirs" }),
    tamper: (c) =>
      secrets(c, "UpdateSecret", { SecretId: c.name, Description: "theirs", ClientRequestToken: "t".repeat(32) }),
    kills: true,
  },
  {
    kind: "secretsmanager.SecretVersion",
    // Nothing can delete the current version, so this is a second one, with a stage of its own.
    needs: (c) => [
      values(c),
      storedSecret(c),
      object("secretsmanager.SecretVersion", `${c.name}-current`, {
        region: c.region,
        secretIdRef: { name: c.name },
        secretStringSecretRef: fromSecret(c.name, "theirs"),
      }),
    ],
    fields: ({ region, name }) => ({
      region,
      secretIdRef: { name },
      secretStringSecretRef: fromSecret(name),
      versionStages: ["NEXT"],
    }),
    resets: "versionStages",
    idFromAws: true,
    read: (c) => valueAt(secrets(c, "GetSecretValue", { SecretId: c.name, VersionStage: "NEXT" }), "SecretString"),
  },
  {
    kind: "secretsmanager.SecretPolicy",
    needs: (c) => [storedSecret(c)],
    fields: ({ region, name }) => ({
      region,
      secretArnRef: { name },
      policy: allowing("secretsmanager:GetSecretValue"),
    }),
    read: (c) => valueAt(secrets(c, "GetResourcePolicy", { SecretId: c.name }), "ResourcePolicy"),
    change: () => ({ policy: allowing("secretsmanager:*") }),
    tamper: (c) => secrets(c, "PutResourcePolicy", { SecretId: c.name, ResourcePolicy: allowing("secretsmanager:*") }),
  },
  {
    kind: "ssm.Parameter",
    needs: (c) => [values(c)],
    fields: ({ region, name }) => ({ region, type: "SecureString", valueSecretRef: fromSecret(name), tags }),
    read: (c) => valueAt(ssm(c, "GetParameter", { Name: c.name, WithDecryption: true }), "Parameter.Value"),
    change: ({ name }) => ({ valueSecretRef: fromSecret(name, "theirs") }),
    tamper: (c) => ssm(c, "PutParameter", { Name: c.name, Type: "SecureString", Value: "second", Overwrite: true }),
    kills: true,
    quick: true,
  },
  {
    kind: "ssm.Document",
    fields: ({ region }) => ({
      region,
      documentType: "Command",
      content: JSON.stringify({
        schemaVersion: "2.2",
        description: "ours",
        mainSteps: [{ action: "aws:runShellScript", name: "one", inputs: { runCommand: ["true"] } }],
      }),
    }),
    read: async (c) => named((await ssm(c, "ListDocuments")).DocumentIdentifiers, "Name", c.name),
    tamper: (c) => ssm(c, "DeleteDocument", { Name: c.name }),
  },
  {
    kind: "ssm.MaintenanceWindow",
    fields: ({ region, name }) => ({ region, name, schedule: "rate(7 days)", duration: 3, cutoff: 1 }),
    read: async (c) => named((await ssm(c, "DescribeMaintenanceWindows")).WindowIdentities, "Name", c.name),
    tamper: (c, WindowId) => ssm(c, "DeleteMaintenanceWindow", { WindowId }),
    idFromAws: true,
  },
  // PatchBaseline is left out: moto cannot list its tags.
];
