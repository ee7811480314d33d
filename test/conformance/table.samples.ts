import { capacity, example, index, ON_DEMAND, table } from "../support/manifests.ts";
import type { Sample } from "./suite.ts";

export const tableSamples: Sample[] = [
  { name: "a table that its policy keeps", versions: [example("quiet-table.yaml")] },
  { name: "a table with settings that need calls of their own", versions: [example("orders.yaml")] },
  {
    name: "a table without the owner tag",
    versions: [[table(capacity(1))], [table(capacity(2))]],
    options: { ownerTag: false },
  },
  {
    name: "a table whose settings change",
    versions: [
      [table({ ...capacity(1), tags: { a: "1", b: "1" }, streamEnabled: true, streamViewType: "KEYS_ONLY" })],
      [
        table({
          ...capacity(2),
          tags: { b: "2" },
          streamEnabled: true,
          streamViewType: "NEW_IMAGE",
          ttl: { enabled: true, attributeName: "expires" },
          serverSideEncryption: { enabled: true, kmsKeyArn: "alias/orders" },
        }),
      ],
    ],
  },
  {
    name: "a table that swaps an index and its billing mode",
    isLong: true,
    versions: [
      [table({ ...ON_DEMAND, globalSecondaryIndex: [index("old")] })],
      [table({ ...capacity(3), globalSecondaryIndex: [index("new", capacity(1))] })],
    ],
  },
  {
    name: "a table that is replaced, then renamed",
    versions: [
      [table({ ...ON_DEMAND, deletionProtectionEnabled: true })],
      [table({ ...ON_DEMAND, rangeKey: "at", deletionProtectionEnabled: false })],
      [table({ ...ON_DEMAND, rangeKey: "at" }, { annotations: { "crossplane.io/external-name": "orders-2" } })],
    ],
  },
];
