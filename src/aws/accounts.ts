import { buffer } from "node:stream/consumers";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { type Clock, SECOND } from "../model/clock.ts";
import { type Access, connect } from "./access.ts";
import { Aws, type AwsOptions, type Tally } from "./aws.ts";

const TIMEOUTS = { connectionTimeout: 5 * SECOND, requestTimeout: 30 * SECOND, throwOnRequestTimeout: true };

/** Keeps the body of an error, which the SDK would use up even when it cannot read it. */
class HttpHandler extends NodeHttpHandler {
  override async handle(...request: Parameters<NodeHttpHandler["handle"]>): ReturnType<NodeHttpHandler["handle"]> {
    const { response } = await super.handle(...request);
    if (response.statusCode >= 400) response.body = await buffer(response.body);
    return { response };
  }
}

/** Undefined stands for the SDK's own chain. It throws a `Failure` for a name that it does not know. */
export type AccessFinder = (providerConfig: string) => Access | undefined;

/** The way to AWS for every kind: one `Aws` for each ProviderConfig, and the count of all their calls. */
export class Accounts {
  readonly tally: Tally = { reads: 0, writes: 0, failedWrites: 0 };
  readonly clock: Clock;
  readonly #options: AwsOptions;
  readonly #find: AccessFinder;
  readonly #ownHandler: NodeHttpHandler | undefined;
  readonly #connected = new Map<string | undefined, Aws>();

  constructor(
    options: Omit<AwsOptions, "tally" | "requestHandler"> & Partial<Pick<AwsOptions, "requestHandler">>,
    find: AccessFinder = () => undefined,
  ) {
    this.clock = options.clock;
    this.#ownHandler = options.requestHandler ? undefined : new HttpHandler(TIMEOUTS);
    this.#options = { ...options, tally: this.tally, requestHandler: options.requestHandler ?? this.#ownHandler };
    this.#find = find;
  }

  /** With no name, it uses the SDK's chain. */
  of(providerConfig?: string): Aws {
    const known = this.#connected.get(providerConfig);
    if (known) return known;
    const access = providerConfig === undefined ? undefined : this.#find(providerConfig);
    const aws = access
      ? connect(access, this.#options)
      : providerConfig === undefined
        ? new Aws(this.#options)
        : this.of();
    this.#connected.set(providerConfig, aws);
    return aws;
  }

  /** Reads the credentials of one ProviderConfig, or of all, afresh at the next call, and asks again whose they are. */
  reload(providerConfig?: string): void {
    if (providerConfig === undefined) this.#connected.clear();
    else this.#connected.delete(providerConfig);
  }

  /** Ends idle connections and any read that was given up. */
  close(): void {
    this.#ownHandler?.destroy();
  }
}
