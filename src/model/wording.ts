// A remedy names flags and files on the command line, annotations and objects in a cluster, and Pulumi's commands under Pulumi.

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

/** The provider puts the resource's own in place of the word URN. */
export function underPulumi(pulumi: string, otherwise: string): string {
  return current === "pulumi" ? pulumi : otherwise;
}

export const PULUMI_IMPORT = 'give it the "import" option or run "pulumi import"';
export const PULUMI_REFRESH = 'Run "pulumi refresh", and then "pulumi up".';

/** How to get a new resource from the same declaration. `what` is words such as "the resource". */
export function makeAnew(what: string): string {
  return underPulumi(`replace ${what} with "pulumi up --replace URN"`, `destroy ${what} and apply again`);
}

export function undoOrMakeAnew(): string {
  return `Undo the change, or ${makeAnew("the resource")}.`;
}

export function endpointSetting(): string {
  return underPulumi("aws-native:endpoints", "--endpoint-url");
}

export function goWithoutOwnerTag(): string {
  return underPulumi("set EVENKEEL_PULUMI_OWNER_TAG=false", "pass --no-owner-tag");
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

/** How to stop managing a resource and leave it as it is. `what` is an address, or words such as "the table". */
export function forget(what: string): string {
  const command = byCommand({ cli: `forget ${what}`, cluster: "delete this object with deletionPolicy: Orphan" });
  return underPulumi('run "pulumi state delete URN"', command);
}

/** How to ask for a retry. `cli` is the command line's way, such as "run again with --retry-now". */
export function retryNow(cli: string): string {
  const annotate = "give the annotation crossplane.io/reconcile-requested-at a new value";
  return underPulumi('run "pulumi up" again', byFlag(cli, annotate));
}

/** The end of a remedy for a ProviderConfig, from its comma on. A cluster has no such alternative. */
export function orUseProfile(name: string, what = "it"): string {
  return worded({ cli: `, or stand in for ${what} with --provider-config ${name}=PROFILE`, cluster: "" });
}
