// Who controls a resource's capacity. A scalable target controls its dimension, whoever registered it (S3).
import type { ServiceNamespace } from "@aws-sdk/client-application-auto-scaling";
import { type Asked, type Aws, askIfAllowed } from "../../aws/aws.ts";
import type { Caller } from "../../model/api.ts";
import type { Need, Neighbours } from "../../model/links.ts";
import type { Problem } from "../../model/step.ts";
import { scalingDimension, scalingResourceId, targetKey } from "../shared/link-keys.ts";
import { AUTO_SCALING, describeTargets } from "./service.ts";

/** One number that a target can scale, such as the read capacity of a table or of one index. */
export interface Dimension {
  readonly resourceId: string;
  /** The link key of the target that would hold it. */
  readonly key: string;
}

/** The link keys of the registered targets. Undefined if there was no need to ask. */
export type Scalers = Asked<readonly string[]> | undefined;

export type Hold =
  | { readonly is: "held"; readonly note: string }
  | { readonly is: "unknown"; readonly problem: Problem }
  /** It may be written to, once any needs are met. */
  | { readonly is: "free"; readonly needs: readonly Need[] };

export function dimensionOf(region: string, table: string, unit: "Read" | "Write", index?: string): Dimension {
  const resourceId = scalingResourceId(table, index);
  return { resourceId, key: targetKey(region, resourceId, scalingDimension(unit, index)) };
}

/** Asks Auto Scaling only about the differing dimensions that no Target in our own files accounts for. */
export async function readScalers(
  aws: Aws,
  region: string,
  differing: readonly Dimension[],
  { neighbours, caller }: { readonly neighbours: Neighbours; readonly caller: Caller },
  namespace = "dynamodb",
): Promise<Scalers> {
  const unexplained = differing.filter(({ key }) => !neighbours(key).some(({ assured }) => assured));
  if (unexplained.length === 0) return undefined;
  const ResourceIds = [...new Set(unexplained.map(({ resourceId }) => resourceId))];
  const asked = await askIfAllowed(
    describeTargets(
      aws.channel(AUTO_SCALING, region),
      { ServiceNamespace: namespace as ServiceNamespace, ResourceIds },
      caller,
    ),
  );
  if ("refusal" in asked) return asked;
  return {
    answer: asked.answer.map((target) => targetKey(region, target.ResourceId ?? "", target.ScalableDimension ?? "")),
  };
}

/** What keeps the field at `path` from being written, if anything does. */
export function holdOn(path: string, { key, resourceId }: Dimension, scalers: Scalers, neighbours: Neighbours): Hold {
  const owners = neighbours(key);
  const registered = scalers !== undefined && "answer" in scalers && scalers.answer.includes(key);
  const holder = owners.find(({ disposition, assured }) => assured || (registered && disposition !== "removing"));
  if (holder || (registered && owners.length === 0))
    return {
      is: "held",
      note: `${path} is left alone, for ${holder?.address ?? `the scalable target on ${resourceId}`}`,
    };
  if (scalers && "refusal" in scalers) {
    const cause = `${path} is left alone, since Auto Scaling cannot be asked whether it holds it: ${scalers.refusal.cause}`;
    return { is: "unknown", problem: { cause, remedy: scalers.refusal.remedy } };
  }
  const removal = {
    keys: [key],
    gone: true,
    // A target that still shows once ours has gone is someone else's.
    strict: true,
    cause: `${path} is still autoscaled`,
    remedy: "Remove its target.",
  };
  return { is: "free", needs: registered ? [removal] : [] };
}
