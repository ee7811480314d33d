import { checkMove, forget, move } from "../../engine/edit-records.ts";
import { isProviderBacked } from "../../kinds/catalogue/provider-facts.ts";
import { exportWorkspaceState } from "../../kinds/workspace/kind.ts";
import { WORKSPACE } from "../../kinds/workspace/spec.ts";
import { EXTERNAL_NAME } from "../../manifests/annotations.ts";
import { type Address, resolveAddress, resolvePatterns } from "../../model/address.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { recordsIn, type Store } from "../../model/store.ts";
import { UserError } from "../../model/user-error.ts";
import { givenNameOf } from "../../model/write-annotations.ts";
import { type Move, moveOfResource, movesOfClaim, withClaimsExpanded } from "../../stack/compose/claim-records.ts";
import { openState } from "../../stack/state/open.ts";
import { existingState } from "../../stack/state/stored.ts";
import { stateKeeper } from "../../stack/workspaces.ts";
import { EXIT, type Options } from "../options.ts";
import { printJson, printResult } from "../terminal.ts";
import { warnOfUnmatched } from "../unmatched-patterns.ts";

async function editing(
  options: Options,
  edit: (store: Store, known: Address[], among: string, records: ResourceRecord[]) => Promise<void>,
): Promise<number> {
  const path = await existingState(options);
  const store = await openState(options);
  try {
    const records = await recordsIn(store);
    await edit(
      store,
      records.map(({ address }) => address),
      `in the state ${path}`,
      records,
    );
    return EXIT.done;
  } finally {
    await store.close();
  }
}

export function printForgotten(
  notes: ReadonlyMap<Address, string | undefined>,
  options: Options,
  advice: readonly string[] = [],
): void {
  if (options.json) printJson({ forgotten: [...notes.keys()], notes: Object.fromEntries(notes) });
  else
    printResult([
      ...[...notes].map(([address, note]) => `Forgot ${address}${note ? `: ${note}` : ""}.`),
      "Nothing in AWS was changed. Owner tags stay.",
      ...advice,
    ]);
}

export function printMoved(from: Address, to: Address, options: Options, advice: readonly string[] = []): void {
  if (options.json) printJson({ from, to });
  else
    printResult([
      `Moved ${from} to ${to}. Nothing in AWS was changed.`,
      "Where its name in AWS is the old one, keep that in crossplane.io/external-name.",
      ...advice,
    ]);
}

/** The record may be the only place that has an id which AWS chose. Without it, the next apply makes a second resource. */
function externalNameNote(record: ResourceRecord): string | undefined {
  const externalName = record.external?.externalName;
  const isKnown = externalName === undefined || externalName === givenNameOf(record.manifest.metadata);
  return isKnown || !isProviderBacked(record)
    ? undefined
    : `to manage it again, set ${EXTERNAL_NAME} to "${externalName}"`;
}

export function forgetResources(patterns: readonly string[], options: Options): Promise<number> {
  return editing(options, async (store, known, among, records) => {
    const forgotten = [...resolvePatterns(withClaimsExpanded(patterns, records), known, among)];
    warnOfUnmatched(patterns, known);
    const notes = await forget(store, forgotten, async (record) =>
      record.kind === WORKSPACE
        ? exportWorkspaceState(stateKeeper(options), record.address, record.external?.privateState)
        : externalNameNote(record),
    );
    printForgotten(notes, options);
  });
}

/** The new address may leave out its service, or its kind too, since it keeps those of the old one. `namespace` is for one that names none. */
export function fullAddress(text: string, old: Address, namespace?: string): Address {
  const [kind = ""] = old.split("/");
  const [first = "", ...rest] = text.split("/");
  const namesKind =
    rest.length > 0 &&
    [kind, kind.slice(kind.indexOf(".") + 1)].some((form) => form.toLowerCase() === first.toLowerCase());
  const otherKind = rest.length > 0 && !namesKind && /\.|^[A-Z]/.test(first);
  const names = namesKind || otherKind ? rest : [first, ...rest];
  if (names.length > 2 || !names.every((name) => /^[A-Za-z0-9][\w.-]*$/.test(name))) {
    throw new UserError(`"${text}" is not an address. Give ${kind}/NAME, or ${kind}/NAMESPACE/NAME.`);
  }
  const scope = names.length === 1 && namespace !== undefined ? [namespace] : [];
  return [otherKind ? first : kind, ...scope, ...names].join("/");
}

/** A composed resource keeps its name in AWS by itself. */
function printMoves(moves: readonly Move[], options: Options): void {
  const [first] = moves;
  if (first && !first.annotations) printMoved(first.from, first.to, options);
  else if (options.json)
    printJson({ from: first?.from, to: first?.to, moves: moves.map(({ from, to }) => ({ from, to })) });
  else printResult([...moves.map(({ from, to }) => `Moved ${from} to ${to}.`), "Nothing in AWS was changed."]);
}

export function moveResource(old: string, wanted: string, options: Options): Promise<number> {
  return editing(options, async (store, known, among, records) => {
    const byAddress = new Map(records.map((record) => [record.address, record]));
    const moves = movesOfClaim(old, wanted, records);
    if (moves.length === 0) {
      const record = byAddress.get(resolveAddress(old, known, among));
      if (record) moves.push(moveOfResource(record, fullAddress(wanted, record.address)));
    }
    for (const { from, to } of moves) {
      const record = byAddress.get(from);
      if (record) checkMove(record, to, byAddress.get(to));
    }
    for (const { from, to, annotations } of moves) await move(store, from, to, annotations);
    printMoves(moves, options);
  });
}
