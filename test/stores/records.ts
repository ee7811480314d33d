import { randomBytes } from "node:crypto";
import type { ResourceRecord } from "../../src/model/record.ts";

export const ADDRESS = "dynamodb.Table/orders";

export function record(generation: number, address = ADDRESS, text = "é'\"\u0000😀"): ResourceRecord {
  return {
    address,
    kind: "dynamodb.Table",
    manifest: { apiVersion: "v1", kind: "Table", metadata: { name: "orders" }, spec: { text } },
    providerConfig: "default",
    policies: { create: true, update: true, delete: true, observeOnly: false, paused: false, protect: false },
    retryPolicy: {},
    dependsOn: [],
    specDigest: "digest",
    generation,
    failures: {},
    status: { conditions: [] },
    history: [],
  };
}

/** No compression brings it below `bytes`. */
export function largeRecord(generation: number, bytes = 800_000, address = ADDRESS): ResourceRecord {
  return record(generation, address, randomBytes(bytes).toString("base64"));
}
