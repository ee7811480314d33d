import { Client, connectivityState, credentials, status } from "@grpc/grpc-js";
import type { Host } from "../contract.ts";
import { encode } from "./messages.ts";

const SEVERITIES = { status: 1, info: 1, warning: 2 };
const LOG_TIMEOUT_MILLISECONDS = 10_000;

const asIs = (bytes: Buffer): Buffer => bytes;

/** The connection to Pulumi's engine. */
export class EngineClient implements Host {
  readonly #onGone: () => void;
  #client: Client | undefined;

  constructor(onGone: () => void) {
    this.#onGone = onGone;
  }

  connect(address: string): void {
    this.close();
    // The engine is on this machine, whatever proxy the environment names.
    this.#client = new Client(address, credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });
    this.#watch(this.#client);
  }

  /** A lost connection is made again at once. If that fails, the engine has gone. */
  #watch(client: Client): void {
    if (client !== this.#client) return;
    const channel = client.getChannel();
    const state = channel.getConnectivityState(true);
    if (state === connectivityState.TRANSIENT_FAILURE) this.#onGone();
    else channel.watchConnectivityState(state, Number.POSITIVE_INFINITY, () => setImmediate(() => this.#watch(client)));
  }

  /** Never rejects: a message that cannot be shown must not fail a write. */
  log(severity: keyof typeof SEVERITIES, urn: string, message: string): Promise<void> {
    const client = this.#client;
    if (!client) return Promise.resolve();
    const request = encode("LogRequest", {
      severity: SEVERITIES[severity],
      message,
      urn,
      ephemeral: severity === "status",
    });
    const options = { deadline: Date.now() + LOG_TIMEOUT_MILLISECONDS };
    return new Promise((resolve) => {
      client.makeUnaryRequest("/pulumirpc.Engine/Log", asIs, asIs, request, options, () => resolve());
    });
  }

  /** Any answer shows that it is there, even the refusal of this empty request. */
  isListening(): Promise<boolean> {
    const client = this.#client;
    if (!client) return Promise.resolve(true);
    const options = { deadline: Date.now() + LOG_TIMEOUT_MILLISECONDS };
    return new Promise((resolve) => {
      client.makeUnaryRequest("/pulumirpc.Engine/GetRootResource", asIs, asIs, Buffer.alloc(0), options, (error) =>
        resolve(error?.code !== status.UNAVAILABLE),
      );
    });
  }

  close(): void {
    const client = this.#client;
    this.#client = undefined;
    client?.close();
  }
}
