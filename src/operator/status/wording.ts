// The engine and the kinds word their remedies for the command line. These are the same remedies in a cluster.

const RETRY = "give the annotation crossplane.io/reconcile-requested-at a new value";
const ORPHAN = "delete this object with deletionPolicy: Orphan";

const REWORDINGS: readonly (readonly [RegExp, string])[] = [
  [/\bin the files\b/g, "among this operator's objects"],
  [/,? or stand in for .*? with --provider-config \S+=PROFILE/g, ""],
  [/Add that Secret to the manifests/g, "Create that Secret"],
  [/Add that to the manifests\. destroy takes them with -f/g, "Create it"],
  [/pass --adopt \S+ or set/g, "set"],
  [/Remove the manifest, or take it back with --adopt \S+\./g, `Delete this object, which leaves it as it is.`],
  [/run again with --retry-now/g, RETRY],
  [/ \(--retry-now\)/g, ` (${RETRY})`],
  [/, or give this run its own --state/g, `, or ${ORPHAN}`],
  [/first destroy or forget \S+\./g, "delete this object and make a new one."],
  [/\b([Ff])orget (this resource|the table|the Workspace|it\b|[a-z]+\.[A-Z]\S+)/g, ORPHAN],
  [/Lift that in its manifest, and apply it, before removing it/g, "Lift that, and the deletion goes on"],
  [/destroy this one by its own address/g, ORPHAN],
  [/, with --prune if it is ours/g, ""],
  [/See "evenkeel describe (\S+)"/g, "See the status.atProvider of $1"],
  [/, or check --profile/g, ""],
  [/Check --profile/g, "Check its providerConfigRef"],
  [/Set AWS_ACCESS_KEY_ID and .*? --sandbox/g, "Give the operator's ServiceAccount a role, or name a ProviderConfig"],
];

export function forCluster(message: string): string {
  return REWORDINGS.reduce((text, [phrase, better]) => text.replace(phrase, better), message);
}
