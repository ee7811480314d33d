import { promisify } from "node:util";
import { Server, ServerCredentials, type ServerUnaryCall, type sendUnaryData } from "@grpc/grpc-js";
import { statusOf } from "./errors.ts";
import type { Handlers } from "./handlers.ts";
import { decode, encode, METHODS, type Method } from "./messages.ts";

/** Pulumi's own limit. gRPC's default is 4 MiB. */
const LARGEST_MESSAGE = 400 * 1024 * 1024;

const asIs = (bytes: Buffer): Buffer => bytes;

export interface ProviderServer {
  readonly port: number;
  /** Whether Pulumi has sent Cancel, and has had the reply to every call. */
  isFinished(): boolean;
  stop(): void;
}

/** Serves Pulumi's provider protocol on a free port of the loopback interface. */
export async function serve(handlers: Handlers): Promise<ProviderServer> {
  const server = new Server({ "grpc.max_receive_message_length": LARGEST_MESSAGE, "grpc.enable_channelz": 0 });
  let callsInProgress = 0;
  let isCancelled = false;

  async function answer(method: Method, bytes: Buffer, reply: sendUnaryData<Buffer>): Promise<void> {
    const [requestType, replyType] = METHODS[method];
    callsInProgress++;
    isCancelled ||= method === "Cancel";
    try {
      reply(null, encode(replyType, await handlers[method](decode(requestType, bytes))));
    } catch (error) {
      reply(statusOf(error));
    } finally {
      callsInProgress--;
    }
  }

  for (const method of Object.keys(METHODS) as Method[]) {
    const handle = (call: ServerUnaryCall<Buffer, Buffer>, reply: sendUnaryData<Buffer>): void =>
      void answer(method, call.request, reply);
    server.register(`/pulumirpc.ResourceProvider/${method}`, handle, asIs, asIs, "unary");
  }
  const port = await promisify(server.bindAsync.bind(server))("127.0.0.1:0", ServerCredentials.createInsecure());
  return { port, isFinished: () => isCancelled && callsInProgress === 0, stop: () => server.forceShutdown() };
}
