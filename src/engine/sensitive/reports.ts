import { detailsOf, Failure, type FailureDetails } from "../../model/failure.ts";
import { type Json, type JsonObject, sameJson } from "../../model/json.ts";
import type { Observation, ObservedResource, StateUpdate } from "../../model/kind.ts";
import type { Location } from "../../model/location.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import { hasConcealed, type Route, SENSITIVE, saltedDigest } from "../../model/sensitive.ts";
import type { Change, Plan, Problem, Step } from "../../model/step.ts";
import { StoreError } from "../../model/store.ts";
import { retryNow } from "../../model/wording.ts";
import { declare } from "../lifecycle/declare.ts";
import { noteHiddenValue } from "../lifecycle/perpetual-diff.ts";
import type { Concealer } from "./concealer.ts";

/** By the outputs in a record's status, for as long as that is the one that this process made. */
const realOutputs = new WeakMap<JsonObject, JsonObject>();

export interface Subject {
  /** The stored record, which does not know of this manifest yet. */
  readonly record: ResourceRecord | undefined;
  readonly resource: Resource | undefined;
  readonly location: Location | undefined;
}

/** Conceals each type of thing that a kind reports. */
export class Reports {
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

  observation(found: Observation, marked: readonly Route[]): Observation {
    if (found.state === "present") return this.#present(found, marked);
    const failure = found.failure && this.#lateFailure(found.failure, marked);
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

  #present(found: ObservedResource, marked: readonly Route[]): ObservedResource {
    const { shown, fields } = this.#concealer.outputs(found.atProvider, marked);
    realOutputs.set(shown, found.atProvider);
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

  /** Its message may quote what the request sent, or what that replaced. It is withheld unless both are still known. */
  #lateFailure(failure: FailureDetails, marked: readonly Route[]): FailureDetails {
    const { record, resource } = this.#subject;
    const [sent, shown] = [record?.external?.sent, record?.status.atProvider];
    const live = shown && realOutputs.get(shown);
    if (live) this.#concealer.outputs(live, marked);
    const goal = resource ? declare(record, resource).specDigest : "removal";
    const isCurrent = !failure.isOfEarlierTry && (!sent || sent.goal === goal);
    const isKnown = (isCurrent || !record?.sensitive?.fields.length) && (live || !hasConcealed(shown));
    if (isKnown) return this.#failure(failure);
    // The kind may have copied it into its private state.
    this.#concealer.addSecret(failure.message);
    const message = `A request of an earlier run or manifest failed${failure.code ? `: ${failure.code}` : ""} ${SENSITIVE}`;
    const retry = `The next try shows why. To try now, ${retryNow("run again with --retry-now")}.`;
    return { ...failure, message, remedy: this.#optional(failure.remedy) ?? retry };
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
