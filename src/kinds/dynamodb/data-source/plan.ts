// Plans a table that may have a data source. The ordinary planner sets all that a restore or an import leaves out.
import { SECOND } from "../../../model/clock.ts";
import { sameJson } from "../../../model/json.ts";
import type { PlanRequest } from "../../../model/kind.ts";
import type { Need } from "../../../model/links.ts";
import type { Change, Plan, Problem } from "../../../model/step.ts";
import { additionsOf, fieldsFrom } from "../../shared/comparison.ts";
import { tableKey } from "../../shared/link-keys.ts";
import type { Write } from "../service.ts";
import { fieldsOf } from "../table/fields.ts";
import type { LiveTable } from "../table/live.ts";
import { planTable } from "../table/plan.ts";
import { onTable, stepOf } from "../table/plan-builder.ts";
import { creationChanges, creationProblems } from "../table/plan-creation.ts";
import type { TableSpec } from "../table/spec.ts";
import { type Creation, importCreation, restoreCreation } from "./creation.ts";
import type { MissingTable } from "./observe.ts";
import { privateStateOf, type Sent } from "./private-state.ts";
import { type DataSource, describeSource, fieldOf, type Restore } from "./spec.ts";

type Request = PlanRequest<TableSpec, LiveTable>;

/** An imported table takes 30 s to show, and its import may not be listed before that (D37). */
const SHOWS_WITHIN = 60 * SECOND;

const refused = (...problems: Problem[]): Plan<Write> => ({ steps: [], problems });

/** The steps that complete a creation. Until they are done, `initProvider` applies and the Create policy is enough. */
function planCompletion(request: Request, live: LiveTable, sent: Sent): Plan<Write> {
  const { spec, initial, createdAt, now } = request;
  const expiry = initial.ttl?.attribute;
  const plan = planTable({
    ...request,
    spec: { ...initial, replicas: spec.replicas },
    live: live.status === "CREATING" ? { ...live, tags: {} } : live,
    ownerTag: request.ownerTag ?? sent.ownerTag,
    createdAt: expiry === sent.expiry ? now : createdAt,
  });
  const [declared, whole] = [fieldsOf(spec), fieldsOf(initial)];
  const isOwnable = (path: string): boolean => declared.has(path) || !whole.has(path);
  const losing = new Set(plan.steps.flatMap(({ id, loses }) => (loses === undefined ? [] : id)));
  const steps = plan.steps.map((step) => ({
    ...step,
    claims: step.claims?.filter(isOwnable),
    completesCreation: ![step.id, ...(step.after ?? [])].some((id) => losing.has(id)),
  }));
  const expires = steps.some(({ id, loses }) => id === "ttl:enable" && loses === undefined);
  const notes = expires ? [`once TTL is on, DynamoDB deletes the copied items whose ${expiry} is in the past`] : [];
  return { ...plan, steps, owned: plan.owned?.filter(isOwnable), notes: [...(plan.notes ?? []), ...notes] };
}

function planExisting(request: Request, live: LiveTable): Plan<Write> {
  const { dataSource } = request.spec;
  const { sent } = privateStateOf(request.privateState);
  const plan = sent && request.createdAt !== undefined ? planCompletion(request, live, sent) : planTable(request);
  if (!dataSource) return plan;
  if (dataSource.type === "import" && sent?.importFailure !== undefined) {
    const problem = {
      cause: `the import from ${describeSource(sent.source)} failed, so the table may lack items: ${sent.importFailure}`,
      remedy: "To use the table as it is, remove importTable. To import again, give the table a new name.",
    };
    return { ...plan, problems: [problem, ...(plan.problems ?? [])] };
  }
  if (sameJson(sent?.source, dataSource)) return plan;
  const note = `${fieldOf(dataSource)} has no effect, since table ${live.name} exists. To get that data, also set crossplane.io/external-name to a new name`;
  return { ...plan, notes: [...(plan.notes ?? []), note] };
}

function sourceChanges(source: DataSource): Change[] {
  if (source.type === "import") return [{ path: "importTable", from: null, to: describeSource(source) }];
  const isTimed = source.type === "pointInTime";
  return additionsOf(
    fieldsFrom([
      [fieldOf(source), source.arn ?? source.table],
      ["restoreDateTime", isTimed ? source.time : undefined],
      ["restoreToLatestTime", (isTimed && source.time === undefined) || undefined],
    ]),
  );
}

function planRestore(
  request: Request,
  source: Restore,
  context: MissingTable | undefined,
): Creation & { needs?: Need[] } {
  const { problem, isUnready, table, ...reading } = context?.source ?? {};
  const keys = [tableKey(source.region, source.table)];
  const [declared] = keys
    .flatMap(request.neighbours)
    .flatMap(({ disposition, spec }) => (disposition === "managed" ? (spec as Partial<TableSpec>) : []))
    .filter(({ recovery }) => recovery?.enabled);
  // Until the source can be read, a plan goes by the manifests.
  const creation = restoreCreation(request.initial, source, table ?? { ...request.initial, ...declared }, reading);
  if (!problem) return creation;
  if (!isUnready || !declared) return { ...creation, problems: [problem] };
  return { ...creation, needs: [{ keys, strict: true, cause: problem.cause, remedy: problem.remedy ?? "" }] };
}

function planCreation(request: Request, source: DataSource, context: MissingTable | undefined): Plan<Write> {
  const { spec, initial, ownerTag, intentId, now } = request;
  const { failedImports } = context ?? {};
  const clientToken = source.type === "import" ? `${intentId}-${failedImports ?? 0}` : undefined;
  const creation: Creation & { needs?: Need[] } =
    source.type === "import"
      ? importCreation(initial, source, clientToken ?? "")
      : planRestore(request, source, context);
  const { write, table, needs } = creation;
  const problems = [...creationProblems(request, source.type !== "import"), ...(creation.problems ?? [])];
  if (problems.length > 0) return refused(...problems);

  const sent: Sent = { source, ownerTag, expiry: initial.ttl?.attribute, clientToken };
  const rest = planCompletion({ ...request, createdAt: now }, table, sent);
  if (rest.replace?.length) {
    const fields = rest.replace.map(({ path, from }) => `${path} (${JSON.stringify(from)} there)`).join(", ");
    const cause = `a restore cannot change keys or local indexes, and these differ from the source: ${fields}`;
    return refused({ cause, remedy: "Declare them as the source has them, or leave them out." });
  }
  const [declared, made] = [fieldsOf(spec), fieldsOf(table)];
  const later = new Set(rest.steps.flatMap(({ changes }) => changes.map(({ path }) => path)));
  const create = stepOf(write, {
    id: "create",
    effect: "create",
    summary: `${source.type === "import" ? "import" : "restore"} table ${initial.name} in ${initial.region} from ${describeSource(source)}`,
    changes: [...sourceChanges(source), ...creationChanges(initial).filter(({ path }) => !later.has(path))],
    claims: [...declared].flatMap(([path, value]) => (sameJson(value, made.get(path)) ? path : [])),
    needs,
    showsWithin: SHOWS_WITHIN,
    privateState: { sent, failedImports },
  });
  const steps = [create, ...rest.steps.map((step) => ({ ...step, after: [create.id, ...(step.after ?? [])] }))];
  return onTable(spec, { steps, problems: rest.problems, notes: rest.notes, waitingFor: context?.source?.waitingFor });
}

export function planWithDataSource({
  creationContext: context,
  ...given
}: Omit<Request, "creationContext"> & { readonly creationContext?: LiveTable | MissingTable }): Plan<Write> {
  const [missing, replaced] = context && "isMissing" in context ? [context] : [undefined, context];
  const request: Request = { ...given, creationContext: replaced };
  const { dataSource: source, name } = request.spec;
  if (request.live) return planExisting(request, request.live);
  if (!source) return planTable(request);

  // A source that was left in the manifest is older than the table that it made.
  const stale = `${describeSource(source)} may lack what was written to it`;
  if (missing?.hasVanished) {
    return refused({
      cause: `table ${name} has been deleted, and ${stale}`,
      remedy: `Set a newer source, such as the backup that DynamoDB takes of a deleted table, or remove ${fieldOf(source)} to make an empty table. To use this source all the same, give the table a new name.`,
    });
  }
  if (replaced && replaced.status !== "DELETING") {
    return refused({
      cause: `table ${name} would have to be replaced, and ${stale}`,
      remedy: `Undo the change, or remove ${fieldOf(source)} to replace it with an empty table.`,
    });
  }
  return planCreation(request, source, missing);
}
