// Reads a table together with its restore or import. Neither call takes tags, so other evidence shows whose the table is.
import type { ImportTableDescription } from "@aws-sdk/client-dynamodb";
import type { Aws } from "../../../aws/aws.ts";
import { SECOND } from "../../../model/clock.ts";
import type { Evidence } from "../../../model/evidence.ts";
import { digestOf } from "../../../model/json.ts";
import type { Observation, ObservedResource, ObserveRequest, StateUpdate } from "../../../model/kind.ts";
import type { AbsentResource } from "../../../model/observation.ts";
import { isKnown } from "../../../model/values.ts";
import type { LiveTable } from "../table/live.ts";
import { observeTable } from "../table/observe.ts";
import type { TableSpec } from "../table/spec.ts";
import { findImport } from "./find-import.ts";
import { privateStateOf, type Sent } from "./private-state.ts";
import { readSource, type SourceReading } from "./read-source.ts";
import { describeSource, type Restore } from "./spec.ts";

/** What the creation of a table that has a data source is planned from. */
export interface MissingTable {
  readonly isMissing: true;
  /** Whether it was last seen with this very source in its manifest, and has been deleted since. */
  readonly hasVanished: boolean;
  readonly failedImports?: number;
  readonly source?: SourceReading;
}

type Request = ObserveRequest<TableSpec, LiveTable>;
type Job = ImportTableDescription;

const RUNNING = ["IN_PROGRESS", "CANCELLING"];

function failureOf({ ImportStatus, FailureCode, FailureMessage }: Job): string | undefined {
  if (ImportStatus === "COMPLETED") return undefined;
  return FailureCode === undefined ? `it is ${ImportStatus}` : `${FailureCode}: ${FailureMessage}`;
}

function isFrom(source: Restore, { restoring }: LiveTable): boolean {
  if (source.type === "backup") return restoring?.backupArn === source.arn;
  const { tableArn = "", time = 0 } = restoring ?? {};
  const isSameTime = source.time === undefined || Math.abs(time - Date.parse(source.time)) < SECOND;
  return isSameTime && tableArn.includes(`:${source.region}:`) && tableArn.endsWith(`:table/${source.table}`);
}

function evidenceOf(table: LiveTable, { source, foreignTableId }: Sent, at: number, job: Job | undefined): Evidence {
  const create = { result: "unanswered", at, tagged: false } as const;
  const none: Evidence = { create: { result: "none" } };
  if (source.type === "import")
    return job && job.TableId === table.fingerprint ? { create, match: { by: "returnedId" } } : none;
  const isForeign = table.status === "CREATING" ? !isFrom(source, table) : table.fingerprint === foreignTableId;
  return isForeign ? none : { create, createdAt: table.createdAt };
}

/** A table shows its source only while it is being restored (D35), so what that proves is stored at once. */
function learntFromRestore(
  request: Request,
  sent: Sent,
  table: LiveTable,
  evidence: Evidence,
): StateUpdate | undefined {
  const { fingerprint } = table;
  if (sent.source.type === "import" || table.status !== "CREATING" || fingerprint === sent.foreignTableId)
    return undefined;
  if (request.madeByOurCreate(evidence) === "yes") return { accepted: true, externalName: table.name, fingerprint };
  return { privateState: { ...privateStateOf(request.privateState), sent: { ...sent, foreignTableId: fingerprint } } };
}

function whenPresent(
  request: Request,
  found: ObservedResource<LiveTable>,
  job: Job | undefined,
): Observation<LiveTable> {
  const { spec, intent, fingerprint } = request;
  const { live } = found;
  const state = privateStateOf(found.stateUpdate.privateState);
  const isImported = job !== undefined && job.TableId === live.fingerprint;
  const sent = state.sent && isImported ? { ...state.sent, importFailure: failureOf(job) } : state.sent;
  // A reply that came, or was learnt of, gave the table's id, which is better evidence.
  const evidence =
    sent && intent && (fingerprint === undefined || job) ? evidenceOf(live, sent, intent.at, job) : undefined;
  const learnt = sent && evidence && learntFromRestore(request, sent, live, evidence);
  if (learnt) return { state: "pending", waitingFor: "the table to be restored", stateUpdate: learnt };
  const seenWith = spec.dataSource && digestOf(spec.dataSource);
  const isIncomplete = sent?.importFailure !== undefined && spec.dataSource?.type === "import";
  return {
    ...found,
    evidence,
    readiness: isIncomplete && found.readiness === "Available" ? "Unavailable" : found.readiness,
    stateUpdate: { ...found.stateUpdate, privateState: { ...state, sent, seenWith } },
  };
}

async function whenAbsent(
  aws: Aws,
  { spec: { dataSource }, fingerprint, intent, privateState, removing, caller }: Request,
  absent: AbsentResource<LiveTable>,
): Promise<Observation<MissingTable | LiveTable>> {
  if (!dataSource || removing) return absent;
  const { seenWith, failedImports } = privateStateOf(privateState);
  // A record that was made again from an annotation has no private state, and so cannot show that the source is new.
  const isSameSource = privateState === undefined || seenWith === digestOf(dataSource);
  const hasVanished = fingerprint !== undefined && intent === undefined && isSameSource;
  const isReadable = dataSource.type !== "import" && !hasVanished && isKnown(dataSource);
  const source = isReadable ? await readSource(aws, dataSource, caller) : undefined;
  return { ...absent, creationContext: { isMissing: true, hasVanished, failedImports, source } };
}

export async function observeWithDataSource(
  aws: Aws,
  request: Request,
): Promise<Observation<MissingTable | LiveTable>> {
  const { spec, intent, caller } = request;
  const state = privateStateOf(request.privateState);
  const { sent, failedImports = 0 } = state;
  const job = intent && sent?.source.type === "import" ? await findImport(aws, spec, sent, caller) : undefined;
  // The table is missing at first, and is ACTIVE before the import has ended (D37).
  if (sent && job && RUNNING.includes(job.ImportStatus ?? "")) {
    const privateState = { ...state, sent: { ...sent, importArn: job.ImportArn } };
    const stateUpdate = { accepted: true, externalName: spec.name, fingerprint: job.TableId, privateState };
    return { state: "pending", waitingFor: `the import from ${describeSource(sent.source)} to end`, stateUpdate };
  }

  const observation = await observeTable(aws, request);
  if (observation.state === "present") return whenPresent(request, observation, job);
  if (observation.state === "pending") return observation;
  if (!sent || !job) return whenAbsent(aws, request, observation);
  const message = `the import from ${describeSource(sent.source)} left no table: ${failureOf(job) ?? "it has been deleted since"}`;
  return {
    ...observation,
    certain: true,
    failure: { class: "permanent", message, remedy: "Check importTable, and the right to read the bucket." },
    stateUpdate: { privateState: { failedImports: failedImports + 1 } },
  };
}
