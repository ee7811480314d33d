// The format of `generated/`, which `scripts/provider/write-catalogue.ts` writes. It is text, so that it is small, reads
// well in a diff and costs the compiler nothing.
//
// A line that is not indented begins a kind. Each line below it is a field, indented by one space for each level:
//
//   Role plural=roles type=aws_iam_role
//    inline_policy block fio set
//     name string fio
//
// A field's words are its Terraform name, its type, and where it occurs: in `f`orProvider, in `i`nitProvider or among the
// `o`utputs. The words after those are flags and settings, which `parseField` names. A version is `v1beta1`, or
// `m/v1beta1` in the namespaced group.

import type { ReferenceTarget } from "../../../manifests/dialect.ts";
import { camelCase } from "../compare/fields.ts";

/** By service. `kinds` has a word for each kind: its name, and its versions unless they are the usual two. */
export type ServiceIndex = Readonly<
  Record<string, { readonly kinds: string; load(): Promise<{ readonly TABLE: string }> }>
>;

export const USUAL_VERSIONS = "v1beta1,m/v1beta1";

/** `[]` is a list, and `{}` is a map. */
export type ValueType =
  `${"string" | "number" | "secret"}${"" | "[]" | "{}"}` | "bool" | "bool{}" | "string{}[]" | "block";

export type FieldReference = ReferenceTarget & Required<Pick<ReferenceTarget, "output" | "via">>;

/** A field as one version has it. */
export interface TableField {
  /** The provider's name. */
  readonly key: string;
  /** The manifest's name. For a secret, this lacks the suffix `SecretRef`. */
  readonly name: string;
  readonly type: ValueType;
  readonly isParameter: boolean;
  readonly isInitial: boolean;
  readonly isOutput: boolean;
  readonly isRequired: boolean;
  readonly isSecret: boolean;
  /** True if it is Crossplane's own, and stands for no attribute of the provider. */
  readonly isLocal: boolean;
  /** True if the pinned provider has no such argument. */
  readonly isLacking: boolean;
  /** True if later versions have another name for it. This version may have that name too. */
  readonly isRenamed: boolean;
  readonly isSet: boolean;
  readonly isSingleton: boolean;
  readonly isMapping: boolean;
  readonly reference: FieldReference | undefined;
  readonly fields: readonly TableField[];
}

export interface TableKind {
  readonly plural: string;
  /** Undefined for a kind that is no resource of the provider. */
  readonly typeName: string | undefined;
  readonly isLacking: boolean;
  /** The provider's sensitive attributes, at the top level. */
  readonly sensitive: readonly string[];
  fieldsIn(version: string): readonly TableField[];
}

interface Line {
  readonly words: readonly string[];
  readonly below: Line[];
}

/** The output that the back end adds to those of Crossplane. */
export const EXTERNAL_NAME_OUTPUT = "externalName";

/** A flag has the empty text for its value. */
function settingsOf(words: readonly string[]): Partial<Record<string, string>> {
  return Object.fromEntries(words.map((word) => [...word.split("="), ""]));
}

function parseField(
  { words: [key = "", type = "", places = "", ...rest], below }: Line,
  version: string,
): TableField[] {
  const settings = settingsOf(rest);
  const { name = camelCase(key), in: versions, mapping, to, output = EXTERNAL_NAME_OUTPUT, prefix } = settings;
  if (versions?.split(",").includes(version) === false) return [];
  const isList = type.endsWith("[]");
  const { ref = name + (isList ? "Refs" : "Ref"), selector = `${name}Selector` } = settings;
  return [
    {
      key,
      name,
      type: type as ValueType,
      isParameter: places.includes("f"),
      isInitial: places.includes("i"),
      isOutput: places.includes("o"),
      isRequired: "required" in settings,
      isSecret: type.startsWith("secret"),
      isLocal: "local" in settings,
      isLacking: "lacking" in settings,
      isRenamed: "renamed" in settings,
      isSet: "set" in settings,
      isSingleton: "single" in settings || mapping !== undefined,
      isMapping: mapping?.split(",").includes(version) ?? false,
      reference: to === undefined ? undefined : { kind: to, output, prefix, via: { ref, selector, isList } },
      fields: below.flatMap((line) => parseField(line, version)),
    },
  ];
}

/** Reads just one kind of a service's table. */
export function parseKind(table: string, kind: string): TableKind {
  const [text] = new RegExp(`^${kind} .*(\\n .*)*`, "m").exec(table) ?? [];
  if (text === undefined) throw new Error(`The table of kinds is out of date for ${kind}. Run npm run catalogue.`);
  const open: Line[] = [];
  for (const row of text.split("\n")) {
    const [depth, line] = [row.search(/\S/), { words: row.trim().split(" "), below: [] }];
    open[depth - 1]?.below.push(line);
    open[depth] = line;
  }
  const { words = [], below = [] } = open[0] ?? {};
  const { plural = "", type, lacking, sensitive } = settingsOf(words.slice(1));
  return {
    plural,
    typeName: type,
    isLacking: lacking !== undefined,
    sensitive: sensitive?.split(",") ?? [],
    fieldsIn: (version) => below.flatMap((line) => parseField(line, version)),
  };
}

export function apiVersionOf(service: string, version: string): string {
  return `${service}.aws.${version.startsWith("m/") ? "m." : ""}upbound.io/${version.replace("m/", "")}`;
}

export function versionOf(apiVersion: string): string {
  return apiVersion.replace(/.*\//, apiVersion.includes(".m.") ? "m/" : "");
}

/** The name that a manifest has for it. */
export const writtenName = ({ name, isSecret }: TableField): string => (isSecret ? `${name}SecretRef` : name);
