export type { Call } from "./call.ts";
export type { TableState } from "./dynamodb/inspect.ts";
export type { Fault } from "./faults.ts";
export type { OrganizationState } from "./organizations/inspect.ts";
export type { RequestHandler } from "./request-handler.ts";
export { Sandbox, type SandboxOptions } from "./sandbox.ts";
export { type SandboxServer, serveSandbox } from "./server.ts";
