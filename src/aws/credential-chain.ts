import { AsyncLocalStorage } from "node:async_hooks";
import { ChildProcess } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { setMaxListeners } from "node:events";
import { ClientRequest } from "node:http";
import { getDefaultRoleAssumer, getDefaultRoleAssumerWithWebIdentity } from "@aws-sdk/client-sts";
import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { MINUTE } from "../model/clock.ts";
import { isObject } from "../model/json.ts";
import { DeadlineExceeded, withDeadline } from "./deadline.ts";
import { NetworkError } from "./network/network-error.ts";
import { profileSetting } from "./profile.ts";
import { DEFAULT_REGION, isOptIn, partitionKeyOf } from "./region.ts";
import type { Transport } from "./transport.ts";

type Provider = ReturnType<typeof defaultProvider>;
type RequestHandler = Pick<Transport, "handle" | "updateHttpClientConfig" | "httpHandlerConfigs">;
type Properties = Parameters<Provider>[0];
type Credentials = Awaited<ReturnType<Provider>>;

/** A `credential_process` may wait for a person to log in. */
const CREDENTIALS_TIMEOUT = 2 * MINUTE;
const RENEW_BEFORE = 5 * MINUTE;
/** The SDK starts to renew keys up to an hour before they expire, but only when it is asked for them. */
const ASK_INTERVAL = MINUTE;
const CHANNELS = ["http.client.request.start", "child_process"];
const SILENT = { debug(): void {}, info(): void {}, warn(): void {}, error(): void {} };

export interface ChainOptions {
  readonly profile?: string;
  readonly credentialsFile?: string;
  /** It goes to the chain too, or a profile's AssumeRole would bypass it. */
  readonly endpoint?: string;
  readonly transport: Transport;
}

function cancel(started: unknown): void {
  if (started instanceof ClientRequest) started.destroy();
  if (!(started instanceof ChildProcess)) return;
  started.kill();
  // Its own children may hold these open.
  for (const stream of [started.stdout, started.stderr]) stream?.destroy();
}

/** The SDK's container and process providers take no signal, so the requests and processes that they start are tracked. */
async function cancellable<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
  const scope = new AsyncLocalStorage<true>();
  const track = (message: unknown): void => {
    if (!scope.getStore() || !isObject(message)) return;
    const end = (): void => cancel(message.request ?? message.process);
    // The chain goes on to its next provider after one is cancelled. A process is announced just before it is spawned.
    if (signal.aborted) process.nextTick(end);
    else signal.addEventListener("abort", end);
  };
  setMaxListeners(0, signal);
  for (const name of CHANNELS) subscribe(name, track);
  try {
    return await scope.run(true, work);
  } finally {
    for (const name of CHANNELS) unsubscribe(name, track);
    // While it is enabled, it slows every promise in the process.
    scope.disable();
  }
}

/** The SDK's providers hide a failed call behind "log in again", or behind the next provider's error. */
function watching(transport: Transport, onError: (error: NetworkError) => void): RequestHandler {
  return {
    handle: (request, options) =>
      transport.handle(request, options).catch((error: unknown) => {
        if (error instanceof NetworkError) onError(error);
        throw error;
      }),
    updateHttpClientConfig: () => transport.updateHttpClientConfig(),
    httpHandlerConfigs: () => transport.httpHandlerConfigs(),
  };
}

/** The SDK assumes a profile's role in the profile's region, or else in that of the first call. Neither need be enabled. */
async function isRefusedByRegion(
  error: unknown,
  profile: string | undefined,
  properties: Properties,
): Promise<boolean> {
  const code = error instanceof Error ? error.name : "";
  if (!/^(InvalidClientTokenId|InvalidIdentityToken|RegionDisabled|AccessDenied$)/.test(code)) return false;
  const region = profileSetting(profile, "region") ?? (await properties?.callerClientConfig?.region?.());
  if (region === undefined) return false;
  return isOptIn(region) || (code.startsWith("RegionDisabled") && partitionKeyOf(region) === "aws");
}

export class CredentialsTimeout extends Error {}

/** The SDK's chain, with a deadline on each fetch. STS and SSO are called through the transport. */
export function credentialChain({ profile, credentialsFile: filepath, endpoint, transport }: ChainOptions): Provider {
  let networkError: NetworkError | undefined;
  const requestHandler = watching(transport, (error) => {
    networkError = error;
  });
  const clientConfig = { requestHandler, ...(endpoint && { endpoint }) };
  // The SDK takes a profile that was asked for by name for a stray AWS_PROFILE, and warns of it at length.
  const settings = { profile, filepath, logger: profile ? SILENT : undefined, ignoreCache: true, clientConfig };
  const deadline = { ...transport.deadline, timeout: CREDENTIALS_TIMEOUT };
  let chain = defaultProvider(settings);
  let current: Credentials | undefined;
  let askedAt = 0;
  let fetching: Promise<Credentials> | undefined;

  const ask: Provider = async (properties) => {
    try {
      return await chain(properties);
    } catch (error) {
      if (!(await isRefusedByRegion(error, profile, properties))) throw error;
      const sts = { ...clientConfig, profile, region: DEFAULT_REGION };
      const elsewhere = defaultProvider({
        ...settings,
        roleAssumer: getDefaultRoleAssumer(sts),
        roleAssumerWithWebIdentity: getDefaultRoleAssumerWithWebIdentity(sts),
      });
      const credentials = await elsewhere(properties).catch((second: unknown) => {
        // The network may reach only one region.
        throw isObject(second) && "$fault" in second ? second : error;
      });
      chain = elsewhere;
      return credentials;
    }
  };
  const fetch: Provider = async (properties) => {
    networkError = undefined;
    try {
      current = await withDeadline(deadline, (expired) => cancellable(() => ask(properties), expired));
      return current;
    } catch (error) {
      if (!(error instanceof DeadlineExceeded)) throw networkError ?? error;
      // The chain would make every later call wait for the fetch that hangs.
      chain = defaultProvider(settings);
      throw new CredentialsTimeout(`The AWS credential provider gave no answer (${error.message})`);
    } finally {
      fetching = undefined;
    }
  };
  const provider: Provider = async (properties) => {
    const now = Date.now();
    const expiresAt = current?.expiration?.getTime();
    const isFresh = expiresAt === undefined || now < Math.min(expiresAt - RENEW_BEFORE, askedAt + ASK_INTERVAL);
    if (current && isFresh) return current;
    askedAt = now;
    fetching ??= fetch(properties);
    return fetching;
  };
  // The SDK calls this when AWS has rejected the keys.
  const invalidate: NonNullable<Provider["invalidate"]> = (rejected) => {
    current = undefined;
    chain.invalidate?.(rejected);
  };
  return Object.assign(provider, { memoized: true, invalidate });
}
