import type { Declaration, Translation } from "../../../manifests/dialect.ts";
import type { ObjectRef, ObjectSelector } from "../../../manifests/references.ts";
import type { JsonObject } from "../../../model/json.ts";
import type { Reference } from "../../../model/resource.ts";
import { unservedReference } from "../../shared/dialects.ts";
import { declaredTags, readTags, type Tags } from "../../shared/tags.ts";
import { listIn } from "../compare/fields.ts";
import type { ProviderKindFacts, ProviderSpec } from "../spec.ts";
import type { TypeRules } from "../types/rules.ts";
import { ArgumentReader, blocksIn, generatorIn, type Position, ROOT } from "./arguments.ts";
import { linksOf } from "./links.ts";
import { type TableField, writtenName } from "./table.ts";

/** One version of a kind. */
export interface KindVersion {
  readonly facts: ProviderKindFacts;
  readonly rules: TypeRules;
  readonly apiVersion: string;
  readonly fields: readonly TableField[];
}

interface Occurrence {
  readonly field: TableField;
  readonly siblings: readonly TableField[];
  readonly block: JsonObject;
  readonly at: Position;
}

/** Every field that can be written in a block or in the blocks inside it, whether or not it is. */
function* occurrencesIn(siblings: readonly TableField[], block: JsonObject, at = ROOT): Generator<Occurrence> {
  for (const field of siblings.filter(({ isParameter, isLacking }) => isParameter && !isLacking)) {
    yield { field, siblings, block, at };
    for (const [inner, position] of blocksIn(field, block, at)) yield* occurrencesIn(field.fields, inner, position);
  }
}

/** The translator has given a value to each field whose reference leads to one. */
function unresolvedAt({ field: { name, reference }, block, at }: Occurrence): Reference[] {
  if (!reference) return [];
  const [value, refs, selector] = [name, reference.via.ref, reference.via.selector].map((key) => block[key]);
  if (Array.isArray(value) ? value.length > 0 : value !== undefined && value !== "") return [];
  const all = (reference.via.isList ? listIn(refs) : [refs]) as (ObjectRef | undefined)[];
  const ref = all.find((one) => one?.policy?.resolution !== "Optional") ?? all[0];
  const path = [...at.route, name].filter((step) => typeof step === "string").join(".");
  return unservedReference(path, reference.kind, { value: undefined, ref, selector: selector as ObjectSelector });
}

function isGiven({ field, siblings, block }: Occurrence): boolean {
  const spellings = siblings.filter(({ key }) => key === field.key);
  const names = spellings.flatMap((one) => [writtenName(one), one.reference?.via.ref, one.reference?.via.selector]);
  return names.some((name) => name !== undefined && block[name] !== undefined);
}

function checkRequired(all: readonly Occurrence[], complete: JsonObject, { report }: Declaration<JsonObject>): void {
  for (const occurrence of all.filter(({ field }) => field.isRequired && !field.isRenamed)) {
    const { field, at } = occurrence;
    if (isGiven(occurrence) || (at === ROOT && complete[field.key] !== undefined)) continue;
    const via = field.reference?.via;
    report.error([...at.path, writtenName(field)], `is required${via ? `, or ${via.ref} or ${via.selector}` : ""}`);
  }
}

function checkGenerator(fields: readonly TableField[], { merged, report }: Declaration<JsonObject>): void {
  const generator = generatorIn(fields, merged);
  const secrets = fields.filter(({ isSecret }) => isSecret).map(writtenName);
  if (generator !== undefined && secrets.every((name) => merged[name] === undefined))
    report.warn([generator], `has no effect: evenkeel does not generate one. Name a Secret in ${secrets[0]}.`);
}

/** The provider would read the operator's own files, such as its ServiceAccount's token. */
function refuseFiles({ fields, rules }: KindVersion, given: JsonObject, { report }: Declaration<JsonObject>): void {
  for (const key of rules.fileArguments?.filter((one) => given[one] !== undefined) ?? [])
    report.error(
      [fields.find((field) => field.key === key)?.name ?? key],
      "is not allowed in a cluster, where it would read a file of the operator's pod. Give the content itself, or its place in S3.",
    );
}

export function translate(version: KindVersion, declaration: Declaration<JsonObject>): Translation<ProviderSpec> {
  const { facts, rules, apiVersion, fields } = version;
  const { forProvider, merged, externalName, objectName, mayCreate, report } = declaration;
  const reader = new ArgumentReader(facts.name, declaration);
  const tags = facts.isTaggable ? readTags(merged.tags as Tags | undefined, report) : {};
  const specOf = (parameters: JsonObject): ProviderSpec => {
    const { region, ...given } = reader.read(fields, parameters);
    const usable = facts.isTaggable && given.tags ? { ...given, tags: declaredTags(tags, given.tags as Tags) } : given;
    const complete = rules.completeArguments(usable, { externalName, objectName });
    return { apiVersion, region: region as string | undefined, arguments: complete, externalName, objectName };
  };
  const spec = specOf(forProvider);
  const initial = merged === forProvider ? spec : specOf(merged);
  const all = [...occurrencesIn(fields, merged)];
  if (mayCreate) checkRequired(all, initial.arguments, declaration);
  checkGenerator(fields, declaration);
  if (declaration.inCluster) refuseFiles(version, initial.arguments, declaration);
  return { spec, initial, unresolved: all.flatMap(unresolvedAt), links: linksOf(facts.name, fields, rules, initial) };
}
