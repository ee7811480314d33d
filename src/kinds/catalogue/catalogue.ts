// From definitions to what reads manifests, a `Catalogue`, and to what the engine runs, a `Kind`.

import type { Accounts } from "../../aws/accounts.ts";
import type { Catalogue, KindNames } from "../../manifests/catalogue.ts";
import type { Dialect } from "../../manifests/dialect.ts";
import type { Kind } from "../../model/kind.ts";
import { UserError } from "../../model/user-error.ts";
import { awsConfigDialects } from "../aws-config/dialects.ts";
import type { Definition, KindOptions } from "../definition.ts";
import { workspaceConfigDialects } from "../workspace/parameters.ts";
import { outputShapeOf } from "./outputs.ts";
import { UNSERVED_KINDS } from "./unserved.ts";

/** What the index says of a definition. */
export function namesOf({ name, dialects }: Definition): KindNames[] {
  return [...new Set(dialects.map(({ kind }) => kind))].map((kind) => ({
    name,
    kind,
    apiVersions: dialects.filter((dialect) => dialect.kind === kind).map(({ apiVersion }) => apiVersion),
  }));
}

/** Compiled schemas are cached by dialect, so each definition must always give the same objects. */
const completed = new WeakMap<Definition, readonly Dialect[]>();

/** The definition's dialects, each with what they all share. */
export function dialectsOf(definition: Definition): readonly Dialect[] {
  const known = completed.get(definition);
  if (known) return known;
  const { name, description, references, nestedReferences, defaultToExternalName } = definition;
  const { connectionDetails, exclusivePaths, secretFields, readsSecrets, refusal } = definition;
  const outputs = outputShapeOf(definition);
  const shared = {
    description,
    references,
    nestedReferences,
    defaultToExternalName,
    connectionDetails,
    exclusivePaths,
    secretFields,
    readsSecrets,
    refusal,
    outputs,
  };
  const dialects = definition.dialects.map((dialect) => {
    const plural = name.endsWith(`.${dialect.kind}`) ? definition.plural : undefined;
    // A spread would run the getters that put off building the schemas.
    return Object.defineProperties({ ...shared, plural }, Object.getOwnPropertyDescriptors(dialect)) as Dialect;
  });
  completed.set(definition, dialects);
  return dialects;
}

export function refuseSameName(kind: KindNames, others: readonly KindNames[]): void {
  const other = others.find(({ name }) => name === kind.name);
  if (other)
    throw new UserError(
      `Two kinds would have the address ${kind.name}: that of ${kind.apiVersions[0]} and that of ${other.apiVersions[0]}. Rename one.`,
    );
}

/** `index` lists every built-in kind, and `loaded` has the definitions of those that manifests may use. */
export function catalogueOf(
  index: readonly KindNames[],
  loaded: readonly Definition[],
  plugins: readonly Definition[] = [],
): Catalogue {
  const all = [...index];
  for (const plugin of plugins.flatMap(namesOf)) {
    refuseSameName(plugin, all);
    all.push(plugin);
  }
  return {
    index: all,
    dialects: [...loaded, ...plugins].flatMap(dialectsOf),
    configs: [...awsConfigDialects, ...workspaceConfigDialects],
    unservedKinds: UNSERVED_KINDS,
  };
}

export function implementationOf(definition: Definition, accounts: Accounts, options: KindOptions): Kind {
  return { permissionsOf: definition.permissions, ...definition.implementation(accounts, options) };
}
