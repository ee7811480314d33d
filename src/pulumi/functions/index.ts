export type { FunctionContext } from "./context.ts";
export { invoke } from "./invoke.ts";
export { getSchema } from "./package-schema.ts";
