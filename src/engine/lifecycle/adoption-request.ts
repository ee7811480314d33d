import { type Address, resolvePatterns } from "../../model/address.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Job } from "../graph/job.ts";
import type { Pass } from "../reconcile/context.ts";

/** What the values of `--adopt` ask for. */
export function adoptionsOf(
  patterns: readonly string[],
  declared: readonly Address[],
): Record<"adopt" | "mustAdopt", ReadonlySet<Address>> {
  const named = patterns.filter((pattern) => !pattern.includes("*"));
  return {
    adopt: resolvePatterns(patterns, declared, "in the files"),
    mustAdopt: resolvePatterns(named, declared, "in the files"),
  };
}

/** Whether a create has been sent or a resource held. A request to adopt is then over, though its annotation may stay. */
function hasHadResource(job: Job, { external, history }: ResourceRecord): boolean {
  if (external && external.lifecycle.phase !== "absent") return true;
  return job.hasDeposed() || history.some(({ error }) => error === undefined);
}

/** How an adoption that is still to be made was asked for: for this very resource, or only by a pattern. */
export function adoptionRequestOf(
  { job, authorization }: Pass,
  record: ResourceRecord,
): "named" | "pattern" | undefined {
  const isNamed = job.resource?.adopt || authorization.mustAdopt;
  if ((!isNamed && !authorization.adopt) || hasHadResource(job, record)) return undefined;
  return isNamed ? "named" : "pattern";
}
