import type { Clock } from "../model/clock.ts";
import { moveCapacity, runAdjustments } from "./autoscaling/autoscaler.ts";
import {
  inspectPolicies,
  inspectTargets,
  type ScalableTargetState,
  type ScalingPolicyState,
} from "./autoscaling/inspect.ts";
import { compactScaling } from "./autoscaling/store.ts";
import type { Call } from "./call.ts";
import {
  addSchema,
  type CloudRequestState,
  editResource,
  failNextRequest,
  inspectRequests,
  inspectResources,
  setUnreadable,
} from "./cloudcontrol/inspect.ts";
import { nextJobAt, runNextJob } from "./cloudcontrol/runner.ts";
import { SchemaRegistry } from "./cloudcontrol/schemas/registry.ts";
import type { CloudResource, Model, ScriptedFailure } from "./cloudcontrol/state.ts";
import { failNextReplicaCreation } from "./dynamodb/create-replica.ts";
import { impairTable, inspectTable, inspectTables, type TableState } from "./dynamodb/inspect.ts";
import type { Impairment } from "./dynamodb/state.ts";
import { AwsError } from "./errors.ts";
import { delivered, type Fault, FaultScript } from "./faults.ts";
import { AccessControl } from "./iam/access-control.ts";
import type { Denial } from "./iam/principal.ts";
import { type KeyState, setKeyState } from "./kms.ts";
import { accountOf, DEFAULT_ACCOUNT, type Location } from "./names.ts";
import {
  failNextAccount,
  inspectOrganization,
  type OrganizationState,
  setRemovalObstacle,
} from "./organizations/inspect.ts";
import { type Quirks, withDefaultQuirks } from "./quirks.ts";
import { RateLimiter } from "./rate-limits.ts";
import type { Moment } from "./region-view.ts";
import { checkRegionIsEnabled } from "./regions.ts";
import { createRequestHandler, type RequestHandler } from "./request-handler.ts";
import type { Context } from "./service.ts";
import { findOperation } from "./services.ts";
import {
  credentialScope,
  type Exchange,
  missingCredentials,
  openExchange,
  type WireReply,
  type WireRequest,
} from "./wire.ts";
import { emptyWorld, restoreWorld, type World } from "./world.ts";

export interface SandboxOptions {
  clock: Pick<Clock, "now">;
  /** Divides every delay and quota window, and multiplies every rate. Infinity removes them all. */
  speed?: number;
  /** False switches off the per-second request rates, and nothing else. */
  rateLimits?: boolean;
  quirks?: Partial<Quirks>;
  /** An earlier `snapshot()`. */
  world?: unknown;
  /** A directory of CloudFormation registry schemas, in place of those derived from `@aws-cdk/aws-service-spec`. */
  schemas?: string;
  /** IAM policy documents. With them, whatever they do not allow is denied. */
  policies?: readonly unknown[];
}

const READING_VERB = /^(Describe|List|Get)/;
const ORGANIZATIONS_REGION = "us-east-1";

/** A strict local AWS. It has no timers: whatever is due has happened before the next call or inspection. */
export class Sandbox {
  readonly requestHandler: RequestHandler = createRequestHandler((request) => this.receive(request));
  /** The log, oldest first. */
  readonly calls: Call[] = [];
  readonly #clock: Pick<Clock, "now">;
  readonly #speed: number;
  readonly #quirks: Quirks;
  readonly #world: World;
  readonly #rateLimiter: RateLimiter | undefined;
  readonly #schemas: SchemaRegistry;
  readonly #faults = new FaultScript();
  readonly #access = new AccessControl();
  /** Each action that the policies denied, oldest first. */
  readonly denials: readonly Denial[] = this.#access.denials;
  readonly #scaled: Moment["scaled"] = (milliseconds) => Math.ceil(milliseconds / this.#speed);
  #requestsReceived = 0;

  constructor({ clock, speed = 1, rateLimits = true, quirks, world, schemas, policies }: SandboxOptions) {
    if (!(speed > 0)) throw new RangeError(`The sandbox's speed must be greater than 0, not ${speed}`);
    this.#clock = clock;
    this.#speed = speed;
    this.#quirks = withDefaultQuirks(quirks);
    this.#world = world === undefined ? emptyWorld() : restoreWorld(world);
    this.#schemas = new SchemaRegistry(schemas);
    this.#rateLimiter = rateLimits && Number.isFinite(speed) ? new RateLimiter(speed) : undefined;
    this.setPolicies(policies);
  }

  /** Restricts every access key but `outsider` to what these IAM policy documents allow. Undefined allows everything. */
  setPolicies(documents: readonly unknown[] | undefined): void {
    this.#access.setPolicies(documents);
  }

  /** Returns the function that removes the fault. */
  addFault(fault: Fault): () => void {
    return this.#faults.add(fault);
  }

  /** The world as JSON, without the log, the faults, the policies and the request-rate buckets. */
  snapshot(): unknown {
    compactScaling(this.#world, this.#present().now);
    return JSON.parse(JSON.stringify(this.#world));
  }

  /** The actual state now: unlogged, and without read lag. */
  table(region: string, name: string, account: string = DEFAULT_ACCOUNT): TableState | undefined {
    return inspectTable(this.#world, { account, region }, name, this.#present());
  }

  tables(): TableState[] {
    return inspectTables(this.#world, this.#present());
  }

  /** Puts a table in a status that no API call leads to (D1). Undefined restores it. */
  impairTable(region: string, name: string, status: Impairment | undefined, account: string = DEFAULT_ACCOUNT): void {
    impairTable(this.#world, { account, region }, name, status, this.#present());
  }

  /** The next replica of the table created in `region` is accepted, and then vanishes instead of turning ACTIVE (D27). */
  loseNextReplica(region: string, name: string, account: string = DEFAULT_ACCOUNT): void {
    failNextReplicaCreation(this.#presentWorld(), { account, region }, name);
  }

  /** Like `loseNextReplica`, but the replica stays listed as CREATION_FAILED. */
  failNextReplica(region: string, name: string, account: string = DEFAULT_ACCOUNT): void {
    failNextReplicaCreation(this.#presentWorld(), { account, region }, name, "CREATION_FAILED");
  }

  /** The next import is accepted, and ends FAILED. Only `ItemValidationError` leaves a table (D37). */
  failNextImport(code: "S3NoSuchBucket" | "ItemValidationError"): void {
    this.#world.importFailures = [...(this.#world.importFailures ?? []), code];
  }

  /** Sets the state of the KMS key that an id, ARN or alias names. Every key starts as Enabled. */
  setKeyState(region: string, key: string, state: KeyState, account: string = DEFAULT_ACCOUNT): void {
    setKeyState(this.#context({ account, region }, this.#present().now), key, state);
  }

  scalableTargets(): ScalableTargetState[] {
    return inspectTargets(this.#presentWorld());
  }

  scalingPolicies(): ScalingPolicyState[] {
    return inspectPolicies(this.#presentWorld());
  }

  /** Acts as the autoscaler, unlogged: moves capacity towards `units`, within the target's range. False if nothing moves. */
  scale(
    region: string,
    resourceId: string,
    dimension: string,
    units: number,
    account: string = DEFAULT_ACCOUNT,
  ): boolean {
    if (!Number.isInteger(units)) throw new RangeError(`Capacity must be a whole number of units, not ${units}`);
    const id = { ServiceNamespace: "dynamodb", ResourceId: resourceId, ScalableDimension: dimension };
    return moveCapacity(this.#context({ account, region }, this.#present().now), id, units) === "moved";
  }

  /** The organization that the account manages or belongs to, unlogged. The region only picks the partition. */
  organization(
    account: string = DEFAULT_ACCOUNT,
    region: string = ORGANIZATIONS_REGION,
  ): OrganizationState | undefined {
    return inspectOrganization(this.#context({ account, region }, this.#present().now));
  }

  /** The next account creation is accepted, and ends FAILED with this reason (O2). */
  failNextAccount(reason: string): void {
    failNextAccount(this.#presentWorld(), reason);
  }

  /** Sets the `Reason` for which a member account cannot be removed (O8). Undefined allows the removal. */
  setRemovalObstacle(account: string, reason: string | undefined, region: string = ORGANIZATIONS_REGION): void {
    setRemovalObstacle(this.#context({ account, region }, this.#present().now), reason);
  }

  /** Registers a resource type, in place of any other schema of that name. */
  addSchema(document: object): void {
    addSchema(this.#presentWorld(), document);
  }

  /** Every Cloud Control read of the type answers NotFound, until it is called with false. */
  makeUnreadable(typeName: string, unreadable = true): void {
    setUnreadable(this.#world, typeName, unreadable);
  }

  /** The next matching Cloud Control request is accepted, and ends FAILED: after its work if `halfBuilt`, else before. */
  failNextRequest(failure: ScriptedFailure): void {
    failNextRequest(this.#world, failure);
  }

  /** The resources that are modelled from a schema, as written: with write-only values, and without defaults. */
  cloudResources(typeName?: string): CloudResource[] {
    return inspectResources(this.#presentWorld(), typeName);
  }

  /** Acts as another client, unlogged and unchecked: `edit` changes a modelled resource's properties in place. */
  editCloudResource(typeName: string, identifier: string, edit: (properties: Model) => void): void {
    editResource(this.#presentWorld(), typeName, identifier, edit);
  }

  /** The Cloud Control requests of the last seven days, oldest first. A replay adds none. */
  cloudRequests(): CloudRequestState[] {
    return inspectRequests(this.#world, this.#present().now);
  }

  /** Answers one HTTP request. Undefined means that the connection drops. */
  receive(request: WireRequest): WireReply | undefined {
    const exchange = openExchange(request, `sandbox-${++this.#requestsReceived}`);
    const scope = credentialScope(request);
    if (!scope) return exchange.fail(missingCredentials());
    const { action, input = {} } = exchange;
    const write = findOperation(scope.service, action)?.write ?? !READING_VERB.test(action);
    const call: Call = {
      at: this.#present().now,
      account: accountOf(scope.accessKeyId),
      ...scope,
      action,
      write,
      input,
    };
    const effect = this.#faults.fire(call);
    this.calls.push(call);
    if (effect === "drop") {
      call.error = { code: "ECONNRESET", message: "The connection dropped before the call arrived" };
      return undefined;
    }
    if (typeof effect === "object" && "proxy" in effect) {
      const { status, body = "", headers = {} } = effect.proxy;
      call.error = { code: "ProxyReply", message: `A proxy answered HTTP ${status} before the call arrived` };
      return { statusCode: status, headers, body: Buffer.from(body) };
    }
    return delivered(this.#answer(call, exchange, effect), effect);
  }

  #answer(call: Call, exchange: Exchange, effect: Fault["effect"] | undefined): WireReply {
    try {
      if (typeof effect === "object" && "error" in effect) {
        const { code, message, status, reason } = effect.error;
        throw new AwsError(code, message, status, reason);
      }
      const changes: (() => void)[] = [];
      const reply = exchange.succeed(this.#run(call, exchange, changes));
      if (effect !== "ignore") for (const change of changes) change();
      return reply;
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      call.error = { code: error.code, message: error.message };
      if (error.reason !== undefined) call.error.reason = error.reason;
      return exchange.fail(error);
    }
  }

  #run(call: Call, exchange: Exchange, changes: (() => void)[]): object {
    checkRegionIsEnabled(call, this.#quirks);
    const operation = findOperation(call.service, call.action);
    if (!operation) {
      throw new AwsError(exchange.unknownActionCode, `The sandbox has no operation ${call.service}:${call.action}`);
    }
    if (!exchange.input) throw new AwsError("SerializationException", "The request body is not a JSON object");
    const context = this.#context(call, call.at);
    if (operation.rate) this.#rateLimiter?.admit({ ...call, connection: exchange.connection }, operation.rate, context);
    return this.#access.run(operation, call, { ...context, onSuccess: (change) => changes.push(change) });
  }

  /** For the sandbox's own work, whose changes take effect at once. */
  #context({ account, region }: Location, now: number): Context {
    return {
      now,
      scaled: this.#scaled,
      account,
      region,
      world: this.#world,
      quirks: this.#quirks,
      schemas: this.#schemas,
      rateLimiter: this.#rateLimiter,
      onSuccess: (change) => change(),
    };
  }

  /** Now, with the work of the autoscaler and of Cloud Control's handlers up to now done, in the order it was due. */
  #present(): Moment {
    const now = this.#clock.now();
    const contextAt = (location: Location, at: number): Context => this.#context(location, at);
    while (nextJobAt(this.#world) <= now) {
      runAdjustments(this.#world, nextJobAt(this.#world), contextAt);
      runNextJob(this.#world, (request, at) => ({
        ...contextAt(request, at),
        principal: this.#access.requesterOf(request.token),
      }));
    }
    runAdjustments(this.#world, now, contextAt);
    return { now, scaled: this.#scaled };
  }

  #presentWorld(): World {
    this.#present();
    return this.#world;
  }
}
