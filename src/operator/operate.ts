import { hostname } from "node:os";
import { systemRandom } from "../model/random.ts";
import { UserError } from "../model/user-error.ts";
import type { Host, Operator } from "./context.ts";
import { checkCrds } from "./crds/installed.ts";
import type { KubeClient } from "./kube/client.ts";
import { type LeaseOptions, monotonicNow } from "./kube/lease.ts";
import { LeaseThread } from "./kube/lease-thread.ts";
import { Leader } from "./leader.ts";
import { Metrics } from "./monitoring/metrics.ts";
import { type Listen, serveProbes } from "./monitoring/probes.ts";
import { checkSelector } from "./objects/object-cache.ts";
import { type Settings, shardNameOf } from "./settings.ts";
import { type Elector, type Replica, serveAsReplica } from "./sharding/replica.ts";
import { claimStackId } from "./store/notes.ts";
import { SecretClient } from "./store/secret-client.ts";

async function stackIdOf(secrets: SecretClient, { stack, home }: Settings): Promise<string> {
  const stackId = await claimStackId(secrets, stack ?? systemRandom.id());
  if (stack === undefined || stack === stackId) return stackId;
  throw new UserError(
    `The records in the namespace ${home} are those of stack "${stackId}", not "${stack}". Leave out --stack.`,
  );
}

/** Runs until the signal aborts. Having lost a Lease, it becomes a standby again, with nothing kept from its term. */
export async function operate(
  settings: Settings,
  host: Host,
  kube: KubeClient,
  listen: Listen,
  signal: AbortSignal,
): Promise<void> {
  const { home: namespace, leaseDuration: duration, served, shardBy, log } = settings;
  await checkCrds(kube, served, shardBy !== undefined);
  await checkSelector(kube, settings);
  const stackId = await stackIdOf(new SecretClient(kube, namespace), settings);
  const operator: Operator = { settings, host, kube, metrics: new Metrics(served.managed, kube.clock) };
  let leader: Leader | undefined;
  let fault: string | undefined = "It has not reached its Lease yet.";
  const [name, identity] = [shardNameOf(settings), `${hostname()}_${systemRandom.id()}`];
  const probes = await serveProbes(listen, {
    whyNotReady: () => fault ?? leader?.whyNotReady(),
    whyNotHealthy: () => leader?.health().whyNotHealthy,
    metrics: () => operator.metrics.render(leader?.stats()),
  });
  const electorFor = (options: LeaseOptions): Elector =>
    new LeaseThread(kube.connection, options, (message) => {
      if (message !== undefined && message !== fault) log("warn", "lease-failed", { message });
      fault = message;
    });
  const lead = async (term: Replica["term"], replica?: Replica): Promise<void> => {
    log("info", "leading", replica && { identity: replica.identity });
    try {
      const [secrets, stop] = [new SecretClient(kube, namespace, term), AbortSignal.any([signal, term.lost])];
      leader = new Leader({ ...operator, kube: replica?.kube ?? kube }, secrets, stackId, stop, replica);
      await leader.run();
      if (term.lost.aborted) log("warn", "deposed");
    } finally {
      leader = undefined;
    }
  };
  const leadAlone = async (): Promise<void> => {
    const election = electorFor({ namespace, name, identity, duration });
    try {
      for (let term = await election.win(signal); term; term = await election.win(signal))
        await lead(term).finally(term.resign);
    } finally {
      await election.close();
    }
  };
  const leadWithOthers = async (): Promise<void> => {
    for (let terms = 1; !signal.aborted; terms++) {
      const candidate = { kube, settings, identity: `${identity}-${terms}`, now: monotonicNow, electorFor };
      await serveAsReplica(candidate, signal, (replica) => lead(replica.term, replica));
    }
  };
  log("info", "started", { url: probes.url, lease: `${namespace}/${name}`, identity, stack: stackId });
  await (shardBy ? leadWithOthers() : leadAlone()).finally(probes.close);
  log("info", "stopped");
}
