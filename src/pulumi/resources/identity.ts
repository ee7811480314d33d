// The address, the automatic name and the owner tag of a create are derived, so that a later run arrives at the same.

import { createOnlyDigests } from "../../kinds/cloudcontrol/compare/unreturned.ts";
import type { Address } from "../../model/address.ts";
import { digestOf } from "../../model/json.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { namePropertyOf } from "../names/index.ts";
import type { PropertyMap } from "../values.ts";
import { addressIn, type Subject } from "./declaration.ts";
import { concealedStateOf } from "./values.ts";

export interface CreateIdentity {
  readonly namespace: string;
  readonly address: Address;
  /** The second half of the owner tag, and the seed of the automatic name. */
  readonly intentId: string;
  /** An earlier try that Pulumi is not known to have stored. */
  readonly stored?: ResourceRecord;
  /** Whether an earlier try could have been recorded in a store that this process does not have. */
  readonly mayBeLost: boolean;
}

export async function identityOfCreate(subject: Subject, inputs: PropertyMap): Promise<CreateIdentity> {
  const { session, call, schema } = subject;
  const { stack, settings, pending, instances } = session;
  const name = instances.autoNamed.has(call.urn) ? namePropertyOf(schema)?.name : undefined;
  // The digest goes into a tag, so no secret goes into the digest.
  const fixed = createOnlyDigests(schema, concealedStateOf(schema, name ? { ...inputs, [name]: undefined } : inputs));
  const namespace = digestOf([stack.id, settings.region, call.urn, fixed]);
  const address = addressIn(namespace, call);
  const [stored, generation] = [await pending.get(address), await pending.generationOf(address)];
  // A replacement may have the same create-only inputs as the resource that it replaces.
  const intentId = stored?.external?.intentId ?? digestOf([namespace, generation, instances.predecessorOf(call.urn)]);
  return { namespace, address, intentId, stored, mayBeLost: !stored && generation === undefined && !stack.isNew };
}
