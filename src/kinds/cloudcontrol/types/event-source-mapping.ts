import type { EventSource } from "../../../model/step.ts";
import { tableKey } from "../../shared/link-keys.ts";
import type { TypeOverrides } from "./overrides.ts";

const TABLE_STREAM = /^arn:[\w-]+:dynamodb:([\w-]+):\d+:table\/([^/]+)\/stream\//;

export const eventSourceMappingOverrides: TypeOverrides = {
  eventSourceOf({ EventSourceArn }): EventSource | undefined {
    const [, region, table] = TABLE_STREAM.exec(String(EventSourceArn)) ?? [];
    return region && table ? { key: tableKey(region, table), path: "EventSourceArn" } : undefined;
  },
};
