import type { Address } from "../../model/address.ts";
import { append } from "../../model/collections.ts";
import { digestOf } from "../../model/json.ts";
import type { Manifest } from "../../model/resource.ts";
import { SortedTexts } from "../../model/sorted-texts.ts";
import type { ResourcePlan } from "../reconcile/resource-plan.ts";
import { typeKeyOf } from "./claims.ts";
import type { ResourceGraph } from "./resource-graph.ts";

/** A record with no manifest, or a manifest that is to be created. */
interface Side {
  readonly address: Address;
  readonly manifest: Manifest;
  readonly identity: string | undefined;
}

type Pair = readonly [from: Side, to: Side];

/** Takes the pairs that have a key in common out of both sets. */
function pairBy(olds: Set<Side>, news: Set<Side>, keyOf: (side: Side) => string, wantedKeyOf = keyOf): Pair[] {
  const waiting = new Map<string, Side[]>();
  for (const side of [...news].reverse()) append(waiting, keyOf(side), side);
  return [...olds].flatMap((from): Pair[] => {
    const to = waiting.get(wantedKeyOf(from))?.pop();
    return to && olds.delete(from) && news.delete(to) ? [[from, to]] : [];
  });
}

/** Each is paired once at most, the likeliest first. */
function pairUp(olds: Set<Side>, news: Set<Side>): Pair[] {
  const nameOf = ({ manifest }: Side): string => manifest.metadata.name;
  const specOf = ({ manifest }: Side): string => digestOf(manifest.spec.forProvider);
  const names = new SortedTexts([...news].map(nameOf));
  return [
    ...pairBy(olds, news, nameOf),
    ...pairBy(
      olds,
      news,
      (side) => `${specOf(side)} ${nameOf(side)}`,
      (side) => `${specOf(side)} ${names.closestTo(nameOf(side))}`,
    ),
    ...pairBy(olds, news, specOf),
    ...pairBy(olds, news, nameOf, (side) => names.closestTo(nameOf(side)) ?? ""),
    ...pairBy(olds, news, () => ""),
  ];
}

function noteOf([from, to]: Pair, isOnlyChoice: boolean, flags: string): string {
  const renamed = from.identity !== undefined && to.identity !== undefined && from.identity !== to.identity;
  const guess = isOnlyChoice ? "" : " (a guess, among several of this type)";
  const keepName = renamed ? `make its manifest name ${from.identity} again, and ` : "";
  return `if ${to.address} is ${from.address} renamed${guess}, ${keepName}keep the resource with: evenkeel move ${from.address} ${to.address}${flags}`;
}

/**
 * A create beside a delete of the same type, or beside a record that is left alone, is what a rename looks like. Returns
 * a note for both sides of each such pair. `flags` choose the state, and go at the end of the command.
 */
export function suggestMoves(
  graph: ResourceGraph,
  plans: readonly ResourcePlan[],
  flags: string,
): Map<Address, string> {
  const planned = (wanted: string): Address[] =>
    plans.flatMap(({ address, action }) => (action === wanted ? address : []));
  const olds = new Map<string, Side[]>();
  for (const address of [...planned("delete"), ...graph.leftAlone()]) {
    const record = graph.recordOf(address);
    const kind = record && graph.kinds.get(record.kind);
    if (!kind || !record.external || record.replacedBy !== undefined) continue;
    const { spec, location, identity } = record.external;
    append(olds, typeKeyOf(kind, kind.identify(spec), location), { address, manifest: record.manifest, identity });
  }
  const news = new Map<string, Side[]>();
  for (const address of olds.size > 0 ? planned("create") : []) {
    const declaration = graph.nodeOf(address)?.declaration;
    if (!declaration || graph.recordOf(address)?.external) continue;
    const { kind, resource, location } = declaration;
    const identity = kind.identify(resource.spec);
    const manifest = kind.conceal?.manifest(resource.manifest) ?? resource.manifest;
    append(news, typeKeyOf(kind, identity, location), { address, manifest, identity: identity.name });
  }

  const notes = new Map<Address, string>();
  for (const [type, created] of news) {
    const gone = olds.get(type) ?? [];
    for (const pair of pairUp(new Set(gone), new Set(created)))
      for (const { address } of pair) notes.set(address, noteOf(pair, gone.length + created.length === 2, flags));
  }
  return notes;
}
