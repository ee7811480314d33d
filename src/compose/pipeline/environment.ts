// Builds the environment: function-environment-configs, and the `spec.environment` of Crossplane 1.

import type { FieldPath } from "../../manifests/diagnostic.ts";
import { setValue } from "../patches/field-path.ts";
import { ENVIRONMENT_KEY, type Result, type StepRequest, type StepResponse } from "../step.ts";
import { isValueList, isValueObject, merged, type Value, type ValueObject } from "../value.ts";
import type { EnvironmentSpec } from "./environment-schema.ts";
import type { ObjectIndex } from "./objects.ts";
import { configsNamed, configsSelected, located, type Selection, SelectionFault } from "./select-configs.ts";

const TYPE = { apiVersion: "internal.crossplane.io/v1alpha1", kind: "Environment" };

/** The data of each EnvironmentConfig, in order. Undefined if nothing was looked for. */
function dataOf(spec: EnvironmentSpec, at: FieldPath, selection: Selection): (Value | undefined)[] | undefined {
  const lists = (spec.environmentConfigs ?? []).map(({ type, ref, selector = {}, toFieldPath }, index) => {
    const here = [...at, "environmentConfigs", index];
    const configs =
      ref && type !== "Selector"
        ? configsNamed(ref.name, [...here, "ref", "name"], selection)
        : configsSelected(selector, [...here, "selector"], selection);
    return configs?.map(({ data = null }) =>
      toFieldPath ? located([...here, "toFieldPath"], () => setValue({}, toFieldPath, data)) : data,
    );
  });
  return lists.some((list) => list) ? lists.flatMap((list) => list ?? []) : undefined;
}

function respond(request: StepRequest, build: () => ValueObject | readonly Result[]): StepResponse {
  const { desired, context } = request;
  try {
    const built = build();
    if (Array.isArray(built)) return { desired, context, results: built };
    return { desired, context: { ...context, [ENVIRONMENT_KEY]: built as ValueObject }, results: [] };
  } catch (error) {
    if (!(error instanceof SelectionFault)) throw error;
    return { desired, context, results: [error.result] };
  }
}

function selectionFor(spec: EnvironmentSpec, request: StepRequest, objects: ObjectIndex, isLegacy: boolean): Selection {
  const isOptional = spec.policy?.resolution === "Optional";
  return { objects, composite: request.observed.composite, isLegacy, isOptional };
}

export function environmentConfigs(spec: EnvironmentSpec, request: StepRequest, objects: ObjectIndex): StepResponse {
  const at = [...request.at, "spec"];
  return respond(request, () => {
    const data = dataOf(spec, at, selectionFor(spec, request, objects, false));
    const message = "is not used, since the step names no EnvironmentConfig. The real function ignores it too.";
    if (!data) return spec.defaultData ? [{ severity: "warning", message, at: [...at, "defaultData"] }] : [];
    const earlier = request.context[ENVIRONMENT_KEY];
    const environment = [earlier, ...data].reduce(merged, spec.defaultData ?? {});
    return environment.apiVersion || environment.kind ? environment : { ...environment, ...TYPE };
  });
}

/** Crossplane 1 records its choice in the composite resource, and keeps to it unless the policy says `Always`. */
function recordedNames(spec: EnvironmentSpec, composite: ValueObject): string[] {
  const refs = isValueObject(composite.spec) ? composite.spec.environmentConfigRefs : undefined;
  if (!isValueList(refs) || (spec.policy?.resolve === "Always" && spec.environmentConfigs?.length)) return [];
  return refs.flatMap((ref) => (isValueObject(ref) && typeof ref.name === "string" ? [ref.name] : []));
}

export function legacyEnvironment(spec: EnvironmentSpec, request: StepRequest, objects: ObjectIndex): StepResponse {
  const { at } = request;
  const selection = selectionFor(spec, request, objects, true);
  const named = (name: string, from: FieldPath): (Value | undefined)[] =>
    configsNamed(name, from, selection).map(({ data }) => data);
  const chosen = (): (Value | undefined)[] => [
    ...(spec.environmentRefs ?? []).flatMap(({ name }, index) => named(name, [...at, "environmentRefs", index])),
    ...(dataOf(spec, at, selection) ?? []),
  ];
  return respond(request, () => {
    const recorded = recordedNames(spec, selection.composite);
    const data = recorded.length > 0 ? recorded.flatMap((name) => named(name, at)) : chosen();
    return { ...data.reduce(merged, spec.defaultData ?? {}), ...TYPE };
  });
}
