import { abridged } from "../../../model/collections.ts";
import { Failure } from "../../../model/failure.ts";
import { digestOf } from "../../../model/json.ts";
import { retryNow } from "../../../model/wording.ts";
import { type State, withoutKeys } from "./state-file.ts";

/** Tells which of two states is the newer, and where they differ. It holds no value from the state. */
export type StateVersion = {
  /** A digest of the lineage, and of the backend's location where a backend holds the state. */
  readonly lineage: string;
  readonly serial: number;
  /** For each resource, a digest of its instances. */
  readonly resources: Readonly<Record<string, string>>;
};

/** A version that was noted outside the Workspace's record, so that it outlasts a restore of that. */
export interface NotedVersion {
  readonly version: StateVersion;
  /** How the user discards the note: `delete FILE`. */
  readonly discard: string;
}

function resourceDigestsOf({ lineage, instances }: State): Map<string, string> {
  const digests = new Map<string, string>();
  for (const [address, id] of Object.entries(instances)) {
    const resource = withoutKeys(address);
    digests.set(resource, digestOf([lineage, digests.get(resource), address, id]).slice(0, 8));
  }
  return digests;
}

/** A state that is split or copied into another backend keeps its lineage, so serials compare only within a `location`. */
export function versionOf(state: State, location?: string): StateVersion {
  const resources = Object.fromEntries(resourceDigestsOf(state));
  const lineage = digestOf(location === undefined ? state.lineage : [state.lineage, location]);
  return { lineage, serial: state.serial, resources };
}

/** Whether going on from `found` would lose track of what `noted` has. */
function isBehind(found: StateVersion | undefined, noted: StateVersion): boolean {
  return found?.lineage === noted.lineage ? found.serial < noted.serial : Object.keys(noted.resources).length > 0;
}

/** Throws if the state is older than one that has been seen. `isOurs` says that it comes from the record, not a backend. */
export function checkIsLatest(found: StateVersion, isOurs: boolean, notes: readonly NotedVersion[]): void {
  const newer = notes.filter(
    ({ version }) => isBehind(found, version) && (isOurs || version.lineage === found.lineage),
  );
  const [latest] = newer.map(({ version }) => version).sort((a, b) => b.serial - a.serial);
  if (!latest) return;
  const untracked = Object.keys(latest.resources).filter((name) => found.resources[name] !== latest.resources[name]);
  const isEmpty = Object.keys(found.resources).length === 0;
  const has = latest.lineage === found.lineage ? `serial ${found.serial}` : isEmpty ? "no state" : "another lineage";
  const atRisk = untracked.length > 0 ? `. These resources may be untracked: ${abridged(untracked)}` : "";
  const discard = newer.map((note) => note.discard).join(" and ");
  throw new Failure({
    class: "permanent",
    message: `Its ${isOurs ? "record" : "backend"} is out of date: it has ${has}, and the state had reached serial ${latest.serial}${atRisk}`,
    remedy: `Restore the newer ${isOurs ? "record" : "state"}. To go on from this one, delete the untracked resources or add import blocks for them, then ${discard}, and ask for a retry (${retryNow("--retry-now")}).`,
  });
}
