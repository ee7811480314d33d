import type { Dialect, References } from "../../manifests/dialect.ts";
import { once } from "../../model/once.ts";
import type { CustomKind } from "../../program/custom-kind.ts";
import { type PluginKind, pluginKindOf } from "../../program/symbols.ts";
import type { Definition } from "../definition.ts";
import { KEY_AND_ROLE } from "../shared/fields.ts";
import { type CustomSpec, customDialect, kindNameOf } from "./dialect.ts";
import { customKind } from "./kind.ts";

/** A plugin that names its fields as Crossplane does can refer to a key or a role as the built-in kinds can. */
function referencesOf({ fields }: PluginKind): References {
  const known = Object.entries(KEY_AND_ROLE);
  return Object.fromEntries(known.filter(([field]) => `${field}Ref` in fields || `${field}Selector` in fields));
}

function definitionOf(plugin: PluginKind): Definition<CustomSpec> {
  const dialects = once(() => [customDialect(plugin)]);
  return {
    name: kindNameOf(plugin),
    description: plugin.description,
    backEnd: "plugin",
    testedBy: [],
    get dialects(): readonly Dialect<CustomSpec>[] {
      return dialects();
    },
    references: referencesOf(plugin),
    nestedReferences: KEY_AND_ROLE,
    secretFields: Object.fromEntries(Object.keys(plugin.fields).map((name) => [name, {}])),
    calls: { [plugin.group]: ["read", "create", "update", "delete"] },
    implementation: (accounts) => customKind(plugin, accounts),
  };
}

/** Takes what `defineKind` returned. */
export function pluginDefinitionsOf(custom: readonly CustomKind[]): Definition[] {
  return custom.flatMap((kind) => pluginKindOf(kind) ?? []).map(definitionOf);
}
