// Joins a kind's Go types, in all of its versions, with the provider's schema. `src/kinds/provider/catalogue/table.ts` reads the lines.

import { CONVERSIONS } from "../../../src/kinds/provider/catalogue/conversions.ts";
import type { ValueType } from "../../../src/kinds/provider/catalogue/table.ts";
import { camelCase } from "../../../src/kinds/provider/compare/fields.ts";
import { append } from "../../../src/model/collections.ts";
import type { Attribute, ObjectType, Type } from "../../../src/tfplugin/schema.ts";
import { type OutputFinder, referenceWords } from "./references.ts";
import type { GoField, UpstreamKind, UpstreamVersion } from "./upstream.ts";

/** `forProvider`, `initProvider` and `atProvider`. */
const PLACES = ["f", "i", "o"] as const;

/** One version's block: the names of its three structs, in the order of `PLACES`. */
interface Block {
  readonly version: UpstreamVersion;
  readonly structs: readonly (string | undefined)[];
}

interface Context {
  readonly service: string;
  readonly kind: string;
  readonly outputOf: OutputFinder;
  readonly depth: number;
}

/** One field of one version. */
interface Variant extends Block {
  readonly words: readonly string[];
  readonly isMapping: boolean;
  readonly inner: ObjectType | undefined;
}

const GO_TYPES: readonly (readonly [RegExp, ValueType])[] = [
  [/^\*string$/, "string"],
  [/^\*float64$/, "number"],
  [/^\*bool$/, "bool"],
  [/^\[\]\*string$/, "string[]"],
  [/^\[\]\*float64$/, "number[]"],
  [/^map\[string\]\*string$/, "string{}"],
  [/^map\[string\]\*float64$/, "number{}"],
  [/^map\[string\]\*bool$/, "bool{}"],
  [/^\[\]map\[string\]\*string$/, "string{}[]"],
  [/^\*?v\d\.(Local)?SecretKeySelector$/, "secret"],
  [/^\*?\[\]v\d\.(Local)?SecretKeySelector$/, "secret[]"],
  [/^\*?v\d\.(Local)?SecretReference$/, "secret{}"],
  [/^(\*|\[\])\w+(Parameters|Observation)(_\d+)?$/, "block"],
];

/** They are described with the field that they stand beside. */
const isReference = ({ goType }: GoField): boolean => /v\d\.(Namespaced)?(Reference|Selector)$/.test(goType);
const normalized = (name: string): string => name.replaceAll("_", "").toLowerCase();

function valueTypeOf({ goType, name }: GoField): ValueType {
  const [, type] = GO_TYPES.find(([pattern]) => pattern.test(goType)) ?? [];
  if (type === undefined) throw new Error(`${name} has the unknown type ${goType}`);
  return type;
}

/** The table's type for one of the provider's. Its blocks are all lists or sets. */
function shapeOf(type: Type): string {
  if (!("element" in type)) return type.kind;
  if (type.kind === "map") return `${shapeOf(type.element)}{}`;
  return type.element.kind === "object" ? "block" : `${shapeOf(type.element)}[]`;
}

function keyOf(field: GoField, name: string, type: ObjectType | undefined, renamed: string | undefined): string {
  if (renamed === undefined && field.key !== "-") return field.key;
  const wanted = renamed ?? name;
  const found = Object.keys(type?.attributes ?? {}).find((key) => normalized(key) === normalized(wanted));
  return found ?? wanted.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/** What the provider's schema adds to a field that it has. */
function providerWords({ type }: Attribute): string[] {
  if (!("element" in type)) return [];
  return [
    ...(type.kind === "set" ? ["set"] : []),
    ...(type.element.kind === "object" && type.maxItems === 1 ? ["single"] : []),
  ];
}

/** An old version may have a `Ref` whose target only the newest one names. */
function withMarkers(field: GoField, siblings: readonly GoField[], { version, structs }: Block): GoField {
  if (field.markers.includes("reference:type") || !siblings.some(({ name }) => name === `${field.name}Ref`))
    return field;
  const current = version.structs.get(structs[0] ?? "")?.find(({ name }) => name === field.name);
  return { ...field, markers: current?.markers ?? "" };
}

/** `type` is undefined inside a block that is converted. */
function variantsOf(
  { version, structs }: Block,
  newest: Block,
  type: ObjectType | undefined,
  context: Context,
): Variant[] {
  const { service, kind, outputOf, depth } = context;
  const lists = structs.map((name) => version.structs.get(name ?? "") ?? []);
  const all = lists.flat().filter((field) => !isReference(field));
  const firsts = all.filter((field, at) => all.findIndex(({ name }) => name === field.name) === at);
  return firsts.flatMap((field): Variant[] => {
    const members = lists.map((list) => list.find(({ name }) => name === field.name));
    const valueType = valueTypeOf(field);
    const isSecret = valueType.startsWith("secret");
    const name = isSecret ? field.name.replace(/SecretRef$/, "") : field.name;
    const renamed = depth === 0 ? version.renames[name] : undefined;
    const key = keyOf(field, name, type, renamed);
    const found = type?.attributes[key];
    const attribute = found && shapeOf(found.type) === valueType.replace("secret", "string") ? found : undefined;
    const isConverted = !attribute && CONVERSIONS[`${service}.${kind}`]?.[key] !== undefined;
    const isLocal = isConverted || (field.key === "-" && !isSecret);
    const isArgument = members[0] !== undefined || members[1] !== undefined;
    const isOutput =
      members[2] !== undefined && attribute !== undefined && !attribute.sensitive && !attribute.writeOnly;
    if (!isArgument && !isOutput) return [];
    const isLacking = isArgument && !isLocal && type !== undefined && (!attribute || attribute.readOnly);
    // A CRD requires no field that has a reference, nor most of those inside blocks.
    const isRequired = attribute?.required || (depth === 0 && version.required.includes(field.name));
    const siblings = lists[members.findIndex(Boolean)] ?? [];
    const words = [
      key,
      valueType,
      PLACES.filter((place, at) => (place === "o" ? isOutput : members[at])).join(""),
      ...(name === camelCase(key) ? [] : [`name=${name}`]),
      ...(renamed === undefined ? [] : ["renamed"]),
      ...(isLocal ? ["local"] : isLacking ? ["lacking"] : isArgument && isRequired ? ["required"] : []),
      ...(attribute ? providerWords(attribute) : []),
      ...referenceWords(withMarkers(field, siblings, newest), siblings, service, outputOf),
    ];
    const element = attribute && "element" in attribute.type ? attribute.type.element : undefined;
    return [
      {
        version,
        words,
        isMapping: valueType === "block" && field.goType.startsWith("*"),
        structs: valueType === "block" && !isLacking ? members.map((one) => one?.goType.replace(/^\W+/, "")) : [],
        inner: element?.kind === "object" ? element : undefined,
      },
    ];
  });
}

/** A field has one line for all the versions that agree on it. */
function linesOf(blocks: readonly Block[], type: ObjectType | undefined, context: Context): string[] {
  const groups = new Map<string, Variant[]>();
  for (const variant of blocks.flatMap((block) => variantsOf(block, blocks.at(-1) ?? block, type, context)))
    append(groups, variant.words.join(" "), variant);
  const labelsOf = (some: readonly Block[]): string => some.map(({ version }) => version.label).join();
  const depth = context.depth + 1;
  return [...groups]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([text, variants]) => {
      const mappings = variants.filter(({ isMapping }) => isMapping);
      const only = variants.length < blocks.length ? ` in=${labelsOf(variants)}` : "";
      const mapping = mappings.length > 0 ? ` mapping=${labelsOf(mappings)}` : "";
      return [
        " ".repeat(depth) + text + only + mapping,
        ...linesOf(variants, variants[0]?.inner, { ...context, depth }),
      ];
    });
}

/** The names of the structs of `forProvider`, `initProvider` and `atProvider`. Some have a number at their end. */
export function rootStructsOf(kind: string, { structs }: UpstreamVersion): (string | undefined)[] {
  const fields = [...(structs.get(`${kind}Spec`) ?? []), ...(structs.get(`${kind}Status`) ?? [])];
  return ["forProvider", "initProvider", "atProvider"].map(
    (block) => fields.find(({ name }) => name === block)?.goType,
  );
}

export function fieldLinesOf(
  { service, kind, versions }: UpstreamKind,
  type: ObjectType,
  outputOf: OutputFinder,
): string[] {
  const blocks = versions.map((version) => ({ version, structs: rootStructsOf(kind, version) }));
  return linesOf(blocks, type, { service, kind, outputOf, depth: 0 });
}
