import { IDENTITY } from "../../manifests/annotations.ts";
import { isIntentOnly } from "../../model/lifecycle.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { isFromLaterVersion, parseIdentity } from "../objects/identity.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import { stateShortfall, untrackedSince } from "../objects/workspace-records.ts";
import { secretNameOf } from "../store/packing.ts";
import { howToOrphan, isKept, isTerminating, policiesOf } from "./deletion.ts";
import { type Disposition, failing } from "./disposition.ts";
import type { Reading } from "./reading.ts";

// The identity annotation is written after the record. So a record that knows less than it has been lost or rolled back.

const RECORD_LOST = "its record is missing, so whatever it made stays in AWS";

function leftBehind({ externalName, name }: ManagedObject, why: string): Disposition {
  return { role: "removing", leftBehind: `${externalName ?? name}: ${why}` };
}

/** For an object whose record cannot be restored. It waits, unless it is being deleted and keeps its resource anyway. */
export function unrecoverable(object: ManagedObject, message: string): Disposition {
  if (isTerminating(object) && isKept(policiesOf(object))) return leftBehind(object, RECORD_LOST);
  const notice = failing(isTerminating(object) ? `${message} ${howToOrphan(object)}` : message);
  return { role: "held", notice, isRecordLost: true };
}

/**
 * What is to be done about a record that may be missing or out of date: nothing, restoring it from the annotation, or a
 * disposition for its object. `last` is the object's last one.
 */
export function recoveryOf(
  object: ManagedObject,
  record: ResourceRecord | undefined,
  { resource, fault = "" }: Reading,
  last: Disposition | undefined,
): "restore" | Disposition | undefined {
  const isDeletedWithoutRecord = isTerminating(object) && !record;
  // Its removal has ended, or had nothing to do.
  if (isDeletedWithoutRecord && last?.hasBegunRemoval) return undefined;
  if (!record && !isTerminating(object) && isFromLaterVersion(object.identity))
    return unrecoverable(object, `The annotation ${IDENTITY} is from a later evenkeel. Use that one.`);
  const found = compare(object, record);
  if (found === undefined) {
    const hadResource =
      isDeletedWithoutRecord && (last?.isRecordLost || (object.isReady && !policiesOf(object).observeOnly));
    return hadResource ? leftBehind(object, RECORD_LOST) : undefined;
  }
  if (found === "removing")
    return leftBehind(
      object,
      "its record went while it was being destroyed. If that had not ended, the rest stays in AWS",
    );
  if (found !== "restorable") {
    // An older state is still worth keeping.
    const keepsState = record && isTerminating(object) && isKept(policiesOf(object));
    return keepsState ? undefined : unrecoverable(object, found.message);
  }
  if (resource) return "restore";
  return isDeletedWithoutRecord || wouldMissResource(object, record)
    ? unrecoverable(
        object,
        `Its record is ${record ? "an older copy" : "missing"}, and cannot be made again from this spec. ${fault}`,
      )
    : undefined;
}

/** Whether the annotation names a resource that the record does not have. */
export function lacksAnnotatedResource(object: ManagedObject, record: ResourceRecord | undefined): boolean {
  const copy = parseIdentity(object.identity);
  return copy?.address === object.address && copy.external.intentId !== record?.external?.intentId;
}

/** Whether a deletion that went by this older record would leave behind a resource that is to go. */
export function wouldMissResource(object: ManagedObject, record: ResourceRecord | undefined): boolean {
  return isTerminating(object) && !isKept(policiesOf(object)) && lacksAnnotatedResource(object, record);
}

/** Undefined if the record knows all that the annotation does. A message says why it cannot be made to. */
function compare(
  object: ManagedObject,
  record: ResourceRecord | undefined,
): "restorable" | "removing" | { readonly message: string } | undefined {
  const copy = parseIdentity(object.identity);
  if (copy?.address !== object.address) return undefined;
  const secret = `the Secret ${secretNameOf(object.address)} in the operator's namespace`;
  if (!record) {
    if (copy.removing && isTerminating(object)) return "removing";
    if (!copy.needsRecord) return "restorable";
    const remedy = `Restore ${secret}, or remove the annotation ${IDENTITY} to start afresh.`;
    return { message: `Its record is missing, and its state with it.${untrackedSince(copy.state)} ${remedy}` };
  }
  const { external } = record;
  const isSame = external?.intentId === copy.external.intentId;
  if (external && !isSame && external.since >= copy.external.since) return undefined;
  if (!copy.needsRecord) {
    const isBehind = !external || !isSame || isIntentOnly(external.lifecycle) || external.losses < copy.external.losses;
    return isBehind ? "restorable" : undefined;
  }
  const shortfall = copy.state && stateShortfall(record, copy.state);
  if (shortfall === undefined) return undefined;
  const remedy = `Restore the latest copy of ${secret}. To go on from the older state instead, remove the annotation ${IDENTITY}.`;
  return { message: `Its record is an older copy: ${shortfall} ${remedy}` };
}
