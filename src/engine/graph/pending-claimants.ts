import type { ResourceRecord } from "../../model/record.ts";
import { isKnown } from "../../model/values.ts";
import { givenNameOf } from "../../model/write-annotations.ts";
import type { Lookup } from "./claim-index.ts";
import type { Claimant, Node } from "./node.ts";

// A manifest that cannot be admitted may be the new name of one that is being removed, so that removal waits for it.

/** Stands for every namespace, and for a name that is not known yet. */
const ANY = "*";

function claimantOf({ desired, fault }: Partial<Node>, multiTenant: boolean): Claimant | undefined {
  if (desired?.type === "held" || desired?.type === "remote") return desired.claimant;
  if (desired?.type !== "present" || !fault) return undefined;
  const { resource } = desired;
  const isImminent = !multiTenant || !("problem" in fault);
  return { kind: resource.kind, metadata: resource.manifest.metadata, resource, isImminent };
}

/** The keys of what a manifest may name, if it cannot be admitted. */
export function claimantKeysOf({ kinds, multiTenant, recordOf }: Lookup, node?: Omit<Node, "order">): string[] {
  const claimant = node && claimantOf(node, multiTenant);
  if (!claimant) return [];
  const { kind, metadata, resource, isImminent } = claimant;
  const { name, uniqueName } = (resource && kinds.get(kind)?.identify(resource.spec)) ?? {};
  const isNamed = name !== undefined && isKnown(name);
  const external = recordOf(node.address)?.external;
  if (external && (!isNamed || name === external.identity)) return [];
  const given = givenNameOf(metadata);
  const names = [isNamed ? `identity ${name}` : `name ${given}`, ...(uniqueName ? [`unique ${uniqueName.text}`] : [])];
  // One namespace's mistake must not hold up another's deletion.
  const near = metadata.namespace === undefined ? [ANY] : [metadata.namespace, ""];
  return [
    ...(isImminent ? [ANY] : near).flatMap((scope) => names.map((key) => `${scope} ${key}`)),
    ...(isImminent && !isNamed ? near.map((scope) => `${scope} ${ANY}`) : []),
  ].map((key) => `${kind} ${isImminent} ${key}`);
}

/** The keys of the claimants that a removal must wait for. A resource that is kept waits only for an imminent one. */
export function keysAwaitedBy({ kinds }: Lookup, record: ResourceRecord): string[] {
  const { kind, manifest, external, policies, replacedBy } = record;
  if (!external || external.sent?.effect === "delete" || replacedBy !== undefined) return [];
  const unique = kinds.get(kind)?.identify(external.spec).uniqueName?.text;
  const names = [`identity ${external.identity}`, `name ${external.externalName}`, `unique ${unique}`, ANY];
  const keys = [manifest.metadata.namespace ?? "", ANY].flatMap((scope) => names.map((name) => `${scope} ${name}`));
  const isKept = !policies.delete && !policies.protect && !policies.paused;
  return (isKept ? [true] : [true, false]).flatMap((isImminent) => keys.map((key) => `${kind} ${isImminent} ${key}`));
}
