// The kinds that terraform-provider-aws implements. A run imports this only if it meets one, and a service's table only then.

import type { KindNames } from "../../../manifests/catalogue.ts";
import { cached } from "../../../model/collections.ts";
import type { Definition } from "../../definition.ts";
import { SERVICES } from "./generated/index.ts";
import { apiVersionOf, parseKind, USUAL_VERSIONS } from "./table.ts";

/** It lacks the kinds that evenkeel has a native version of. */
export const PROVIDER_KINDS: readonly KindNames[] = Object.entries(SERVICES).flatMap(([service, { kinds }]) =>
  kinds.split(" ").map((word) => {
    const [kind = "", versions = USUAL_VERSIONS] = word.split("=");
    const apiVersions = versions.split(",").map((version) => apiVersionOf(service, version));
    return { name: `${service}.${kind}`, kind, apiVersions };
  }),
);

const definitions = new Map<string, Promise<Definition>>();

async function loadDefinition(names: KindNames): Promise<Definition> {
  const service = SERVICES[names.name.slice(0, names.name.indexOf("."))];
  const [table, { providerDefinition }] = await Promise.all([service?.load(), import("./definition.ts")]);
  return providerDefinition(names, parseKind(table?.TABLE ?? "", names.kind));
}

/** Each kind always has the same definition. */
export function loadProviderDefinitions(isWanted: (names: KindNames) => boolean): Promise<Definition[]> {
  return Promise.all(
    PROVIDER_KINDS.filter(isWanted).map((names) => cached(definitions, names.name, () => loadDefinition(names))),
  );
}
