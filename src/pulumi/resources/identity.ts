// The address, the automatic name and the owner tag of a create are derived, so that a later run arrives at the same.

import { createOnlyDigests } from "../../kinds/cloudcontrol/compare/unreturned.ts";
import type { Address } from "../../model/address.ts";
import { digestOf } from "../../model/json.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { namePropertyOf } from "../names/index.ts";
import { isReported } from "../state/pending-creates.ts";
import type { PropertyMap } from "../values.ts";
import { addressIn, type Subject } from "./declaration.ts";
import { pulumiOwnerTag } from "./owner-tag.ts";
import { concealedStateOf } from "./values.ts";

/** Pulumi makes the same calls for `up --replace` as for an `up` after a lost checkpoint, so only the user can say which it is. */
export const NO_RECOVERY = "EVENKEEL_PULUMI_RECOVER=false";

export interface CreateIdentity {
  readonly namespace: string;
  readonly address: Address;
  /** The second half of the owner tag, and the seed of the automatic name. */
  readonly intentId: string;
  /** An earlier try that Pulumi is not known to have stored. */
  readonly stored?: ResourceRecord;
  /** Whether an earlier run may have used this intent. */
  readonly mayBeRepeated: boolean;
  /** Whether this store has seen a create at this address, and so would have the record of an earlier try. */
  readonly isKnownToStore: boolean;
}

export async function identityOfCreate(subject: Subject, inputs: PropertyMap): Promise<CreateIdentity> {
  const { session, call, schema } = subject;
  const { stack, settings, pending, instances } = session;
  const name = instances.autoNamed.has(call.urn) ? namePropertyOf(schema)?.name : undefined;
  // The digest goes into a tag, so no secret goes into the digest.
  const fixed = createOnlyDigests(schema, concealedStateOf(schema, name ? { ...inputs, [name]: undefined } : inputs));
  const namespace = digestOf([stack.id, settings.region, call.urn, fixed]);
  const address = addressIn(namespace, call);
  const [record, generation] = [await pending.get(address), await pending.generationOf(address)];
  const isTaken = (intentId: string): boolean => instances.ownerTags.has(pulumiOwnerTag(intentId));
  const recorded = record?.external?.intentId;
  if (record && recorded && !isTaken(recorded) && (session.recovers || !isReported(record)))
    return { namespace, address, intentId: recorded, stored: record, mayBeRepeated: true, isKnownToStore: true };

  // A replacement may have the same create-only inputs as the resource that it replaces.
  const seed = [namespace, generation, instances.predecessorOf(call.urn)];
  let intentId = digestOf(session.recovers ? seed : [...seed, session.runId]);
  // A resource that has been renamed keeps the tag of its former URN.
  while (isTaken(intentId)) intentId = digestOf(intentId);
  const mayBeRepeated = session.recovers && !stack.isNew;
  return { namespace, address, intentId, mayBeRepeated, isKnownToStore: generation !== undefined };
}
