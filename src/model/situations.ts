// The engine and the kinds name a situation, and the front door puts it in its users' words. The default suits the front
// doors that read manifests. Any other supplies its own, with `setSituations`.

import type { Address } from "./address.ts";
import { OWNER_TAG } from "./evidence.ts";
import type { Resource } from "./resource.ts";
import type { Problem } from "./step.ts";
import { byCommand, byFlag, forget, worded } from "./wording.ts";

interface OwnedElsewhere {
  readonly address: Address;
  readonly name: string;
  /** From its owner tag. */
  readonly stackId?: string;
}

type Declarer = Pick<Resource, "address" | "source">;

/** The situations that every front door can meet. A string is a remedy, unless its comment says otherwise. */
export interface Situations {
  /** It does not exist, and its policies forbid a create. */
  mayNotCreate(name: string): Problem;
  mayNotReplace(fields: string, obstacle: string): Problem;
  declaredTwice(first: Declarer, second: Declarer, identity: string | undefined): Problem;
  lostToAnotherStack(resource: OwnedElsewhere, deed: "adopted" | "replaced"): Problem;
  /** `found` says what was found, and is followed by whose it is. */
  needsAdoption(resource: Omit<OwnedElsewhere, "name">, found: string): Problem;
  /** It went missing after it was seen, and something has its name again. */
  mayBeRecreated(address: Address, removing: boolean): string;
  /** A create with no known result may have made it. */
  mayBeOurs(address: Address, removing: boolean): string;
  /** The start of a cause, which goes on with "to delete …". */
  lacksConsent(): string;
  /** A create has run into the resource of another record. */
  nameIsHeld(address: Address, id: string): Problem;
  /** A create with no known result may have made any of several resources. */
  ambiguousCreate(): string;
  unreadable(): string;
}

export const annotateToAdopt = (address: Address): string =>
  `${byFlag(`pass --adopt ${address} or set`, "set")} the annotation evenkeel.dev/adopt: "true"`;

/** For a resource that the annotation cannot adopt. */
function adoptByFlag(address: Address, removing: boolean): string {
  const flag = `--adopt ${address}`;
  return byFlag(
    removing ? `apply the manifest that it was made from with ${flag} first` : `pass ${flag}`,
    byCommand({ cli: `apply with ${flag}`, cluster: "adopt it with a new object" }),
  );
}

const FOR_MANIFESTS: Situations = {
  mayNotCreate: (name) => ({
    cause: `${name} does not exist, and managementPolicies does not allow Create`,
    remedy: "Check its name and region, or allow Create.",
  }),
  mayNotReplace: (fields, obstacle) => ({
    cause: `${fields} cannot change in place, and it cannot be replaced: ${obstacle}`,
    remedy: "Undo the change, or lift what keeps it.",
  }),
  declaredTwice: (first, second, identity) => ({
    cause: `${first.address} (${first.source()}) and ${second.address} (${second.source()}) both declare ${identity}`,
    remedy: "Remove one of them, give it another name, or make it observe-only.",
  }),
  lostToAnotherStack: ({ address, name, stackId }, deed) => ({
    cause: `stack ${stackId} has ${deed} ${name}, as its ${OWNER_TAG} tag shows`,
    remedy: worded({
      cli: `Remove the manifest, or take it back with --adopt ${address}.`,
      watch: `Remove the manifest. To take it back, stop the watch, and apply with --adopt ${address}.`,
      clusterPlan: "Remove the manifest, which leaves it as it is.",
      cluster: "Delete this object, which leaves it as it is.",
    }),
  }),
  needsAdoption: ({ address, stackId }, found) => ({
    cause: `${found} ${stackId ? `belongs to stack ${stackId}` : "was not made by this stack"}`,
    remedy: `To manage it from here, ${annotateToAdopt(address)}. Otherwise choose another name.`,
  }),
  mayBeRecreated: (address, removing) =>
    `If it is yours, ${adoptByFlag(address, removing)}. If not, ${forget(address)}.`,
  mayBeOurs: (address, removing) =>
    `If it did, ${removing ? adoptByFlag(address, true) : annotateToAdopt(address)}. If not, ${forget(address)}.`,
  lacksConsent: () => "consent is needed",
  nameIsHeld: (address, id) => {
    const move = byCommand({ cli: 'run "evenkeel move"', cluster: `run "evenkeel move --cluster OTHER ${address}"` });
    return {
      cause: `Another object in this stack already manages ${id}, which has the declared name`,
      remedy: `If this object takes its place, ${move}. Otherwise give it another name.`,
    };
  },
  ambiguousCreate: () =>
    `Check by other means. Then ${forget("this resource")}, and give what it made in crossplane.io/external-name.`,
  unreadable: () => "Destroy it and apply again, to have a new one made.",
};

let current = FOR_MANIFESTS;

/** It holds for the whole process. With no argument, it restores the default. */
export function setSituations(own: Situations = FOR_MANIFESTS): void {
  current = own;
}

export function situations(): Situations {
  return current;
}
