// Every built-in kind, loaded at once, for the test rig and the build's scripts. The product uses `catalogue/on-demand.ts`.

import type { Accounts } from "../aws/accounts.ts";
import type { Catalogue } from "../manifests/catalogue.ts";
import { KindRegistry } from "../model/kind-registry.ts";
import type { CustomKind } from "../program/custom-kind.ts";
import { catalogueOf, implementationOf, namesOf } from "./catalogue/catalogue.ts";
import { pluginDefinitionsOf } from "./custom/definition.ts";
import type { KindOptions } from "./definition.ts";
import { DEFINITIONS } from "./generated/preloaded.ts";

const NAMES = DEFINITIONS.flatMap(namesOf);

export function catalogueWith(custom: readonly CustomKind[]): Catalogue {
  return catalogueOf(NAMES, DEFINITIONS, pluginDefinitionsOf(custom));
}

export const catalogue: Catalogue = catalogueWith([]);

export function createKinds(
  accounts: Accounts,
  options: KindOptions & { readonly custom?: readonly CustomKind[] } = {},
): KindRegistry {
  const definitions = [...DEFINITIONS, ...pluginDefinitionsOf(options.custom ?? [])];
  return new KindRegistry(async (name) => {
    const definition = definitions.find((candidate) => candidate.name === name);
    return definition && implementationOf(definition, accounts, options);
  });
}
