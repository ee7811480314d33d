import {
  paginateDescribeScalableTargets,
  paginateDescribeScalingPolicies,
} from "@aws-sdk/client-application-auto-scaling";
import { paginateListResourceRequests, paginateListResources } from "@aws-sdk/client-cloudcontrol";
import { paginateListTables, type TableDescription } from "@aws-sdk/client-dynamodb";
import { MINUTE, SECOND } from "../../src/model/clock.ts";
import { CloudResource, LOG_GROUP, OPEN_STATUSES } from "./cloud-resource.ts";
import type { Clients } from "./connection.ts";
import { describeError, isDenial, isThrottle, isTransient, refusalOf, unlessMissing } from "./errors.ts";
import type { Guard } from "./guard.ts";
import type { Call, Session } from "./session.ts";
import { Table } from "./table.ts";

/** Enough for an index to be built, and then a replica to be removed. */
const DEADLINE = 45 * MINUTE;
const ROUND_INTERVAL = 30 * SECOND;

/** Something that still exists, or a listing that failed. */
interface Found {
  readonly label: string;
  /** The next step of its removal. Without one it is on its way out, or waits for something else. */
  readonly step?: Call;
  readonly isGoing?: boolean;
}

function nextStep(table: Table, description: TableDescription, isHome: boolean): Call | undefined {
  if (description.DeletionProtectionEnabled) return table.update({ DeletionProtectionEnabled: false });
  const [replica] = description.Replicas ?? [];
  if (replica) {
    // For 24 hours a replica's source cannot be deleted, unless the replica has gone first (D29).
    const isOurs = isHome && replica.ReplicaStatus !== "DELETING";
    return isOurs ? table.update({ ReplicaUpdates: [{ Delete: { RegionName: replica.RegionName } }] }) : undefined;
  }
  // A backfill holds off DeleteTable for a quarter of an hour, and deleting its index ends it (D8).
  const building = description.GlobalSecondaryIndexes?.find((it) => it.Backfilling && it.IndexStatus === "CREATING");
  if (building) return table.update({ GlobalSecondaryIndexUpdates: [{ Delete: { IndexName: building.IndexName } }] });
  return async () => {
    // Deleting a table with recovery on leaves a system backup, which nobody can delete for 35 days.
    try {
      if ((await table.backups()).recovery === "ENABLED") await table.setRecovery(false)();
    } catch (error) {
      const refusal = refusalOf(error);
      // The next round tries again, unless waiting cannot help.
      if (!refusal || isTransient(refusal) || isThrottle(refusal)) throw error;
    }
    await table.delete();
  };
}

/** Finds what has the run's prefix by asking AWS, so it needs nothing from the run that made it. */
class Finder {
  readonly #session: Session;
  readonly #guard: Guard;
  /** The resource ids of this round's tables that have replicas. */
  readonly #replicated = new Set<string | undefined>();

  constructor(session: Session, guard: Guard) {
    this.#session = session;
    this.#guard = guard;
  }

  /** Requests come first: one that ends between two listings has then left its resource for the later one. */
  async survey(): Promise<Found[]> {
    const { home, away } = this.#session;
    this.#replicated.clear();
    const listings: [string, Call<Found[]>][] = [
      [`Cloud Control requests in ${home.region}`, () => this.#requests()],
      [`log groups in ${home.region}`, () => this.#logGroups()],
    ];
    for (const it of [home, away]) listings.push([`tables in ${it.region}`, () => this.#tables(it)]);
    for (const it of [home, away]) listings.push([`scaling in ${it.region}`, () => this.#scaling(it)]);
    const found: Found[] = [];
    for (const [what, list] of listings) {
      const unlisted = (error: unknown): Found[] => [{ label: `any ${what}`, step: () => Promise.reject(error) }];
      found.push(...(await list().catch(unlisted)));
    }
    return found;
  }

  async #requests(): Promise<Found[]> {
    const found: Found[] = [];
    const filter = { ResourceRequestStatusFilter: { OperationStatuses: [...OPEN_STATUSES] } };
    for await (const page of paginateListResourceRequests({ client: this.#session.home.cloudControl }, filter)) {
      for (const { Identifier, TypeName, RequestToken } of page.ResourceRequestStatusSummaries ?? []) {
        // The creation of a policy has no identifier at first (C7).
        const mayBeOurs = Identifier ? this.#guard.owns(Identifier) : TypeName?.endsWith("::ScalingPolicy");
        if (mayBeOurs) found.push({ label: `Cloud Control request ${RequestToken}`, isGoing: true });
      }
    }
    return found;
  }

  async #logGroups(): Promise<Found[]> {
    const { cloudControl: client, region } = this.#session.home;
    const found: Found[] = [];
    for await (const page of paginateListResources({ client }, { TypeName: LOG_GROUP })) {
      for (const { Identifier: name = "" } of page.ResourceDescriptions ?? []) {
        const step = new CloudResource(this.#session, LOG_GROUP, name).delete;
        if (this.#guard.owns(name)) found.push({ label: `log group ${name} in ${region}`, step });
      }
    }
    return found;
  }

  async #tables(clients: Clients): Promise<Found[]> {
    const found: Found[] = [];
    for await (const page of paginateListTables({ client: clients.dynamodb }, {})) {
      for (const name of page.TableNames?.filter((it) => this.#guard.owns(it)) ?? []) {
        const table = new Table(this.#session, name, clients);
        const description = await table.read();
        const label = `table ${name} in ${clients.region}`;
        if (description?.Replicas?.length) this.#replicated.add(`table/${name}`);
        if (description?.TableStatus === "DELETING") found.push({ label, isGoing: true });
        else found.push({ label, step: description && nextStep(table, description, clients === this.#session.home) });
      }
    }
    return found;
  }

  /** It outlives its table, and a replica gets copies (S7). Auto Scaling deletes a policy's alarms with it. */
  async #scaling({ scaling: client, region }: Clients): Promise<Found[]> {
    const query = { ServiceNamespace: "dynamodb" } as const;
    const found: Found[] = [];
    const add = (what: string, resourceId: string | undefined, step: Call): void => {
      // A provisioned table with replicas must have its writes scaled (D25).
      const isNeeded = this.#replicated.has(resourceId?.split("/index/")[0]);
      const label = `${what} of ${resourceId} in ${region}`;
      if (this.#guard.owns(resourceId)) found.push({ label, step: isNeeded ? undefined : step });
    };
    for await (const page of paginateDescribeScalingPolicies({ client }, { ...query })) {
      for (const { PolicyName, ResourceId, ScalableDimension } of page.ScalingPolicies ?? []) {
        add(`scaling policy ${PolicyName}, with its alarms,`, ResourceId, () =>
          client.deleteScalingPolicy({ ...query, PolicyName, ResourceId, ScalableDimension }),
        );
      }
    }
    for await (const page of paginateDescribeScalableTargets({ client }, { ...query })) {
      for (const { ResourceId, ScalableDimension } of page.ScalableTargets ?? []) {
        add(`scalable target ${ScalableDimension}`, ResourceId, () =>
          client.deregisterScalableTarget({ ...query, ResourceId, ScalableDimension }),
        );
      }
    }
    return found;
  }
}

/** Takes each thing's next step, and notes its error. False if waiting cannot help, because all that is left is denied. */
async function takeSteps(session: Session, found: readonly Found[], errors: Map<string, string>): Promise<boolean> {
  let isDenied = false;
  let mayProgress = found.some(({ isGoing }) => isGoing);
  for (const { label, step } of found) {
    if (!step) continue;
    try {
      await session.turn();
      await unlessMissing(step());
      errors.delete(label);
      mayProgress = true;
    } catch (error) {
      errors.set(label, describeError(error));
      const refusal = refusalOf(error);
      if (refusal && isDenial(refusal)) isDenied = true;
      else mayProgress = true;
    }
  }
  await session.pause(ROUND_INTERVAL);
  return mayProgress || !isDenied;
}

/** Removes all that has the prefix. Returns what it could not, each with the last error. */
export async function cleanUp(session: Session, guard: Guard, print: (line: string) => void): Promise<string[]> {
  const finder = new Finder(session, guard);
  const deadline = session.clock.now() + DEADLINE;
  const errors = new Map<string, string>();
  let previous: number | undefined;
  while (session.clock.now() < deadline) {
    const found = await finder.survey();
    // Listings lag behind writes, so one that is empty proves little.
    if (found.length === 0 && previous === 0) return [];
    if (found.length > 0 && found.length !== previous) print(`  ${found.length} to remove`);
    previous = found.length;
    if (!(await takeSteps(session, found, errors))) break;
  }
  return (await finder.survey()).map(({ label }) => (errors.has(label) ? `${label} (${errors.get(label)})` : label));
}
