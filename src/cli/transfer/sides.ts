import { hostname } from "node:os";
import { resolve } from "node:path";
import { catalogueFor } from "../../kinds/catalogue/on-demand.ts";
import { isNamespaced } from "../../manifests/envelope.ts";
import { type Address, addressOf } from "../../model/address.ts";
import { abridged } from "../../model/collections.ts";
import { systemRandom } from "../../model/random.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import type { Transfer } from "../../model/transfer.ts";
import { UserError } from "../../model/user-error.ts";
import { stateNameOf } from "../../stack/settings.ts";
import { lockState } from "../../stack/state/open.ts";
import type { StateWriter } from "../../stores/opening.ts";
import { sharedLocationOf } from "../../stores/state-url.ts";
import type { OperatorAccess } from "../cluster.ts";
import type { Options } from "../options.ts";
import { warningOfFragileState } from "../session.ts";

/** The two sides of a move. The state's lock is held. */
export interface Sides {
  readonly state: StateWriter;
  /** As people on other machines are told of it. */
  readonly stateName: string;
  readonly operator: OperatorAccess;
}

export type Declared = Pick<Resource, "address" | "manifest">;

export async function withLockedState<Result>(
  options: Options,
  operator: OperatorAccess,
  work: (sides: Sides) => Promise<Result>,
): Promise<Result> {
  const name = stateNameOf(options);
  const stateName = sharedLocationOf(name) ? name : `${resolve(name)} on ${hostname()}`;
  const state = await lockState(warningOfFragileState(options));
  return work({ state, stateName, operator }).finally(() => state.close());
}

/** What a move did. */
export interface Moved {
  readonly transfer: Transfer;
  /** As the destination stores them. */
  readonly records: readonly ResourceRecord[];
  /** How many of them an earlier run had not written. */
  readonly written: number;
}

export function newTransfer(
  { stateName, operator }: Omit<Sides, "state">,
  destination: Transfer["destination"],
  namespace = operator.defaultNamespace,
): Transfer {
  const state = `the state ${stateName}`;
  const [from, to] = destination === "state" ? [operator.name, state] : [state, operator.name];
  const { stackId, secrets } = operator.editor;
  return { id: systemRandom.id(), at: secrets.clock.now(), destination, from, to, operator: stackId, namespace };
}

export function resumed(transfer: Transfer, namespace: string | undefined): Transfer {
  if (namespace === undefined || namespace === transfer.namespace) return transfer;
  throw new UserError(
    `A move with --namespace ${transfer.namespace} has begun. ` +
      'Run that again, or cancel it with "evenkeel state undo-move".',
  );
}

export function checkOperator(transfer: Transfer, { editor }: OperatorAccess): void {
  const name = transfer.destination === "operator" ? transfer.to : transfer.from;
  if (transfer.operator !== editor.stackId)
    throw new UserError(`The move was made with ${name}. Check --context and --operator-namespace.`);
}

/** A check that found nothing to do changes only a record's status, so that is left out. */
const versionOf = ({ specDigest, external }: ResourceRecord): string => `${specDigest} ${external?.intentId}`;

/** Throws unless the source holds the resources that were exported. It is the source's records that then move. */
export function checkUnchanged(
  exported: readonly ResourceRecord[],
  current: readonly ResourceRecord[],
  source: string,
): void {
  const versions = (records: readonly ResourceRecord[]): Map<Address, string> =>
    new Map(records.map((record) => [record.address, versionOf(record)]));
  const [before, now] = [versions(exported), versions(current)];
  const changed = [...new Set([...before.keys(), ...now.keys()])].filter((one) => before.get(one) !== now.get(one));
  if (changed.length > 0)
    throw new UserError(`Since the export, ${abridged(changed)} changed in ${source}. Export again, and import that.`);
}

/** The addresses that change when `kubectl apply --namespace` is given these manifests. */
export async function addressesInCluster(
  declared: readonly Declared[],
  namespace: string,
): Promise<Map<Address, Address>> {
  const { dialects } = await catalogueFor(declared.map(({ manifest }) => manifest));
  // A plugin's kinds are not in the catalogue, and are all namespaced.
  const clusterScoped = new Set(dialects.flatMap(({ family, apiVersion }) => (isNamespaced(family) ? [] : apiVersion)));
  const unplaced = declared.filter(
    ({ manifest: { apiVersion, metadata } }) => metadata.namespace === undefined && !clusterScoped.has(apiVersion),
  );
  return new Map(
    unplaced.map(({ address, manifest }) => [
      address,
      addressOf(address.slice(0, address.indexOf("/")), manifest.metadata.name, namespace),
    ]),
  );
}
