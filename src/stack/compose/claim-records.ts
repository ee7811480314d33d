// Lets a command name a claim, where the state has only the records of its resources.

import { stableNameOf } from "../../compose/identity/names.ts";
import { formatLineage, type Lineage, lineageOf } from "../../compose/identity/stored.ts";
import { COMPOSED } from "../../manifests/annotations.ts";
import type { Address } from "../../model/address.ts";
import { append } from "../../model/collections.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { UserError } from "../../model/user-error.ts";

export interface Move {
  readonly from: Address;
  readonly to: Address;
  /** To set in the record's manifest. */
  readonly annotations?: Readonly<Record<string, string>>;
}

const NAME = /^[a-z\d]([a-z\d.-]*[a-z\d])?$/;

export function recordsByClaim(records: readonly ResourceRecord[]): Map<Address, ResourceRecord[]> {
  const byClaim = new Map<Address, ResourceRecord[]>();
  for (const record of records) {
    const lineage = lineageOf(record);
    if (lineage) append(byClaim, lineage.claim, record);
  }
  return byClaim;
}

/** The full address of a claim stands for those of its resources. */
export function withClaimsExpanded(patterns: readonly string[], records: readonly ResourceRecord[]): string[] {
  const addresses = new Set(records.map(({ address }) => address));
  if (patterns.every((pattern) => addresses.has(pattern))) return [...patterns];
  const byClaim = recordsByClaim(records);
  return patterns.flatMap((pattern) => byClaim.get(pattern)?.map(({ address }) => address) ?? pattern);
}

/** Where a record belongs once it has this lineage. */
function moveTo({ address: from }: ResourceRecord, lineage: Lineage): Move {
  const [type = "", ...names] = lineage.claim.split("/");
  const [name = "", namespace] = names.toReversed();
  const [resourceKind, ...rest] = from.split("/");
  // A namespaced resource has the namespace in its address, and not in its name.
  const isNamespaced = rest.length === 2;
  const claim = { kind: type.slice(type.indexOf(".") + 1), name, namespace: isNamespaced ? undefined : namespace };
  const scope = isNamespaced ? [namespace ?? rest[0]] : [];
  const to = [resourceKind, ...scope, stableNameOf(claim, lineage.path)].join("/");
  return { from, to, annotations: { [COMPOSED]: formatLineage(lineage) } };
}

/** For a claim that is renamed. `wanted` may leave out the kind, or the namespace too. Empty if `old` is not a claim. */
export function movesOfClaim(old: string, wanted: string, records: readonly ResourceRecord[]): Move[] {
  const own = recordsByClaim(records).get(old);
  if (!own) return [];
  const [parts, given] = [old.split("/"), wanted.split("/")];
  const renamed = [...parts.slice(0, -given.length), ...given];
  if (renamed.length !== parts.length || renamed[0] !== parts[0] || !renamed.slice(1).every((part) => NAME.test(part)))
    throw new UserError(
      `"${wanted}" is not an address for that claim. Give ${[...parts.slice(0, -1), "NAME"].join("/")}.`,
    );
  const claim = renamed.join("/");
  return own.flatMap((record) => {
    const lineage = lineageOf(record);
    if (!lineage) return [];
    if (moveTo(record, lineage).to !== record.address)
      throw new UserError(
        `${record.address} is not at the address that its claim gives it, so its new one is not known. Nothing was moved.`,
      );
    return moveTo(record, { ...lineage, claim });
  });
}

/** A resource that is renamed in its Composition must keep its generated name. */
export function moveOfResource(record: ResourceRecord, to: Address): Move {
  const lineage = lineageOf(record);
  const name = to.slice(to.lastIndexOf(".") + 1);
  const renamed = lineage && moveTo(record, { ...lineage, path: [...lineage.path.slice(0, -1), name] });
  return renamed?.to === to ? renamed : { from: record.address, to };
}
