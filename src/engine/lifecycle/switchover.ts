// A switchover points a manifest at another resource, such as a restored copy. Unlike a replacement it deletes nothing:
// the old resource is not written to, and the record only remembers it.
import type { ExternalResource, FormerResource } from "../../model/record.ts";

const MOST_REMEMBERED = 10;

/** What the record remembers once it has left `old` for the resource that has this identity. */
export function formerAfter(old: ExternalResource, identity: string | undefined, wasGone?: true): FormerResource[] {
  const { intentId, fingerprint, adoptedFrom, formerOwnerTags, links, former = [] } = old;
  const ownership = { intentId, fingerprint, adoptedFrom, formerOwnerTags };
  const left = { identity: old.identity, ...ownership, provides: links.provides, wasGone };
  return [...former.filter((one) => one.identity !== identity), left].slice(-MOST_REMEMBERED);
}
