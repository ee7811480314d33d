// Creates that no read has confirmed: when to wait, when to stop, and what to tell the user.

import type { Kind } from "../../model/kind.ts";
import { isAcceptedUnseen, isCreating, wasSeen } from "../../model/lifecycle.ts";
import type { ExternalResource, ResourceRecord } from "../../model/record.ts";
import { toDeleteUnconfirmed, toForgetIfGone } from "../../model/remedies.ts";
import { situations } from "../../model/situations.ts";
import type { Plan, Problem } from "../../model/step.ts";
import type { Job } from "../graph/job.ts";
import { READ_LAG } from "./ownership.ts";

/** Whether "not found" may only mean that reads have yet to catch up with our create. */
export function mayStillAppear(external: ExternalResource, now: number): boolean {
  if (external.sent) return external.sent.effect === "create" && now < external.sent.showBy;
  return isCreating(external.lifecycle) && external.losses === 0 && now < external.since + READ_LAG;
}

/** Whether a create may have made a resource although a read has found none. `certain` is that read's own word. */
export function isUnconfirmed(kind: Kind, external: ExternalResource, certain = false): boolean {
  if (wasSeen(external.lifecycle) || isDeletedUnread(kind, external)) return false;
  if (kind.isCreateRepeatable?.(external.spec) === false) return !certain;
  return isAcceptedUnseen(external.lifecycle) && kind.planUnconfirmedDeletion !== undefined;
}

export function isDeletedUnread(kind: Kind, { lifecycle, sent }: ExternalResource): boolean {
  const isDeleted = sent?.effect === "delete" && sent.accepted;
  return isDeleted && isAcceptedUnseen(lifecycle) && kind.planUnconfirmedDeletion !== undefined;
}

/** The plan that deletes what an accepted create made, by its id alone. */
export function unconfirmedDeletion(kind: Kind, { lifecycle, spec, externalName }: ExternalResource): Plan | undefined {
  return isAcceptedUnseen(lifecycle) ? kind.planUnconfirmedDeletion?.(spec, externalName) : undefined;
}

export function unconfirmedProblem(kind: Kind, record: ResourceRecord, external: ExternalResource): Problem {
  const { address, history } = record;
  const { lifecycle, externalName } = external;
  const error = history.at(-1)?.error;
  const made =
    externalName === undefined ? `returned no id${error ? ` (${error})` : ""}` : `returned the id ${externalName}`;
  const check = isAcceptedUnseen(lifecycle) ? "Check that the kind can read what it creates." : "Check by other means.";
  const deleting = unconfirmedDeletion(kind, external) ? ` ${toDeleteUnconfirmed(address)}` : "";
  return {
    cause: `its create ${made}, but no read has found it, so it may exist`,
    remedy: `${check}${deleting} ${toForgetIfGone(address)}`,
  };
}

/** The question for the user when the ownership rule answers `unknown`. */
export function unknownOwnerProblem({ address, kind }: Job, external: ExternalResource, removing = false): Problem {
  const { spec, externalName, lifecycle } = external;
  const { description } = kind.identify(spec);
  const what = description && externalName ? `${description} (${externalName})` : description || externalName || "";
  if (wasSeen(lifecycle))
    return {
      cause: `${what} went missing after its create, and what has that name now may be someone else's`,
      remedy: situations().mayBeRecreated(address, removing),
    };
  return {
    cause: `a create that ${isAcceptedUnseen(lifecycle) ? "failed" : "was never answered"} may have made ${what}, which has no owner tag`,
    remedy: situations().mayBeOurs(address, removing),
  };
}
