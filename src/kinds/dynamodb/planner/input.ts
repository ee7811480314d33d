import type { Asked } from "../../../aws/aws.ts";
import type { Neighbours } from "../../../model/links.ts";
import type { Scalers } from "../../appautoscaling/held-capacity.ts";
import type { Comparison } from "../../shared/comparison.ts";
import type { BillingMode, GlobalIndex, TableSpec, Throughput } from "../table/spec.ts";

export interface CurrentThroughput extends Throughput {
  readonly decreasesToday?: number;
  readonly lastDecreaseAt?: number;
}

export interface CurrentIndex extends GlobalIndex, CurrentThroughput {
  readonly status?: string;
}

/** The table as it is. `ttl` and `recovery` are undefined if they were not read, and are then not planned. */
export interface CurrentTable extends TableSpec, CurrentThroughput {
  readonly billingMode: BillingMode;
  readonly globalIndexes: readonly CurrentIndex[];
  readonly scalers?: Scalers;
  /** The resource ids whose writes have a scaling policy. Read only before adding a replica or rebuilding an index. */
  readonly writeScaled?: Asked<readonly string[]>;
}

/** How messages refer to the kind's manifest. */
export interface ManifestTerms {
  /** The manifest's path for a path of `table/fields.ts`. */
  pathOf(path: string): string;
  /** Where capacity can be declared: `forProvider or initProvider`. */
  readonly capacityIn: string;
}

/** All that the planner knows. Any kind that manages a table translates its own format into this. */
export interface PlannerInput {
  readonly live: CurrentTable;
  /** What is enforced. An index that it does not list is never rebuilt. */
  readonly spec: TableSpec;
  /** `spec` with the values that apply when something is made, such as a new index's capacity. */
  readonly initial: TableSpec;
  /** Of `spec` with `live`, by the paths of `table/fields.ts`. It also knows which fields have left the manifest. */
  readonly comparison: Pick<Comparison, "change" | "changes" | "removed">;
  readonly neighbours: Neighbours;
  readonly terms: ManifestTerms;
  /** For a kind whose manifest lists replicas: the regions that it declares, and those that it has dropped. */
  readonly inlineReplicas?: { readonly declared: readonly string[]; readonly removed: readonly string[] };
  /** Without it, no quota is predicted and no table counts as new. `createdAt` is set until our creation is complete. */
  readonly time?: { readonly now: number; readonly createdAt?: number };
}
