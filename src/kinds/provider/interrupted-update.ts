// An update that was interrupted may have changed a value that AWS never returns, such as the location of a function's
// code. If the manifest is then rolled back, the stored state matches it, and no read would show that AWS does not.

import type { JsonObject } from "../../model/json.ts";
import type { ResourceClient } from "./resource-client.ts";

/** The plain values that an update is about to send. A name is left out, since reads go by it. */
export function valuesSentBy({ fields, rules }: ResourceClient, prior: JsonObject, declared: JsonObject): JsonObject {
  const sent = fields.filter(({ key, isSecret }) => {
    const value = declared[key];
    if (isSecret || value === undefined || typeof value === "object" || value === prior[key]) return false;
    return rules.keyOf({ ...prior, [key]: value }) === rules.keyOf(prior);
  });
  return Object.fromEntries(sent.map(({ key }) => [key, declared[key]]));
}

/** Splits such values into those that the manifest has given up, and those that it still declares. */
export function partitionSent(
  sent: JsonObject,
  declared: JsonObject,
): { abandoned: JsonObject; stillDeclared: JsonObject | undefined } {
  const entries = Object.entries(sent);
  const stillDeclared = entries.filter(([key, value]) => declared[key] === value);
  return {
    abandoned: Object.fromEntries(entries.filter(([key, value]) => declared[key] !== value)),
    stillDeclared: stillDeclared.length > 0 ? Object.fromEntries(stillDeclared) : undefined,
  };
}
