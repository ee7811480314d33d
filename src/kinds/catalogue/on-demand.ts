// How the command, the operator and the library get their kinds: each is imported when something first names it.

import type { Accounts } from "../../aws/accounts.ts";
import type { Catalogue, KindNames, OptIn } from "../../manifests/catalogue.ts";
import { type Candidate, candidateOf, isNamedBy, isOptedIn } from "../../manifests/opt-in.ts";
import type { Address } from "../../model/address.ts";
import { isObject } from "../../model/json.ts";
import { KindRegistry } from "../../model/kind-registry.ts";
import type { CustomKind } from "../../program/custom-kind.ts";
import { pluginDefinitionsOf } from "../custom/definition.ts";
import type { Definition, KindOptions } from "../definition.ts";
import { INDEX } from "../generated/index.ts";
import { catalogueOf, dialectsOf, implementationOf, namesOf, refuseSameName } from "./catalogue.ts";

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

/** The kinds that terraform-provider-aws implements. A run that has none of them does not load their index. */
const providerKinds = (): Promise<typeof import("../provider/catalogue/kinds.ts")> =>
  import("../provider/catalogue/kinds.ts");

/** The catalogue, with the dialects of the provider-backed kinds for which `isWanted` is true. */
export async function withProviderKinds(
  catalogue: Catalogue,
  isWanted: (names: KindNames) => boolean,
): Promise<Catalogue> {
  const definitions = await (await providerKinds()).loadProviderDefinitions(isWanted);
  for (const names of definitions.flatMap(namesOf)) refuseSameName(names, catalogue.index);
  return { ...catalogue, dialects: [...catalogue.dialects, ...definitions.flatMap(dialectsOf)] };
}

/** What decides which provider-backed objects are served. */
export interface Serving extends Pick<OptIn, "patterns" | "namespace"> {
  /** It is called only if there is such an object that no pattern names. */
  readStored(): Promise<OptIn["stored"]>;
}

/** A catalogue that can read these Kubernetes objects. Without `serving`, it serves all that it can. */
export async function catalogueFor(
  objects: readonly unknown[],
  custom: readonly CustomKind[] = [],
  serving?: Serving,
): Promise<Catalogue> {
  const used = new Map<unknown, Set<unknown>>();
  for (const { kind, apiVersion } of objects.filter(isObject))
    used.set(kind, (used.get(kind) ?? new Set()).add(apiVersion));
  const catalogue = await loadCatalogue(
    custom,
    ({ kind, apiVersions }) => used.has(kind) && apiVersions.some((version) => used.get(kind)?.has(version)),
  );
  const taken = new Set((serving ? INDEX : catalogue.index).map(({ name }) => name));
  const candidates = objects
    .flatMap((object) => candidateOf(object, serving?.namespace) ?? [])
    .filter(({ name }) => !taken.has(name));
  if (candidates.length === 0 && !serving?.patterns.length) return catalogue;
  const withKindsOf = (wanted: readonly Candidate[]): Promise<Catalogue> => {
    const names = new Set(wanted.map(({ name }) => name));
    return withProviderKinds(catalogue, ({ name }) => names.has(name));
  };
  if (!serving) return withKindsOf(candidates);

  const { patterns, namespace } = serving;
  const stored = candidates.every((one) => isNamedBy(patterns, one)) ? new Set<Address>() : await serving.readStored();
  const optIn = { kinds: (await providerKinds()).PROVIDER_KINDS, patterns, stored, namespace };
  return { ...(await withKindsOf(candidates.filter((one) => isOptedIn(optIn, one)))), optIn };
}

export function kindsOnDemand(accounts: Accounts, options: KindOptions, custom: readonly CustomKind[]): KindRegistry {
  const plugins = pluginDefinitionsOf(custom);
  return new KindRegistry(async (name) => {
    const isIt = (other: { readonly name: string }): boolean => other.name === name;
    const [known = plugins.find(isIt)] = await loadDefinitions(isIt);
    const definition = known ?? (await (await providerKinds()).loadProviderDefinitions(isIt))[0];
    return definition && implementationOf(definition, accounts, options);
  });
}
