import type { ScalableTarget } from "@aws-sdk/client-application-auto-scaling";
import { askIfAllowed } from "../../../aws/aws.ts";
import { sameJson } from "../../../model/json.ts";
import { behaviourOf, importScaling, readScaling, type Scaling } from "../../appautoscaling/import/scaling.ts";
import { AUTO_SCALING, describeTargets } from "../../appautoscaling/service.ts";
import { type ImportContext, sortedBy } from "../../shared/import/context.ts";
import type { ImportedResource } from "../../shared/import/manifests.ts";
import type { LiveTable } from "../table/live.ts";
import { named } from "../table/spec.ts";

export interface TableScaling extends Scaling {
  readonly unit: "Read" | "Write";
  readonly index?: string;
}

function partsOf({ ResourceId = "", ScalableDimension }: ScalableTarget): Pick<TableScaling, "unit" | "index"> {
  return { unit: ScalableDimension?.includes("Write") ? "Write" : "Read", index: ResourceId.split("/")[3] };
}

function subjectOf(region: string, target: ScalableTarget): string {
  return `${partsOf(target).unit.toLowerCase()} scaling of ${target.ResourceId} in ${region}`;
}

/** A scalable target remains after its table or index has been deleted (S7). */
function whyIdle(target: ScalableTarget, table: LiveTable): string | undefined {
  const { index } = partsOf(target);
  if (table.billingMode === "PAY_PER_REQUEST") return "the table is on-demand";
  if (index !== undefined && !named(table.globalIndexes, index)) return "the index is gone";
  const isOlder = (target.CreationTime?.getTime() ?? Number.POSITIVE_INFINITY) < (table.createdAt ?? 0);
  return isOlder ? "it belongs to an earlier table of that name" : undefined;
}

/** The autoscaling of tables. One listing serves all those of a region. */
export class TableScalings {
  readonly #context: ImportContext;
  readonly #listings = new Map<string, Promise<ScalableTarget[]>>();

  constructor(context: ImportContext) {
    this.#context = context;
  }

  async of(table: LiveTable): Promise<TableScaling[]> {
    const scalings: TableScaling[] = [];
    for (const target of await this.#targetsOf(table)) {
      const warnOfNoEffect = whyIdle(target, table);
      if (warnOfNoEffect)
        this.#context.warn(subjectOf(table.region, target), `left out, since it does nothing: ${warnOfNoEffect}`);
      else scalings.push({ ...(await readScaling(this.#context, table.region, target)), ...partsOf(target) });
    }
    return scalings;
  }

  /** AWS copies the table's scaling to a replica, and keeps the writes in step (D30). Only reads can be its own. */
  async ofReplica(replica: LiveTable, sources: readonly TableScaling[]): Promise<TableScaling[]> {
    const isCopy = (own: TableScaling): boolean =>
      sources.some(
        (source) =>
          source.index === own.index && source.unit === own.unit && sameJson(behaviourOf(source), behaviourOf(own)),
      );
    const differing = (await this.of(replica)).filter((own) => !isCopy(own));
    for (const { region, target } of differing.filter(({ unit }) => unit === "Write"))
      this.#context.warn(
        subjectOf(region, target),
        "left out, though it differs from the table's: all regions share one",
      );
    return differing.filter(({ unit }) => unit === "Read");
  }

  async imported(scalings: readonly TableScaling[], owner: string): Promise<ImportedResource[]> {
    const resources: ImportedResource[] = [];
    for (const scaling of scalings) {
      const label = [owner, scaling.index, scaling.unit === "Read" ? "reads" : "writes"].filter(Boolean).join("-");
      const subject = subjectOf(scaling.region, scaling.target);
      resources.push(
        ...(await this.#context.attempt(subject, () => importScaling(this.#context, scaling, label, subject))),
      );
    }
    return resources;
  }

  async #targetsOf({ name, region, billingMode }: LiveTable): Promise<ScalableTarget[]> {
    const { aws, caller } = this.#context;
    const listing =
      this.#listings.get(region) ??
      describeTargets(aws.channel(AUTO_SCALING, region), { ServiceNamespace: "dynamodb" }, caller);
    this.#listings.set(region, listing);
    // The manifest of an on-demand table is the same whatever the answer.
    const asked = billingMode === "PROVISIONED" ? { answer: await listing } : await askIfAllowed(listing);
    const own = ("answer" in asked ? asked.answer : []).filter(({ ResourceId }) => ResourceId?.split("/")[1] === name);
    return sortedBy(own, ({ ResourceId, ScalableDimension }) => `${ResourceId} ${ScalableDimension}`);
  }
}
