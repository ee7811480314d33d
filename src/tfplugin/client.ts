import { Client, credentials } from "@grpc/grpc-js";
import type { JsonObject } from "../model/json.ts";
import { proposedState } from "./proposed-state.ts";
import { decodeReply, ERROR_SEVERITY, encodeRequest, type Method, type PathMessage, type Reply } from "./protocol.ts";
import { type ObjectType, type ProviderSchemas, type Schema, schemaOf } from "./schema.ts";
import { decodeValue, encodeValue } from "./values.ts";

/** Attribute names, map keys and list positions. It ends at a set, whose members have no names. */
export type AttributePath = readonly (string | number)[];

/** An error that the provider reports. Its warnings are about Terraform's own syntax, and are dropped. */
export interface Diagnostic {
  readonly summary: string;
  readonly detail: string;
  readonly path: AttributePath;
}

/** A resource as the provider last described it. */
export interface Instance {
  readonly state: JsonObject;
  readonly private?: Uint8Array;
  readonly identity?: Uint8Array;
}

export interface Result {
  /** Undefined if the resource does not exist. A failed apply may still give one. */
  readonly instance?: Instance;
  readonly errors: readonly Diagnostic[];
  /** For a plan. */
  readonly requiresReplace: readonly AttributePath[];
}

export interface ResourceCall {
  readonly typeName: string;
  readonly type: ObjectType;
  readonly providerMeta?: { readonly type: ObjectType; readonly value: JsonObject };
  /** Cancels the call, whose result is then lost. */
  readonly signal?: AbortSignal;
}

const CAPABILITIES = { writeOnlyAttributesAllowed: true };
/** Providers refuse a client that claims to be older than 0.12. This one introduced write-only attributes. */
const TERRAFORM_VERSION = "1.11.0";
const NO_SCHEMA: Schema = { version: 0, type: { kind: "object", attributes: {} } };

const known = (type: ObjectType, value: JsonObject | undefined): object => ({ msgpack: encodeValue(type, value) });
const partlyKnown = (type: ObjectType, value: JsonObject | undefined): object => ({
  msgpack: encodeValue(type, value, { mayBeUnknown: true }),
});

function pathOf({ steps = [] }: PathMessage = {}): AttributePath {
  return steps.map(({ attributeName, key, index }) => attributeName ?? key ?? index ?? 0);
}

function errorsIn({ diagnostics = [] }: Reply): Diagnostic[] {
  return diagnostics
    .filter(({ severity }) => severity === ERROR_SEVERITY)
    .map(({ summary = "", detail = "", attribute }) => ({ summary, detail, path: pathOf(attribute) }));
}

/** Calls one provider process. A call rejects only if the process cannot answer it, or it is cancelled. */
export class ProviderClient {
  readonly #grpc: Client;

  constructor(address: string) {
    this.#grpc = new Client(address, credentials.createInsecure(), {
      "grpc.max_receive_message_length": -1,
      "grpc.enable_http_proxy": 0,
      // A hidden resend of an apply could create twice.
      "grpc.enable_retries": 0,
      "grpc.enable_channelz": 0,
    });
  }

  close(): void {
    this.#grpc.close();
  }

  async schemas(): Promise<ProviderSchemas> {
    const { provider = {}, providerMeta = {}, resourceSchemas = {} } = await this.#call("GetSchema", {});
    const resources = new Map<string, Schema>();
    for (const [name, message] of Object.entries(resourceSchemas)) {
      const schema = schemaOf(message);
      if (schema) resources.set(name, schema);
    }
    return { provider: schemaOf(provider) ?? NO_SCHEMA, providerMeta: schemaOf(providerMeta) ?? NO_SCHEMA, resources };
  }

  async configure(type: ObjectType, config: JsonObject): Promise<readonly Diagnostic[]> {
    const request = { terraformVersion: TERRAFORM_VERSION, config: known(type, config), capabilities: CAPABILITIES };
    return errorsIn(await this.#call("Configure", request));
  }

  validate(call: ResourceCall, config: JsonObject): Promise<Result> {
    return this.#callFor(call, "ValidateResourceTypeConfig", { config: partlyKnown(call.type, config) });
  }

  /** For a state that was stored under an earlier version of the type's schema. */
  upgrade(call: ResourceCall, version: number, state: JsonObject): Promise<Result> {
    return this.#callFor(call, "UpgradeResourceState", {
      version,
      rawState: { json: Buffer.from(JSON.stringify(state)) },
    });
  }

  read(call: ResourceCall, prior: Instance): Promise<Result> {
    return this.#callFor(call, "ReadResource", { prior: known(call.type, prior.state), private: prior.private });
  }

  plan(call: ResourceCall, prior: Instance | undefined, config: JsonObject): Promise<Result> {
    const { type } = call;
    return this.#callFor(call, "PlanResourceChange", {
      prior: known(type, prior?.state),
      proposed: partlyKnown(type, proposedState(type, prior?.state ?? null, config)),
      config: partlyKnown(type, config),
      private: prior?.private,
      identity: prior?.identity,
    });
  }

  /** Creates without `prior`, and deletes without `change`. A replacement is those two calls. */
  apply(
    call: ResourceCall,
    prior: Instance | undefined,
    change?: { planned: Instance; config: JsonObject },
  ): Promise<Result> {
    const { type } = call;
    const { private: data, identity } = change?.planned ?? prior ?? {};
    return this.#callFor(call, "ApplyResourceChange", {
      prior: known(type, prior?.state),
      planned: partlyKnown(type, change?.planned.state),
      config: known(type, change?.config),
      private: data,
      identity,
    });
  }

  async #callFor(
    { typeName, type, providerMeta: meta, signal }: ResourceCall,
    method: Method,
    fields: object,
  ): Promise<Result> {
    const providerMeta = meta && known(meta.type, meta.value);
    const reply = await this.#call(method, { typeName, providerMeta, capabilities: CAPABILITIES, ...fields }, signal);
    const state = decodeValue(type, reply.state?.msgpack) as JsonObject | null;
    return {
      instance: state ? { state, private: reply.private, identity: reply.identity } : undefined,
      errors: errorsIn(reply),
      requiresReplace: (reply.requiresReplace ?? []).map(pathOf),
    };
  }

  #call(method: Method, request: object, signal?: AbortSignal): Promise<Reply> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const cancel = (): void => call.cancel();
      const call = this.#grpc.makeUnaryRequest(
        `/tfplugin5.Provider/${method}`,
        (message: object) => encodeRequest(method, message),
        (bytes) => decodeReply(method, bytes),
        request,
        (error, reply) => {
          signal?.removeEventListener("abort", cancel);
          if (reply) resolve(reply);
          else reject(error);
        },
      );
      signal?.addEventListener("abort", cancel);
    });
  }
}
