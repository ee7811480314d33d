import * as z from "zod";
import { privateStateOf, specToDestroyWith } from "../../kinds/workspace/private-state.ts";
import { WORKSPACE, type WorkspaceSpec } from "../../kinds/workspace/spec.ts";
import { parseState } from "../../kinds/workspace/state/state-file.ts";
import { type StateVersion, versionOf } from "../../kinds/workspace/state/state-version.ts";
import type { KeyRef } from "../../manifests/config-sources.ts";
import { abridged } from "../../model/collections.ts";
import type { ResourceRecord } from "../../model/record.ts";

// What the operator needs to know of a Workspace's record.

/** Kubernetes refuses an object whose annotations come to more than 256 KiB. */
const MOST_NOTED_RESOURCES = 400;

export const stateVersion: z.ZodType<StateVersion> = z.object({
  lineage: z.string(),
  serial: z.number(),
  resources: z.record(z.string(), z.string()),
});

/** Undefined for any other kind, and where a backend holds the state. */
function stateVersionOf({ kind, external }: ResourceRecord): StateVersion | undefined {
  const state = kind === WORKSPACE ? parseState(privateStateOf(external?.privateState).state) : undefined;
  return state && versionOf(state);
}

/** For the identity annotation. The serial shows an older state, however few of its resources can be named. */
export function notedVersionOf(record: ResourceRecord): StateVersion | undefined {
  const version = stateVersionOf(record);
  const resources = Object.entries(version?.resources ?? {}).slice(0, MOST_NOTED_RESOURCES);
  return version && { ...version, resources: Object.fromEntries(resources) };
}

/** A sentence on what the last state had and this one lacks, with a space before it. Empty if there is nothing. */
export function untrackedSince(last: StateVersion | undefined, found?: StateVersion): string {
  const untracked = Object.entries(last?.resources ?? {}).flatMap(([name, digest]) =>
    found?.resources[name] === digest ? [] : name,
  );
  return untracked.length > 0 ? ` These resources may be untracked: ${abridged(untracked)}.` : "";
}

/** How the record's state falls short of the last that was seen, if it does. */
export function stateShortfall(record: ResourceRecord, last: StateVersion): string | undefined {
  const found = stateVersionOf(record);
  if (!found && privateStateOf(record.external?.privateState).backend !== undefined) return undefined;
  const [isSameLineage, untracked] = [found?.lineage === last.lineage, untrackedSince(last, found)];
  if (found && isSameLineage ? found.serial >= last.serial : untracked === "") return undefined;
  const has = !found ? "no state" : isSameLineage ? `serial ${found.serial}` : "another lineage";
  return `it has ${has}, and the state had reached serial ${last.serial}.${untracked}`;
}

/** Whether it is a Workspace that has begun an apply, or has once matched its state. A Workspace owns no fields to tell by. */
export function hasRunModule({ kind, external }: ResourceRecord): boolean {
  return kind === WORKSPACE && privateStateOf(external?.privateState).spec !== undefined;
}

/** Whether it is a Workspace whose newest state is still in a working folder, or may be. */
export function isRunningTofu({ kind, external }: ResourceRecord): boolean {
  const { running } = privateStateOf(kind === WORKSPACE ? external?.privateState : undefined);
  return running !== undefined && !running.reported;
}

/** The Secrets that `tofu destroy` would read. They are those of the last apply, whatever the object now says. */
export function secretsToDestroy({ kind, external }: ResourceRecord): KeyRef[] {
  if (kind !== WORKSPACE || external?.privateState === undefined) return [];
  const { files, varFiles, env } = specToDestroyWith(
    privateStateOf(external.privateState),
    external.spec as WorkspaceSpec,
  );
  return [...files, ...varFiles, ...env].flatMap(({ content }) => ("secret" in content ? content.secret : []));
}

/** What a removal tracks for each of those, so that the Secret's last value is given out only while it is needed. */
export const destroyKeyOf = ({ namespace, name, key }: KeyRef): string => `destroy ${namespace}/${name} ${key}`;
