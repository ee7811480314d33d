import * as z from "zod";
import { declare } from "../../engine/lifecycle/declare.ts";
import { ownerTagOf } from "../../engine/lifecycle/ownership.ts";
import { RESOURCE } from "../../kinds/cloudcontrol/name.ts";
import { privateStateOf } from "../../kinds/cloudcontrol/private-state.ts";
import { IDENTITY } from "../../manifests/annotations.ts";
import { asText, canonicalJson } from "../../model/json.ts";
import type { Kind } from "../../model/kind.ts";
import { isIntentOnly } from "../../model/lifecycle.ts";
import { describeLocation, type Location, locationKey } from "../../model/location.ts";
import type { ExternalResource, ResourceRecord } from "../../model/record.ts";
import { decodeExternal, encodeExternal } from "../../model/record-format.ts";
import type { Resource } from "../../model/resource.ts";
import { isKnown } from "../../model/values.ts";
import { parseObject } from "../kube/replies.ts";
import { notedVersionOf, stateVersion } from "./workspace-records.ts";

// The identity annotation: a copy of a record's external resource, for a restore that brings back objects but no records.
// The member names of `copy` are part of the stored format.

const FORMAT = 1;
const optional = z.string().optional();

/** How a Cloud Control resource reads back. Without it, a healthy one would be patched again or replaced. */
const readBack = z.object({
  rewritten: z.array(z.string()).optional(),
  unreturned: z.record(z.string(), z.string()).optional(),
});

const copy = z.object({
  format: z.literal(FORMAT),
  address: z.string(),
  stack: z.string(),
  /** The external name, where the operator wrote that annotation. */
  wrote: optional,
  sort: optional,
  /** True where the record holds more than can be read back from AWS. */
  needsRecord: z.boolean().optional(),
  /** These two are only for such a record. */
  state: stateVersion.optional(),
  removing: z.boolean().optional(),
  holding: z.object({
    intentId: z.string(),
    stage: z.enum(["accepted", "seen"]),
    since: z.number(),
    place: z.object({ endpoint: z.enum(["real", "local"]), partition: optional, account: optional, region: optional }),
    identity: optional,
    externalName: optional,
    claim: optional,
    fingerprint: optional,
    marked: z.boolean(),
    owned: z.array(z.string()),
    losses: z.number(),
    approvalSalt: optional,
    createdFrom: optional,
    survivedCreation: z.array(z.string()).optional(),
    memo: readBack.optional(),
  }),
});

type Identity = Omit<z.infer<typeof copy>, "holding"> & { readonly external: ExternalResource };

export function parseIdentity(text: string | undefined): Identity | undefined {
  const found = text === undefined ? undefined : copy.safeParse(parseObject(text)).data;
  return found && { ...found, external: decodeExternal(found.holding) };
}

export function isFromLaterVersion(text: string | undefined): boolean {
  return text !== undefined && Number(asText(parseObject(text)?.format)) > FORMAT;
}

function readBackOf({ kind, external }: ResourceRecord): z.infer<typeof readBack> | undefined {
  const { rewritten, unreturned } = privateStateOf(kind === RESOURCE ? external?.privateState : undefined);
  return rewritten || unreturned ? readBack.parse({ rewritten, unreturned }) : undefined;
}

/** Undefined until there is something that could be found again. */
export function identityOf(
  record: ResourceRecord,
  kind: Kind,
  stack: string,
  wrote: string | undefined,
): string | undefined {
  const { address, external } = record;
  if (external?.externalName === undefined || isIntentOnly(external.lifecycle)) return undefined;
  const [sort, needsRecord] = [kind.identify(external.spec).type, kind.exportState && true];
  const [state, held] = [notedVersionOf(record), encodeExternal({ ...external, privateState: readBackOf(record) })];
  return canonicalJson(copy.parse({ format: FORMAT, address, stack, wrote, sort, needsRecord, state, holding: held }));
}

/** Marks that the deletion has begun, so that a record which cannot be restored is not missed once it has rightly gone. */
export function identityInRemoval(text: string | undefined): string | undefined {
  const found = copy.safeParse(parseObject(text ?? "")).data;
  return found?.needsRecord ? canonicalJson({ ...found, removing: true }) : text;
}

/**
 * The record that an annotation stands for, or why its object must wait. Whoever can write the annotation can ask for
 * adoption too, so it is trusted that far and no further: never beyond its credentials.
 */
export function restoredRecord(
  text: string | undefined,
  resource: Resource,
  kind: Kind,
  location: Location,
): ResourceRecord | string | undefined {
  const found = parseIdentity(text);
  // A copy of an object under another name has the annotation too.
  if (found?.address !== resource.address) return undefined;
  const lost = "Its record is missing from the operator's namespace";
  const afresh = `Restore that namespace's Secrets, or remove the annotation ${IDENTITY} to start afresh.`;
  if (found.needsRecord || kind.exportState) return `${lost}, and its state with it. ${afresh}`;
  if (locationKey(found.external.location) !== locationKey(location))
    return `${lost}, and it was made in ${describeLocation(found.external.location)}, not in ${describeLocation(location)}. ${afresh}`;
  const { spec, links } = resource;
  const named = kind.identify(spec).name;
  if (
    found.sort !== kind.identify(spec).type ||
    (named !== undefined && isKnown(named) && named !== found.external.identity)
  )
    return `${lost}, and it now names something else than ${found.external.identity ?? found.external.externalName}. ${afresh}`;
  // Its owner tag is rewritten, which tells the operator that it was restored from to stop managing it.
  const external = { ...found.external, spec, links, adoptedFrom: ownerTagOf(found.stack, found.external.intentId) };
  return { ...declare(undefined, resource), external };
}
