import { isUpjetGroup } from "../../manifests/opt-in.ts";
import { groupOf, type Resource } from "../../model/resource.ts";
import { INDEX } from "../generated/index.ts";
import type { ProviderKindFacts } from "../provider/spec.ts";

type Declared = Pick<Resource, "kind" | "manifest">;

/** A plugin's kind may have the same name as one of Crossplane's, so the API group decides. */
export function isProviderBacked({ kind, manifest }: Declared): boolean {
  return isUpjetGroup(groupOf(manifest.apiVersion)) && !INDEX.some(({ name }) => name === kind);
}

/** By name, the provider-backed kinds among these resources or records. Without any, nothing is loaded. */
export async function providerFactsOf(declared: readonly Declared[]): Promise<Map<string, ProviderKindFacts>> {
  const names = new Set(declared.filter(isProviderBacked).map(({ kind }) => kind));
  if (names.size === 0) return new Map();
  const { loadProviderDefinitions } = await import("../provider/catalogue/kinds.ts");
  const definitions = await loadProviderDefinitions(({ name }) => names.has(name));
  return new Map(definitions.flatMap(({ name, providerFacts }) => (providerFacts ? [[name, providerFacts]] : [])));
}
