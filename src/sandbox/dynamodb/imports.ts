import { HOUR } from "../../model/clock.ts";
import { AwsError, validationError } from "../errors.ts";
import { parseArn } from "../names.ts";
import { after, type Context } from "../service.ts";
import { integer, parse, struct, text } from "../shape.ts";
import { newTable } from "./create-table.ts";
import { epochSeconds } from "./describe.ts";
import { DELAYS, LIMITS } from "./limits.ts";
import { type ImportTableRequest, importTableRequest, nameOrArn } from "./requests.ts";
import { invalidRequest } from "./restore-overrides.ts";
import { checkTableSchema } from "./schema-rules.ts";
import type { Import, ImportFailure } from "./state.ts";
import { ensureRegion, findRegion, findTable, saveTable } from "./store.ts";

// D37.

const TOKEN_LIFE = 8 * HOUR;
const FAILURE_MESSAGES: Readonly<Record<ImportFailure, string>> = {
  S3NoSuchBucket: "The specified bucket does not exist",
  TableAlreadyExists: "Table already exists",
  ItemValidationError:
    "Some of the items failed validation checks and were not imported. Please check CloudWatch error logs for more details.",
};

const describeImportRequest = struct({ ImportArn: text({ min: 37, max: 1024 }) });
const listImportsRequest = struct(
  {},
  { TableArn: nameOrArn, PageSize: integer({ min: 1, max: LIMITS.importsPerPage }), NextToken: text() },
);

function importsOf(context: Context): Import[] {
  return findRegion(context.world, context)?.imports ?? [];
}

function summaryOf({ arn, tableArn, request, startedAt, endsAt, failure }: Import, now: number): object {
  const hasEnded = endsAt <= now;
  return {
    ImportArn: arn,
    ImportStatus: hasEnded ? (failure ? "FAILED" : "COMPLETED") : "IN_PROGRESS",
    TableArn: tableArn,
    S3BucketSource: { S3BucketOwner: parseArn(arn)?.account, ...request.S3BucketSource },
    InputFormat: request.InputFormat,
    StartTime: epochSeconds(startedAt),
    EndTime: hasEnded ? epochSeconds(endsAt) : undefined,
  };
}

function described(job: Import, now: number): object {
  const failure = job.endsAt <= now ? job.failure : undefined;
  return {
    ImportTableDescription: {
      InputCompressionType: "NONE",
      ...job.request,
      ...summaryOf(job, now),
      TableId: job.tableId,
      ErrorCount: failure === "ItemValidationError" ? 1 : 0,
      FailureCode: failure,
      FailureMessage: failure && FAILURE_MESSAGES[failure],
    },
  };
}

/** The earlier import that a repeated token stands for. */
function replayed({ ClientToken, TableCreationParameters }: ImportTableRequest, context: Context): Import | undefined {
  const earlier = importsOf(context).find(
    ({ request, endsAt }) => ClientToken && request.ClientToken === ClientToken && context.now < endsAt + TOKEN_LIFE,
  );
  if (!earlier || earlier.request.TableCreationParameters.TableName === TableCreationParameters.TableName)
    return earlier;
  const message = "Import conflict: Duplicate request detected with conflicting parameters";
  throw new AwsError("ImportConflictException", message);
}

export function importTable(input: unknown, context: Context): object {
  const request = parse(importTableRequest, input);
  const { TableCreationParameters: parameters, InputFormat } = request;
  const { now, world } = context;
  if (request.InputFormatOptions?.Csv && InputFormat !== "CSV")
    throw invalidRequest(`Unsupported InputFormatOptions for the given input format: ${InputFormat}.`);
  checkTableSchema(parameters);
  const table = newTable(parameters.TableName, parameters, context);
  const earlier = replayed(request, context);
  if (earlier && now < earlier.endsAt) return described(earlier, now);
  const occupant = findTable(world, context, table.name, now);
  if (occupant && occupant.visibleAt <= now)
    throw new AwsError("ResourceInUseException", `Table already exists: ${table.name}`);
  if (earlier) return described(earlier, now);

  const failure = occupant ? "TableAlreadyExists" : world.importFailures?.[0];
  const makesTable = failure === undefined || failure === "ItemValidationError";
  const activeAt = after(context, makesTable ? context.quirks.importDuration : 0);
  const job: Import = {
    arn: `${table.arn}/import/${String(now).padStart(14, "0")}-${table.id.slice(0, 8)}`,
    tableArn: table.arn,
    tableId: table.id,
    request,
    startedAt: now,
    endsAt: activeAt + context.scaled(DELAYS.importEnd),
    failure,
  };
  const visibleAt = Math.min(activeAt, after(context, DELAYS.importVisible));
  if (makesTable) saveTable(context, { ...table, visibleAt, activeAt });
  context.onSuccess(() => {
    ensureRegion(world, context).imports = [...importsOf(context), job];
    if (!occupant) world.importFailures?.shift();
    world.idsIssued++;
  });
  return described(job, now);
}

export function describeImport(input: unknown, context: Context): object {
  const { ImportArn } = parse(describeImportRequest, input);
  const arn = parseArn(ImportArn);
  if (!arn?.resource.includes("/import/")) throw validationError("Invalid Import ARN");
  if (arn.account !== context.account) throw new AwsError("AccessDeniedException", `Access is denied to ${ImportArn}`);
  const job = importsOf(context).find((candidate) => candidate.arn === ImportArn);
  if (!job) throw new AwsError("ImportNotFoundException", "The specified import was not found");
  return described(job, context.now);
}

export function listImports(input: unknown, context: Context): object {
  const { TableArn, PageSize = LIMITS.importsPerPage, NextToken = "0" } = parse(listImportsRequest, input);
  if (!/^\d+$/.test(NextToken)) throw validationError("Invalid NextToken");
  const jobs = importsOf(context).filter(({ tableArn }) => TableArn === undefined || tableArn === TableArn);
  const end = Number(NextToken) + PageSize;
  return {
    ImportSummaryList: jobs.slice(Number(NextToken), end).map((job) => summaryOf(job, context.now)),
    NextToken: end < jobs.length ? String(end) : undefined,
  };
}
