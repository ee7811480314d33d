// A remedy names flags and files on the command line, and annotations and objects in a cluster.

export type FrontDoor = "cli" | "cluster";

let current: FrontDoor = "cli";

/** Like a locale, it holds for the whole process, which has one front door. Returns the one that it replaces. */
export function setFrontDoor(frontDoor: FrontDoor): FrontDoor {
  const previous = current;
  current = frontDoor;
  return previous;
}

/** Call it when the message is made. A module's constant would be worded before the front door is known. */
export function worded(texts: Readonly<Record<FrontDoor, string>>): string {
  return texts[current];
}

/** Completes "X is not ...". */
export function inTheFiles(): string {
  return worded({ cli: "in the files", cluster: "among this operator's objects" });
}

/** How to stop managing a resource and leave it as it is. `what` is an address, or words such as "the table". */
export function forget(what: string): string {
  return worded({ cli: `forget ${what}`, cluster: "delete this object with deletionPolicy: Orphan" });
}

/** How to ask for a retry. `cli` is the command line's way, such as "run again with --retry-now". */
export function retryNow(cli: string): string {
  return worded({ cli, cluster: "give the annotation crossplane.io/reconcile-requested-at a new value" });
}

/** The end of a remedy for a ProviderConfig, from its comma on. A cluster has no such alternative. */
export function orUseProfile(name: string, what = "it"): string {
  return worded({ cli: `, or stand in for ${what} with --provider-config ${name}=PROFILE`, cluster: "" });
}
