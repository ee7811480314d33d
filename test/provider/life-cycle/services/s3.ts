import { object } from "../../support/rig.ts";
import { policyOf, role } from "../../support/samples.ts";
import { type Context, type Sample, unlessMissing } from "../samples.ts";

const bucket = ({ name, region }: Context, suffix = "", fields = {}) =>
  object("s3.Bucket", name + suffix, { region, ...fields });
const get = ({ outsider, name }: Context, path: string) => unlessMissing(outsider.send("s3", "GET", `/${name}${path}`));

type Fields = (context: Context) => Record<string, unknown>;

/** `isSet` matches what S3 returns, unless the setting is at its default. */
function setting(kind: string, query: string, isSet: RegExp, fields: Fields, change?: Fields): Sample {
  return {
    kind: `s3.Bucket${kind}`,
    needs: (c) => [bucket(c)],
    fields: (c) => ({ region: c.region, bucketRef: { name: c.name }, ...fields(c) }),
    read: async (c) => (await get(c, `?${query}`)).filter((text) => isSet.test(String(text))),
    change,
  };
}

const readable = ({ name }: Context, prefix: string) =>
  policyOf({ Action: "s3:GetObject", Principal: "*", Resource: `arn:aws:s3:::${name}/${prefix}` });
const cors = (maxAgeSeconds: number) => () => ({
  corsRule: [{ allowedMethods: ["GET"], allowedOrigins: ["https://example.com"], maxAgeSeconds }],
});
const expiry = (days: number) => () => ({
  rule: [{ id: "old", status: "Enabled", filter: [{ prefix: "logs/" }], expiration: [{ days }] }],
});
const encryption = (kmsMasterKeyId: string) => () => ({
  rule: [{ applyServerSideEncryptionByDefault: [{ sseAlgorithm: "aws:kms", kmsMasterKeyId }] }],
});
const notification = (filterPrefix: string) => (c: Context) => ({
  topic: [{ id: "new", events: ["s3:ObjectCreated:*"], filterPrefix, topicArnRef: { name: c.name } }],
});
const replication = (status: string) => (c: Context) => ({
  rule: [{ id: "all", priority: 1, status, destination: [{ bucket: `arn:aws:s3:::${c.name}-copy` }] }],
});
const retention = (days: number) => () => ({ rule: [{ defaultRetention: [{ mode: "GOVERNANCE", days }] }] });
const versioned = ({ name, region }: Context) =>
  object("s3.BucketVersioning", name, {
    region,
    bucketRef: { name },
    versioningConfiguration: [{ status: "Enabled" }],
  });

const storedObject = (kind: string): Sample => ({
  kind,
  needs: (c) => [bucket(c)],
  fields: ({ region, name }) => ({
    region,
    bucketRef: { name },
    key: "a/b.txt",
    content: "text",
    contentType: "text/plain",
    tags: { team: "a" },
  }),
  read: async (c) =>
    (await get(c, "/a/b.txt?tagging")).map((text) => /team<\/Key>\s*<Value>(\w+)/.exec(String(text))?.[1]),
  change: () => ({ tags: { team: "b" } }),
});

export const samples: Sample[] = [
  {
    kind: "s3.Bucket",
    fields: ({ region }) => ({ region, tags: { team: "a" } }),
    read: async (c) => {
      if ((await get(c, "?location")).length === 0) return [];
      return [/team<\/Key>\s*<Value>(\w+)/.exec(String(await get(c, "?tagging")))?.[1]];
    },
    change: () => ({ tags: { team: "b" } }),
    kills: true,
    quick: true,
  },
  {
    ...setting(
      "Policy",
      "policy",
      /Statement/,
      (c) => ({ policy: readable(c, "ours") }),
      (c) => ({ policy: readable(c, "*") }),
    ),
    tamper: (c) => c.outsider.send("s3", "PUT", `/${c.name}?policy`, readable(c, "*")),
    kills: true,
  },
  setting(
    "PublicAccessBlock",
    "publicAccessBlock",
    /true/,
    () => ({ blockPublicAcls: true, blockPublicPolicy: true, ignorePublicAcls: false }),
    () => ({ blockPublicPolicy: false }),
  ),
  {
    ...setting("Versioning", "versioning", /Enabled/, () => ({ versioningConfiguration: [{ status: "Enabled" }] })),
    resets: "versioningConfiguration",
  },
  setting("CorsConfiguration", "cors", /CORSRule/, cors(60), cors(5)),
  setting("LifecycleConfiguration", "lifecycle", /Rule/, expiry(30), expiry(1)),
  setting(
    "ServerSideEncryptionConfiguration",
    "encryption",
    /aws:kms/,
    encryption("alias/ours"),
    encryption("alias/theirs"),
  ),
  setting(
    "OwnershipControls",
    "ownershipControls",
    /Preferred|ObjectWriter/,
    () => ({ rule: [{ objectOwnership: "BucketOwnerPreferred" }] }),
    () => ({ rule: [{ objectOwnership: "ObjectWriter" }] }),
  ),
  setting(
    "WebsiteConfiguration",
    "website",
    /Suffix/,
    () => ({ indexDocument: [{ suffix: "ours.html" }] }),
    () => ({ indexDocument: [{ suffix: "theirs.html" }] }),
  ),
  { ...setting("AccelerateConfiguration", "accelerate", /Enabled/, () => ({ status: "Enabled" })), resets: "status" },
  {
    ...setting(
      "Logging",
      "logging",
      /TargetBucket/,
      ({ name }) => ({ targetBucketRef: { name: `${name}-logs` }, targetPrefix: "ours/" }),
      () => ({ targetPrefix: "theirs/" }),
    ),
    needs: (c) => [
      bucket(c),
      bucket(c, "-logs"),
      object("s3.BucketPolicy", `${c.name}-logs`, {
        region: c.region,
        bucketRef: { name: `${c.name}-logs` },
        policy: policyOf({
          Action: "s3:PutObject",
          Principal: { Service: "logging.s3.amazonaws.com" },
          Resource: `arn:aws:s3:::${c.name}-logs/*`,
        }),
      }),
    ],
  },
  {
    ...setting("Notification", "notification", /TopicConfiguration/, notification("ours/"), notification("theirs/")),
    needs: (c) => [bucket(c), object("sns.Topic", c.name, { region: c.region })],
  },
  {
    ...setting(
      "ReplicationConfiguration",
      "replication",
      /Rule/,
      (c) => ({ roleRef: { name: c.name }, ...replication("Enabled")(c) }),
      replication("Disabled"),
    ),
    needs: (c) => [bucket(c), versioned(c), role(c.name)],
  },
  {
    ...setting("ObjectLockConfiguration", "object-lock", /Days>\d/, retention(2), retention(1)),
    needs: (c) => [bucket(c, "", { objectLockEnabled: true })],
  },
  storedObject("s3.Object"),
  storedObject("s3.BucketObject"),
];
