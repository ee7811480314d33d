import { cached } from "../../model/collections.ts";
import { isObject } from "../../model/json.ts";
import { messageOf, UserError } from "../../model/user-error.ts";
import { valueAt } from "../../model/values.ts";
import type { Kube } from "../kube/client.ts";
import { DEFINITIONS, type KubeObject, pathOf } from "../kube/objects.ts";
import { type ApiKind, crdNameOf, DEFINED_BY, type Served, targetOf } from "./served.ts";

const SHARD_SCHEMA = ["versions", 0, "schema", "openAPIV3Schema", "properties", "status", "properties", "shard"];

function findCrd(kube: Kube, api: ApiKind): Promise<KubeObject | undefined> {
  return kube.find(pathOf(DEFINITIONS, undefined, crdNameOf(api)));
}

/**
 * Tells the objects that go because their CRD does from those that someone has deleted. Kubernetes sets a CRD's
 * deletionTimestamp before it deletes that CRD's objects, so a fresh read cannot miss it.
 */
export function uninstallCheck(kube: Kube): (api: ApiKind) => Promise<boolean> {
  // The objects of one batch share a read. A later question cannot share one that has left: it may be out of date.
  const unsent = new Map<ApiKind, Promise<boolean>>();
  return (api) =>
    cached(unsent, api, async () => {
      await kube.clock.sleep(0);
      unsent.delete(api);
      const crd = await findCrd(kube, api).catch((error: unknown) => {
        throw new UserError(`Its deletion waits until its definition can be read. ${messageOf(error)}`);
      });
      return !crd || crd.metadata.deletionTimestamp !== undefined;
    });
}

/** What makes `evenkeel crds` print that kind, and no other that Crossplane may still serve. */
function flagFor(api: ApiKind, { asked }: Served): string {
  if (api.group.endsWith(".evenkeel.dev")) return "";
  const pattern = asked.get(api);
  if (pattern === undefined) return " --plugin PATH";
  return ` --serve ${pattern.includes("*") ? `'${pattern}'` : pattern}`;
}

function errorOf(api: ApiKind, crd: KubeObject | undefined, served: Served, isSharded: boolean): string | undefined {
  const [name, flag] = [crdNameOf(api), flagFor(api, served)];
  const install = `evenkeel crds${flag} | kubectl apply --server-side --force-conflicts -f -`;
  if (!crd) return `The CustomResourceDefinition ${name} is not installed. Run: ${install}`;
  const { ownerReferences = [], labels } = crd.metadata;
  const owner = ownerReferences.find(({ apiVersion }) => /\.crossplane\.io\//.test(apiVersion));
  if (owner) {
    return (
      `${name} belongs to Crossplane's ${owner.kind} ${owner.name}, and two controllers would fight over its objects.\n` +
      `Leave out${flag} and use evenkeel's own groups beside it, or remove that provider first: see "Replace a provider with the operator" in docs/how-to/migrate-from-crossplane.md.`
    );
  }
  const { conversion } = isObject(crd.spec) ? crd.spec : { conversion: undefined };
  const isOurs = labels?.[DEFINED_BY] === "evenkeel" && !(isObject(conversion) && conversion.strategy === "Webhook");
  if (!isOurs) return `${name} is not evenkeel's definition. Once nothing else serves it, run: ${install}`;
  const lacksShard = isSharded && targetOf(api) !== "" && valueAt(crd.spec, SHARD_SCHEMA) === undefined;
  return lacksShard ? `${name} is an earlier release's, which --shard-by cannot use. Run: ${install}` : undefined;
}

export async function checkCrds(kube: Kube, served: Served, isSharded = false): Promise<void> {
  const errors = await Promise.all(
    served.defined.map(async (api) => errorOf(api, await findCrd(kube, api), served, isSharded)),
  );
  // A CRD that belongs to Crossplane is reported first, since installing ours would not fix that.
  const error = errors.find((text) => text?.includes("belongs to")) ?? errors.find(Boolean);
  if (error) throw new UserError(error);
}
