// A kind's definition, from its table. Each version's fields and schemas are built when they are first needed.

import * as z from "zod";
import type { KindNames } from "../../../manifests/catalogue.ts";
import type { Dialect, References } from "../../../manifests/dialect.ts";
import { cached } from "../../../model/collections.ts";
import type { JsonObject } from "../../../model/json.ts";
import { once } from "../../../model/once.ts";
import { shapeOfOutputs } from "../../catalogue/outputs.ts";
import type { Definition } from "../../definition.ts";
import { providerKind } from "../kind.ts";
import { PINNED_VERSION } from "../process/binary.ts";
import type { FieldNames, ProviderKindFacts, ProviderSpec } from "../spec.ts";
import { searchActionOf } from "../tag-search.ts";
import { rulesOf } from "../types/registry.ts";
import type { TypeRules } from "../types/rules.ts";
import { exclusivePathsOf, fieldNamesOf, outputsOf, referencesOf } from "./fields.ts";
import { parametersOf } from "./parameters.ts";
import { type TableField, type TableKind, versionOf } from "./table.ts";
import { testSuitesOf } from "./test-suites.ts";
import { type KindVersion, translate } from "./translate.ts";

type Identity = Pick<Dialect, "target" | "apiVersion" | "kind" | "family">;

function refusalOf({ typeName, isLacking }: TableKind): string | undefined {
  if (typeName === undefined)
    return "it is no resource of terraform-provider-aws, but a controller of Crossplane's own";
  if (isLacking) return `terraform-provider-aws ${PINNED_VERSION}, which evenkeel uses, has no ${typeName}`;
  return rulesOf(typeName).refusal;
}

function dialectOf(identity: Identity, version: () => KindVersion): Dialect<ProviderSpec, JsonObject> {
  const isNamespaced = identity.family === "upjet-namespaced";
  const parameters = once(() => parametersOf(version().fields, { isInitial: false, isNamespaced }));
  const initial = once(() => parametersOf(version().fields, { isInitial: true, isNamespaced }));
  const references = once(() => referencesOf(version().fields));
  return {
    ...identity,
    translate: (declaration) => translate(version(), declaration),
    outputs: once(() => shapeOfOutputs(outputsOf(version().fields))),
    exclusivePaths: () => exclusivePathsOf(version().fields),
    get parameters(): z.ZodType<JsonObject> {
      return parameters();
    },
    get initialParameters(): z.ZodType {
      return initial();
    },
    get references(): References {
      return references();
    },
  };
}

function connectionDetailsOf({ sensitive }: TableKind, rules: TypeRules): Record<string, string> {
  return Object.fromEntries([
    ...sensitive.map((key) => [`attribute.${key}`, `The sensitive attribute ${key}.`]),
    ...Object.keys(rules.connectionDetails ?? {}).map((key) => [key, "As Crossplane publishes it."]),
  ]);
}

export function providerDefinition({ name, kind, apiVersions }: KindNames, table: TableKind): Definition<ProviderSpec> {
  const { typeName = "", plural } = table;
  // The newest cluster-scoped version comes first, since the first one is what `evenkeel kinds` shows.
  const identities = [false, true].flatMap((isNamespaced) =>
    apiVersions
      .filter((apiVersion) => apiVersion.includes(".m.") === isNamespaced)
      .reverse()
      .map((apiVersion): Identity => {
        return { target: name, apiVersion, kind, family: isNamespaced ? "upjet-namespaced" : "upjet" };
      }),
  );
  const newest = identities[0]?.apiVersion ?? "";
  const [fieldsByVersion, namesByVersion] = [new Map<string, readonly TableField[]>(), new Map<string, FieldNames>()];
  // The state may hold a version that a later table has dropped.
  const fieldsOf = (apiVersion: string): readonly TableField[] =>
    cached(fieldsByVersion, apiVersion, () =>
      table.fieldsIn(versionOf(apiVersions.includes(apiVersion) ? apiVersion : newest)),
    );
  const facts: ProviderKindFacts = {
    name,
    typeName,
    isTaggable: fieldsOf(newest).some(
      ({ key, type, isLacking }) => key === "tags" && type === "string{}" && !isLacking,
    ),
    fieldNamesOf: (apiVersion) => cached(namesByVersion, apiVersion, () => fieldNamesOf(fieldsOf(apiVersion))),
  };
  const common = {
    name,
    plural,
    terraformType: table.typeName,
    providerFacts: facts,
    backEnd: "Terraform provider",
    testedBy: testSuitesOf(name),
    calls: {},
    implementation: (accounts, options) => providerKind(facts, accounts, options),
  } satisfies Partial<Definition<ProviderSpec>>;

  const refusal = refusalOf(table);
  if (refusal !== undefined) {
    const unread = { parameters: z.looseObject({}), translate: () => undefined };
    return { ...common, refusal, dialects: identities.map((identity) => ({ ...identity, ...unread })) };
  }
  const rules = rulesOf(typeName);
  return {
    ...common,
    description: `The resource ${typeName} of terraform-provider-aws.`,
    dialects: identities.map((identity) => {
      const { apiVersion } = identity;
      return dialectOf(identity, () => ({ facts, rules, apiVersion, fields: fieldsOf(apiVersion) }));
    }),
    references: referencesOf(fieldsOf(newest)),
    outputs: () => outputsOf(fieldsOf(newest)),
    connectionDetails: connectionDetailsOf(table, rules),
    // Only evenkeel's own searches. What the provider calls is not known.
    permissions: (spec) => {
      const maySearch = facts.isTaggable && rules.keyOf(spec.arguments) === undefined;
      const lookup = rules.lookupOf?.(spec.arguments);
      const read = [maySearch ? searchActionOf({ facts }) : [], lookup ? `${lookup.api.service}:${lookup.action}` : []];
      return { read: read.flat(), write: [], delete: [] };
    },
  };
}
