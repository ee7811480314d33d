import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { Server, ServerCredentials, type ServerUnaryCall, type sendUnaryData } from "@grpc/grpc-js";
import { statusOf } from "./errors.ts";
import type { Handlers } from "./handlers.ts";
import { decode, encode, METHODS, type Method } from "./messages.ts";

/** Pulumi's own limit. gRPC's default is 4 MiB. */
const LARGEST_MESSAGE = 400 * 1024 * 1024;

const asIs = (bytes: Buffer): Buffer => bytes;

export interface ProviderServer {
  readonly port: number;
  /** Takes no new connection, and resolves once Pulumi has closed those that it has. */
  close(): Promise<void>;
}

/** Serves Pulumi's provider protocol on a free port of the loopback interface. */
export async function serve(handlers: Handlers): Promise<ProviderServer> {
  const server = new Server({ "grpc.max_receive_message_length": LARGEST_MESSAGE, "grpc.enable_channelz": 0 });

  async function answer(method: Method, bytes: Buffer, reply: sendUnaryData<Buffer>): Promise<void> {
    const [requestType, replyType] = METHODS[method];
    try {
      reply(null, encode(replyType, await handlers[method](decode(requestType, bytes))));
    } catch (error) {
      reply(statusOf(error));
    }
  }

  for (const method of Object.keys(METHODS) as Method[]) {
    const handle = (call: ServerUnaryCall<Buffer, Buffer>, reply: sendUnaryData<Buffer>): void =>
      void answer(method, call.request, reply);
    server.register(`/pulumirpc.ResourceProvider/${method}`, handle, asIs, asIs, "unary");
  }
  // gRPC's own listener does not tell when its connections have ended.
  const injector = server.createConnectionInjector(ServerCredentials.createInsecure());
  const listener = createServer({ noDelay: true }, (socket) => injector.injectConnection(socket));
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const { port } = listener.address() as AddressInfo;
  return { port, close: () => new Promise((resolve) => listener.close(() => resolve())) };
}
