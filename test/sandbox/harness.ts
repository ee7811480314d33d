import {
  type CreateTableInput,
  DynamoDB,
  type GlobalSecondaryIndex,
  type TableDescription,
  type UpdateTableInput,
} from "@aws-sdk/client-dynamodb";
import { expect } from "vitest";
import { MINUTE, VirtualClock } from "../../src/model/clock.ts";
import { Sandbox, type SandboxOptions } from "../../src/sandbox/index.ts";

export const START = Date.parse("2026-03-02T09:00:00Z");
export const REGION = "us-east-1";
export const TableName = "orders";
export const ResourceArn = `arn:aws:dynamodb:${REGION}:123456789012:table/${TableName}`;

export const INVALID = "ValidationException";
export const IN_USE = "ResourceInUseException";
export const LIMIT = "LimitExceededException";
export const NOT_FOUND = "ResourceNotFoundException";
export const THROTTLED = "ThrottlingException";

export type Update = Omit<UpdateTableInput, "TableName">;

export const units = (read: number, write = read) => ({
  ProvisionedThroughput: { ReadCapacityUnits: read, WriteCapacityUnits: write },
});
export const strings = (...names: string[]) =>
  names.map((AttributeName) => ({ AttributeName, AttributeType: "S" as const }));
export const hash = (AttributeName: string) => ({ AttributeName, KeyType: "HASH" as const });
export const range = (AttributeName: string) => ({ AttributeName, KeyType: "RANGE" as const });

/** An index named `by-KEY`. */
export const index = (key: string, extra: Partial<GlobalSecondaryIndex> = {}): GlobalSecondaryIndex => ({
  IndexName: `by-${key}`,
  KeySchema: [hash(key)],
  Projection: { ProjectionType: "ALL" },
  ...extra,
});
export const withIndexes = (keys: string[], extra: Partial<GlobalSecondaryIndex> = {}) => ({
  AttributeDefinitions: strings("id", ...keys),
  GlobalSecondaryIndexes: keys.map((key) => index(key, extra)),
});
export const addIndex = (key: string, extra: Partial<GlobalSecondaryIndex> = {}): Update => ({
  AttributeDefinitions: strings(key),
  GlobalSecondaryIndexUpdates: [{ Create: index(key, extra) }],
});
export const dropIndex = (key: string): Update => ({
  GlobalSecondaryIndexUpdates: [{ Delete: { IndexName: `by-${key}` } }],
});
export const resizeIndex = (key: string, size: number): Update => ({
  GlobalSecondaryIndexUpdates: [{ Update: { IndexName: `by-${key}`, ...units(size) } }],
});

export const PROVISIONED = { BillingMode: "PROVISIONED", ...units(10) } as const;
export const ON_DEMAND = { BillingMode: "PAY_PER_REQUEST" } as const;
export const STREAM_ON = { StreamSpecification: { StreamEnabled: true, StreamViewType: "KEYS_ONLY" } } as const;
export const STREAM_OFF = { StreamSpecification: { StreamEnabled: false } } as const;
export const encryptWith = (KMSMasterKeyId: string) =>
  ({ SSESpecification: { Enabled: true, SSEType: "KMS", KMSMasterKeyId } }) as const;

export function clientConfig(sandbox: Sandbox, region = REGION, accessKeyId = "test") {
  return {
    region,
    endpoint: "http://127.0.0.1:1",
    credentials: { accessKeyId, secretAccessKey: "test" },
    maxAttempts: 1,
    requestHandler: sandbox.requestHandler,
  };
}

/** A sandbox on a virtual clock, without request rates unless asked, and a real SDK client for it. */
export class Harness {
  readonly clock = new VirtualClock(START);
  readonly sandbox: Sandbox;
  readonly db: DynamoDB;

  constructor(options: Partial<SandboxOptions> = {}) {
    this.sandbox = new Sandbox({ clock: this.clock, rateLimits: false, ...options });
    this.db = new DynamoDB(clientConfig(this.sandbox));
  }

  /** A harness with one table, a minute old. */
  static async withTable(
    input: Partial<CreateTableInput> = {},
    options: Partial<SandboxOptions> = {},
  ): Promise<Harness> {
    const harness = new Harness(options);
    await harness.create(input);
    harness.clock.advance(MINUTE);
    return harness;
  }

  create(input: Partial<CreateTableInput> = {}) {
    return this.db.createTable({
      TableName,
      KeySchema: [hash("id")],
      AttributeDefinitions: strings("id"),
      ...ON_DEMAND,
      ...input,
    });
  }

  async update(update: Update): Promise<TableDescription> {
    return (await this.db.updateTable({ TableName, ...update })).TableDescription ?? {};
  }

  /** Updates, then waits ten minutes, which is longer than any change takes. */
  async change(update: Update): Promise<TableDescription> {
    await this.update(update);
    return this.describeAfter(10 * MINUTE);
  }

  delete() {
    return this.db.deleteTable({ TableName });
  }

  async describe(): Promise<TableDescription> {
    return (await this.db.describeTable({ TableName })).Table ?? {};
  }

  describeAfter(milliseconds: number): Promise<TableDescription> {
    this.clock.advance(milliseconds);
    return this.describe();
  }
}

/** Returns the refusal's message. */
export async function expectRefusal(call: Promise<unknown>, code: string, fragment: string, status = 400) {
  const error = await call.then(
    () => undefined,
    (thrown: Error) => thrown,
  );
  expect(error).toMatchObject({
    name: code,
    message: expect.stringContaining(fragment),
    $metadata: { httpStatusCode: status },
  });
  return error?.message ?? "";
}
