// A remedy names flags and files on the command line, and annotations and objects in a cluster. A front door that reads no
// manifests supplies its own terms.

/** `watch` and `plan --cluster` are commands, but the flags of `apply` are of no use to their users. */
export type FrontDoor = "cli" | "watch" | "clusterPlan" | "cluster" | "pulumi";

type Texts = Readonly<Record<"cli" | "cluster", string> & Partial<Record<FrontDoor, string>>>;

let current: FrontDoor = "cli";

/** Like a locale, it holds for the whole process, which has one front door. Returns the one that it replaces. */
export function setFrontDoor(frontDoor: FrontDoor): FrontDoor {
  const previous = current;
  current = frontDoor;
  return previous;
}

/** Call it when the message is made. A module's constant would be worded before the front door is known. */
export function worded(texts: Texts): string {
  return texts[current] ?? texts.cli;
}

/** For a remedy that names a flag of `apply`. */
export function byFlag(withFlag: string, without: string): string {
  return current === "cli" ? withFlag : without;
}

/** For a remedy that writes to the state. A watch holds its lock, and an operator's is reached through the cluster. */
export function byCommand({ cli, cluster }: Readonly<Record<"cli" | "cluster", string>>): string {
  return worded({ cli, watch: `stop the watch and ${cli}`, clusterPlan: cluster, cluster });
}

/** Completes "X is not ...". */
export function inTheFiles(): string {
  return worded({ cli: "in the files", cluster: "among this operator's objects" });
}

/** The end of a remedy for a ProviderConfig, from its comma on. A cluster has no such alternative. */
export function orUseProfile(name: string, what = "it"): string {
  return worded({ cli: `, or stand in for ${what} with --provider-config ${name}=PROFILE`, cluster: "" });
}

/** The parts of remedies that depend on how resources are declared. */
export interface Terms {
  /** What the user writes, and the place in it that has a resource's properties. */
  readonly declaration: string;
  readonly declaredProperties: string;
  readonly apply: string;
  readonly adoptById: string;
  /** How to delete a resource that cannot be shown to be ours. */
  readonly deleteUnowned: string;
  readonly endpointSetting: string;
  readonly goWithoutOwnerTag: string;
  /** How to get a new resource from the same declaration. `what` is words such as "the resource". */
  makeAnew(what: string): string;
  forget(what: string): string;
  retryNow(cli: string): string;
}

const FOR_MANIFESTS: Terms = {
  declaration: "manifest",
  declaredProperties: "desiredState",
  apply: "apply the manifest",
  adoptById: "give its identifier in crossplane.io/external-name and adopt it",
  deleteUnowned: "adopt it to have it deleted",
  endpointSetting: "--endpoint-url",
  goWithoutOwnerTag: "pass --no-owner-tag",
  makeAnew: (what) => `destroy ${what} and apply again`,
  forget: (what) => byCommand({ cli: `forget ${what}`, cluster: "delete this object with deletionPolicy: Orphan" }),
  retryNow: (cli) => byFlag(cli, "give the annotation crossplane.io/reconcile-requested-at a new value"),
};

let currentTerms = FOR_MANIFESTS;

/** With no argument, it restores the default. */
export function setTerms(own: Terms = FOR_MANIFESTS): void {
  currentTerms = own;
}

export const terms = (): Terms => currentTerms;

export const endpointSetting = (): string => currentTerms.endpointSetting;

export const undoOrMakeAnew = (): string => `Undo the change, or ${currentTerms.makeAnew("the resource")}.`;

/** How to stop managing a resource and leave it as it is. `what` is an address, or words such as "the table". */
export const forget = (what: string): string => currentTerms.forget(what);

/** How to ask for a retry. `cli` is the command line's way, such as "run again with --retry-now". */
export const retryNow = (cli: string): string => currentTerms.retryNow(cli);
