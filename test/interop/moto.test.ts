import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { Organizations } from "@aws-sdk/client-organizations";
import { beforeAll, describe, expect, it } from "vitest";
import { CliFolder, eventually, REGION, table } from "../support/cli.ts";
import { account, attachment, denying, organization, policy, under, unit } from "../support/organizations.ts";
import { unusedPort } from "../support/ports.ts";
import { findPrograms, loopbackEnvironment } from "../support/programs.ts";

const prefix = await findPrograms("moto", ["moto=5.1.22"]);

const KEY_ARN = `arn:aws:kms:${REGION}:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab`;
const CAPACITY = { readCapacity: 2, writeCapacity: 3 };
const ON_DEMAND = { billingMode: "PAY_PER_REQUEST", readCapacity: undefined, writeCapacity: undefined };

const attributes = (...names: string[]) => names.map((name) => ({ name, type: "S" }));
const index = (hashKey: string) => ({ name: `by-${hashKey}`, hashKey, projectionType: "ALL", ...CAPACITY });

describe.skipIf(!prefix).concurrent("on moto", () => {
  let endpoint: string;
  let client: DynamoDB;

  beforeAll(async () => {
    const port = await unusedPort();
    endpoint = `http://127.0.0.1:${port}`;
    client = new DynamoDB({ endpoint, region: REGION });
    const bin = join(prefix ?? "", "bin");
    const args = [join(bin, "moto_server"), "-H", "127.0.0.1", "-p", String(port)];
    const server = spawn(join(bin, "python"), args, { env: loopbackEnvironment(), stdio: "ignore" });
    const ended = once(server, "exit");
    const stop = async () => {
      client.destroy();
      server.kill("SIGKILL");
      await ended;
    };
    await eventually(() => client.listTables({})).catch(async (error) => {
      await stop();
      throw error;
    });
    return stop;
  });

  async function read(TableName: string) {
    const { Table } = await client.describeTable({ TableName });
    const { Tags = [] } = await client.listTagsOfResource({ ResourceArn: Table?.TableArn });
    const { ContinuousBackupsDescription: backups } = await client.describeContinuousBackups({ TableName });
    return {
      ...Table,
      tags: Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value])),
      ttl: (await client.describeTimeToLive({ TableName })).TimeToLiveDescription,
      recovery: backups?.PointInTimeRecoveryDescription?.PointInTimeRecoveryStatus,
    };
  }

  async function settle(cli: CliFolder, manifest: object) {
    cli.declare(manifest);
    await cli.apply("--allow-destroy", "*");
    expect(JSON.parse((await cli.apply("--json")).stdout).writes).toBe(0);
  }

  it("creates, changes and destroys a table, and is quiet in between", async (test) => {
    const cli = new CliFolder(test, endpoint);
    const fixed = {
      rangeKey: "at",
      localSecondaryIndex: [{ name: "local", rangeKey: "total", projectionType: "KEYS_ONLY" }],
      serverSideEncryption: { enabled: true, kmsKeyArn: KEY_ARN },
    };
    await settle(
      cli,
      table("orders", {
        ...fixed,
        attribute: attributes("id", "at", "total", "customer"),
        globalSecondaryIndex: [index("customer")],
        ttl: { enabled: true, attributeName: "expires" },
        pointInTimeRecovery: { enabled: true },
        deletionProtectionEnabled: true,
        tags: { team: "shop", stage: "trial" },
      }),
    );
    expect(await read("orders")).toMatchObject({
      LocalSecondaryIndexes: [{ IndexName: "local" }],
      GlobalSecondaryIndexes: [{ IndexName: "by-customer" }],
      SSEDescription: { KMSMasterKeyArn: KEY_ARN },
      DeletionProtectionEnabled: true,
      ttl: { TimeToLiveStatus: "ENABLED", AttributeName: "expires" },
      recovery: "ENABLED",
      tags: { team: "shop", stage: "trial" },
    });

    await settle(
      cli,
      table("orders", {
        ...fixed,
        readCapacity: 9,
        attribute: attributes("id", "at", "total", "shop"),
        globalSecondaryIndex: [index("shop")],
        streamEnabled: true,
        streamViewType: "NEW_IMAGE",
        pointInTimeRecovery: { enabled: false },
        deletionProtectionEnabled: false,
        tags: { team: "shop", tier: "gold" },
      }),
    );
    const changed = await read("orders");
    expect(changed).toMatchObject({
      ProvisionedThroughput: { ReadCapacityUnits: 9, WriteCapacityUnits: 1 },
      GlobalSecondaryIndexes: [{ IndexName: "by-shop" }],
      StreamSpecification: { StreamEnabled: true, StreamViewType: "NEW_IMAGE" },
      DeletionProtectionEnabled: false,
      ttl: { TimeToLiveStatus: "DISABLED" },
      recovery: "DISABLED",
    });
    expect(changed.tags).toEqual({ team: "shop", tier: "gold", "evenkeel.dev/owner": expect.any(String) });

    await cli.ok("destroy", "--yes");
    expect((await client.listTables({})).TableNames).not.toContain("orders");
  });

  it("adopts a table that another client made, and switches its billing both ways", async (test) => {
    const cli = new CliFolder(test, endpoint);
    await client.createTable({
      TableName: "stock",
      AttributeDefinitions: [{ AttributeName: "id", AttributeType: "S" }],
      KeySchema: [{ AttributeName: "id", KeyType: "HASH" }],
      ProvisionedThroughput: { ReadCapacityUnits: 1, WriteCapacityUnits: 1 },
      Tags: [{ Key: "theirs", Value: "kept" }],
    });
    await settle(cli, table("stock", ON_DEMAND, { annotations: { "evenkeel.dev/adopt": "true" } }));
    expect(await read("stock")).toMatchObject({ BillingModeSummary: { BillingMode: "PAY_PER_REQUEST" } });
    await settle(cli, table("stock", CAPACITY));
    expect(await read("stock")).toMatchObject({
      BillingModeSummary: { BillingMode: "PROVISIONED" },
      ProvisionedThroughput: { ReadCapacityUnits: 2, WriteCapacityUnits: 3 },
      tags: { theirs: "kept" },
    });
  });

  it("is blocked, naming the field, by a write that is accepted and ignored", async (test) => {
    const cli = new CliFolder(test, endpoint);
    await settle(cli, table("archive"));
    cli.declare(table("archive", { tableClass: "STANDARD_INFREQUENT_ACCESS" }));
    for (const writes of [3, 0]) {
      const { stdout } = await cli.exits(1, "apply", "-f", "tables.yaml", "--yes", "--json");
      expect(JSON.parse(stdout)).toMatchObject({
        resources: [{ outcome: "blocked", problems: [{ cause: expect.stringContaining("tableClass") }] }],
        writes,
      });
    }
    expect(await read("archive")).not.toHaveProperty("TableClassSummary");
  });

  it("builds, changes and takes down an organization, and is quiet in between", async (test) => {
    const cli = new CliFolder(test, endpoint);
    const organizations = new Organizations({ endpoint, region: REGION });
    test.onTestFinished(() => organizations.destroy());
    // Moto has no rates to keep to.
    const flags = ["--allow-destroy", "*", "--rate-limit", "organizations=100/s"];
    const main = organization(
      { enabledPolicyTypes: ["SERVICE_CONTROL_POLICY"] },
      { spec: { deletionPolicy: "Orphan" } },
    );
    const rest = [main, unit("apps"), unit("prod", under("apps")), attachment("guard", "prod")];
    for (const [parent, action] of [
      ["prod", "s3:*"],
      ["apps", "ec2:*"],
    ] as const) {
      cli.declare(
        ...rest,
        account("shop", { ...under(parent), tags: { in: parent } }),
        policy("guard", { content: denying(action) }),
      );
      await cli.apply(...flags);
      expect(JSON.parse((await cli.apply("--json", ...flags)).stdout).writes).toBe(0);
    }
    const shop = async () => (await organizations.listAccounts({})).Accounts?.find(({ Name }) => Name === "shop");
    const ownPolicies = async () =>
      (await organizations.listPolicies({ Filter: "SERVICE_CONTROL_POLICY" })).Policies?.filter(
        ({ AwsManaged }) => !AwsManaged,
      );
    const { Parents: [parent] = [] } = await organizations.listParents({ ChildId: (await shop())?.Id });
    const { OrganizationalUnit } = await organizations.describeOrganizationalUnit({ OrganizationalUnitId: parent?.Id });
    const { Policy } = await organizations.describePolicy({ PolicyId: (await ownPolicies())?.[0]?.Id });
    expect([OrganizationalUnit?.Name, Policy?.Content]).toEqual(["apps", expect.stringContaining("ec2:*")]);

    await cli.ok("destroy", "--yes", ...flags.slice(2));
    const { Roots: [root] = [] } = await organizations.listRoots({});
    const { OrganizationalUnits } = await organizations.listOrganizationalUnitsForParent({ ParentId: root?.Id });
    expect([(await shop())?.Status, OrganizationalUnits, await ownPolicies()]).toEqual(["SUSPENDED", [], []]);
  });
});
