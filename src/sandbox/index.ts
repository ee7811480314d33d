export type { ScalableTargetState, ScalingPolicyState } from "./autoscaling/inspect.ts";
export type { Call } from "./call.ts";
export type { TableState } from "./dynamodb/inspect.ts";
export type { Impairment } from "./dynamodb/state.ts";
export type { Fault } from "./faults.ts";
export type { Quirks } from "./quirks.ts";
export type { RequestHandler } from "./request-handler.ts";
export { Sandbox, type SandboxOptions } from "./sandbox.ts";
export { type SandboxServer, serveSandbox } from "./server.ts";
