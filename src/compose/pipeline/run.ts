import type { FieldPath } from "../../manifests/diagnostic.ts";
import { append } from "../../model/collections.ts";
import type { Desired, Observed, Result } from "../step.ts";
import { isValueList, isValueObject, type ValueObject } from "../value.ts";
import { SecretGuard } from "./credentials.ts";
import { ObjectIndex } from "./objects.ts";
import { type Prepared, prepare } from "./prepare.ts";
import type { RemoteFunctions } from "./remote.ts";

export interface PipelineRun {
  /** Empty unless the pipeline ran to its end. */
  readonly desired: Desired;
  readonly results: readonly Result[];
  /** True if it stopped at a call that `RemoteFunctions.fetchPending` has yet to make. */
  readonly isPending: boolean;
  /** True if the Composition has a step that is called over gRPC. */
  readonly callsRemote: boolean;
}

const NOTHING: Desired = { composite: {}, resources: new Map() };
/** Crossplane sets these itself, whatever a function says. */
const SYSTEM_CONDITIONS: readonly unknown[] = ["Ready", "Synced", "Healthy"];

const endsPipeline = ({ severity }: Result): boolean => severity === "invalid" || severity === "fatal";

function withConditions(desired: Desired, reported: readonly ValueObject[]): Desired {
  const custom = reported.filter(({ type }) => !SYSTEM_CONDITIONS.includes(type));
  if (custom.length === 0) return desired;
  const status = isValueObject(desired.composite.status) ? desired.composite.status : {};
  const earlier = isValueList(status.conditions) ? status.conditions.filter(isValueObject) : [];
  const conditions = [...new Map([...earlier, ...custom].map((one) => [one.type, one])).values()];
  return { ...desired, composite: { ...desired.composite, status: { ...status, conditions } } };
}

/** A function that was not shown everything may have left out a resource that it will compose again. */
function withholdAbsent(observed: Observed, desired: Desired, results: readonly Result[], at: FieldPath): Result[] {
  const withheld = new Set(results.map((result) => result.withheld));
  return [...observed.existing]
    .filter((name) => !desired.resources.has(name) && !withheld.has(name))
    .map((name) => ({
      severity: "warning",
      message: `The resource "${name}" is not composed, but is kept until all that this step may read is known.`,
      at,
      withheld: name,
    }));
}

/** One habit of an author shows in every resource, and is said once. */
function withoutRepeatedWarnings(results: readonly Result[]): Result[] {
  const groups = new Map<unknown, Result[]>();
  for (const one of results) append(groups, one.severity === "warning" ? `${one.at.at(-1)} ${one.message}` : one, one);
  return [...groups.values()].flatMap(([first, ...others]) => {
    if (!first || others.length === 0) return first ?? [];
    const places = others.length === 1 ? "1 more place" : `${others.length} more places`;
    return {
      ...first,
      message: `${first.message.replace(/\.$/, "")}. The same holds in ${places} in this Composition.`,
    };
  });
}

/** Runs Compositions, each time for one composite resource. */
export class Pipelines {
  readonly #objects: ObjectIndex;
  readonly #remote: RemoteFunctions;
  readonly #prepared = new WeakMap<ValueObject, Prepared>();

  /** `objects` are all the Kubernetes objects in the user's files. */
  constructor({ objects, remote }: { readonly objects: readonly unknown[]; readonly remote: RemoteFunctions }) {
    this.#objects = new ObjectIndex(objects);
    this.#remote = remote;
  }

  /** What is wrong with a Composition whatever its composite resource. `run` repeats the faults, but not the warnings. */
  check(composition: ValueObject): Result[] {
    return withoutRepeatedWarnings(this.#prepare(composition).results);
  }

  run(composition: ValueObject, observed: Observed): PipelineRun {
    const { steps, secrets, results: checked } = this.#prepare(composition);
    const callsRemote = steps.some(({ remote }) => remote);
    const results = checked.filter(endsPipeline);
    const stopped = { desired: NOTHING, results, isPending: false, callsRemote };
    if (results.length > 0) return stopped;

    const guard = new SecretGuard([composition, observed.composite.spec, observed.composite.metadata]);
    for (const secret of secrets) guard.add(secret);
    let desired = NOTHING;
    let context: ValueObject = {};
    let conditions: readonly ValueObject[] = [];
    let partialAt: FieldPath | undefined;
    for (const { input, at, remote, run } of steps) {
      const response = run({ observed, desired, context, input, at }, guard);
      if (!response) return { ...stopped, isPending: true };
      conditions = [...conditions, ...(response.conditions ?? [])];
      // A built-in step is checked too, since it can take a secret that a function has left in the context.
      const copy = guard.findCopy(withConditions(response.desired, conditions));
      if (copy) {
        const message = `This step copied the value of a Secret into ${copy}, where a plan would show it. Keep it in a Secret, and use a field that ends in SecretRef.`;
        return { ...stopped, results: [...results, { severity: "fatal", message, at: remote?.at ?? at }] };
      }
      for (const result of response.results)
        results.push(remote ? result : { ...result, message: guard.redact(result.message) });
      if (response.results.some(endsPipeline)) return stopped;
      ({ desired, context } = response);
      if (response.isPartial) partialAt ??= remote?.at;
    }
    const absent = partialAt ? withholdAbsent(observed, desired, results, partialAt) : [];
    return { ...stopped, desired: withConditions(desired, conditions), results: [...results, ...absent] };
  }

  #prepare(composition: ValueObject): Prepared {
    const prepared = this.#prepared.get(composition) ?? prepare(composition, this.#objects, this.#remote);
    this.#prepared.set(composition, prepared);
    return prepared;
  }
}
