import { catalogueFor } from "../../kinds/catalogue/on-demand.ts";
import { cached } from "../../model/collections.ts";
import { groupOf, type Manifest } from "../../model/resource.ts";
import { messageOf, UserError } from "../../model/user-error.ts";
import { pluralOf } from "../crds/served.ts";
import type { Kube } from "../kube/client.ts";
import { type Api, type KubeObject, pathOf } from "../kube/objects.ts";
import type { FindObject } from "../store/fencing.ts";

async function apiOf(manifest: Manifest): Promise<Api> {
  const { apiVersion, kind } = manifest;
  const { dialects } = await catalogueFor([manifest]);
  const plural = dialects.find((dialect) => dialect.apiVersion === apiVersion && dialect.kind === kind)?.plural;
  const group = groupOf(apiVersion);
  return { group, version: apiVersion.slice(group.length + 1), plural: plural ?? pluralOf(kind) };
}

/** For a command, which watches no objects. */
export function objectFinder(kube: Kube): FindObject {
  const apis = new Map<string, Promise<Api>>();
  return async ({ address, manifest }) => {
    const { apiVersion, kind, metadata } = manifest;
    const api = await cached(apis, `${apiVersion} ${kind}`, () => apiOf(manifest));
    try {
      return (await kube.find<KubeObject>(pathOf(api, metadata.namespace, metadata.name)))?.metadata.uid;
    } catch (error) {
      throw new UserError(`Cannot tell whether the object of ${address} exists. ${messageOf(error)}`);
    }
  };
}
