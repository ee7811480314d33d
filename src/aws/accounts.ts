import { type Clock, SECOND } from "../model/clock.ts";
import { type Access, connect } from "./access.ts";
import { Aws, type AwsOptions, type Tally } from "./aws.ts";
import type { HttpHandler } from "./network/http-handler.ts";
import { Transport } from "./transport.ts";

/** From sending a request to the end of its reply. */
const CALL_TIMEOUT = 30 * SECOND;

export interface AccountsOptions extends Omit<AwsOptions, "tally" | "requestHandler"> {
  /** A sandbox in this process, in place of the network. */
  readonly requestHandler?: HttpHandler;
  /** Aborts when the run is asked to stop, which shortens the deadline of every call. */
  readonly stop?: AbortSignal;
  /** Called just before each request leaves. It throws to keep the request back. */
  readonly beforeSend?: () => void;
}

/** Undefined stands for the SDK's own chain. It throws a `Failure` for a name that it does not know. */
export type AccessFinder = (providerConfig: string) => Access | undefined;

/** The way to AWS for every kind: one `Aws` for each ProviderConfig, and the count of all their calls. */
export class Accounts {
  readonly tally: Tally = { reads: 0, writes: 0, failedWrites: 0 };
  readonly clock: Clock;
  readonly #options: AccountsOptions;
  readonly #find: AccessFinder;
  readonly #connected = new Map<string | undefined, Aws>();
  /** By profile, since each may have a CA bundle of its own. */
  readonly #transports = new Map<string | undefined, Transport>();
  readonly #opened: Transport[] = [];

  constructor(options: AccountsOptions, find: AccessFinder = () => undefined) {
    this.clock = options.clock;
    this.#options = options;
    this.#find = find;
  }

  /** With no name, it uses the SDK's chain. */
  of(providerConfig?: string): Aws {
    const known = this.#connected.get(providerConfig);
    if (known) return known;
    const access = providerConfig === undefined ? undefined : this.#find(providerConfig);
    const aws = access
      ? connect(access, this.#optionsFor(access.identity.from === "profile" ? access.identity.profile : undefined))
      : providerConfig === undefined
        ? new Aws(this.#optionsFor())
        : this.of();
    this.#connected.set(providerConfig, aws);
    return aws;
  }

  /** Reads the credentials of one ProviderConfig, or of all, afresh at the next call, and asks again whose they are. */
  reload(providerConfig?: string): void {
    if (providerConfig !== undefined) this.#connected.delete(providerConfig);
    else for (const known of [this.#connected, this.#transports]) known.clear();
  }

  /** Ends idle connections and any read that was given up. */
  close(): void {
    for (const transport of this.#opened) transport.destroy();
  }

  #optionsFor(profile: string | undefined = this.#options.profile): AwsOptions {
    const { requestHandler: handler, stop, beforeSend, ...options } = this.#options;
    let transport = this.#transports.get(profile);
    if (!transport) {
      transport = new Transport({ clock: this.clock, timeout: CALL_TIMEOUT, stop, handler, profile, beforeSend });
      this.#transports.set(profile, transport);
      this.#opened.push(transport);
    }
    return { ...options, profile, tally: this.tally, requestHandler: transport };
  }
}
