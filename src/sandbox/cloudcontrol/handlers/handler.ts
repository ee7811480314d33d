import type { Context } from "../../service.ts";
import { HandlerFailure } from "../errors.ts";
import type { ResourceSchema } from "../schemas/schema.ts";
import type { Model } from "../state.ts";

export interface TypeContext extends Context {
  readonly schema: ResourceSchema;
}

/** An open request, at the instant of one of its steps. */
export interface Work extends TypeContext {
  /** Empty in a creation, until the resource has one. */
  readonly identifier: string;
  /** The read that an update's patch was applied to. */
  readonly previous: Model;
  readonly desired: Model;
  /** What a step writes here, later steps can read. */
  readonly notes: Record<string, string>;
  /** When the step before ended. */
  readonly waitingSince: number;
  /** Unique to the request. */
  readonly seed: string;
  /** C7: reports the identifier, whatever becomes of the request. */
  identify(identifier: string): void;
}

/** Something to do once, or something to wait for. Either may throw a HandlerFailure. */
export type Step = { run(): void } | { until(): boolean };

/**
 * A request is saved as the number of its next step, and the list is built again for each.
 * So the length and order of the list may depend only on `previous` and `desired`.
 */
export interface Handler {
  create(work: Work): Step[];
  update(work: Work): Step[];
  delete(work: Work): Step[];
  read(context: TypeContext, identifier: string): Model;
  /** Returns identifiers. */
  list(context: TypeContext, filter: Model): string[];
}

export function pause(work: Work, milliseconds: number): Step {
  return { until: () => work.now >= work.waitingSince + work.scaled(milliseconds) };
}

/** Undefined if the attempt fails with that code. */
export function tolerating<T>(errorCode: string, attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof HandlerFailure && error.errorCode === errorCode) return undefined;
    throw error;
  }
}

/** For a resource that the client left unnamed. */
export function generatedName(seed: string): string {
  return `generated${seed.replaceAll("-", "").slice(0, 12)}`;
}
