import { sameJson } from "../../model/json.ts";
import { type DesiredResource, MOST_COMPOSED, type Result, type StepRequest, type StepResponse } from "../step.ts";
import { Unknown, type ValueObject } from "../value.ts";
import { ReplyComparison } from "./compare-replies.ts";
import type { Step } from "./composition.ts";
import type { SecretGuard } from "./credentials.ts";
import type { Answer, ByName, FunctionReply } from "./messages.ts";
import { type ObjectIndex, secretDataOf } from "./objects.ts";
import { RemoteRequest } from "./remote-request.ts";
import { type Callee, callUntilStable } from "./requirements.ts";
import type { StandIns, Variant } from "./stand-ins.ts";

const MOST_RESULTS = 100;

export interface RemoteResponse extends StepResponse {
  readonly conditions?: readonly ValueObject[];
  /** True if the function may compose other resources once more is known. */
  readonly isPartial?: boolean;
}

type Replies = readonly [FunctionReply, FunctionReply];

const titleOf = (step: Step): string => `The function ${step.functionName}, in the step "${step.name}",`;
const agreed = (first?: boolean, second?: boolean): boolean | undefined => (first === second ? first : false);

function credentialsOf(step: Step, objects: ObjectIndex): { data: ByName<ByName<string>> } | { missing: Result } {
  const entries: [string, ByName<string>][] = [];
  for (const { name, secret, at } of step.credentials) {
    const [found] = objects.find(secret);
    const message = `${titleOf(step)} needs the Secret ${secret.namespace}/${secret.name}, which is not in the files. Add it, or name its file with -f.`;
    if (!found) return { missing: { severity: "fatal", message, at } };
    entries.push([name, secretDataOf(found)]);
  }
  return { data: Object.fromEntries(entries) };
}

/** The resources that both replies have, and the names of the rest. */
function resourcesIn(
  replies: Replies,
  comparison: ReplyComparison,
  step: Step,
  before: ReadonlyMap<string, DesiredResource>,
): { resources: Map<string, DesiredResource>; undecided: string[] } {
  const [first, second] = replies.map(({ desired }) => new Map(Object.entries(desired.resources)));
  const resources = new Map<string, DesiredResource>();
  const undecided: string[] = [];
  // Those of earlier steps keep their order.
  for (const name of new Set([...before.keys(), ...replies.flatMap(({ desired }) => Object.keys(desired.resources))])) {
    const [one, other] = [first?.get(name), second?.get(name)];
    if (!one && !other) continue;
    const resource = one && other && comparison.mappingAt(["desired", "resources", name, "resource"]);
    if (!resource || resource.apiVersion instanceof Unknown || resource.kind instanceof Unknown) undecided.push(name);
    else {
      const { at = step.at, patches = [] } = before.get(name) ?? {};
      resources.set(name, { resource, ready: agreed(one?.ready, other?.ready), at, patches });
    }
  }
  return { resources, undecided };
}

function resultsIn(reply: FunctionReply, step: Step, standIns: StandIns, guard: SecretGuard): Result[] {
  const { length } = reply.results;
  const more = { severity: "warning", message: `${length - MOST_RESULTS} more results are not shown.` } as const;
  return [...reply.results.slice(0, MOST_RESULTS), ...(length > MOST_RESULTS ? [more] : [])].map(
    ({ severity, message }) => ({
      severity,
      message: `${titleOf(step)} says: ${guard.printable(standIns.conceal(message))}`,
      at: step.at,
    }),
  );
}

function printable(condition: ValueObject, guard: SecretGuard): ValueObject {
  const { message } = condition;
  return typeof message === "string" ? { ...condition, message: guard.printable(message) } : condition;
}

/** Runs a step over gRPC. Undefined if a call has yet to be made. */
export function remoteStep(step: Step, request: StepRequest, callee: Callee): RemoteResponse | undefined {
  const { guard } = callee;
  const end = (result: Result): StepResponse => ({ ...request, results: [result] });
  const fatal = (problem: string): StepResponse =>
    end({ severity: "fatal", message: `${titleOf(step)} ${problem}`, at: step.at });

  const credentials = credentialsOf(step, callee.objects);
  if ("missing" in credentials) return end(credentials.missing);
  const shown = new RemoteRequest(request, credentials.data);
  const { standIns } = shown;
  const ask = (variant: Variant): Answer | undefined => callUntilStable(shown.with(variant), callee);
  const first = ask(() => false);
  const hasStandIns = standIns.all.length > 0;
  const second = hasStandIns ? ask(() => true) : first;
  if (!first || !second) return undefined;

  const failed = ({ failure, isUnreachable }: Exclude<Answer, { reply: unknown }>): StepResponse => {
    const problem = guard.printable(standIns.conceal(failure));
    if (!hasStandIns || isUnreachable) return fatal(problem);
    const isCause = "reply" in first || "reply" in second || standIns.foundIn(failure).length > 0;
    const verdict = isCause ? "It failed because of a stand-in text" : "It may have failed because of a stand-in text";
    return fatal(`${problem} (${verdict}, which it was given for what is not known yet: ${shown.unknownValues}.)`);
  };
  if ("failure" in first) return failed(first);
  if ("failure" in second) return failed(second);
  const replies: Replies = [first.reply, second.reply];
  if (!sameJson(first.reply.requirements, second.reply.requirements))
    return fatal(`selects the resources that it requires by a value that is not known yet: ${shown.unknownValues}.`);
  if (replies.some(({ desired }) => Object.keys(desired.resources).length > MOST_COMPOSED))
    return fatal(`composed more than ${MOST_COMPOSED} resources. Split them among several composite resources.`);

  const comparison = new ReplyComparison(standIns, replies, ask);
  const { resources, undecided } = resourcesIn(replies, comparison, step, request.desired.resources);
  const composite = comparison.mappingAt(["desired", "composite", "resource"]);
  const context = comparison.mappingAt(["context"]);
  const conditions = first.reply.conditions.flatMap(({ type }, index) =>
    type === second.reply.conditions[index]?.type
      ? [printable(comparison.mappingAt(["conditions", index]), guard)]
      : [],
  );
  if (comparison.isPending) return undefined;

  const withheld = [...new Set(undecided.map((name) => standIns.conceal(name)))].map(
    (name): Result => ({
      severity: "warning",
      message: `The resource "${guard.printable(name)}" is not rendered. Whether the step "${step.name}" composes it depends on what is not known yet: ${shown.unknownValues}.`,
      at: step.at,
      withheld: guard.redact(name),
    }),
  );
  const ready = agreed(first.reply.desired.composite.ready, second.reply.desired.composite.ready);
  return {
    desired: { composite, ready, resources },
    context,
    results: [...resultsIn(first.reply, step, standIns, guard), ...withheld],
    conditions,
    isPartial: shown.isPartial || undecided.length > 0,
  };
}
