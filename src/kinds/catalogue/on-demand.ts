// How the command, the operator and the library get their kinds: each is imported when something first names it.

import type { Accounts } from "../../aws/accounts.ts";
import type { Catalogue, KindNames } from "../../manifests/catalogue.ts";
import { isObject } from "../../model/json.ts";
import { KindRegistry } from "../../model/kind-registry.ts";
import type { CustomKind } from "../../program/custom-kind.ts";
import { pluginDefinitionsOf } from "../custom/definition.ts";
import type { Definition, KindOptions } from "../definition.ts";
import { INDEX } from "../generated/index.ts";
import { catalogueOf, implementationOf } from "./catalogue.ts";

/** The built-in kinds for which `isWanted` is true, in the order of the index. */
export async function loadDefinitions(isWanted: (names: KindNames) => boolean): Promise<Definition[]> {
  const entries = new Map(INDEX.filter(isWanted).map((entry) => [entry.name, entry]));
  return Promise.all(
    [...entries.values()].map(async ({ name, load }) => {
      const definition = [(await load()).default].flat().find((candidate) => candidate.name === name);
      if (!definition) throw new Error(`The index of kinds is out of date for ${name}. Run npm run api.`);
      return definition;
    }),
  );
}

export async function loadCatalogue(
  custom: readonly CustomKind[],
  isWanted: (names: KindNames) => boolean,
): Promise<Catalogue> {
  return catalogueOf(INDEX, await loadDefinitions(isWanted), pluginDefinitionsOf(custom));
}

/** A catalogue that can read these Kubernetes objects. */
export function catalogueFor(objects: readonly unknown[], custom: readonly CustomKind[] = []): Promise<Catalogue> {
  const used = new Map<unknown, Set<unknown>>();
  for (const { kind, apiVersion } of objects.filter(isObject))
    used.set(kind, (used.get(kind) ?? new Set()).add(apiVersion));
  return loadCatalogue(
    custom,
    ({ kind, apiVersions }) => used.has(kind) && apiVersions.some((version) => used.get(kind)?.has(version)),
  );
}

export function kindsOnDemand(accounts: Accounts, options: KindOptions, custom: readonly CustomKind[]): KindRegistry {
  const plugins = pluginDefinitionsOf(custom);
  return new KindRegistry(async (name) => {
    const isIt = (other: { readonly name: string }): boolean => other.name === name;
    const [definition = plugins.find(isIt)] = await loadDefinitions(isIt);
    return definition && implementationOf(definition, accounts, options);
  });
}
