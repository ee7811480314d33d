import { isObject } from "../../model/json.ts";
import { UserError } from "../../model/user-error.ts";
import type { Kube } from "../kube/client.ts";
import { DEFINITIONS, type KubeObject, pathOf } from "../kube/objects.ts";
import { type ApiKind, DEFINED_BY, definitionNameOf, type Served } from "./served.ts";

function findDefinition(kube: Kube, api: ApiKind): Promise<KubeObject | undefined> {
  return kube.find(pathOf(DEFINITIONS, undefined, definitionNameOf(api)));
}

/** Kubernetes marks a definition before it deletes that definition's objects, so a fresh read cannot miss it. */
export async function isBeingUninstalled(kube: Kube, api: ApiKind): Promise<boolean> {
  const definition = await findDefinition(kube, api);
  return !definition || definition.metadata.deletionTimestamp !== undefined;
}

/** What makes `evenkeel crds` print that group. */
function flagFor(group: string): string {
  if (group.endsWith(".evenkeel.dev")) return "";
  return /\.(upbound|crossplane)\.io$/.test(group) ? ` --serve ${group}` : " --plugin PATH";
}

function faultOf(api: ApiKind, definition: KubeObject | undefined): string | undefined {
  const [name, flag] = [definitionNameOf(api), flagFor(api.group)];
  const install = `evenkeel crds${flag} | kubectl apply --server-side --force-conflicts -f -`;
  if (!definition) return `The CustomResourceDefinition ${name} is not installed. Run: ${install}`;
  const { ownerReferences = [], labels } = definition.metadata;
  const owner = ownerReferences.find(({ apiVersion }) => /\.crossplane\.io\//.test(apiVersion));
  if (owner) {
    return (
      `${name} belongs to Crossplane's ${owner.kind} ${owner.name}, and two controllers would fight over its objects.\n` +
      `Leave out --serve ${api.group} and use evenkeel's own groups beside it, or remove that provider first: see "Replace a provider with the operator" in docs/how-to/migrate-from-crossplane.md.`
    );
  }
  const { conversion } = isObject(definition.spec) ? definition.spec : { conversion: undefined };
  const isOurs = labels?.[DEFINED_BY] === "evenkeel" && !(isObject(conversion) && conversion.strategy === "Webhook");
  return isOurs ? undefined : `${name} is not evenkeel's definition. Once nothing else serves it, run: ${install}`;
}

export async function checkDefinitions(kube: Kube, { defined }: Served): Promise<void> {
  const faults = await Promise.all(defined.map(async (api) => faultOf(api, await findDefinition(kube, api))));
  // That a group is Crossplane's matters more than anything that installing would mend.
  const fault = faults.find((text) => text?.includes("belongs to")) ?? faults.find(Boolean);
  if (fault) throw new UserError(fault);
}
