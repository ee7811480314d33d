import { EXCLUSIVE } from "../../../manifests/annotations.ts";
import type { PlanRequest } from "../../../model/kind.ts";
import { describeChoices } from "../../../model/outputs.ts";
import type { Problem } from "../../../model/step.ts";
import { declaredPaths } from "../compare/owned-paths.ts";
import { pathsTo, propertyPath } from "../schema/paths.ts";
import type { Shape } from "../schema/shape.ts";
import type { TypeSchema } from "../schema/type-schema.ts";
import type { ResourceSpec } from "../spec.ts";
import { overridesOf } from "../types/registry.ts";

// Checks the paths of `evenkeel.dev/exclusive` against a type's schema.

const isListShape = ({ types }: Shape): boolean => types.has("array");

/** An object whose keys are the user's own. A policy or another JSON document has no schema either, but is one value. */
function isMapShape(shape: Shape): boolean {
  if (!shape.types.has("object") || shape.propertyNames.length > 0) return false;
  const hasEntries = shape.keyword("patternProperties") !== undefined || shape.keyword("additionalProperties");
  return (
    shape.holdsTags ||
    Boolean(hasEntries) ||
    !(shape.types.has("string") || /Policy|Policies|Document/.test(shape.name))
  );
}

function whyFixed(shape: Shape, { handlers }: TypeSchema): string | undefined {
  if (shape.is("readOnly")) return "is read-only";
  if (shape.is("writeOnly")) return "is write-only, so reads do not show its members";
  return shape.is("createOnly") || handlers?.has("update") === false ? "cannot change after creation" : undefined;
}

/** The properties of an object that can be exclusive. */
function choicesIn(shape: Shape, path: string, schema: TypeSchema): string[] {
  return shape.propertyNames.flatMap((name) => {
    const property = shape.property(name);
    return (isListShape(property) || isMapShape(property)) && !whyFixed(property, schema)
      ? propertyPath(path, name)
      : [];
  });
}

function nameIn(segment: string): string {
  return segment.startsWith('["') ? JSON.parse(segment.slice(1, -1)) : segment.replace(/^\./, "");
}

function problemWith(path: string, schema: TypeSchema, declared: ReadonlySet<string>): Problem | undefined {
  let [shape, at, siblings] = [schema.root, "", [] as string[]];
  for (const prefix of pathsTo(path)) {
    const name = nameIn(prefix.slice(at.length));
    if (isListShape(shape) || isMapShape(shape)) {
      if (!declared.has(prefix)) {
        const members = [...declared].filter((one) => pathsTo(one).at(-2) === at);
        const choices = describeChoices(prefix, [at, ...members]);
        return { cause: `goes through ${prefix}, which desiredState does not declare`, remedy: choices };
      }
    } else {
      siblings = choicesIn(shape, at, schema);
      if (!shape.propertyNames.includes(name) || propertyPath(at, name) !== prefix) {
        const parents = prefix === path ? siblings : shape.propertyNames.map((one) => propertyPath(at, one));
        return { cause: `is not a property of ${schema.typeName}`, remedy: describeChoices(prefix, parents) };
      }
    }
    [shape, at] = [isListShape(shape) ? shape.items : shape.property(name), prefix];
  }
  if (!isListShape(shape) && !isMapShape(shape)) {
    const inside = choicesIn(shape, at, schema);
    return { cause: "is not a list or a map", remedy: describeChoices(path, inside.length > 0 ? inside : siblings) };
  }
  const cause = whyFixed(shape, schema) ?? overridesOf(schema.typeName).neverExclusive?.[path];
  return cause === undefined ? undefined : { cause, remedy: "Take it out." };
}

export function exclusivePathProblems(
  { spec, exclusive, source }: PlanRequest<ResourceSpec, unknown>,
  schema: TypeSchema,
): Problem[] {
  if (!exclusive || spec.unfinished) return [];
  const declared = new Set(declaredPaths(schema, spec.state).flatMap(pathsTo));
  return exclusive.paths.flatMap((path) => {
    const problem = problemWith(path, schema, declared);
    return problem ? { ...problem, cause: `${source()}: ${path}, in ${EXCLUSIVE}, ${problem.cause}` } : [];
  });
}
