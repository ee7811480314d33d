// Reads a function's input, or a legacy Composition's spec, once.

import type { FieldPath } from "../../manifests/diagnostic.ts";
import { asText } from "../../model/json.ts";
import { quoted } from "../go/fault.ts";
import { MOST_COMPOSED, type Result } from "../step.ts";
import { isValueObject, type ValueObject } from "../value.ts";
import { checkConnectionDetail, checkSecretReference } from "./connection-details.ts";
import { didYouMean, Fields, type Form } from "./fields.ts";
import {
  ENVIRONMENT_ROUTES,
  LEGACY_ENVIRONMENT_ROUTES,
  PATCH_FIELDS,
  type Patch,
  RESOURCE_ROUTES,
  readPatch,
} from "./read-patch.ts";
import { defaultCheck, type ReadinessCheck, readReadinessCheck } from "./readiness.ts";

export interface Template {
  readonly name: string;
  readonly at: FieldPath;
  /** Undefined to patch what an earlier step has made. */
  readonly base: ValueObject | undefined;
  /** With the patch sets in place. */
  readonly patches: readonly Patch[];
  readonly readinessChecks: readonly ReadinessCheck[];
}

export interface Templates {
  readonly environmentPatches: readonly Patch[];
  readonly resources: readonly Template[];
  /** If any is `invalid`, the rest must not be run. */
  readonly results: readonly Result[];
}

type PatchSets = ReadonlyMap<string, readonly Patch[]>;

/** For one resource. Patch sets can multiply a short file. */
const MOST_PATCHES = 2000;

function readResourcePatch(fields: Fields, otherTypes: readonly string[]): Patch[] {
  const patch = readPatch(fields, RESOURCE_ROUTES, otherTypes);
  if (fields.form === "legacy" && patch?.to === "environment" && patch.sources.some(([key]) => key === "status"))
    fields.warn(
      "type",
      "in the Resources mode this patch reads the resource as it is rendered, which has no status. Patch to the composite resource instead.",
    );
  return patch ? [patch] : [];
}

function readPatchSets(input: Fields): PatchSets {
  const sets = new Map<string, Patch[]>();
  for (const set of input.list("patchSets")) {
    const name = set.only(["name", "patches"]).requireFilled("name").text("name") ?? "";
    if (sets.has(name)) set.warn("name", `replaces an earlier patch set named ${quoted(name)}`);
    const patches = set.list("patches").flatMap((patch) => {
      if (patch.get("type") === "PatchSet") return patch.invalid("type", "a patch set cannot include another") ?? [];
      return readResourcePatch(patch.only(["type", ...PATCH_FIELDS]), []);
    });
    sets.set(name, patches);
  }
  return sets;
}

function readEntry(patch: Fields, sets: PatchSets): readonly Patch[] {
  patch.only(["type", "patchSetName", ...PATCH_FIELDS]);
  if (patch.get("type") !== "PatchSet") {
    patch.ignores(["patchSetName"], "the type is not PatchSet");
    return readResourcePatch(patch, ["PatchSet"]);
  }
  patch.ignores(PATCH_FIELDS, "the type is PatchSet");
  const name = patch.require("patchSetName").text("patchSetName");
  if (name === undefined) return [];
  if (!sets.has(name))
    patch.invalid("patchSetName", `there is no patch set named ${quoted(name)}.${didYouMean(name, sets.keys())}`);
  return sets.get(name) ?? [];
}

function readPatches(resource: Fields, sets: PatchSets): Patch[] {
  const entries = resource.list("patches").map((patch) => readEntry(patch, sets));
  if (entries.reduce((count, entry) => count + entry.length, 0) <= MOST_PATCHES) return entries.flat();
  resource.invalid("patches", `has more than the limit of ${MOST_PATCHES} patches, counting those of its patch sets`);
  return [];
}

function readBase(resource: Fields): ValueObject | undefined {
  if (resource.form === "function") return resource.child("base")?.requireFilled("kind").object;
  const base = resource.require("base").child("base")?.requireFilled("apiVersion", "kind");
  const metadata = base?.get("metadata");
  if (!base || !isValueObject(metadata)) return base?.object;
  base.child("metadata")?.ignores(["name", "namespace"], "the Resources mode clears it. Set it with a patch.");
  const { name: _name, namespace: _namespace, ...kept } = metadata;
  return { ...base.object, metadata: kept };
}

function readTemplate(resource: Fields, index: number, sets: PatchSets): Template {
  resource.only(["name", "base", "patches", "connectionDetails", "readinessChecks"]);
  if (resource.form === "function") resource.requireFilled("name");
  const name = resource.text("name") || String(index);
  const base = readBase(resource);
  const patches = readPatches(resource, sets);
  for (const detail of resource.list("connectionDetails")) checkConnectionDetail(detail);
  const checks = resource.list("readinessChecks").map(readReadinessCheck);
  return {
    name,
    at: resource.at,
    base,
    patches,
    readinessChecks: checks.length > 0 ? checks : [defaultCheck(resource.at)],
  };
}

function checkNames(resources: readonly Fields[]): void {
  const seen = new Set<unknown>();
  const isFirstNamed = Boolean(resources[0]?.get("name"));
  for (const resource of resources) {
    const name = resource.get("name");
    if (resource.form === "legacy" && Boolean(name) !== isFirstNamed)
      resource.invalid("name", "either every resource must have a name, or none");
    if (name && seen.has(name)) {
      const message = `an earlier resource is named ${quoted(asText(name))} too`;
      if (resource.form === "legacy") resource.invalid("name", `${message}. Rename one.`);
      else if (resource.has("base")) resource.warn("name", `${message}, and this one replaces it`);
    }
    seen.add(name);
  }
}

function readEnvironmentPatches(input: Fields): Patch[] {
  const environment = input.child("environment");
  if (input.form === "function") environment?.only(["patches"]);
  const routes = input.form === "function" ? ENVIRONMENT_ROUTES : LEGACY_ENVIRONMENT_ROUTES;
  const patches = environment?.list("patches") ?? [];
  return patches.flatMap((patch) => readPatch(patch.only(["type", ...PATCH_FIELDS]), routes) ?? []);
}

function read(input: Fields): Templates {
  // The other fields of a legacy spec are not about patches.
  if (input.form === "function") {
    input.only([
      "apiVersion",
      "kind",
      "metadata",
      "patchSets",
      "environment",
      "resources",
      "writeConnectionSecretToRef",
    ]);
    const secret = input.child("writeConnectionSecretToRef");
    if (secret) checkSecretReference(secret);
  }
  const sets = readPatchSets(input);
  const environmentPatches = readEnvironmentPatches(input);
  if (input.form === "legacy" || environmentPatches.length === 0) input.requireFilled("resources");
  const listed = input.list("resources");
  if (listed.length > MOST_COMPOSED) {
    input.invalid("resources", `has more than the limit of ${MOST_COMPOSED} resources`);
    return { environmentPatches, resources: [], results: input.results };
  }
  checkNames(listed);
  const resources = listed.map((resource, index) => readTemplate(resource, index, sets));
  return { environmentPatches, resources, results: input.results };
}

const cache = new WeakMap<ValueObject, Map<string, Templates>>();

export function readTemplates(input: ValueObject, at: FieldPath, form: Form): Templates {
  // A YAML alias can put one object in several places.
  const key = JSON.stringify([form, at]);
  const byPath = cache.get(input) ?? new Map<string, Templates>();
  const templates = byPath.get(key) ?? read(new Fields(input, at, form, []));
  cache.set(input, byPath.set(key, templates));
  return templates;
}
