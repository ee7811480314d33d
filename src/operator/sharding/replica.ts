import { setMaxListeners } from "node:events";
import { SECOND } from "../../model/clock.ts";
import { messageOf } from "../../model/user-error.ts";
import { hasStatus, type Kube, KubeError } from "../kube/client.ts";
import { deposed, type Lease, type LeaseOptions, type Term } from "../kube/lease.ts";
import { LEASES, listEach, pathOf } from "../kube/objects.ts";
import { type Settings, shardNameOf } from "../settings.ts";
import { accountOfLease, GROUP_IDENTITY, metadataOf, refusalOf, replicaLeaseName, selectorOf } from "./lease-format.ts";

/** Holds one Lease. In a process, that is a `LeaseThread`. */
export interface Elector {
  win(signal: AbortSignal): Promise<Term | undefined>;
  close(): Promise<void>;
}

export interface Candidate {
  readonly kube: Kube;
  readonly settings: Settings;
  /** Never used for a second term, so that no account's Lease from an earlier one can seem valid. */
  readonly identity: string;
  /** The clock that its Leases are timed by. */
  now(): number;
  electorFor(options: LeaseOptions): Elector;
}

/** One unbroken time as one of the replicas that divide the accounts. */
export interface Replica extends Pick<Candidate, "identity" | "now"> {
  /** Every account that it holds is lost with this. */
  readonly term: Pick<Term, "lost" | "check">;
  /** Sends no write after the term has ended. */
  readonly kube: Kube;
  /** Has the effect of losing its own Lease. */
  endTerm(): void;
}

function bothOf(terms: readonly Term[], ended: AbortSignal): Replica["term"] {
  const lost = AbortSignal.any([ended, ...terms.map((term) => term.lost)]);
  setMaxListeners(0, lost);
  return {
    lost,
    check: () => {
      ended.throwIfAborted();
      for (const term of terms) term.check();
    },
  };
}

function fenced(kube: Kube, term: Replica["term"]): Kube {
  return {
    clock: kube.clock,
    find: (path, sending) => kube.find(path, sending),
    stream: (path, sending, take) => kube.stream(path, sending, take),
    send: async (method, path, sending) => {
      try {
        if (method !== "GET") term.check();
      } catch (error) {
        throw new KubeError(messageOf(error));
      }
      return kube.send(method, path, sending);
    },
  };
}

/**
 * The last replica to stop lets a single leader in at once, and removes the other Leases. One that joins meanwhile has
 * written its own Lease before the group's, so either the list shows it or the release is refused.
 */
async function closeGroupIfEmpty({ kube, settings }: Candidate): Promise<void> {
  const [group, sending] = [shardNameOf(settings), { timeout: 2 * SECOND }];
  const path = (name?: string): string => pathOf(LEASES, settings.home, name);
  const shared = await kube.find<Lease>(path(group), sending);
  if (shared?.spec.holderIdentity !== GROUP_IDENTITY) return;
  const leases: Lease[] = [];
  await listEach(kube, path(), { labelSelector: selectorOf(group) }, (lease) => leases.push(lease as Lease), sending);
  const replicas = leases.filter((lease) => accountOfLease(group, lease) === undefined);
  if (replicas.some(({ spec }) => spec.holderIdentity)) return;
  await kube.send("PUT", path(group), {
    ...sending,
    body: { ...shared, spec: { ...shared.spec, holderIdentity: "" } },
  });
  // The replicas' Leases go last, since they show that the accounts are free.
  for (const lease of [...leases.filter((one) => !replicas.includes(one)), ...replicas]) {
    const { name, resourceVersion } = lease.metadata;
    if (!refusalOf(lease))
      await kube.send("DELETE", path(name), { ...sending, body: { preconditions: { resourceVersion } } });
  }
}

/**
 * Does some work for one term, unless it is stopped first. The term needs two Leases: the replica's own, and the one that
 * a single leader would hold. All the replicas renew that one under a shared identity, so no single leader works beside them.
 */
export async function serveAsReplica(
  candidate: Candidate,
  signal: AbortSignal,
  work: (replica: Replica) => Promise<void>,
): Promise<void> {
  const { kube, settings, identity, now } = candidate;
  const [group, common] = [shardNameOf(settings), { namespace: settings.home, duration: settings.leaseDuration }];
  const electors = [
    candidate.electorFor({ ...common, name: replicaLeaseName(group, identity), identity, metadata: metadataOf(group) }),
    candidate.electorFor({ ...common, name: group, identity: GROUP_IDENTITY, isShared: true }),
  ];
  const terms: Term[] = [];
  try {
    for (const elector of electors) {
      const term = await elector.win(AbortSignal.any([signal, ...terms.map(({ lost }) => lost)]));
      if (!term) return;
      terms.push(term);
    }
    const ended = new AbortController();
    const term = bothOf(terms, ended.signal);
    await work({ identity, now, term, kube: fenced(kube, term), endTerm: () => ended.abort(deposed()) });
  } finally {
    for (const term of terms.toReversed()) await term.resign();
    await Promise.all(electors.map((elector) => elector.close()));
    if (signal.aborted)
      await closeGroupIfEmpty(candidate).catch((error: unknown) => {
        // The group's Lease then runs out by itself.
        if (!hasStatus(error, 404, 409)) settings.log("warn", "lease-failed", { message: messageOf(error) });
      });
  }
}
