import { type JsonObject, sameJson } from "../../model/json.ts";
import type { SecretGuard } from "./credentials.ts";
import { type Answer, type FunctionRequest, mapByName, type Requirements, type ResourceSelector } from "./messages.ts";
import type { ObjectIndex } from "./objects.ts";

/** Crossplane's limit on the calls that follow the first. */
const MOST_ITERATIONS = 5;
const NONE: Requirements = { extraResources: {}, resources: {}, schemas: {} };

export type BareRequest = Omit<FunctionRequest, "extraResources" | "requiredResources" | "requiredSchemas">;

export interface Callee {
  /** What the step requires before the function has asked for anything. */
  readonly bootstrap: Omit<Requirements, "extraResources">;
  readonly objects: ObjectIndex;
  readonly guard: SecretGuard;
  call(request: FunctionRequest): Answer | undefined;
}

/** Calls a function with what it last required, until it requires the same again. Undefined if a call has yet to be made. */
export function callUntilStable(request: BareRequest, { bootstrap, objects, guard, call }: Callee): Answer | undefined {
  const find = (selector: ResourceSelector): JsonObject[] => {
    const found = objects.find(selector);
    for (const object of found) guard.add(object);
    return found;
  };
  let [required, context] = [NONE, request.context];
  for (let iteration = 0; iteration <= MOST_ITERATIONS; iteration++) {
    const answer = call({
      ...request,
      context,
      extraResources: mapByName(required.extraResources, find),
      requiredResources: mapByName({ ...bootstrap.resources, ...required.resources }, find),
      requiredSchemas: mapByName({ ...bootstrap.schemas, ...required.schemas }, (kind) => objects.schemaOf(kind)),
    });
    if (!answer || "failure" in answer) return answer;
    const { reply } = answer;
    const fatal = reply.results.find(({ severity }) => severity === "fatal");
    if (fatal) return { failure: `failed: ${fatal.message}` };
    if (sameJson(reply.requirements, required)) return answer;
    [required, context] = [reply.requirements, reply.context];
  }
  return {
    failure: `still required different resources after ${MOST_ITERATIONS + 1} calls, which Crossplane refuses.`,
  };
}
