import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { credentialChain } from "../../aws/credential-chain.ts";
import { type Deadline, withDeadline } from "../../aws/deadline.ts";
import { NetworkError } from "../../aws/network/network-error.ts";
import { isOptIn, isUnknownToken } from "../../aws/region.ts";
import { Transport } from "../../aws/transport.ts";
import { SECOND, systemClock } from "../../model/clock.ts";
import { isObject } from "../../model/json.ts";
import { MalformedRecord } from "../../model/record-format.ts";
import { StoreError } from "../../model/store.ts";
import { messageOf } from "../../model/user-error.ts";
import { RESTORE } from "../opening.ts";
import { DYNAMODB_STATE_ACTIONS } from "../permissions.ts";
import { isHttpUrl, nameOf, type SharedLocation } from "../state-url.ts";

/** Short enough that a renewal which hangs can be sent again within the lease. */
const CALL_TIMEOUT = 10 * SECOND;
/** The chunks of all records are read at once. */
const MAX_SOCKETS = 50;
const ATTEMPTS = 6;

/** From `--profile` and `--endpoint-url`. The state's own settings outrank them. */
export interface ClientOptions {
  readonly profile?: string;
  readonly endpointUrl?: string;
  /** Aborts when the run is asked to stop, which shortens the deadline of every call. */
  readonly stop?: AbortSignal;
  readonly callTimeout?: number;
}

async function configuredRegion(profile: string | undefined, deadline: Deadline): Promise<string | undefined> {
  const fromEnvironment = process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION;
  if (fromEnvironment) return fromEnvironment;
  const probe = new DynamoDBClient({ profile });
  const region = await withDeadline(deadline, () => probe.config.region()).catch(() => undefined);
  probe.destroy();
  return region;
}

/** Unlike a kind's client it retries by itself, because every write to the state is safe to send twice. */
export async function clientFor(location: SharedLocation, options: ClientOptions): Promise<DynamoDBClient> {
  const { profile = options.profile, endpoint = options.endpointUrl } = location;
  const deadline = { clock: systemClock, timeout: options.callTimeout ?? CALL_TIMEOUT, stop: options.stop };
  const region = location.region ?? (await configuredRegion(profile, deadline));
  const name = nameOf(location);
  // A guess would start a second, empty state in another region.
  if (!region) throw new StoreError(`The state ${name} has no region. Add ?region=REGION to it, or set AWS_REGION.`);
  if (endpoint !== undefined && !isHttpUrl(endpoint))
    throw new StoreError(
      `The endpoint "${endpoint}" is not an HTTP URL. Give it in full, such as http://127.0.0.1:4566.`,
    );
  const transport = new Transport({ ...deadline, profile, maxSockets: MAX_SOCKETS });
  // `--endpoint-url` covers a profile's AssumeRole too. The state's own endpoint is DynamoDB's alone.
  const credentials = credentialChain({ profile, endpoint: options.endpointUrl, transport });
  const client = new DynamoDBClient({
    region,
    profile,
    endpoint,
    credentials,
    maxAttempts: ATTEMPTS,
    requestHandler: transport,
  });
  client.middlewareStack.add(
    (next) => (request) =>
      next(request).catch((error: unknown) => {
        const mayBeDisabled = error instanceof Error && isUnknownToken(error.name) && isOptIn(region);
        throw mayBeDisabled ? Object.assign(error, { optInRegion: region }) : error;
      }),
    { step: "initialize" },
  );
  return client;
}

export function isNamed(error: unknown, name: string): boolean {
  return error instanceof Error && error.name === name;
}

function metadataOf(error: unknown): { readonly httpStatusCode?: number; readonly attempts?: number } {
  return isObject(error) && isObject(error.$metadata) ? error.$metadata : {};
}

export function wasResent(error: unknown): boolean {
  return (metadataOf(error).attempts ?? 1) > 1;
}

/** Whether DynamoDB said no, as opposed to saying nothing of whether the write happened. */
export function wasRefused(error: unknown): boolean {
  const { httpStatusCode = 0 } = metadataOf(error);
  return httpStatusCode >= 400 && httpStatusCode < 500;
}

type Doing = "read" | "write to" | "make the table of";

function remedyFor(error: unknown, doing: Doing): string {
  const { read, write, create } = DYNAMODB_STATE_ACTIONS;
  const name = error instanceof Error ? error.name : "";
  if (error instanceof MalformedRecord) return RESTORE;
  if (error instanceof NetworkError) return error.remedy;
  if (name.startsWith("AccessDenied")) {
    const actions = { read, "write to": [...read, ...write], "make the table of": create }[doing];
    return `Allow ${actions.join(", ")} on the table.`;
  }
  if (isObject(error) && typeof error.optInRegion === "string")
    return `Check that the account has enabled the region ${error.optInRegion}, or renew the credentials.`;
  if (/ProviderError|ExpiredToken|UnrecognizedClient|InvalidSignature/.test(name))
    return "Renew the credentials, or check --profile.";
  if (/Throttling|ThroughputExceeded|RequestLimit/.test(name)) return "Give the table more capacity.";
  if (name === "InvalidReply") return "Check any proxy or firewall on the way, and the state's endpoint.";
  return "Check the network, and the state's table, region and endpoint.";
}

export function explained(state: string, doing: Doing, error: unknown): StoreError {
  if (error instanceof StoreError) return error;
  // A refused connection to a host with two addresses has a code and no message.
  const message = messageOf(error) || String(isObject(error) && error.code);
  const cause = wasRefused(error) && error instanceof Error ? `${error.name}: ${message}` : message;
  return new StoreError(`Cannot ${doing} the state ${state}: ${cause.replace(/\.$/, "")}. ${remedyFor(error, doing)}`);
}
