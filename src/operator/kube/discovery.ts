import { cached } from "../../model/collections.ts";
import type { Kube } from "./client.ts";
import type { Api } from "./objects.ts";

/** A kind as the cluster serves it. */
export interface Discovered extends Api {
  readonly kind: string;
  readonly namespaced: boolean;
}

interface ResourceList {
  readonly resources: readonly { readonly name: string; readonly kind: string; readonly namespaced: boolean }[];
}

interface Group {
  readonly versions: readonly { readonly version: string }[];
}

const API_VERSION = /^(?:([a-z0-9][a-z0-9.-]*)\/)?([a-z][a-z0-9-]*)$/;

/** Asks the API server for the plural and the scope of kinds. Each question is asked once. */
export class Discovery {
  readonly #kube: Kube;
  readonly #replies = new Map<string, Promise<unknown>>();

  constructor(kube: Kube) {
    this.#kube = kube;
  }

  /** Gives another version of the group if the cluster lacks this one. Undefined if it does not serve the kind at all. */
  async find(apiVersion: string, kind: string): Promise<Discovered | undefined> {
    const [, group = "", version] = API_VERSION.exec(apiVersion) ?? [];
    if (version === undefined) return undefined;
    const exact = await this.#inVersion(group, version, kind);
    if (exact || group === "") return exact;
    for (const other of (await this.#get<Group>(`/apis/${group}`))?.versions ?? []) {
      const found = await this.#inVersion(group, other.version, kind);
      if (found) return found;
    }
    return undefined;
  }

  async #inVersion(group: string, version: string, kind: string): Promise<Discovered | undefined> {
    const list = await this.#get<ResourceList>(group === "" ? `/api/${version}` : `/apis/${group}/${version}`);
    // A name with a slash is a subresource, such as tables/status.
    const found = list?.resources.find((resource) => resource.kind === kind && !resource.name.includes("/"));
    return found && { group, version, kind, plural: found.name, namespaced: found.namespaced };
  }

  #get<Reply>(path: string): Promise<Reply | undefined> {
    return cached(this.#replies, path, () => this.#kube.find(path)) as Promise<Reply | undefined>;
  }
}
