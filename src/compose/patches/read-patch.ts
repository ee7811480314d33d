import type { FieldPath } from "../../manifests/diagnostic.ts";
import { asText } from "../../model/json.ts";
import { isSlice } from "../go/value.ts";
import { HIGHEST_INDEX } from "./field-path.ts";
import type { Fields } from "./fields.ts";
import type { MergeOptions } from "./merge.ts";
import { readTransform } from "./transforms/read.ts";
import { format, type Transform } from "./transforms/transform.ts";

export type PatchedObject = "composite" | "composed" | "environment";
type Route = readonly [from: PatchedObject, to: PatchedObject];

export interface Patch {
  readonly at: FieldPath;
  readonly from: PatchedObject;
  readonly to: PatchedObject;
  /** One field, or the variables of a Combine patch. */
  readonly sources: readonly FieldPath[];
  /** If so, the first transform takes the list of the variables. */
  readonly isCombine: boolean;
  readonly transforms: readonly Transform[];
  readonly target: FieldPath;
  readonly hasWildcards: boolean;
  readonly isRequired: boolean;
  /** Undefined to replace the target. */
  readonly merge: MergeOptions | undefined;
}

export type Routes = Readonly<Record<string, Route>>;

export const RESOURCE_ROUTES: Routes = {
  FromCompositeFieldPath: ["composite", "composed"],
  CombineFromComposite: ["composite", "composed"],
  ToCompositeFieldPath: ["composed", "composite"],
  CombineToComposite: ["composed", "composite"],
  FromEnvironmentFieldPath: ["environment", "composed"],
  CombineFromEnvironment: ["environment", "composed"],
  ToEnvironmentFieldPath: ["composed", "environment"],
  CombineToEnvironment: ["composed", "environment"],
};

export const LEGACY_ENVIRONMENT_ROUTES: Routes = {
  FromCompositeFieldPath: ["composite", "environment"],
  CombineFromComposite: ["composite", "environment"],
  ToCompositeFieldPath: ["environment", "composite"],
  CombineToComposite: ["environment", "composite"],
};

export const ENVIRONMENT_ROUTES: Routes = {
  ...LEGACY_ENVIRONMENT_ROUTES,
  ToEnvironmentFieldPath: ["composite", "environment"],
  FromEnvironmentFieldPath: ["environment", "composite"],
};

const TO_FIELD_PATH_POLICIES: Readonly<Record<string, MergeOptions | undefined>> = {
  Replace: undefined,
  MergeObjects: { keepMapValues: true, appendSlice: false },
  MergeObjectsAppendArrays: { keepMapValues: true, appendSlice: true },
  ForceMergeObjects: { keepMapValues: false, appendSlice: false },
  ForceMergeObjectsAppendArrays: { keepMapValues: false, appendSlice: true },
  // Deprecated names.
  MergeObject: { keepMapValues: true, appendSlice: false },
  AppendArray: { keepMapValues: false, appendSlice: true },
};

export const PATCH_FIELDS = ["fromFieldPath", "combine", "toFieldPath", "transforms", "policy"];

function readMerge(policy: Fields, isCombine: boolean): MergeOptions | undefined {
  if (policy.form === "function") {
    policy.only(["fromFieldPath", "toFieldPath"], {
      mergeOptions: 'Use toFieldPath, as in "toFieldPath: MergeObjects".',
    });
    return TO_FIELD_PATH_POLICIES[policy.choice("toFieldPath", Object.keys(TO_FIELD_PATH_POLICIES)) ?? "Replace"];
  }
  policy.only(["fromFieldPath", "mergeOptions"], { toFieldPath: "Use mergeOptions in the Resources mode." });
  const options = policy.child("mergeOptions")?.only(["keepMapValues", "appendSlice"]);
  if (!options) return undefined;
  const keepMapValues = options.boolean("keepMapValues") ?? false;
  const appendSlice = options.boolean("appendSlice") ?? false;
  if (isCombine) return policy.warn("mergeOptions", "is ignored, since a Combine patch replaces its target");
  return { keepMapValues, appendSlice };
}

function readSource(fields: Fields): FieldPath {
  const path = fields.requireFilled("fromFieldPath").path("fromFieldPath") ?? [];
  if (path.includes("*"))
    fields.warn("fromFieldPath", "a wildcard works only in toFieldPath. Here it names the key *.");
  return path;
}

function readCombine(patch: Fields): { sources: FieldPath[]; transform: Transform } | undefined {
  const combine = patch.require("combine").child("combine")?.only(["variables", "strategy", "string"]);
  if (!combine) return undefined;
  combine.requireFilled("variables").require("strategy", "string").choice("strategy", ["string"]);
  const sources = combine.list("variables").map((variable) => readSource(variable.only(["fromFieldPath"])));
  const template = combine.child("string")?.only(["fmt"], { type: "Remove it." }).require("fmt").text("fmt") ?? "";
  const transform: Transform = {
    at: combine.at,
    keepsText: true,
    apply: (input, warn) => format(template, isSlice(input) ? input : [input], warn),
  };
  return { sources, transform };
}

export function readPatch(fields: Fields, routes: Routes, otherTypes: readonly string[] = []): Patch | undefined {
  const type = fields.choice("type", [...Object.keys(routes), ...otherTypes], "FromCompositeFieldPath");
  const route = type === undefined ? undefined : routes[type];
  if (type === undefined || route === undefined) return undefined;
  const isCombine = type.startsWith("Combine");
  fields.ignores([isCombine ? "fromFieldPath" : "combine"], `the type is ${type}`);
  const combine = isCombine ? readCombine(fields.requireFilled("toFieldPath")) : undefined;
  const sources = isCombine ? (combine?.sources ?? []) : [readSource(fields)];

  const targetKey = isCombine || fields.has("toFieldPath") ? "toFieldPath" : "fromFieldPath";
  const target = (targetKey === "toFieldPath" ? fields.path(targetKey) : sources[0]) ?? [];
  if (!isCombine && fields.get("toFieldPath") === "") fields.warn("toFieldPath", "is empty, so the patch sets nothing");
  if (target.some((key) => typeof key === "number" && key > HIGHEST_INDEX))
    fields.invalid(targetKey, `has an index above Crossplane's limit of ${HIGHEST_INDEX}`);
  const hasWildcards = asText(fields.get(targetKey)).includes("[*]");
  if (isCombine && hasWildcards)
    fields.warn(targetKey, "a Combine patch does not expand wildcards. It sets the key *.");

  const policy = fields.child("policy");
  const transforms = fields.list("transforms").flatMap((transform) => readTransform(transform) ?? []);
  return {
    at: fields.at,
    from: route[0],
    to: route[1],
    sources,
    isCombine,
    transforms: combine ? [combine.transform, ...transforms] : transforms,
    target,
    hasWildcards: hasWildcards && !isCombine,
    isRequired: policy?.choice("fromFieldPath", ["Optional", "Required"]) === "Required",
    merge: policy && readMerge(policy, isCombine),
  };
}
