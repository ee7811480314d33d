import type {
  AttributeDefinition,
  CreateTableInput,
  CreateTableOutput,
  GlobalSecondaryIndex,
  ProvisionedThroughput,
  TableDescription,
  UpdateTableInput,
  UpdateTableOutput,
} from "@aws-sdk/client-dynamodb";
import type { Clients } from "./connection.ts";
import { unlessMissing } from "./errors.ts";
import type { Call, Session } from "./session.ts";

export type TableSettings = Partial<Omit<CreateTableInput, "TableName">>;

export function units(read: number, write = 1): { ProvisionedThroughput: ProvisionedThroughput } {
  return { ProvisionedThroughput: { ReadCapacityUnits: read, WriteCapacityUnits: write } };
}

export function attributes(...names: string[]): { AttributeDefinitions: AttributeDefinition[] } {
  return { AttributeDefinitions: names.map((AttributeName) => ({ AttributeName, AttributeType: "S" })) };
}

/** An index named `by-KEY`. */
export function indexOn(key: string): GlobalSecondaryIndex {
  return {
    IndexName: `by-${key}`,
    KeySchema: [{ AttributeName: key, KeyType: "HASH" }],
    Projection: { ProjectionType: "KEYS_ONLY" },
  };
}

export const ON_DEMAND = { BillingMode: "PAY_PER_REQUEST" } as const;
export const PROVISIONED = { BillingMode: "PROVISIONED", ...units(1) } as const;
export const STREAM_ON = { StreamSpecification: { StreamEnabled: true, StreamViewType: "KEYS_ONLY" } } as const;
export const STREAM_OFF = { StreamSpecification: { StreamEnabled: false } } as const;

/** D2: ACTIVE alone does not mean idle. */
export function isIdle(table: TableDescription | undefined): boolean {
  const parts = [
    ...(table?.GlobalSecondaryIndexes ?? []).map((index) => index.IndexStatus),
    ...(table?.Replicas ?? []).map((replica) => replica.ReplicaStatus),
  ];
  const isActive = [table?.TableStatus, ...parts].every((status) => status === "ACTIVE");
  return isActive && table?.SSEDescription?.Status !== "UPDATING";
}

/** One table in one region. Methods that give a `Call` send nothing until it is called. */
export class Table {
  readonly name: string;
  readonly clients: Clients;
  readonly #session: Session;
  #arn: string | undefined;

  constructor(session: Session, name: string, clients = session.home) {
    this.name = name;
    this.clients = clients;
    this.#session = session;
  }

  /** The table of the same name in the replicas' region. */
  away(): Table {
    return new Table(this.#session, this.name, this.#session.away);
  }

  readonly read: Call<TableDescription | undefined> = async () => {
    const table = (await unlessMissing(this.clients.dynamodb.describeTable({ TableName: this.name })))?.Table;
    this.#arn ??= table?.TableArn;
    return table;
  };

  async idle(): Promise<TableDescription> {
    return (await this.#session.until(`${this.name} to be idle`, this.read, isIdle)) as TableDescription;
  }

  async gone(): Promise<void> {
    await this.#session.until(`${this.name} to go`, this.read, (table) => table === undefined);
  }

  create(settings: TableSettings): Call<CreateTableOutput> {
    const KeySchema = [{ AttributeName: "id", KeyType: "HASH" as const }];
    return async () => {
      const input = { TableName: this.name, KeySchema, ...attributes("id"), ...settings };
      const reply = await this.clients.dynamodb.createTable(input);
      this.#arn = reply.TableDescription?.TableArn;
      return reply;
    };
  }

  update(changes: Omit<UpdateTableInput, "TableName">): Call<UpdateTableOutput> {
    return () => this.clients.dynamodb.updateTable({ TableName: this.name, ...changes });
  }

  readonly delete: Call = () => this.clients.dynamodb.deleteTable({ TableName: this.name });

  tag(tags: Readonly<Record<string, string>>): Call {
    const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
    return () => this.clients.dynamodb.tagResource({ ResourceArn: this.#arn, Tags });
  }

  readonly tags: Call<Record<string, string | undefined>> = async () => {
    const found: Record<string, string | undefined> = {};
    let NextToken: string | undefined;
    do {
      const page = await this.clients.dynamodb.listTagsOfResource({ ResourceArn: this.#arn, NextToken });
      for (const { Key = "", Value } of page.Tags ?? []) found[Key] = Value;
      NextToken = page.NextToken;
    } while (NextToken);
    return found;
  };

  setTimeToLive(Enabled: boolean, AttributeName = "expires"): Call {
    const TimeToLiveSpecification = { Enabled, AttributeName };
    return () => this.clients.dynamodb.updateTimeToLive({ TableName: this.name, TimeToLiveSpecification });
  }

  readonly timeToLive: Call<string | undefined> = async () =>
    (await this.clients.dynamodb.describeTimeToLive({ TableName: this.name })).TimeToLiveDescription?.TimeToLiveStatus;

  setRecovery(PointInTimeRecoveryEnabled: boolean, RecoveryPeriodInDays?: number): Call {
    const PointInTimeRecoverySpecification = { PointInTimeRecoveryEnabled, RecoveryPeriodInDays };
    return () =>
      this.clients.dynamodb.updateContinuousBackups({ TableName: this.name, PointInTimeRecoverySpecification });
  }

  readonly backups: Call<{ status?: string; recovery?: string; days?: number }> = async () => {
    const reply = await this.clients.dynamodb.describeContinuousBackups({ TableName: this.name });
    const { ContinuousBackupsStatus: status, PointInTimeRecoveryDescription: recovery } =
      reply.ContinuousBackupsDescription ?? {};
    return { status, recovery: recovery?.PointInTimeRecoveryStatus, days: recovery?.RecoveryPeriodInDays };
  };
}
