import { hostname } from "node:os";
import { systemRandom } from "../model/random.ts";
import { UserError } from "../model/user-error.ts";
import type { Host, Operator } from "./context.ts";
import { checkCrds } from "./crds/installed.ts";
import type { KubeClient } from "./kube/client.ts";
import { LeaseThread } from "./kube/lease-thread.ts";
import { Leader } from "./leader.ts";
import { Metrics } from "./monitoring/metrics.ts";
import { type Listen, serveProbes } from "./monitoring/probes.ts";
import { checkSelector } from "./objects/object-cache.ts";
import { type Settings, shardNameOf } from "./settings.ts";
import { claimStackId } from "./store/notes.ts";
import { SecretClient } from "./store/secret-client.ts";

async function stackIdOf(secrets: SecretClient, { stack, home }: Settings): Promise<string> {
  const stackId = await claimStackId(secrets, stack ?? systemRandom.id());
  if (stack === undefined || stack === stackId) return stackId;
  throw new UserError(
    `The records in the namespace ${home} are those of stack "${stackId}", not "${stack}". Leave out --stack.`,
  );
}

/** Runs until the signal aborts. Having lost the Lease, it becomes a standby again, with nothing kept from its term. */
export async function operate(
  settings: Settings,
  host: Host,
  kube: KubeClient,
  listen: Listen,
  signal: AbortSignal,
): Promise<void> {
  const { home: namespace, leaseDuration: duration, served, log } = settings;
  await checkCrds(kube, served);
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
  const election = new LeaseThread(kube.connection, { namespace, name, identity, duration }, (message) => {
    if (message !== undefined && message !== fault) log("warn", "lease-failed", { message });
    fault = message;
  });
  log("info", "started", { url: probes.url, lease: `${namespace}/${name}`, identity, stack: stackId });
  try {
    for (let term = await election.win(signal); term; term = await election.win(signal)) {
      log("info", "leading");
      try {
        const secrets = new SecretClient(kube, namespace, term);
        leader = new Leader(operator, secrets, stackId, AbortSignal.any([signal, term.lost]));
        await leader.run();
        if (term.lost.aborted) log("warn", "deposed");
      } finally {
        leader = undefined;
        await term.resign();
      }
    }
  } finally {
    probes.close();
    await election.close();
  }
  log("info", "stopped");
}
