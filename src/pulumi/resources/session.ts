// What the calls of one configured provider share: credentials, schemas, rate limiters, the engine and the store.

import { join } from "node:path";
import { Accounts } from "../../aws/accounts.ts";
import type { Aws } from "../../aws/aws.ts";
import type { HttpHandler } from "../../aws/network/http-handler.ts";
import { Patience } from "../../engine/pacing/patience.ts";
import { RateLimiters } from "../../engine/pacing/rate-limiters.ts";
import type { Runtime } from "../../engine/runtime.ts";
import { callerIn, withBackoff } from "../../engine/standalone-reads.ts";
import { resourceKindWith } from "../../kinds/cloudcontrol/kind.ts";
import { ResourceClient } from "../../kinds/cloudcontrol/resource-client.ts";
import type { TypeSchema } from "../../kinds/cloudcontrol/schema/type-schema.ts";
import { Schemas } from "../../kinds/cloudcontrol/schemas.ts";
import { CLOUD_CONTROL } from "../../kinds/cloudcontrol/service.ts";
import type { ResourceSpec } from "../../kinds/cloudcontrol/spec.ts";
import type { Caller } from "../../model/api.ts";
import type { Clock } from "../../model/clock.ts";
import type { Kind } from "../../model/kind.ts";
import { KindRegistry } from "../../model/kind-registry.ts";
import type { Location } from "../../model/location.ts";
import type { Random } from "../../model/random.ts";
import { UserError } from "../../model/user-error.ts";
import { runtimeOf } from "../../stack/session.ts";
import { cacheFolder } from "../../stack/settings.ts";
import { openState, readUnsealedState } from "../../stack/state/open.ts";
import { connectionOf, type Settings } from "../config/index.ts";
import type { Host } from "../contract.ts";
import { PendingCreates, type StoreAccess } from "../state/pending-creates.ts";
import { Instances } from "./instances.ts";
import { withPulumiOwnerTag } from "./owner-tag.ts";
import { Reconciler } from "./reconciler.ts";

/** The name that `evenkeel destroy` takes for the credentials of its environment. */
export const PROVIDER_CONFIG = "default";

/** Everything from outside, so that a test can supply its own. */
export interface Dependencies {
  readonly clock: Clock;
  readonly random: Random;
  readonly environment: Readonly<Record<string, string | undefined>>;
  /** A sandbox in this process, in place of the network. */
  readonly requestHandler?: HttpHandler;
  readonly store?: StoreAccess;
}

export interface StackIdentity {
  readonly id: string;
  /** True if this process has just made the id, so that no earlier create can have used it. */
  readonly isNew: boolean;
  /** Pulumi makes another default provider for each version of the SDK, and that gets another id. */
  readonly sdkVersion: string;
}

function storeAt(state: string | undefined): StoreAccess {
  const options = { state: state || undefined };
  const explain = (error: unknown): never => {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`${error.message} Under Pulumi, EVENKEEL_PULUMI_STATE names evenkeel's state.`);
  };
  return { read: () => readUnsealedState(options).catch(explain), write: () => openState(options) };
}

function isOn(environment: Dependencies["environment"], variable: string): boolean {
  const setting = environment[variable];
  if (setting && !/^(true|false)$/.test(setting)) throw new UserError(`Set ${variable} to true or false.`);
  return setting !== "false";
}

export class Session {
  readonly host: Host;
  readonly settings: Settings;
  readonly stack: StackIdentity;
  /** Whether a Create takes a resource of an earlier run that Pulumi may have been told of. */
  readonly recovers: boolean;
  readonly runId: string;
  readonly runtime: Runtime;
  readonly kind: Kind<ResourceSpec>;
  readonly pending: PendingCreates;
  readonly reconciler: Reconciler;
  readonly instances = new Instances();
  /** By type, the identifier for each owner tag. */
  readonly recentCreates = new Map<string, Promise<ReadonlyMap<string, string>>>();
  readonly #accounts: Accounts;
  readonly #schemas: Schemas;

  constructor(host: Host, settings: Settings, stack: StackIdentity, dependencies: Dependencies, signal: AbortSignal) {
    const { clock, random, environment, requestHandler } = dependencies;
    const { options, access } = connectionOf(settings);
    const transport = requestHandler && { requestHandler, inProcess: true };
    this.host = host;
    this.settings = settings;
    this.stack = stack;
    this.recovers = isOn(environment, "EVENKEEL_PULUMI_RECOVER");
    this.runId = random.id();
    this.#accounts = new Accounts({ clock, ...options, ...transport, stop: signal }, () => access);
    this.#schemas = new Schemas(requestHandler ? undefined : join(cacheFolder(), "schemas"));
    this.kind = withPulumiOwnerTag(resourceKindWith(this.#accounts, this.#schemas));
    const kinds = new KindRegistry(async () => this.kind);
    const parts = { kinds, clock, rateLimiters: new RateLimiters(clock), stackIsNamed: false, signal };
    this.runtime = { ...runtimeOf({ ownerTag: isOn(environment, "EVENKEEL_PULUMI_OWNER_TAG") }, parts), random };
    this.pending = new PendingCreates(dependencies.store ?? storeAt(environment.EVENKEEL_PULUMI_STATE), clock);
    this.reconciler = new Reconciler(this.runtime, new Patience(clock, settings.throttlingTimeout));
  }

  get aws(): Aws {
    return this.#accounts.of(PROVIDER_CONFIG);
  }

  /** A spec with no properties. */
  specOf(typeName: string): ResourceSpec {
    return { region: this.settings.region, typeName, roleArn: this.settings.roleArn, state: {} };
  }

  async locate(typeName: string): Promise<Location> {
    const location = await this.reading(() => this.kind.locate(this.specOf(typeName), PROVIDER_CONFIG));
    return { ...location, principal: undefined };
  }

  /** `isStale` says whether a copy from the disk may lack a property that AWS has added since. */
  schemaOf(typeName: string, isStale?: (schema: TypeSchema) => boolean): Promise<TypeSchema> {
    const spec = this.specOf(typeName);
    return this.reading(async (caller) => {
      await this.kind.prepare?.(spec, PROVIDER_CONFIG, caller);
      const { schema, fromDisk } = this.#schemas.require(spec);
      return fromDisk && isStale?.(schema) ? (await this.#schemas.load(this.aws, spec, caller, true)).schema : schema;
    });
  }

  withClient<T>(schema: TypeSchema, work: (client: ResourceClient) => Promise<T>): Promise<T> {
    return this.reading((caller) => work(new ResourceClient(this.aws, caller, this.specOf(schema.typeName), schema)));
  }

  /** For reads outside the engine. They share its rate limits, and are retried for as long as its own would be. */
  reading<T>(work: (caller: Caller) => Promise<T>): Promise<T> {
    const { runtime, settings } = this;
    const patience = new Patience(runtime.clock, settings.throttlingTimeout);
    return withBackoff(
      runtime,
      async () => work(callerIn(runtime, await this.aws.locate(CLOUD_CONTROL, settings.region))),
      ({ notBefore: at, class: kind, since }) =>
        patience.retryAt({ type: "retry", at, class: kind, since, problems: [] }) !== undefined,
    );
  }

  async close(): Promise<void> {
    await this.reconciler.stop();
    await this.pending.close();
    this.#accounts.close();
  }
}
