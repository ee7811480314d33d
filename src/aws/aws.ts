import {
  GetCallerIdentityCommand,
  type GetCallerIdentityResponse,
  STSClient,
  type STSClientConfig,
} from "@aws-sdk/client-sts";
import type { Api, Caller } from "../model/api.ts";
import type { Clock } from "../model/clock.ts";
import { Failure } from "../model/failure.ts";
import type { Location } from "../model/location.ts";
import type { Problem } from "../model/step.ts";
import { endpointSetting } from "../model/wording.ts";
import { credentialChain } from "./credential-chain.ts";
import { withDeadline } from "./deadline.ts";
import { type JsonClient, sendDirectly } from "./direct-reads.ts";
import { DisabledRegions, mayWorkElsewhere } from "./disabled-regions.ts";
import { type AwsError, failureOf, responseOf, type Verdict } from "./errors.ts";
import { homeRegionOf, homeRegionOfProfile, regionInEnvironment } from "./home-region.ts";
import { IN_PROCESS_IDLE_STEPS, IN_PROCESS_SETTINGS } from "./in-process.ts";
import { NetworkError } from "./network/network-error.ts";
import { DEFAULT_REGION, isOptIn, isUnknownToken, partitionKeyOf } from "./region.ts";
import type { Transport } from "./transport.ts";

type ClientConfig = Pick<
  STSClientConfig,
  "region" | "credentials" | "profile" | "maxAttempts" | "requestHandler" | "cacheMiddleware"
> & { readonly endpoint?: string };

interface SdkClient {
  readonly config: JsonClient["config"] & {
    readonly serviceId?: string;
    serviceConfiguredEndpoint?(): Promise<string | undefined>;
  };
  readonly middlewareStack: { remove(name: string): boolean };
  destroy(): void;
}

/** How to reach one AWS service, and how to read its errors. */
export interface Service<Client extends SdkClient> {
  /** As rate limiters and `--rate-limit` name it. */
  readonly name: string;
  /** Where that is not its name. */
  readonly iamPrefix?: string;
  /** The first part of its host name, where that is not its name. */
  readonly hostPrefix?: string;
  /** True if one endpoint serves every region of a partition. */
  readonly global?: boolean;
  createClient(config: ClientConfig): Client;
  /** Reads that a large plan repeats for each resource, and that meet the conditions of `sendDirectly`. */
  readonly directReads?: readonly string[];
  /** Where an action shares a limit, or AWS publishes one. */
  limitsOf?(action: string): Pick<Api, "rate" | "queues">;
  classify?(error: AwsError, now: number): Verdict | undefined;
}

export interface AwsOptions {
  readonly clock: Clock;
  readonly profile?: string;
  /** Covers every service. Without it the SDK's own settings apply, `AWS_ENDPOINT_URL` among them. */
  readonly endpointUrl?: string;
  /** By the service's name. These outrank `endpointUrl`. */
  readonly serviceEndpoints?: Readonly<Record<string, string>>;
  /** In place of `~/.aws/credentials`. */
  readonly credentialsFile?: string;
  /** Gives each service `PROTOCOL://SERVICE.REGION.HOST`. */
  readonly endpointPattern?: { readonly protocol: string; readonly host: string };
  /** Replaces the SDK's credential chain. */
  readonly credentials?: ClientConfig["credentials"];
  /** By default, that of the environment or the profile. */
  readonly homeRegion?: string;
  readonly requestHandler: Transport;
  /** True if it leads to a sandbox in this process. */
  readonly inProcess?: boolean;
  readonly tally: Tally;
}

/** Counts API calls, for the summary of a run. */
export interface Tally {
  reads: number;
  writes: number;
  /** Those of the writes that ended in an error. */
  failedWrites: number;
}

/** One service in one region. Each call is sent once, and throws only `Failure`. */
export interface Channel<Client> {
  read<Output>(action: string, caller: Caller, send: (client: Client) => Promise<Output>): Promise<Output>;
  /** Takes no caller: the engine has already applied the rate limits, and always waits for the reply to a write. */
  write<Output>(action: string, send: (client: Client) => Promise<Output>): Promise<Output>;
}

type Identity = Pick<Location, "partition" | "account" | "principal">;

interface Connection<Client extends SdkClient> {
  readonly service: Service<Client>;
  readonly region: string;
  readonly endpoint?: string;
  readonly client: Client;
  hasAnswered: boolean;
}

export const STS: Service<STSClient> = {
  name: "sts",
  createClient: (config) => new STSClient(config),
  // STS could not reach the identity provider, though it answers with a 400.
  classify: ({ code }) => (code.startsWith("IDPCommunicationError") ? { class: "transient" } : undefined),
};
const AWS_HOST = /\.(amazonaws\.(com|com\.cn|eu)|api\.aws|api\.amazonwebservices\.com\.cn)$/;

export function getCallerIdentity(client: STSClient): Promise<GetCallerIdentityResponse> {
  return client.send(new GetCallerIdentityCommand({}));
}

export function endpointKindOf(url: string | undefined): Location["endpoint"] {
  return !url || (URL.canParse(url) && AWS_HOST.test(new URL(url).hostname)) ? "real" : "local";
}

export function apiOf(service: Service<SdkClient>, region: string, action: string): Api {
  return { service: service.name, action, region: service.global ? undefined : region, ...service.limitsOf?.(action) };
}

function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(new Failure({ class: "transient", message: "the run was stopped" }));
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop));
  });
}

function configOf({
  profile,
  endpointUrl: endpoint,
  serviceEndpoints,
  credentialsFile,
  credentials,
  requestHandler,
  inProcess,
}: AwsOptions): ClientConfig {
  const chain = { profile, credentialsFile, endpoint: endpoint && (serviceEndpoints?.sts ?? endpoint) };
  // The engine schedules every retry, and a hidden resend could create twice.
  return {
    ...(inProcess && IN_PROCESS_SETTINGS),
    endpoint,
    profile,
    credentials: credentials ?? credentialChain({ ...chain, transport: requestHandler }),
    requestHandler,
    maxAttempts: 1,
    cacheMiddleware: true,
  };
}

/** One set of credentials: it makes the SDK clients, and classifies their errors. */
export class Aws {
  readonly tally: Tally;
  readonly clock: Clock;
  readonly transport: Transport;
  /** For a manifest that names no region. It only has to be in the right partition. */
  readonly homeRegion: string;
  readonly #options: AwsOptions;
  readonly #config: ClientConfig;
  #isLocal = false;
  readonly #connections = new Map<string, Connection<SdkClient>>();
  readonly #callers = new Map<string, Promise<Identity>>();
  readonly #disabledRegions: DisabledRegions;

  constructor(options: AwsOptions) {
    this.clock = options.clock;
    this.tally = options.tally;
    this.transport = options.requestHandler;
    this.#options = options;
    this.#config = configOf(options);
    this.homeRegion =
      options.homeRegion ?? (options.credentials ? homeRegionOf() : homeRegionOfProfile(options.profile));
    this.#disabledRegions = new DisabledRegions(this.clock, () =>
      this.callSts(this.#enabledRegion, "GetCallerIdentity", getCallerIdentity),
    );
  }

  async keys(): Promise<{ accessKeyId: string; secretAccessKey: string; sessionToken?: string; expiration?: Date }> {
    return this.#connect(STS, this.homeRegion).client.config.credentials();
  }

  /** The region that the AWS command line would use: the environment's, the profile's or the instance's. */
  async configuredRegion(): Promise<string> {
    const fromEnvironment = regionInEnvironment();
    if (fromEnvironment) return fromEnvironment;
    const probe = new STSClient({ profile: this.#options.profile });
    const region = await this.clock.hold(
      withDeadline(this.#options.requestHandler.deadline, () => probe.config.region()).catch(() => this.homeRegion),
    );
    probe.destroy();
    return region;
  }

  /** A read that is not made for any one resource, and so is not rate limited. */
  callOnce<Client extends SdkClient, Output>(
    service: Service<Client>,
    region: string,
    action: string,
    send: (client: Client) => Promise<Output>,
  ): Promise<Output> {
    this.tally.reads++;
    return this.#call(this.#connect(service, region), action, send);
  }

  /** STS answers alike in every region of a partition, so a region that the account cannot use is skipped. */
  async callSts<Output>(region: string, action: string, send: (client: STSClient) => Promise<Output>): Promise<Output> {
    try {
      return await this.callOnce(STS, region, action, send);
    } catch (error) {
      const other = isOptIn(region) ? this.#enabledRegion : DEFAULT_REGION;
      if (other === region || !mayWorkElsewhere(region, error)) throw error;
      return this.callSts(other, action, send).catch((second: unknown) => {
        // The network may reach only one region.
        throw second instanceof Failure && second.details.class === "permanent" && !second.details.code
          ? error
          : second;
      });
    }
  }

  channel<Client extends SdkClient>(service: Service<Client>, region: string): Channel<Client> {
    const connection = this.#connect(service, region);
    return {
      read: (action, caller, send) =>
        caller.read(apiOf(service, region, action), () => {
          this.tally.reads++;
          return untilAborted(this.#call(connection, action, send), caller.signal);
        }),
      write: async (action, send) => {
        this.tally.writes++;
        try {
          return await this.#call(connection, action, send);
        } catch (error) {
          this.tally.failedWrites++;
          throw error;
        }
      },
    };
  }

  /** Where calls to this service and region end up. It costs one call for each partition. */
  async locate<Client extends SdkClient>(service: Service<Client>, region: string): Promise<Location> {
    const url = await this.endpointOf(service, region);
    if (url !== undefined && !(/^https?:/.test(url) && URL.canParse(url))) {
      const remedy = `Give ${endpointSetting()} or AWS_ENDPOINT_URL in full, such as http://127.0.0.1:4566.`;
      throw new Failure({ class: "permanent", message: `The endpoint "${url}" is not an HTTP URL`, remedy });
    }
    const endpoint = endpointKindOf(url);
    this.#isLocal ||= endpoint === "local";
    const key = partitionKeyOf(region);
    const caller = this.#callers.get(key) ?? this.#identifyCaller(region, endpoint);
    this.#callers.set(key, caller);
    try {
      return { endpoint, ...(await caller), region: service.global ? undefined : region };
    } catch (error) {
      this.#callers.delete(key);
      throw error;
    }
  }

  /** Undefined for AWS's own. */
  endpointOf<Client extends SdkClient>(service: Service<Client>, region: string): Promise<string | undefined> {
    return this.clock.hold(this.#endpointOf(this.#connect(service, region)));
  }

  /** A commercial region that every account has. */
  get #enabledRegion(): string {
    return partitionKeyOf(this.homeRegion) === "aws" && !isOptIn(this.homeRegion) ? this.homeRegion : DEFAULT_REGION;
  }

  async #identifyCaller(region: string, endpoint: Location["endpoint"]): Promise<Identity> {
    const sts = this.#connect(STS, region);
    const remedy = "evenkeel asks STS which account it is in. Set AWS_ENDPOINT_URL_STS to a server that answers it.";
    try {
      const caller = await this.callSts(region, "GetCallerIdentity", getCallerIdentity);
      // A role's session name changes by itself.
      const principal = caller.Arn?.split(":")
        .slice(5)
        .join(":")
        .replace(/^assumed-(role\/[^/]+).*/, "$1");
      if (caller.Account) return { partition: caller.Arn?.split(":")[1], account: caller.Account, principal };
      throw new Failure({ class: "permanent", message: "GetCallerIdentity named no account" });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (isUnknownToken(error.details.code) && partitionKeyOf(region) !== partitionKeyOf(this.homeRegion)) {
        const partitions = `${region} is in another partition than ${this.homeRegion}, and needs credentials of its own.`;
        throw new Failure({ ...error.details, remedy: `${partitions} ${error.details.remedy}` });
      }
      if (endpoint === "real") throw error;
      // An emulator of one service has no route for STS.
      if (error.details.httpStatus === 404) throw new Failure({ ...error.details, remedy });
      throw sts.hasAnswered ? new Failure({ remedy, ...error.details }) : error;
    }
  }

  #connect<Client extends SdkClient>(service: Service<Client>, region: string): Connection<Client> {
    const key = `${service.name}:${region}`;
    let connection = this.#connections.get(key) as Connection<Client> | undefined;
    if (!connection) {
      const { serviceEndpoints: named = {} } = this.#options;
      const own = named[service.name] ?? named[service.hostPrefix ?? service.name];
      const endpoint = own ?? this.#config.endpoint ?? this.#patternedUrl(service, region);
      const client = service.createClient({ ...this.#config, region, endpoint });
      for (const name of this.#options.inProcess ? IN_PROCESS_IDLE_STEPS : []) client.middlewareStack.remove(name);
      if (service.directReads) sendDirectly(client, this.transport, service.directReads);
      connection = { service, region, endpoint, client, hasAnswered: false };
      this.#connections.set(key, connection);
    }
    return connection;
  }

  /** On AWS's own domain the SDK knows better, since a global service has no host in most regions. */
  #patternedUrl({ name, hostPrefix = name }: Service<SdkClient>, region: string): string | undefined {
    const { protocol, host = "amazonaws.com" } = this.#options.endpointPattern ?? {};
    return /^amazonaws\.com(\.cn)?$/.test(host) ? undefined : `${protocol}://${hostPrefix}.${region}.${host}`;
  }

  async #endpointOf({ client, endpoint }: Connection<SdkClient>): Promise<string | undefined> {
    return endpoint ?? ((await client.config.serviceConfiguredEndpoint?.()) || undefined);
  }

  async #call<Client extends SdkClient, Output>(
    connection: Connection<Client>,
    action: string,
    send: (client: Client) => Promise<Output>,
  ): Promise<Output> {
    const { service, region, client } = connection;
    if (
      this.#isLocal &&
      !connection.hasAnswered &&
      (await this.clock.hold(this.#endpointOf(connection))) === undefined
    ) {
      const variable = `AWS_ENDPOINT_URL_${client.config.serviceId?.toUpperCase().replaceAll(" ", "_")}`;
      const message = `${action} was not sent: this run uses a local endpoint, and ${service.name} has none`;
      throw new Failure({ class: "permanent", message, remedy: `Set ${variable}, so that nothing reaches AWS.` });
    }
    try {
      // Outside the hold, or a stalled AssumeRole would keep a virtual clock from reaching its deadline.
      if (this.#options.inProcess && typeof this.#options.credentials === "function") await this.keys();
      const output = await this.clock.hold(send(client));
      connection.hasAnswered = true;
      return output;
    } catch (error) {
      // The credential provider failed with its own message, so the call was never sent.
      if (error instanceof Failure)
        throw new Failure({ ...error.details, code: undefined, outcomeUnknown: false, needsLogin: true });
      if (error instanceof NetworkError) {
        const { message, remedy, isTransient } = error;
        throw new Failure({
          class: isTransient || connection.hasAnswered ? "transient" : "permanent",
          message,
          remedy,
        });
      }
      connection.hasAnswered ||= responseOf(error) !== undefined;
      const url = await this.#endpointOf(connection);
      const details = failureOf(error, {
        service: service.iamPrefix ?? service.name,
        action,
        // The origin leaves out any password in the URL.
        endpoint: url && URL.canParse(url) ? `the endpoint ${new URL(url).origin}` : `${service.name} in ${region}`,
        hasAnswered: connection.hasAnswered,
        isFirstContact: ![...this.#connections.values()].some(({ hasAnswered }) => hasAnswered),
        profile: this.#config.profile ?? (process.env.AWS_PROFILE || undefined),
        classify: (answer) => service.classify?.(answer, this.clock.now()),
      });
      const isRegional = !service.global && service.name !== STS.name;
      throw new Failure(isRegional ? await this.#disabledRegions.explain(region, details) : details);
    }
  }
}

/** Undefined in place of the errors with these codes, which mean that there is no such thing. */
export async function unlessMissing<T>(read: Promise<T>, ...codes: (string | RegExp)[]): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    const { code = "" } = error instanceof Failure ? error.details : {};
    if (codes.some((other) => (typeof other === "string" ? other === code : other.test(code)))) return undefined;
    throw error;
  }
}

export type Asked<T> = { readonly answer: T } | { readonly refusal: Problem };

/** For a read that the work can go on without. Only a lasting failure counts as a refusal, and expired credentials do not. */
export async function askIfAllowed<T>(read: Promise<T>): Promise<Asked<T>> {
  try {
    return { answer: await read };
  } catch (error) {
    if (!(error instanceof Failure) || error.details.class !== "permanent" || error.details.needsLogin) throw error;
    return { refusal: { cause: error.message, remedy: error.details.remedy } };
  }
}
