import { AwsError, validationError } from "../errors.ts";
import type { Context } from "../service.ts";
import { parse } from "../shape.ts";
import { entriesUnder, type LaggingMap, visibleValue } from "./lagging-map.ts";
import { describePoliciesRequest, describeTargetsRequest } from "./requests.ts";
import { keyOf, scalingRegion } from "./store.ts";

const TARGETS_PER_PAGE = 50;
const POLICIES_PER_PAGE = 10;

interface Query {
  ServiceNamespace: string;
  ResourceIds?: string[];
  ScalableDimension?: string;
  MaxResults?: number;
  NextToken?: string;
}

function firstKeyOf({ NextToken, ServiceNamespace }: Query): string | undefined {
  if (NextToken === undefined) return undefined;
  const key = Buffer.from(NextToken, "base64url").toString();
  if (!key.startsWith(keyOf(ServiceNamespace))) throw new AwsError("InvalidNextTokenException", "Invalid NextToken");
  return key;
}

function prefixesOf({ ServiceNamespace, ResourceIds = [], ScalableDimension }: Query): string[] {
  const dimension = ScalableDimension === undefined ? [] : [ScalableDimension];
  if (ResourceIds.length > 0)
    return [...new Set(ResourceIds)].map((id) => keyOf(ServiceNamespace, id, ...dimension)).sort();
  if (ScalableDimension) throw validationError("Scalable dimension cannot be provided without a resource ID");
  return [keyOf(ServiceNamespace)];
}

/** S5, S9. */
function page<T>(
  map: LaggingMap<T>,
  query: Query,
  size: number,
  now: number,
  wanted: (item: T) => boolean = (): boolean => true,
): { items: T[]; NextToken?: string } {
  const from = firstKeyOf(query);
  const limit = Math.min(query.MaxResults ?? size, size);
  const items: T[] = [];
  for (const prefix of prefixesOf(query)) {
    for (const entry of entriesUnder(map, prefix, from)) {
      const item = visibleValue(entry, now);
      if (item === undefined || !wanted(item)) continue;
      if (items.length === limit) return { items, NextToken: Buffer.from(entry.key).toString("base64url") };
      items.push(item);
    }
  }
  return { items };
}

export function describeScalableTargets(input: unknown, context: Context): object {
  const query = parse(describeTargetsRequest, input);
  const { items, NextToken } = page(scalingRegion(context).targets, query, TARGETS_PER_PAGE, context.now);
  return { ScalableTargets: items.map((target) => target.wire), NextToken };
}

export function describeScalingPolicies(input: unknown, context: Context): object {
  const { ResourceId, PolicyNames = [], ...query } = parse(describePoliciesRequest, input);
  const { items, NextToken } = page(
    scalingRegion(context).policies,
    { ...query, ResourceIds: ResourceId === undefined ? [] : [ResourceId] },
    POLICIES_PER_PAGE,
    context.now,
    (policy) => PolicyNames.length === 0 || PolicyNames.includes(policy.PolicyName),
  );
  return { ScalingPolicies: items, NextToken };
}
