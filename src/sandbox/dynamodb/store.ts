import { AwsError, validationError } from "../errors.ts";
import { type Location, parseArn, partitionOf } from "../names.ts";
import type { Context } from "../service.ts";
import { parse } from "../shape.ts";
import type { World } from "../world.ts";
import { limitExceeded, tableNotFound } from "./errors.ts";
import { busyUntil, hasFailedCreation, isGone, isRestoring, settle } from "./lifecycle.ts";
import { LIMITS } from "./limits.ts";
import { resourceName } from "./requests.ts";
import type { Table, TableRegion } from "./state.ts";

export function findRegion(world: World, { account, region }: Location): TableRegion | undefined {
  return world.dynamodb.find((candidate) => candidate.account === account && candidate.region === region);
}

export function ensureRegion(world: World, { account, region }: Location): TableRegion {
  const existing = findRegion(world, { account, region });
  if (existing) return existing;
  const added = { account, region, tables: [], busy: [] };
  world.dynamodb.push(added);
  return added;
}

/** Where the name is in the sorted tables, or where it would go. */
export function positionOf(tables: readonly Table[], name: string): number {
  let low = 0;
  let high = tables.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((tables[middle] as Table).name < name) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The stored table, brought up to date. Operations change only a copy of it, which they hand to `saveTable`. */
export function findTable(world: World, location: Location, name: string, now: number): Table | undefined {
  const tables = findRegion(world, location)?.tables ?? [];
  const position = positionOf(tables, name);
  const table = tables[position];
  if (table?.name !== name) return undefined;
  if (isGone(table, now)) {
    tables.splice(position, 1);
    return undefined;
  }
  settle(table, now);
  return table;
}

/** The table as its own region knows it, which is without a replica whose creation failed (D27). */
export function findRegionalTable(world: World, location: Location, name: string, now: number): Table | undefined {
  const table = findTable(world, location, name, now);
  return table && hasFailedCreation(table, now) ? undefined : table;
}

export function nameFromArn(context: Context, text: string): string {
  const arn = parseArn(text);
  const name = /^table\/([^/]+)$/.exec(arn?.resource ?? "")?.[1];
  if (arn?.service !== "dynamodb" || name === undefined) {
    throw validationError(`Invalid TableArn: Invalid ResourceArn provided as input ${text}`);
  }
  if (arn.region !== context.region || arn.partition !== partitionOf(context.region)) {
    throw validationError(`Invalid TableArn: ${text} is not in the region ${context.region}`);
  }
  if (arn.account !== context.account) throw new AwsError("AccessDeniedException", `Access is denied to ${text}`);
  return name;
}

/** Every TableName parameter takes an ARN too. */
export function tableNameOf(context: Context, nameOrArn: string): string {
  return parse(resourceName, nameOrArn.startsWith("arn:") ? nameFromArn(context, nameOrArn) : nameOrArn, "tableName");
}

export function requireTable(context: Context, nameOrArn: string): Table {
  const name = tableNameOf(context, nameOrArn);
  const table = findRegionalTable(context.world, context, name, context.now);
  if (!table) throw tableNotFound(name);
  return table;
}

/** D35: only DescribeTable and DeleteTable know a table that is being restored. */
export function requireRestoredTable(context: Context, nameOrArn: string): Table {
  const table = requireTable(context, nameOrArn);
  if (isRestoring(table, context.now)) throw tableNotFound(table.name);
  return table;
}

export function saveTable(context: Context, table: Table): void {
  context.onSuccess(() => {
    const { tables } = ensureRegion(context.world, context);
    const position = positionOf(tables, table.name);
    tables.splice(position, tables[position]?.name === table.name ? 1 : 0, table);
  });
}

/** D22: saves a table that is being created, updated or deleted, if the account has room for one more such. */
export function startOperation(context: Context, table: Table): void {
  const { now, quirks } = context;
  saveTable(context, table);
  const until = busyUntil(table);
  if (until <= now) return;
  const others = (findRegion(context.world, context)?.busy ?? []).filter((b) => now < b.until && b.name !== table.name);
  if (others.length >= LIMITS.operationsAtOnce) {
    throw limitExceeded(`Only ${LIMITS.operationsAtOnce} tables can be created, updated, or deleted simultaneously`);
  }
  const indexedCreate = now < table.activeAt && table.globalIndexes.length + table.localIndexes.length > 0;
  const indexedLimit = quirks.oneIndexedCreateAtATime ? 1 : LIMITS.indexedCreatesAtOnce;
  if (indexedCreate && others.filter((other) => other.indexedCreate).length >= indexedLimit) {
    throw limitExceeded(`Only ${indexedLimit} tables with indexes can be created simultaneously`);
  }
  context.onSuccess(() => {
    ensureRegion(context.world, context).busy = [...others, { name: table.name, until, indexedCreate }];
  });
}
