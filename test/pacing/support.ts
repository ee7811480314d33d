import type { Call } from "../../src/sandbox/index.ts";
import { ON_DEMAND, table } from "../support/manifests.ts";

export const BROKEN = { error: { code: "InternalServerError", message: "oops", status: 500 } };
export const tables = (amount: number, annotations?: Record<string, string>) =>
  Array.from({ length: amount }, (_, at) => table(ON_DEMAND, { name: `table-${at}`, annotations }));
export const isHealthy = (call: Call) => JSON.stringify(call.input).includes("healthy");
