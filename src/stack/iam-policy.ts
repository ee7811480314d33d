import { permissionsFor } from "../engine/permissions.ts";
import type { Runtime } from "../engine/runtime.ts";
import { isRead, passedRoleOf } from "../kinds/shared/permissions.ts";
import type { Resource } from "../model/resource.ts";
import { DYNAMODB_STATE_ACTIONS } from "../stores/permissions.ts";

/** IAM's quota, which cannot be raised. */
export const MANAGED_POLICY_SIZE = 6144;
const PASS_ROLE = "iam:PassRole";

interface Statement {
  readonly Sid: string;
  readonly Effect: "Allow";
  readonly Action: readonly string[];
  readonly Resource: string | readonly string[];
}

export interface PolicyDocument {
  readonly Version: "2012-10-17";
  readonly Statement: readonly Statement[];
}

interface PolicyOptions {
  readonly readOnly?: boolean;
  /** The name of a DynamoDB state's table. */
  readonly stateTable?: string;
}

interface Policy {
  readonly document: PolicyDocument;
  /** The writes that a Cloud Control type lists for its reads, and that the document does not allow. */
  readonly leftOut: readonly string[];
  /** For people: what the document allows on any resource that its reader may not expect. */
  readonly risks: readonly string[];
}

/** These are needed even where nothing is to be deleted, and no role is named. */
const RISKS: Readonly<Record<string, string>> = {
  "dynamodb:DeleteTable": "which AWS checks to remove a replica, even of a table that is kept",
  "rds:DeleteDBInstance": "which AWS checks to scale Aurora or Neptune",
  [PASS_ROLE]: "for roles that are not known in advance",
};

function documentOf(statements: readonly Statement[]): PolicyDocument {
  return { Version: "2012-10-17", Statement: statements };
}

/** Sorted, and without those of `granted`. IAM ignores the case of an action, and schemas differ in it. */
function distinct(actions: readonly string[], granted: readonly string[] = []): string[] {
  const seen = new Set(granted.map((action) => action.toLowerCase()));
  return actions.toSorted().filter((action) => !seen.has(action.toLowerCase()) && seen.add(action.toLowerCase()));
}

export async function policyFor(
  runtime: Runtime,
  resources: readonly Resource[],
  { readOnly = false, stateTable }: PolicyOptions = {},
): Promise<Policy> {
  const { toPlan, toApply, toDelete } = await permissionsFor(runtime, resources);
  const needed = readOnly ? toPlan : [...toPlan, ...toApply];
  const actionsIn = (permissions: readonly string[]): string[] => permissions.filter((one) => !passedRoleOf(one));
  const reads = distinct(actionsIn(toPlan).filter(isRead));
  const writes = readOnly ? [] : distinct(actionsIn(toApply), reads);
  const roles = [...new Set(needed.flatMap((permission) => passedRoleOf(permission) ?? []))].sort();
  const { read, write, create } = DYNAMODB_STATE_ACTIONS;
  const onState = readOnly ? read : [...read, ...write, ...create];
  const statements: Statement[] = [
    { Sid: "Read", Effect: "Allow", Action: reads, Resource: "*" },
    { Sid: "Write", Effect: "Allow", Action: writes, Resource: "*" },
    { Sid: "PassRole", Effect: "Allow", Action: roles.length > 0 ? [PASS_ROLE] : [], Resource: roles },
    {
      Sid: "State",
      Effect: "Allow",
      Action: stateTable === undefined ? [] : onState,
      Resource: `arn:*:dynamodb:*:*:table/${stateTable}`,
    },
  ];
  return {
    document: documentOf(statements.filter(({ Action }) => Action.length > 0)),
    leftOut: distinct(actionsIn(toPlan), [...reads, ...writes]),
    risks: Object.entries(RISKS)
      .filter(([action]) => writes.includes(action) && (action === PASS_ROLE || !toDelete.includes(action)))
      .map(([action, reason]) => `${action} on any resource, ${reason}`),
  };
}

/** As IAM counts it, which is without white space. */
export function sizeOf(document: PolicyDocument): number {
  return JSON.stringify(document).length;
}

/** Documents that each fit a managed policy, and that together allow the same. */
export function splitPolicy({ Statement: statements }: PolicyDocument): PolicyDocument[] {
  const full: PolicyDocument[] = [];
  let open: Statement[] = [];
  for (const statement of statements) {
    // A statement has many actions on one resource, or one action on a list of them.
    const member = typeof statement.Resource === "string" ? "Action" : "Resource";
    const limitedTo = (items: readonly string[]): Statement => ({ ...statement, [member]: items });
    let taken: string[] = [];
    for (const item of statement[member]) {
      if (sizeOf(documentOf([...open, limitedTo([...taken, item])])) > MANAGED_POLICY_SIZE) {
        full.push(documentOf(taken.length > 0 ? [...open, limitedTo(taken)] : open));
        [open, taken] = [[], []];
      }
      taken.push(item);
    }
    open.push(limitedTo(taken));
  }
  return open.length > 0 ? [...full, documentOf(open)] : full;
}
