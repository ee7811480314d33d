// The connection to one function. It is loaded only when a call is made, since gRPC is slow to load.

import { Client, credentials, type ServiceError, status } from "@grpc/grpc-js";
import type { Answer, FunctionRequest } from "./messages.ts";
import { decodeReply, encodeRequest } from "./protocol.ts";

const LARGEST_REPLY_MIB = 4;

export class FunctionClient {
  readonly #address: string;
  readonly #timeoutMs: number;
  readonly #grpc: Client;
  #version = "v1";

  constructor(address: string, timeoutMs: number) {
    this.#address = address;
    this.#timeoutMs = timeoutMs;
    // With no scheme, a host named `unix` would be taken for one.
    this.#grpc = new Client(`dns:///${address}`, credentials.createInsecure(), {
      "grpc.max_receive_message_length": LARGEST_REPLY_MIB * 1024 * 1024,
      "grpc.enable_http_proxy": 0,
      "grpc.service_config_disable_resolution": 1,
      // A new client must not inherit the backoff of one that failed.
      "grpc.use_local_subchannel_pool": 1,
      "grpc.enable_channelz": 0,
    });
  }

  close(): void {
    this.#grpc.close();
  }

  /** It rejects only if the signal aborts. */
  async run(request: FunctionRequest, tag: string, signal?: AbortSignal): Promise<Answer> {
    const bytes = encodeRequest(request, tag);
    const version = this.#version;
    let reply = await this.#call(version, bytes, signal);
    if (reply instanceof Error && reply.code === status.UNIMPLEMENTED && version === "v1") {
      reply = await this.#call("v1beta1", bytes, signal);
      if (!(reply instanceof Error)) this.#version = "v1beta1";
    }
    signal?.throwIfAborted();
    if (reply instanceof Error) return this.#explain(reply);
    try {
      return { reply: decodeReply(reply) };
    } catch (error) {
      return { failure: `sent a reply that cannot be read: ${(error as Error).message}` };
    }
  }

  #call(version: string, request: Buffer, signal?: AbortSignal): Promise<Buffer | ServiceError> {
    signal?.throwIfAborted();
    return new Promise((resolve) => {
      const cancel = (): void => call.cancel();
      const call = this.#grpc.makeUnaryRequest(
        `/apiextensions.fn.proto.${version}.FunctionRunnerService/RunFunction`,
        (bytes: Buffer) => bytes,
        (bytes) => bytes,
        request,
        { deadline: Date.now() + this.#timeoutMs },
        (error, reply) => {
          signal?.removeEventListener("abort", cancel);
          resolve(error ?? reply ?? Buffer.alloc(0));
        },
      );
      signal?.addEventListener("abort", cancel);
    });
  }

  #explain({ code, details }: ServiceError): Answer {
    const at = `at ${this.#address}`;
    switch (code) {
      case status.UNAVAILABLE:
        return {
          failure: `cannot be reached ${at}. Check that it is running there, with --insecure. gRPC said: ${details}`,
          isUnreachable: true,
        };
      case status.DEADLINE_EXCEEDED:
        return { failure: `did not answer ${at} within ${this.#timeoutMs / 1000}s.`, isUnreachable: true };
      case status.UNIMPLEMENTED:
        return { failure: `is not what listens ${at}: that server has no RunFunction. Check the address.` };
      case status.RESOURCE_EXHAUSTED:
        return {
          failure: `went over a limit. A reply may have at most ${LARGEST_REPLY_MIB} MiB. gRPC said: ${details}`,
        };
      default:
        return { failure: `failed with ${status[code]}: ${details}` };
    }
  }
}
