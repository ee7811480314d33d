// What Pulumi's state says of a resource, as the record that the engine would have had.

import { declare } from "../../engine/lifecycle/declare.ts";
import { declaredPaths } from "../../kinds/cloudcontrol/compare/owned-paths.ts";
import { createOnlyDigests } from "../../kinds/cloudcontrol/compare/unreturned.ts";
import { recordOfCreate } from "../../kinds/cloudcontrol/compare/write-only-record.ts";
import { claimForIdentifier } from "../../kinds/cloudcontrol/identity.ts";
import { type PrivateState, privateStateOf } from "../../kinds/cloudcontrol/private-state.ts";
import type { TypeSchema } from "../../kinds/cloudcontrol/schema/type-schema.ts";
import type { ResourceSpec } from "../../kinds/cloudcontrol/spec.ts";
import { type JsonObject, sameJson } from "../../model/json.ts";
import { OWNER_TAG } from "../../model/kind.ts";
import { wasSeen } from "../../model/lifecycle.ts";
import type { ExternalResource, ResourceRecord } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import type { Existing } from "../contract.ts";
import { withAwsId } from "../names/index.ts";
import { revealed } from "../names/plain.ts";
import { type PrivateOutput, privateOutputIn } from "../state/private-output.ts";
import { isPropertyMap, type PropertyMap } from "../values.ts";
import type { Subject } from "./declaration.ts";
import { stateOf } from "./values.ts";

export const INPUTS = "__inputs";

export interface Prior {
  readonly id: string;
  /** The inputs that it was last brought to, or refreshed to. */
  readonly inputs: PropertyMap;
  /** Those in CloudFormation's names. */
  readonly state: JsonObject;
  readonly outputs: PropertyMap;
  readonly privateOutput?: PrivateOutput;
  /** True if the inputs are only what an import read. None of them is then ours to remove. */
  readonly isAsImported: boolean;
}

export function priorOf(schema: TypeSchema, { id, outputs, inputs: given = {} }: Existing): Prior {
  const privateOutput = privateOutputIn(outputs);
  const embedded = revealed(outputs[INPUTS]);
  const stored = isPropertyMap(embedded) ? embedded : given;
  // After an import, Pulumi has the program's inputs and `__inputs` has all that was read. After a failed update of
  // ours, Pulumi may have inputs that were never applied.
  const inputs = Object.keys(given).length > 0 && (!privateOutput || privateOutput.imported) ? given : stored;
  const state = stateOf(schema, inputs);
  const isAsImported = privateOutput?.imported === true && sameJson(state, stateOf(schema, stored));
  return { id, inputs, state, outputs: withAwsId(schema, outputs), privateOutput, isAsImported };
}

/** As if evenkeel had created it from these inputs. It works, so its create-only values are right however they read. */
export function assumedPrivateState(schema: TypeSchema, { state, isAsImported }: Prior, salt: string): PrivateState {
  if (isAsImported) return {};
  const createdWith = createOnlyDigests(schema, state);
  return { ...recordOfCreate(schema, schema.coerce(state), salt), createdWith, rewritten: Object.keys(createdWith) };
}

export const ownedBy = (schema: TypeSchema, { state, isAsImported }: Prior): string[] =>
  isAsImported ? [] : declaredPaths(schema, state);

/** The tag that an import saw, or that Pulumi's own provider has put in the outputs. */
function knownOwnerTagOf(schema: TypeSchema, { privateOutput, outputs }: Prior): string | undefined {
  return privateOutput?.ownerTag ?? schema.tagsOf(stateOf(schema, outputs))[OWNER_TAG];
}

export function ownerTagIn(schema: TypeSchema, prior: Prior): string | undefined {
  const { formerOwnerTags, adoptedFrom } = prior.privateOutput?.external ?? {};
  return formerOwnerTags?.[0] ?? adoptedFrom ?? knownOwnerTagOf(schema, prior);
}

/** Pulumi's state is the proof that it is ours, so an owner tag that someone has taken off says nothing. */
function rememberedPrivateState({ lifecycle, privateState }: NonNullable<PrivateOutput["external"]>): PrivateState {
  const stored = privateStateOf(privateState);
  return wasSeen(lifecycle) ? { ...stored, marked: undefined, markShown: undefined } : stored;
}

export async function recordOf(
  { session, schema }: Subject,
  prior: Prior,
  resource: Resource<ResourceSpec>,
): Promise<ResourceRecord> {
  const { id, privateOutput } = prior;
  const remembered = privateOutput?.external;
  const intentId = session.runtime.random.id();
  const external: ExternalResource = {
    intentId,
    lifecycle: { phase: "managed" },
    since: 0,
    tagged: false,
    losses: 0,
    adoptedFrom: knownOwnerTagOf(schema, prior),
    ...remembered,
    unseen: undefined,
    location: await session.locate(schema.typeName),
    identity: session.kind.identify(resource.spec).name,
    spec: resource.spec,
    links: resource.links,
    externalName: id,
    claim: claimForIdentifier(schema.typeName, id),
    owned: [...new Set([...ownedBy(schema, prior), ...(remembered?.owned ?? [])])].sort(),
    privateState: remembered ? rememberedPrivateState(remembered) : assumedPrivateState(schema, prior, intentId),
  };
  const record = declare(undefined, resource);
  return { ...record, external, sensitive: privateOutput?.sensitive ?? record.sensitive };
}

/** The private output after a call that wrote, or tried to. */
export function privateOutputAfter(instance: string, record: ResourceRecord | undefined): PrivateOutput {
  return { instance, location: record?.external?.location, external: record?.external, sensitive: record?.sensitive };
}
