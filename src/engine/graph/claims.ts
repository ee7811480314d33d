import type { Address } from "../../model/address.ts";
import type { Identity, Kind } from "../../model/kind.ts";
import { describeLocation, type Location, locationKey } from "../../model/location.ts";
import type { ExternalResource, ResourceRecord } from "../../model/record.ts";
import { toRestoreAccount, toRestoreRegion } from "../../model/remedies.ts";
import type { Resource } from "../../model/resource.ts";
import type { Problem } from "../../model/step.ts";
import { inTheFiles } from "../../model/wording.ts";
import type { Declaration } from "./node.ts";

// A claim is an identity in a location. Only one manifest may manage what it stands for.

/** A declaration with what it names: by its own words, by the id that it gives, or by the id that a record has for it. */
export interface Located extends Declaration {
  readonly identity: string | undefined;
  readonly claim: string | undefined;
}

export function claimOf(location: Location, identity: string | undefined): string | undefined {
  return identity === undefined ? undefined : `${locationKey(location)}:${identity}`;
}

export function heldIdentityOf(external: ExternalResource | undefined): string | undefined {
  return external?.identity ?? external?.claim ?? external?.externalName;
}

export function heldClaimOf(record: ResourceRecord | undefined): string | undefined {
  return record?.external && claimOf(record.external.location, heldIdentityOf(record.external));
}

/** Resources with the same key are of one type, in one location. */
export function typeKeyOf(kind: Kind, { type }: Identity, location: Location): string {
  return `${kind.name} ${type} ${locationKey(location)}`;
}

/** The account that a location is in. */
export function scopeOf({ endpoint, partition, account }: Location): string {
  return locationKey({ endpoint, partition, account });
}

/** Link keys match only within one account. */
export function linkKeyOf(location: Location, key: string): string {
  return `${scopeOf(location)} ${key}`;
}

/** Whether the manifest now names another resource than the one that its record holds. */
export function namesAnother(kind: Kind, { spec }: Resource, external: ExternalResource): boolean {
  const { name, type, id } = kind.identify(spec);
  const differs = (named: string | undefined, held: string | undefined): boolean =>
    named !== undefined && named !== held;
  return (
    differs(name, external.identity) ||
    (type !== undefined && type !== kind.identify(external.spec).type) ||
    (external.externalName !== undefined && differs(id, external.externalName))
  );
}

export function locationMismatch(record: ResourceRecord | undefined, location: Location): Problem | undefined {
  const held = record?.external?.location;
  if (!held || locationKey(held) === locationKey(location)) return undefined;
  const [was, is] = [held, location].map(
    (one) => describeLocation(one) + (one.endpoint === "real" && one.partition ? " on AWS" : ""),
  );
  return {
    cause: `it was made in ${was}, but this run would look for it in ${is}`,
    remedy: scopeOf(held) === scopeOf(location) ? toRestoreRegion(record.address) : toRestoreAccount(record.address),
  };
}

export function postponedMoveProblem(taker: Address): Problem {
  return {
    cause: `${taker} now names its resource, and has yet to take it over`,
    remedy: `Once ${taker} holds no other resource, run the command again.`,
  };
}

export function missedMoveProblem(holder: Address, taker: Address): Problem {
  return {
    cause: `${taker} has turned out to name the resource that ${holder} holds`,
    remedy: `Run the command again. If ${holder} is no longer ${inTheFiles()}, ${taker} then takes the resource over.`,
  };
}
