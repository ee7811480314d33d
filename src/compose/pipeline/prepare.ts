// Turns a Composition into the list of functions to call, once for all its composite resources.

import * as z from "zod";
import type { FieldPath } from "../../manifests/diagnostic.ts";
import type { JsonObject } from "../../model/json.ts";
import { checkPatches, legacyResources, patchAndTransform } from "../patches/index.ts";
import { ENVIRONMENT_KEY, type Result, type StepRequest } from "../step.ts";
import { isValueObject, Unknown, type ValueObject } from "../value.ts";
import { autoReady, checkAutoReady } from "./auto-ready.ts";
import { parsed, readSteps, type Step } from "./composition.ts";
import type { SecretGuard } from "./credentials.ts";
import { environmentConfigs, legacyEnvironment } from "./environment.ts";
import { environmentInputSchema, legacyEnvironmentSchema } from "./environment-schema.ts";
import { builtInOf, explainMissingAddress } from "./functions.ts";
import type { ObjectIndex } from "./objects.ts";
import type { RemoteFunctions } from "./remote.ts";
import { type RemoteResponse, remoteStep } from "./remote-step.ts";

export interface PreparedStep {
  readonly input: ValueObject | undefined;
  /** Where the input is. */
  readonly at: FieldPath;
  /** Set if it is called over gRPC. */
  readonly remote?: Step;
  /** Undefined if a call has yet to be made. */
  run(request: StepRequest, guard: SecretGuard): RemoteResponse | undefined;
}

export interface Prepared {
  readonly steps: readonly PreparedStep[];
  /** The Secrets that its remote steps take credentials from. */
  readonly secrets: readonly JsonObject[];
  readonly results: readonly Result[];
}

const modeSchema = z.enum(["Resources", "Pipeline"]).nullish();

/** A remote step can leave the very keys of the environment unknown. To read it as empty would plan wrong values. */
function withKnownEnvironment(run: PreparedStep["run"]): PreparedStep["run"] {
  return (request, guard) => {
    const { desired, context, at } = request;
    if (!(context[ENVIRONMENT_KEY] instanceof Unknown)) return run(request, guard);
    const message =
      "The keys of the environment that an earlier step has made depend on a value that is not known yet.";
    return { desired, context, results: [{ severity: "fatal", message, at }] };
  };
}

function prepareStep(step: Step, objects: ObjectIndex, remote: RemoteFunctions, results: Result[]): PreparedStep {
  const { input, functionName, bootstrap } = step;
  const at = [...step.at, "input"];
  const address = remote.addressOf(functionName);
  if (address !== undefined) {
    const run: PreparedStep["run"] = (request, guard) =>
      remoteStep(step, request, { bootstrap, objects, guard, call: (message) => remote.answer(address, message) });
    return { input, at, run, remote: step };
  }
  const image = objects.packageOf(functionName);
  switch (builtInOf(step, image)) {
    case "patch-and-transform":
      if (!input) results.push({ severity: "invalid", message: "is required by function-patch-and-transform", at });
      else for (const result of checkPatches(input, at, "function")) results.push(result);
      return { input, at, run: withKnownEnvironment(patchAndTransform) };
    case "environment-configs": {
      const spec = parsed(environmentInputSchema, input ?? {}, at, results)?.spec ?? {};
      return { input, at, run: withKnownEnvironment((request) => environmentConfigs(spec, request, objects)) };
    }
    case "auto-ready":
      results.push(...checkAutoReady(input, at));
      return { input, at, run: autoReady };
    default: {
      const message = explainMissingAddress(step, image);
      const result: Result = { severity: "fatal", message, at: [...step.at, "functionRef", "name"] };
      return { input, at, run: ({ desired, context }) => ({ desired, context, results: [result] }) };
    }
  }
}

export function prepare(composition: ValueObject, objects: ObjectIndex, remote: RemoteFunctions): Prepared {
  const spec = isValueObject(composition.spec) ? composition.spec : {};
  const results: Result[] = [];
  const mode = parsed(modeSchema, spec.mode, ["spec", "mode"], results) ?? (spec.pipeline ? "Pipeline" : "Resources");
  const warnIfGiven = (value: unknown, ...path: FieldPath): void => {
    if (value) results.push({ severity: "warning", message: `is ignored in mode ${mode}.`, at: ["spec", ...path] });
  };

  const steps: PreparedStep[] = [];
  const at = ["spec", "environment"];
  const environment = spec.environment ? parsed(legacyEnvironmentSchema, spec.environment, at, results) : undefined;
  if (environment)
    steps.push({ input: undefined, at, run: (request) => legacyEnvironment(environment, request, objects) });

  if (mode === "Resources") {
    warnIfGiven(spec.pipeline, "pipeline");
    for (const result of checkPatches(spec, ["spec"], "legacy")) results.push(result);
    steps.push({ input: spec, at: ["spec"], run: legacyResources });
  } else {
    warnIfGiven(spec.resources, "resources");
    warnIfGiven(spec.patchSets, "patchSets");
    warnIfGiven(environment?.patches, "environment", "patches");
    for (const step of readSteps(spec, results)) steps.push(prepareStep(step, objects, remote, results));
  }
  const credentials = steps.flatMap((step) => step.remote?.credentials ?? []);
  return { steps, results, secrets: credentials.flatMap(({ secret }) => objects.find(secret)) };
}
