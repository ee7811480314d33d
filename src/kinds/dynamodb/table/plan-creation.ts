import type { CreateTableInput } from "@aws-sdk/client-dynamodb";
import { SECOND } from "../../../model/clock.ts";
import type { PlanRequest } from "../../../model/kind.ts";
import type { Change, Problem } from "../../../model/step.ts";
import { additionsOf, fieldsFrom } from "../../shared/comparison.ts";
import { unresolvedProblem } from "../../shared/dialects.ts";
import { tagLimitProblem, withOwnerTag } from "../../shared/tags.ts";
import { unusableKeyProblem } from "../keys.ts";
import { hasCapacity, INDEX_LIMIT } from "../planner/limits.ts";
import {
  attributeTypePath,
  fieldsOf,
  globalIndexPath,
  indexValue,
  KEY_PATH,
  keyEntries,
  localIndexPath,
} from "./fields.ts";
import type { LiveTable } from "./live.ts";
import { stepOf, type TableStep } from "./plan-builder.ts";
import {
  definitionsOf,
  encryptionRequest,
  globalIndexRequest,
  indexRequest,
  keySchemaOf,
  tagList,
  throughputMembers,
} from "./requests.ts";
import { attributesOf, type TableSpec } from "./spec.ts";

type Request = PlanRequest<TableSpec, LiveTable>;

/** DescribeTable may not find a table that has just been created (D3). */
const SHOWS_WITHIN = 30 * SECOND;

function orNothing<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

function keyAttributesOf({ keys, localIndexes, globalIndexes }: TableSpec): string[] {
  return [keys, ...[...localIndexes, ...globalIndexes].map((index) => index.keys)].flatMap(attributesOf);
}

export function createInput(table: TableSpec, ownerTag: string | undefined): CreateTableInput {
  const { keys, localIndexes, globalIndexes, stream, encryption, billingMode = "PROVISIONED" } = table;
  // AWS wants exactly the key attributes defined, and no empty list of indexes (D9).
  return {
    TableName: table.name,
    AttributeDefinitions: definitionsOf(keyAttributesOf(table), table.attributes),
    KeySchema: keySchemaOf(keys),
    BillingMode: billingMode,
    ...throughputMembers(table, billingMode),
    LocalSecondaryIndexes: orNothing(localIndexes.map(indexRequest)),
    GlobalSecondaryIndexes: orNothing(globalIndexes.map((index) => globalIndexRequest(index, billingMode))),
    StreamSpecification: stream?.enabled ? { StreamEnabled: true, StreamViewType: stream.viewType } : undefined,
    SSESpecification: encryption?.enabled ? encryptionRequest(true, encryption.key) : undefined,
    TableClass: table.tableClass,
    DeletionProtectionEnabled: table.deletionProtection,
    Tags: orNothing(tagList(withOwnerTag(table.tags ?? {}, ownerTag))),
  };
}

/** Without the settings that need calls of their own. */
function carriedByCreate(table: TableSpec): TableSpec {
  return { ...table, ttl: undefined, recovery: undefined, replicas: [] };
}

export function creationChanges(table: TableSpec): Change[] {
  const fields = fieldsFrom([
    ...keyEntries(table.keys),
    ...keyAttributesOf(table).map((name) => [attributeTypePath(name), table.attributes[name]] as const),
    ...fieldsOf({ ...carriedByCreate(table), localIndexes: [], globalIndexes: [] }),
    ...table.localIndexes.map((index) => [localIndexPath(index.name), indexValue(index)] as const),
    ...table.globalIndexes.map((index) => [globalIndexPath(index.name), indexValue(index)] as const),
  ]);
  return additionsOf(fields);
}

/** AWS would refuse the key only after the old table had been deleted. */
function whyKeyWillFail(key: string | undefined, { declaredKey, alias }: LiveTable): Problem | undefined {
  return declaredKey?.state === "Missing" || alias?.state === "missing"
    ? { cause: `the KMS key ${key} does not exist`, remedy: `Create it first, or correct ${KEY_PATH}.` }
    : unusableKeyProblem(key, declaredKey);
}

/** A table that is restored has the keys and the capacity of its source. */
export function creationProblems(
  { initial, ownerTag, unresolved, creationContext: replaced }: Request,
  isRestored = false,
): Problem[] {
  const problems = unresolved.filter(({ field }) => field === KEY_PATH).map(unresolvedProblem);
  // The quota can be raised, so it is worth a try, except where an old table would be deleted first.
  if (replaced && initial.globalIndexes.length > Math.max(INDEX_LIMIT, replaced.globalIndexes.length)) {
    problems.push({
      cause: `AWS allows a new table ${INDEX_LIMIT} global indexes`,
      remedy: "Add the others afterwards.",
    });
  }
  const keyProblem = replaced && whyKeyWillFail(initial.encryption?.key, replaced);
  if (keyProblem) problems.push(keyProblem);
  if (!initial.keys && !isRestored)
    problems.push({ cause: "a new table needs a hash key", remedy: "Declare its keys." });
  if (initial.billingMode !== "PAY_PER_REQUEST" && !isRestored) {
    for (const part of [initial, ...initial.globalIndexes].filter((candidate) => !hasCapacity(candidate))) {
      problems.push({
        cause: `${part === initial ? "a new provisioned table" : `index ${part.name}`} needs read and write capacity`,
        remedy: "Set both, in forProvider or initProvider, or set billingMode: PAY_PER_REQUEST.",
      });
    }
  }
  const tooManyTags = tagLimitProblem(Object.keys(withOwnerTag(initial.tags ?? {}, ownerTag)).length);
  return tooManyTags ? [...problems, tooManyTags] : problems;
}

export function createStep({ spec, initial, ownerTag }: Request): TableStep {
  return stepOf(
    { action: "CreateTable", input: createInput(initial, ownerTag) },
    {
      id: "create",
      effect: "create",
      summary: `create table ${initial.name} in ${initial.region}`,
      changes: creationChanges(initial),
      claims: [...fieldsOf(carriedByCreate(spec)).keys()],
      showsWithin: SHOWS_WITHIN,
    },
  );
}

/** The table that `createStep` makes, from which the steps that follow it are planned. */
export function tableAsCreated({ initial, ownerTag }: Request): LiveTable {
  return {
    ...initial,
    arn: "",
    status: "ACTIVE",
    billingMode: initial.billingMode ?? "PROVISIONED",
    globalIndexes: initial.globalIndexes.map((index) => ({ ...index, status: "ACTIVE" })),
    replicas: [],
    ttl: { enabled: false },
    recovery: { enabled: false },
    tags: withOwnerTag(initial.tags ?? {}, ownerTag),
  };
}
