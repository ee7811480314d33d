// The one place where sensitive values meet a kind. The kind is given the real values, and all that it returns or throws
// is concealed before the engine sees it. So no record, plan, event or status can hold one, whatever the kind.
import { detailsOf, Failure, type FailureDetails } from "../../model/failure.ts";
import { type Json, type JsonObject, sameJson } from "../../model/json.ts";
import type { Kind, Observation, ObservedResource, StateUpdate } from "../../model/kind.ts";
import type { Location } from "../../model/location.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { missingSecrets, type Resource } from "../../model/resource.ts";
import { SENSITIVE, saltedDigest } from "../../model/sensitive.ts";
import type { Change, Plan, Problem, Step } from "../../model/step.ts";
import { StoreError } from "../../model/store.ts";
import { parseValuePath } from "../../model/values.ts";
import { declare } from "../lifecycle/declare.ts";
import { noteHiddenValue } from "../lifecycle/perpetual-diff.ts";
import { Concealer } from "./concealer.ts";
import { sensitivityOf } from "./sensitivity.ts";

interface Subject {
  /** The stored record, which does not know of this manifest yet. */
  readonly record: ResourceRecord | undefined;
  readonly resource: Resource | undefined;
  readonly location: Location | undefined;
}

/** Conceals each type of thing that a kind reports. */
class Reports {
  readonly #concealer: Concealer;
  readonly #subject: Subject;

  constructor(concealer: Concealer, subject: Subject) {
    this.#concealer = concealer;
    this.#subject = subject;
  }

  async guard<T>(call: () => T | Promise<T>): Promise<T> {
    try {
      return await call();
    } catch (error) {
      throw error instanceof StoreError ? error : new Failure(this.#failure(detailsOf(error)));
    }
  }

  observation(found: Observation, marked: readonly string[]): Observation {
    if (found.state === "present") return this.#present(found, marked);
    const failure = found.failure && this.#lateFailure(found.failure);
    const stateUpdate = found.stateUpdate && this.stateUpdate(found.stateUpdate);
    if (found.state === "pending")
      return { ...found, failure, stateUpdate, waitingFor: this.#concealer.text(found.waitingFor) };
    return { ...found, failure, stateUpdate, cleanup: found.cleanup?.map((step) => this.#step(step)) };
  }

  stateUpdate<Update extends Pick<StateUpdate, "privateState">>(update: Update): Update {
    const { privateState } = update;
    return privateState === undefined ? update : { ...update, privateState: this.#concealer.stored(privateState) };
  }

  plan(plan: Plan): Plan {
    return {
      ...plan,
      steps: plan.steps.map((step) => this.#step(step)),
      owned: plan.owned && this.#paths(plan.owned),
      replace: plan.replace?.map((change) => this.change(change)),
      replaceHashes: this.#withHash(plan.replaceHashes, plan.replace ?? []),
      unplanned: plan.unplanned?.map((change) => this.change(change)),
      waitingFor: this.#optional(plan.waitingFor),
      problems: plan.problems?.map((problem) => this.#problem(problem)),
      notes: plan.notes?.map((note) => this.#concealer.text(note)),
    };
  }

  change(change: Change): Change {
    this.#paths([change.path]);
    const shown = this.#concealer.change(change);
    if (!sameJson(shown.to, change.to)) noteHiddenValue(shown, this.#concealer.of(change.to));
    return shown;
  }

  #present(found: ObservedResource, marked: readonly string[]): ObservedResource {
    const routes = marked.map((path) =>
      (parseValuePath(path) ?? []).map((key) => (typeof key === "number" ? [] : key)),
    );
    const { shown, fields } = this.#concealer.outputs(found.atProvider, routes);
    return {
      ...found,
      atProvider: shown,
      concealed: { fields, reveal: () => found.atProvider },
      stateUpdate: this.stateUpdate(found.stateUpdate),
      adoptionWarning: this.#optional(found.adoptionWarning),
      unverified: this.#optional(found.unverified),
    };
  }

  #step<Given extends Step>(step: Given): Given {
    const { claims, changes, lossKey, sideEffect, needs, notBefore } = step;
    return {
      ...this.stateUpdate(step),
      summary: this.#concealer.text(step.summary),
      changes: changes.map((change) => this.change(change)),
      claims: claims && this.#paths(claims),
      loses: this.#optional(step.loses),
      lossKey: lossKey === undefined ? undefined : this.#concealer.value(lossKey),
      lossValues: step.loses === undefined ? step.lossValues : this.#withHash(step.lossValues as Json, changes),
      sideEffect: sideEffect && (this.#concealer.value(sideEffect) as JsonObject),
      needs: needs?.map((need) => this.#problem(need)),
      notBefore: notBefore && { ...notBefore, reason: this.#concealer.text(notBefore.reason) },
    };
  }

  /** Makes an approval cover the very values that its plan concealed. Only a stored salt is the same in the next run. */
  #withHash(given: Json | undefined, changes: readonly Change[]): Json | undefined {
    const salt = this.#subject.record?.sensitive?.salt;
    const hidden = changes.filter((change) => !sameJson(this.#concealer.change(change).to, change.to));
    if (salt === undefined || hidden.length === 0) return given;
    return [given ?? null, saltedDigest(salt, ["approval", hidden.map(({ to }) => to)])];
  }

  /** Paths are shown, and stored as the managed fields. */
  #paths(paths: readonly string[]): string[] {
    const named = paths.find((path) => this.#concealer.isNamedBySecret(path));
    if (named === undefined) return [...new Set(paths.map((path) => this.#concealer.path(path)))];
    const source = this.#subject.resource?.source() ?? "its manifest";
    throw new Failure({
      class: "permanent",
      message: `${source}: a secret is the name of a member of ${named.replace(/\[.*/s, "")}, which plans and the state must show`,
      remedy: "Write the name itself there.",
    });
  }

  /** A request that was sent for an earlier spec may have had values that are no longer known. */
  #lateFailure(failure: FailureDetails): FailureDetails {
    const { record, resource } = this.#subject;
    const goal = record?.external?.sent?.goal;
    const isCurrent = goal === undefined || goal === (resource ? declare(record, resource).specDigest : "removal");
    if (isCurrent || !record?.sensitive?.fields.length) return this.#failure(failure);
    // The kind may have copied it into its private state.
    this.#concealer.addSecret(failure.message);
    const message = `A request for an earlier manifest failed${failure.code ? `: ${failure.code}` : ""} ${SENSITIVE}`;
    return { ...this.#failure(failure), message };
  }

  #failure(failure: FailureDetails): FailureDetails {
    return { ...failure, message: this.#concealer.text(failure.message), remedy: this.#optional(failure.remedy) };
  }

  #problem<Given extends Problem>(problem: Given): Given {
    return { ...problem, cause: this.#concealer.text(problem.cause), remedy: this.#optional(problem.remedy) };
  }

  #optional(text: string | undefined): string | undefined {
    return text && this.#concealer.text(text);
  }
}

/** The kind as one pass over one resource is to call it. Without sensitive values, that is the kind itself. */
export function concealingKind(kind: Kind, subject: Subject): Kind {
  const { record, resource, location } = subject;
  const declared = resource?.spec ?? record?.external?.spec;
  const marked = declared === undefined ? [] : (kind.sensitiveOutputs?.(declared) ?? []);
  const sensitivity = sensitivityOf(record, resource);
  if (!sensitivity && marked.length === 0) return kind;

  const known = [location?.account, location?.region, record?.external?.externalName];
  const digests = new Concealer(sensitivity ?? { salt: "", fields: [] }, resource?.sensitive, declared, known);
  const reports = new Reports(digests, subject);
  const revealed = resource?.sensitive?.reveal();
  /** A stored spec that the manifest has moved on from is used only to find or delete its resource, so it needs no value. */
  const real = (spec: unknown): unknown => {
    if (revealed && sameJson(spec, resource?.spec)) return revealed.spec;
    return revealed && sameJson(spec, resource?.initial) ? revealed.initial : spec;
  };
  const opened = <Request extends { readonly spec: unknown; readonly privateState?: Json }>(
    given: Request,
  ): Request => ({
    ...given,
    spec: real(given.spec),
    privateState: given.privateState === undefined ? undefined : digests.restored(given.privateState),
    digests,
  });
  const { planRelease } = kind;
  return {
    ...kind,
    observe: (request) => reports.guard(async () => reports.observation(await kind.observe(opened(request)), marked)),
    plan: (request) =>
      reports.guard(async () => {
        const initial = revealed ? revealed.initial : request.initial;
        const survivedCreation = (change: Change): boolean => request.survivedCreation(reports.change(change));
        const plan = reports.plan(await kind.plan({ ...opened(request), initial, survivedCreation }));
        const lacks = missingSecrets(resource).map((key) => `${key} is missing, so a change to it would not show here`);
        return { ...plan, notes: [...lacks, ...(plan.notes ?? [])] };
      }),
    planDeletion: (request) => reports.plan(kind.planDeletion(request)),
    planRelease: planRelease && ((request) => reports.plan(planRelease(request))),
    send: (step, context) =>
      reports.guard(async () => {
        const checkpoint = (update: StateUpdate): Promise<void> => context.checkpoint(reports.stateUpdate(update));
        const progress = (text: string): void => context.progress(digests.text(text));
        return reports.stateUpdate(await kind.send(step, { ...opened(context), checkpoint, progress }));
      }),
  };
}
