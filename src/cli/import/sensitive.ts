import type { ResourceRecord } from "../../model/record.ts";
import type { ImportResult } from "./read-live.ts";

/** Leaves out what the state knows to have sensitive values, since an import prints live values as they are. */
export function withoutSensitive(result: ImportResult, records: readonly ResourceRecord[]): ImportResult {
  const { account, region } = result.location;
  const holders = new Map<unknown, string>();
  for (const { address, sensitive, external, status } of records) {
    if (!external || !sensitive?.fields.length || external.location.account !== account) continue;
    // An imported table brings its replicas in other regions, which go by their ARNs.
    const isHere = [region, undefined].includes(external.location.region) || region === undefined;
    const ids = [status.atProvider?.arn, ...(isHere ? [external.externalName, ...external.links.provides] : [])];
    for (const id of ids) holders.set(id, address);
  }
  const leftOut = result.resources.filter(({ id }) => holders.has(id));
  const warnings = leftOut.map(({ id }) => ({
    subject: id,
    message: `it is left out, because ${holders.get(id)} already manages it, with sensitive values`,
  }));
  const resources = result.resources.filter(({ id }) => !holders.has(id));
  return { ...result, resources, warnings: [...result.warnings, ...warnings] };
}
