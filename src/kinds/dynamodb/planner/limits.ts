import type { BillingMode, Throughput } from "../table/spec.ts";

/** AWS's default quota of global indexes, which an account can have raised. */
export const INDEX_LIMIT = 20;

/** A provisioned table needs both numbers, and so does each of its global indexes (D11). */
export function hasCapacity({ readCapacity, writeCapacity }: Throughput): boolean {
  return readCapacity !== undefined && writeCapacity !== undefined;
}

/** The warm throughput that AWS gives without being asked, and below which it refuses to go (D23). */
export function warmBaseline(throughput: Throughput, mode: BillingMode): { read: number; write: number } {
  if (mode === "PAY_PER_REQUEST") return { read: 12_000, write: 4_000 };
  return { read: throughput.readCapacity ?? 0, write: throughput.writeCapacity ?? 0 };
}
