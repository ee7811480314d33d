// The provider's calls for one resource, with their AWS calls rate limited and their errors classified.

import type { Aws } from "../../aws/aws.ts";
import type { Caller } from "../../model/api.ts";
import { SECOND } from "../../model/clock.ts";
import { detailsOf, Failure, type FailureDetails } from "../../model/failure.ts";
import type { JsonObject } from "../../model/json.ts";
import type { Diagnostic, Instance, ProviderClient, ResourceCall, Result } from "../../tfplugin/client.ts";
import type { Schema } from "../../tfplugin/schema.ts";
import { type Fields, fieldsOf } from "./compare/fields.ts";
import type { AwsProvider } from "./process/aws-provider.ts";
import { Operation, type OperationOptions } from "./proxy/operation.ts";
import type { FieldNames, ProviderKindFacts, ProviderSpec } from "./spec.ts";
import type { TypeRules } from "./types/rules.ts";

export interface ClientParts {
  readonly facts: ProviderKindFacts;
  readonly rules: TypeRules;
  readonly spec: ProviderSpec;
  readonly provider: AwsProvider;
  readonly aws: Aws;
  readonly caller: Caller;
}

export interface PlannedChange {
  readonly planned: Instance;
  readonly config: JsonObject;
}

const READS: OperationOptions = { allows: "reads" };
/** A call to the provider that takes longer is mostly waiting, in a loop of the provider's own. */
const QUICK_CALL = 3 * SECOND;
const NOT_FOUND = /NotFound|NoSuch/;
const NO_CREDENTIALS = /failed to refresh cached credentials/;
const fieldsByNames = new WeakMap<FieldNames, Fields>();

export const textOf = ({ summary, detail }: Diagnostic): string => [summary, detail].filter(Boolean).join(": ");

export class ResourceClient {
  readonly facts: ProviderKindFacts;
  readonly rules: TypeRules;
  readonly aws: Aws;
  readonly caller: Caller;
  readonly schema: Schema;
  readonly names: FieldNames;
  readonly fields: Fields;
  readonly #provider: AwsProvider;
  readonly #region: string | undefined;

  constructor({ facts, rules, spec, provider, aws, caller }: ClientParts) {
    this.facts = facts;
    this.rules = rules;
    this.aws = aws;
    this.caller = caller;
    this.#provider = provider;
    this.#region = spec.region;
    this.schema = provider.schemaOf(facts.typeName);
    this.names = facts.fieldNamesOf(spec.apiVersion);
    this.fields = fieldsByNames.get(this.names) ?? fieldsOf(this.schema.type, this.names);
    fieldsByNames.set(this.names, this.fields);
  }

  async validate(config: JsonObject): Promise<readonly Diagnostic[]> {
    return (await this.#run({ allows: "nothing" }, (client, call) => client.validate(call, this.#inRegion(config))))
      .errors;
  }

  /** Its errors are returned, unless an AWS call caused them. */
  plan(prior: Instance | undefined, config: JsonObject): Promise<Result> {
    return this.#run(READS, (client, call) => client.plan(call, prior, this.#inRegion(config)));
  }

  /** Undefined if it does not exist. */
  async read(prior: Instance): Promise<Instance | undefined> {
    const seed = { ...prior, state: this.#inRegion(prior.state) };
    const read = async (): Promise<Instance | undefined> =>
      (await this.#run(READS, (client, call) => client.read(call, seed), "throw")).instance;
    // Many reads list a resource's parts and then get each, and fail if one is deleted in between.
    return read().catch((error: unknown) => {
      if (error instanceof Failure && NOT_FOUND.test(error.details.code ?? "")) return read();
      throw error;
    });
  }

  async upgrade(version: number, state: JsonObject): Promise<JsonObject> {
    if (version === this.schema.version) return state;
    if (version > this.schema.version)
      throw new Failure({
        class: "permanent",
        message: "a newer AWS provider stored its state",
        remedy: "Use that version again.",
      });
    return (
      (await this.#run(READS, (client, call) => client.upgrade(call, version, state), "throw")).instance?.state ?? state
    );
  }

  /** Creates without `prior`, and deletes without `change`. `onResult` is also given what a failed apply returns. */
  async apply(
    prior: Instance | undefined,
    change: PlannedChange | undefined,
    options: OperationOptions,
    onResult?: (instance: Instance) => void,
  ): Promise<Instance | undefined> {
    const work = async (client: ProviderClient, call: ResourceCall): Promise<Result> => {
      const result = await client.apply(call, prior, change && { ...change, config: this.#inRegion(change.config) });
      if (result.instance) onResult?.(result.instance);
      return result;
    };
    return (await this.#run(options, work, "throw")).instance;
  }

  #inRegion(values: JsonObject): JsonObject {
    return this.#region === undefined ? values : { ...values, region: this.#region };
  }

  async #run(
    options: OperationOptions,
    work: (client: ProviderClient, call: ResourceCall) => Promise<Result>,
    onErrors?: "throw",
  ): Promise<Result> {
    const operation = new Operation(this.aws, this.caller, options);
    const running = this.#provider.run(this.facts.typeName, operation, this.caller.signal, work);
    const result = await this.#freeWorkerIfSlow(operation, running).catch(async (error: unknown) => {
      throw await this.#whyNoResult(operation, error);
    });
    const errors = result.errors.map(textOf);
    operation.check(errors, result.instance === undefined);
    if (errors.some((text) => NO_CREDENTIALS.test(text))) throw await this.#whyNoCredentials(operation);
    if (errors.length > 0 && onErrors) throw operation.failureOf(errors);
    return result;
  }

  /** The engine counts a wait that begins during an AWS call as a stall, so this one begins between two. */
  #freeWorkerIfSlow<T>(operation: Operation, running: Promise<T>): Promise<T> {
    const free = async (): Promise<void> => {
      await operation.betweenCalls();
      await this.caller.idle(running);
    };
    return running.finally(this.aws.clock.setTimer(QUICK_CALL, () => void free().catch(() => undefined)));
  }

  async #whyNoResult({ mayHaveWritten }: Operation, error: unknown): Promise<Failure> {
    // A value that does not fit its type is found before the provider is called.
    if (error instanceof TypeError)
      return new Failure({ class: "permanent", message: error.message, remedy: "Correct that field." });
    const message = this.caller.signal.aborted
      ? "the run was stopped"
      : `the AWS provider ${await this.#provider.whyUnanswered(error, this.aws.clock)}`;
    return new Failure({ class: "transient", message, outcomeUnknown: mayHaveWritten });
  }

  /** The provider knows only that the proxy gave it none. */
  async #whyNoCredentials({ mayHaveWritten }: Operation): Promise<Failure> {
    const details = await this.aws.keys().then(
      (): FailureDetails => ({ class: "transient", message: "the AWS provider could not fetch its credentials" }),
      (error: unknown) => ({ ...detailsOf(error), needsLogin: true }),
    );
    return new Failure({ ...details, outcomeUnknown: mayHaveWritten });
  }
}
