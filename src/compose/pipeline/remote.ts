import pLimit from "p-limit";
import { cached } from "../../model/collections.ts";
import { digestOf } from "../../model/json.ts";
import type { FunctionClient } from "./client.ts";
import type { Answer, FunctionRequest } from "./messages.ts";

const MOST_AT_ONCE = 8;
const TIMEOUT_MS = 30_000;

export type FunctionConnection = Pick<FunctionClient, "run" | "close">;
export type Connect = (address: string) => FunctionConnection;

interface Call {
  readonly address: string;
  readonly request: FunctionRequest;
  /** Set while it is being made. */
  done?: Promise<void>;
}

async function overGrpc(timeoutMs: number): Promise<Connect> {
  const { FunctionClient } = await import("./client.ts");
  return (address) => new FunctionClient(address, timeoutMs);
}

/** The functions that `--function` names. Rendering is synchronous, so it reads answers from a cache that `fetchPending` fills. */
export class RemoteFunctions {
  readonly #addresses: ReadonlyMap<string, string>;
  readonly #timeoutMs: number;
  readonly #connect: Connect | undefined;
  readonly #limit = pLimit(MOST_AT_ONCE);
  readonly #clients = new Map<string, FunctionConnection>();
  /** Both by the digest of a call. */
  readonly #answers = new Map<string, Answer>();
  readonly #pending = new Map<string, Call>();
  /** By address. */
  readonly #unreachable = new Map<string, Answer>();

  /** `addresses` are by the name in a step's `functionRef`. Without `connect`, they are called over gRPC. */
  constructor(addresses: ReadonlyMap<string, string>, timeoutMs = TIMEOUT_MS, connect?: Connect) {
    this.#connect = connect;
    this.#addresses = addresses;
    this.#timeoutMs = timeoutMs;
  }

  get hasPending(): boolean {
    return this.#pending.size > 0;
  }

  addressOf(name: string): string | undefined {
    return this.#addresses.get(name);
  }

  /** Undefined if the call has yet to be made. It is then queued. */
  answer(address: string, request: FunctionRequest): Answer | undefined {
    const digest = digestOf([address, request]);
    const answer = this.#answers.get(digest) ?? this.#unreachable.get(address);
    if (!answer && !this.#pending.has(digest)) this.#pending.set(digest, { address, request });
    return answer;
  }

  /** Makes the queued calls. If the signal aborts, it rejects, and the calls without an answer stay queued. */
  async fetchPending(signal?: AbortSignal): Promise<void> {
    const calls = [...this.#pending].map(([digest, call]) => {
      call.done ??= this.#limit(() => this.#fetch(digest, call, signal)).finally(() => {
        call.done = undefined;
      });
      return call.done;
    });
    for (const outcome of await Promise.allSettled(calls)) if (outcome.status === "rejected") throw outcome.reason;
  }

  /** Drops the answers and the failures, so that the next render calls again. */
  forget(): void {
    for (const address of this.#unreachable.keys()) {
      this.#clients.get(address)?.close();
      this.#clients.delete(address);
    }
    this.#unreachable.clear();
    this.#answers.clear();
    this.#pending.clear();
  }

  /** Ends the connections, and keeps the answers. The next call connects again. */
  disconnect(): void {
    for (const client of this.#clients.values()) client.close();
    this.#clients.clear();
  }

  close(): void {
    this.forget();
    this.disconnect();
  }

  async #fetch(digest: string, call: Call, signal?: AbortSignal): Promise<void> {
    const connect = this.#connect ?? (await overGrpc(this.#timeoutMs));
    const { address, request } = call;
    const isForgotten = (): boolean => this.#pending.get(digest) !== call;
    if (isForgotten()) return;
    const client = cached(this.#clients, address, () => connect(address));
    const answer = this.#unreachable.get(address) ?? (await client.run(request, digest, signal));
    if (isForgotten()) return;
    this.#pending.delete(digest);
    this.#answers.set(digest, answer);
    if ("failure" in answer && answer.isUnreachable) this.#unreachable.set(address, answer);
  }
}
