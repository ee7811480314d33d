// Diff compares inputs with inputs, and reads nothing. A refresh is what brings drift into the old ones.

import { compareState } from "../../kinds/cloudcontrol/compare/compare-state.ts";
import { declaredPaths } from "../../kinds/cloudcontrol/compare/owned-paths.ts";
import { isProtection } from "../../kinds/cloudcontrol/compare/removals.ts";
import { recordOfCreate } from "../../kinds/cloudcontrol/compare/write-only-record.ts";
import { canCoexist } from "../../kinds/cloudcontrol/identity.ts";
import type { Shape } from "../../kinds/cloudcontrol/schema/shape.ts";
import type { TypeSchema } from "../../kinds/cloudcontrol/schema/type-schema.ts";
import { fieldOf, isList, isMap } from "../../kinds/cloudcontrol/schema/values.ts";
import { type Json, type JsonObject, sameJson } from "../../model/json.ts";
import { isKnown, knownLater, valueAt } from "../../model/values.ts";
import type { Diff, DiffKind } from "../contract.ts";
import {
  cloudFormationNameIn,
  formatPath,
  namePropertyOf,
  type Path,
  pathToPulumi,
  pulumiNameIn,
} from "../names/index.ts";
import { holdsSecret } from "../names/plain.ts";
import type { PropertyMap } from "../values.ts";
import { type Subject, specFor } from "./declaration.ts";
import { type Forecast, forecastOf } from "./forecast.ts";
import { ignoredPathsOf, isIgnored } from "./ignored.ts";
import type { Prior } from "./prior.ts";
import { concealedStateOf, SECRET_PLACEHOLDER, stateOf } from "./values.ts";

interface Edit {
  readonly path: Path;
  readonly kind: "add" | "delete" | "update";
  readonly isCreateOnly: boolean;
  readonly removesProtection: boolean;
}

export interface Comparison {
  readonly diff: Diff;
  readonly forecast: Forecast;
  /** The top-level properties in the diff, in CloudFormation's names. */
  readonly edited: readonly string[];
  /** The protections that the program no longer declares, and that no update switches off. */
  readonly keptProtections: readonly string[];
}

/** `isSecret` ends a path at a secret, whose keys are part of it. */
function editsOf(
  shape: Shape,
  path: Path,
  old: Json | undefined,
  next: Json | undefined,
  isSecret: (path: Path) => boolean,
): Edit[] {
  if (sameJson(old, next)) return [];
  if (isMap(old) && isMap(next) && !isSecret(path)) {
    return Object.keys({ ...old, ...next }).flatMap((name) =>
      editsOf(shape.property(name), [...path, name], fieldOf(old, name), fieldOf(next, name), isSecret),
    );
  }
  if (isList(old) && isList(next) && !isSecret(path)) {
    const longer = old.length > next.length ? old : next;
    return longer.flatMap((_, at) => editsOf(shape.items, [...path, at], old[at], next[at], isSecret));
  }
  const isCreateOnly = [old, next].some((value) => shape.holds(value, (inner) => inner.is("createOnly")));
  const kind = old === undefined ? "add" : next === undefined ? "delete" : "update";
  const removesProtection = kind === "delete" && old !== false && shape.holds(old, isProtection);
  return [{ path, kind, isCreateOnly, removesProtection }];
}

/** By the kind's own comparison, such as of tags in another order, or a policy in another notation. */
async function areEquivalent(schema: TypeSchema, one: JsonObject, other: JsonObject): Promise<boolean> {
  const satisfies = async (live: JsonObject, desired: JsonObject): Promise<boolean> => {
    const { hashes = {}, leafHashes } = recordOfCreate(schema, schema.coerce(live), "");
    const [owned, readings] = [declaredPaths(schema, live), await schema.readingsOf(desired)];
    const input = { schema, desired, live, owned, readings, hashes, leafHashes, salt: "", isComplete: true };
    return compareState(input).changes.length === 0;
  };
  return isKnown([one, other]) && (await satisfies(one, other)) && (await satisfies(other, one));
}

/** The edits of one top-level property that count, and for each whether it needs a new resource. */
function judged(edits: readonly Edit[], name: string, prior: Prior, forecast: Forecast): (readonly [Edit, boolean])[] {
  const { changed, replacing, undecided } = forecast;
  if (replacing.has(name)) {
    const isPinned = edits.some(({ isCreateOnly }) => isCreateOnly);
    return edits.map((edit) => [edit, edit.isCreateOnly || !isPinned]);
  }
  if (undecided.has(name)) return edits.map((edit) => [edit, edit.isCreateOnly]);
  // What an import read and the program leaves out is not a difference.
  if (prior.isAsImported)
    return changed.has(name) ? edits.filter(({ kind }) => kind !== "delete").map((edit) => [edit, false]) : [];
  // The SDKs replace a resource for any difference in a create-only property, so one that the resource already has is
  // left out. Removing one replaces it, as in Pulumi's provider.
  return edits.flatMap((edit): (readonly [Edit, boolean])[] => {
    if (edit.isCreateOnly && edit.kind === "delete" && typeof edit.path.at(-1) === "string") return [[edit, true]];
    return !edit.isCreateOnly || changed.has(name) ? [[edit, false]] : [];
  });
}

/** A replacement gets a new automatic name, though the inputs still have the old one. */
function mustDeleteFirst(subject: Subject, prior: Prior, wanted: JsonObject): boolean {
  const { session, call, schema } = subject;
  const property = session.instances.autoNamed.has(call.urn) ? namePropertyOf(schema)?.name : undefined;
  const name = property && cloudFormationNameIn(schema.root, property);
  const successor = name ? { ...wanted, [name]: knownLater() } : wanted;
  return !canCoexist(
    schema,
    specFor(subject, { ...stateOf(schema, prior.outputs), ...prior.state }),
    specFor(subject, successor),
  );
}

export async function compareInputs(
  subject: Subject,
  prior: Prior,
  news: PropertyMap,
  ignoreChanges: readonly string[],
): Promise<Comparison> {
  const { schema } = subject;
  const wanted = stateOf(schema, news);
  const forecast = await forecastOf(subject, prior, wanted, ignoreChanges);
  const ignored = ignoredPathsOf(schema, ignoreChanges);
  const concealed = [prior.inputs, news].map((inputs) => concealedStateOf(schema, inputs));
  const isSecret = (path: Path): boolean => concealed.some((state) => valueAt(state, path) === SECRET_PLACEHOLDER);
  const detailedDiff: Record<string, DiffKind> = {};
  const edited = new Set<string>();
  const keptProtections: string[] = [];

  for (const name of Object.keys({ ...prior.state, ...wanted })) {
    const [shape, key, old, next] = [
      schema.root.property(name),
      pulumiNameIn(schema.root, name),
      prior.state[name],
      wanted[name],
    ];
    const edits = editsOf(shape, [name], old, next, isSecret).filter(({ path }) => !isIgnored(ignored, path));
    const isSame =
      edits.length === 0 ||
      (old !== undefined && next !== undefined && (await areEquivalent(schema, { [name]: old }, { [name]: next })));
    for (const [{ path, kind, removesProtection }, replaces] of isSame ? [] : judged(edits, name, prior, forecast)) {
      const property = formatPath(pathToPulumi(schema, path));
      detailedDiff[property] = replaces ? `${kind}-replace` : kind;
      // A list's member goes whole, with the protections in it.
      if (removesProtection && typeof path.at(-1) === "string") keptProtections.push(property);
      edited.add(name);
    }
    // An update that writes nothing then makes the output secret too.
    const hasBecomeSecret = isSame && !prior.isAsImported && holdsSecret(news[key]) && !holdsSecret(prior.inputs[key]);
    if (hasBecomeSecret && !shape.holds(next, (inner) => inner.is("createOnly")))
      detailedDiff[formatPath([key])] = "update";
  }
  const hasChanges = Object.keys(detailedDiff).length > 0;
  // It also applies when the option `replaceOnChanges` turns an update into a replacement.
  const deleteBeforeReplace = hasChanges && mustDeleteFirst(subject, prior, wanted);
  return { diff: { hasChanges, detailedDiff, deleteBeforeReplace }, forecast, edited: [...edited], keptProtections };
}
