import type { Kind } from "../../model/kind.ts";
import type { ExternalResource } from "../../model/record.ts";
import type { Problem } from "../../model/step.ts";
import type { DiffContext } from "../reconcile/diff.ts";

// A read that has never found a resource is no evidence against the create that made it.

/** Whether a create was accepted, and neither a read nor an accepted delete has accounted for its resource. */
export function isUnconfirmed(kind: Kind, external: ExternalResource | undefined): external is ExternalResource {
  return (
    external?.stage === "accepted" && kind.planUnconfirmedDeletion !== undefined && !isDeletedUnread(kind, external)
  );
}

export function isDeletedUnread(kind: Kind, { stage, sent }: ExternalResource): boolean {
  return (
    stage === "accepted" && kind.planUnconfirmedDeletion !== undefined && sent?.effect === "delete" && sent.accepted
  );
}

export function unconfirmedProblem(
  { job: { address, kind }, record }: DiffContext,
  { spec, externalName }: ExternalResource,
): Problem {
  const error = record.history.at(-1)?.error;
  const made =
    externalName === undefined ? `returned no id${error ? ` (${error})` : ""}` : `returned the id ${externalName}`;
  const deleting = kind.planUnconfirmedDeletion?.(spec, externalName)
    ? ` To delete it, run "evenkeel destroy ${address}".`
    : "";
  return {
    cause: `its create ${made}, but no read has found it, so it may exist`,
    remedy: `Check that the kind can read what it creates.${deleting} If it is gone, run "evenkeel forget ${address}".`,
  };
}
