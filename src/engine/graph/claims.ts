import type { Address } from "../../model/address.ts";
import type { Kind } from "../../model/kind.ts";
import { describeLocation, type Location, locationKey } from "../../model/location.ts";
import type { ExternalResource, ResourceRecord } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import type { Problem } from "../../model/step.ts";
import { isKnown } from "../../model/values.ts";
import type { UniqueNames } from "../unique-names.ts";

// A claim is an identity in a place. Only one manifest may manage what it stands for.

export interface Located {
  readonly resource: Resource;
  readonly kind: Kind;
  readonly location: Location;
  readonly identity: string | undefined;
  readonly claim: string | undefined;
}

export function claimOf(location: Location, identity: string | undefined): string | undefined {
  return identity === undefined ? undefined : `${locationKey(location)}:${identity}`;
}

/** What a manifest names: by its own words, by the id that it gives, or by the id that a record holds for it. */
export function locatedAt(
  location: Location,
  kind: Kind,
  resource: Resource,
  record: ResourceRecord | undefined,
  names: UniqueNames,
): Located {
  const { spec } = resource;
  const id = kind.identify(spec).id;
  const held = (): string | undefined =>
    heldIdentityOf(names.holdingOf(kind, spec, location, record?.external)) ?? kind.identify(spec).uniqueName?.text;
  const identity = kind.identify(spec).name ?? (id === undefined ? held() : (kind.identify(spec).idClaim ?? id));
  return { resource, kind, location, identity, claim: isKnown(identity) ? claimOf(location, identity) : undefined };
}

/** Whether the manifest now names another resource than the one that its record holds. */
export function hasMovedOn(kind: Kind, { spec }: Resource, external: ExternalResource): boolean {
  const differs = (named: string | undefined, held: string | undefined): boolean =>
    named !== undefined && named !== held;
  return (
    differs(kind.identify(spec).name, external.identity) ||
    differs(kind.identify(spec).type, kind.identify(external.spec).type) ||
    (external.externalName !== undefined && differs(kind.identify(spec).id, external.externalName))
  );
}

function heldIdentityOf(external: ExternalResource | undefined): string | undefined {
  return external?.identity ?? external?.claim ?? external?.externalName;
}

export function heldClaimOf(record: ResourceRecord | undefined): string | undefined {
  return record?.external && claimOf(record.external.location, heldIdentityOf(record.external));
}

/** The account that a place is in. */
export function scopeOf(location: Location): string {
  return locationKey({ ...location, region: undefined });
}

export function locationMismatch(record: ResourceRecord | undefined, location: Location): Problem | undefined {
  const held = record?.external?.location;
  if (!held || locationKey(held) === locationKey(location)) return undefined;
  const [was, is] = [held, location].map(
    (p) => describeLocation(p) + (p.endpoint === "real" && p.partition ? " on AWS" : ""),
  );
  return {
    cause: `it was made in ${was}, but this run would look for it in ${is}`,
    remedy:
      scopeOf(held) === scopeOf(location)
        ? `Nothing moves between regions. Put the region back, or first destroy or forget ${record.address}.`
        : "Use the credentials and endpoint that it was made with, or give this run its own --state.",
  };
}

export function missedHandoverProblem(holder: Address, taker: Address): Problem {
  return {
    cause: `${taker} has turned out to name the resource that ${holder} holds`,
    remedy: `Run the command again. If ${holder} is no longer in the files, ${taker} then takes the resource over.`,
  };
}

/** For each manifest that loses a claim, why. The one whose record holds it prevails, or else the first. */
export function conflictsAmong(
  located: readonly Located[],
  records: ReadonlyMap<Address, ResourceRecord>,
): Map<Address, Problem> {
  const claimants = located.filter(({ claim, resource }) => claim !== undefined && !resource.policies.observeOnly);
  const winners = new Map<string | undefined, Resource>();
  for (const { resource, claim } of claimants) {
    if (!winners.has(claim) || heldClaimOf(records.get(resource.address)) === claim) winners.set(claim, resource);
  }
  const conflicts = new Map<Address, Problem>();
  for (const { resource, claim, identity } of claimants) {
    const winner = winners.get(claim) ?? resource;
    if (winner === resource) continue;
    conflicts.set(resource.address, {
      cause: `${winner.address} (${winner.source()}) and ${resource.address} (${resource.source()}) both declare ${identity}`,
      remedy: "Remove one of them, give it another name, or make it observe-only.",
    });
  }
  return conflicts;
}
