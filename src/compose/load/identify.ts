// Finds what Crossplane has made for the claims that neither an export nor the state accounts for.

import { EXTERNAL_NAME } from "../../manifests/annotations.ts";
import type { Address } from "../../model/address.ts";
import { sameJson } from "../../model/json.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Problem } from "../../model/step.ts";
import { CHOOSE_UID, GIVE_EXPORT, objectNameOf } from "../identity/identity.ts";
import { annotationOf, nameOf } from "../identity/metadata.ts";
import { type Listing, NameMatcher, type Search } from "../identity/search.ts";
import { storedClaimsIn } from "../identity/stored.ts";
import type { RenderedResource } from "../render/rendering.ts";
import type { ComposedClaim } from "./composed-claim.ts";
import { withoutConnectionSecret } from "./manifest.ts";

/** What AWS and the kinds can tell of a loaded resource. */
export interface Finder {
  listingFor(address: Address): Promise<Listing>;
  /** Whether the object's name decides which external resource it stands for. */
  dependsOnName(address: Address): boolean;
}

async function searchOf(claim: ComposedClaim, finder: Finder): Promise<Search> {
  const { identities, rendering, served } = claim;
  const guessed = [...served].flatMap(([id, { address }]) => {
    const resource = rendering.resources.get(id);
    if (!resource) return [];
    const objectName = objectNameOf(resource.identity);
    const externalName = annotationOf(resource.object, EXTERNAL_NAME);
    const hasGuess = identities.guesses.foundIn(`${objectName} ${externalName ?? ""}`).length > 0;
    return hasGuess ? { id, address, objectName, externalName, nameInVersion1: resource.identity.nameInVersion1 } : [];
  });
  const resources = await Promise.all(
    guessed.map(async (one) => ({ ...one, listing: await finder.listingFor(one.address) })),
  );
  return { rootId: claim.claim.address, identities, resources };
}

/** The names that the objects in the files, in the state and in the renderings are known to have. */
export function takenNames(
  objects: readonly unknown[],
  records: readonly ResourceRecord[],
  claims: readonly ComposedClaim[],
): Set<string> {
  const rendered = claims.flatMap(({ rendering }) => [...rendering.resources.values()].map(({ object }) => object));
  const all = [...objects, ...records.map(({ manifest }) => manifest), ...rendered];
  return new Set([
    ...all.flatMap((object) => [nameOf(object).name, annotationOf(object, EXTERNAL_NAME) ?? ""]),
    ...[...storedClaimsIn(records).values()].flatMap((stored) => [...stored.objectNames, ...stored.externalNames]),
  ]);
}

export async function confirmNames(
  claims: readonly ComposedClaim[],
  taken: ReadonlySet<string>,
  finder: Finder,
): Promise<void> {
  const searches = new Map(
    await Promise.all(claims.map(async (claim) => [claim, await searchOf(claim, finder)] as const)),
  );
  const matcher = new NameMatcher([...searches.values()], taken);
  for (const [claim, search] of searches) {
    for (const id of claim.identities.guesses.ids) claim.searched.add(id);
    claim.searchProblems.clear();
    for (const [id, problem] of matcher.resolve(search)) claim.searchProblems.set(id, problem);
    claim.renderer.forget();
  }
}

const UNKNOWN_NAME: Problem = {
  cause: "AWS shows no sign of whether Crossplane has made it",
  remedy: `${GIVE_EXPORT} ${CHOOSE_UID}`,
};

const sentToAws = ({ object }: RenderedResource): unknown => [
  withoutConnectionSecret(object).spec,
  annotationOf(object, EXTERNAL_NAME),
];

/** Blocks each resource that would be different with other guesses, since it might be a duplicate of Crossplane's. */
export function blockGuessed(claim: ComposedClaim, finder: Finder): void {
  const { renderer, observations, identities, searchProblems, unidentified, served } = claim;
  unidentified.clear();
  if (identities.guesses.size === 0) return;
  const otherwise = renderer.asObserved(observations, identities.withOtherGuesses()).resources;
  for (const [id, resource] of renderer.asObserved(observations).resources) {
    const [other, address] = [otherwise.get(id), served.get(id)?.address];
    const isRenamed = other && !sameJson(other.identity.name, resource.identity.name);
    const isSame = other && sameJson(sentToAws(other), sentToAws(resource));
    if (address === undefined || (isSame && !(isRenamed && finder.dependsOnName(address)))) continue;
    const { cause, remedy } = searchProblems.get(id) ?? searchProblems.get(claim.claim.address) ?? UNKNOWN_NAME;
    unidentified.set(id, { cause: `it needs a name that Crossplane generates, which is not known: ${cause}`, remedy });
  }
}
