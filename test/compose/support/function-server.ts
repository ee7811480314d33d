// Serves a composition function on loopback, with Crossplane's own SDK.

import {
  FunctionRunner,
  newGrpcServer,
  type RunFunctionRequest,
  type RunFunctionResponse,
  to,
} from "@crossplane-org/function-sdk-typescript";
import { type Server, ServerCredentials } from "@grpc/grpc-js";

/** It changes the response, which starts as the SDK's copy of the desired state and the context. If it throws, the result is fatal. */
export type Handler = (request: RunFunctionRequest, response: RunFunctionResponse) => unknown;

const ignore = () => undefined;
const SILENT = { debug: ignore, info: ignore, error: ignore } as unknown as Parameters<typeof newGrpcServer>[1];

export async function listen(server: Server, port = 0): Promise<string> {
  return new Promise((resolve, reject) =>
    server.bindAsync(`127.0.0.1:${port}`, ServerCredentials.createInsecure(), (error, bound) =>
      error ? reject(error) : resolve(`127.0.0.1:${bound}`),
    ),
  );
}

export async function startFunction(handler: Handler, port = 0) {
  const requests: RunFunctionRequest[] = [];
  const runner = new FunctionRunner({
    async RunFunction(request) {
      requests.push(structuredClone(request));
      const response = to(request);
      await handler(request, response);
      return response;
    },
  });
  const server = newGrpcServer(runner, SILENT);
  return { address: await listen(server, port), requests, stop: () => server.forceShutdown() };
}

/** Adds a resource to the desired state. */
export function compose(response: RunFunctionResponse, name: string, resource: object): void {
  response.desired ??= { composite: undefined, resources: {} };
  response.desired.resources[name] = { resource, connectionDetails: {}, ready: 0 };
}
