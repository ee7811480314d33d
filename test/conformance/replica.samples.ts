import { autoscaling, capacity, example, ON_DEMAND, replica, table } from "../support/manifests.ts";
import type { Sample } from "./suite.ts";

const inline = (...entries: object[]) => ({ replica: entries });

export const replicaSamples: Sample[] = [
  { name: "a table with a separate replica", isLong: true, versions: [example("table-with-replica.yaml")] },
  {
    name: "a replica whose settings change, and which then moves inline",
    versions: [
      [table(), replica("us-east-1")],
      [table(), replica("us-east-1", { tags: { a: "1" }, tableClassOverride: "STANDARD_INFREQUENT_ACCESS" })],
      [table({ ...ON_DEMAND, ...inline({ regionName: "us-east-1" }) })],
    ],
    makes: 2,
  },
  {
    name: "a provisioned table with an inline replica, which then gets a manifest of its own",
    isLong: true,
    versions: [
      [
        table({ ...capacity(1), ...inline({ regionName: "us-east-1", pointInTimeRecovery: true }) }),
        ...autoscaling("Write"),
      ],
      [table(capacity(1)), ...autoscaling("Write"), replica("us-east-1")],
    ],
    makes: 6,
  },
];
