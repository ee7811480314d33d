import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { systemClock } from "../../src/model/clock.ts";
import { Sandbox, type SandboxServer, serveSandbox } from "../../src/sandbox/index.ts";
import { prefix, startOpenTofu } from "../support/opentofu.ts";
import { loopbackEnvironment } from "../support/programs.ts";

const REGION = "eu-west-1";
const KEY_ARN = `arn:aws:kms:${REGION}:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab`;
const SERVICES = ["dynamodb", "sts", "iam", "kms", "organizations", "appautoscaling"];

// Fast enough for a test, slow enough that the provider meets tables that are still busy.
const SPEED = 100;

const CREATED = {
  name: "orders",
  hash_key: "id",
  read_capacity: 5,
  write_capacity: 5,
  attribute: [{ name: "id", type: "S" }],
  server_side_encryption: { enabled: true, kms_key_arn: KEY_ARN },
  tags: { team: "shop", stage: "trial" },
};

const CHANGED = {
  ...CREATED,
  read_capacity: 8,
  attribute: [...CREATED.attribute, { name: "customer", type: "S" }],
  global_secondary_index: [
    {
      name: "by-customer",
      key_schema: [{ attribute_name: "customer", key_type: "HASH" }],
      projection_type: "INCLUDE",
      non_key_attributes: ["total", "placed"],
      read_capacity: 2,
      write_capacity: 3,
    },
  ],
  ttl: { enabled: true, attribute_name: "expires" },
  point_in_time_recovery: { enabled: true, recovery_period_in_days: 7 },
  tags: { team: "sales" },
};

const STREAMING = { ...CHANGED, stream_enabled: true, stream_view_type: "NEW_IMAGE" };

describe.skipIf(!prefix)("OpenTofu's AWS provider, on the sandbox", () => {
  const sandbox = new Sandbox({ clock: systemClock, speed: SPEED });
  let server: SandboxServer;
  let folder: string;
  let openTofu: Awaited<ReturnType<typeof startOpenTofu>>;

  async function declare(table: object): Promise<void> {
    const aws = {
      region: REGION,
      skip_metadata_api_check: true,
      skip_credentials_validation: true,
      endpoints: Object.fromEntries(SERVICES.map((service) => [service, server.url])),
    };
    const configuration = {
      terraform: { required_providers: { aws: { source: "registry.terraform.io/hashicorp/aws" } } },
      provider: { aws },
      resource: { aws_dynamodb_table: { orders: table } },
    };
    await writeFile(join(folder, "main.tf.json"), JSON.stringify(configuration));
  }

  /** Returns the writes that the sandbox accepted meanwhile. */
  async function writesOf(...args: string[]): Promise<string[]> {
    const from = sandbox.calls.length;
    await openTofu.tofu(...args);
    return sandbox.calls
      .slice(from)
      .filter((call) => call.write && !call.error)
      .map((call) => call.action);
  }

  beforeAll(async () => {
    server = await serveSandbox(sandbox, 0);
    folder = await mkdtemp(join(tmpdir(), "evenkeel-opentofu-"));
    openTofu = await startOpenTofu(folder, loopbackEnvironment({ AWS_ENDPOINT_URL: server.url }));
    await declare(CREATED);
  });

  afterAll(async () => {
    openTofu.stop();
    await server.close();
    await rm(folder, { recursive: true, force: true });
  });

  it("creates a table", async () => {
    expect(await writesOf("apply", "-auto-approve")).toEqual(["CreateTable"]);
    expect(sandbox.table(REGION, "orders")).toMatchObject({
      description: {
        TableStatus: "ACTIVE",
        ProvisionedThroughput: { ReadCapacityUnits: 5, WriteCapacityUnits: 5 },
        SSEDescription: { KMSMasterKeyArn: KEY_ARN },
      },
      tags: CREATED.tags,
    });
  });

  it("changes its capacity, indexes, TTL, recovery and tags", async () => {
    await declare(CHANGED);
    expect((await writesOf("apply", "-auto-approve")).toSorted()).toEqual([
      "TagResource",
      "UntagResource",
      "UpdateContinuousBackups",
      "UpdateTable",
      "UpdateTable",
      "UpdateTimeToLive",
    ]);
    const table = sandbox.table(REGION, "orders");
    expect(table).toMatchObject({
      description: {
        ProvisionedThroughput: { ReadCapacityUnits: 8, WriteCapacityUnits: 5 },
        GlobalSecondaryIndexes: [{ IndexName: "by-customer", IndexStatus: "ACTIVE" }],
      },
      timeToLive: { TimeToLiveStatus: "ENABLED", AttributeName: "expires" },
      pointInTimeRecovery: { PointInTimeRecoveryStatus: "ENABLED", RecoveryPeriodInDays: 7 },
    });
    expect(table?.tags).toEqual(CHANGED.tags);
  });

  // Apart from the capacity change, because the provider is known to put both in one call, which AWS refuses (D4).
  it("adds a stream, and finds nothing else to change", async () => {
    await declare(STREAMING);
    expect(await writesOf("apply", "-auto-approve")).toEqual(["UpdateTable"]);
    const { StreamSpecification } = sandbox.table(REGION, "orders")?.description ?? {};
    expect(StreamSpecification).toEqual({ StreamEnabled: true, StreamViewType: "NEW_IMAGE" });
  });

  it("destroys it, having asked for nothing that the sandbox lacks", async () => {
    expect(await writesOf("destroy", "-auto-approve")).toEqual(["DeleteTable"]);
    expect(sandbox.tables()).toEqual([]);
    expect(sandbox.calls.filter((call) => call.error?.message.includes("The sandbox"))).toEqual([]);
  });
});
