import type { Address } from "../model/address.ts";
import { sameJson } from "../model/json.ts";
import type { ResourceRecord } from "../model/record.ts";
import type { Resource } from "../model/resource.ts";
import type { Diff } from "./diff/diff.ts";
import { heldClaimOf, typeKeyOf } from "./graph/claims.ts";
import type { Job } from "./graph/job.ts";
import type { RemoteResource } from "./graph/remote.ts";
import { addressesOf } from "./graph/resource-graph.ts";
import { observationOf } from "./reconcile/status.ts";
import type { Run } from "./run.ts";

// What one resource's read means for the others.

/** A kind has loaded what it needs, and so can now identify the manifests of that type that came before. */
export function notePrepared({ graph, policy, readmit }: Run, { address, kind, location }: Job, spec: unknown): void {
  const unprepared = location ? graph.notePrepared(typeKeyOf(kind, kind.identify(spec), location)) : [];
  if (policy.mode !== "watch")
    for (const other of unprepared) graph.patchDeclaration(other, { isPrepared: true, isLate: true });
  // This resource stops too, since one of them may turn out to name it.
  else if (unprepared.length > 0) for (const other of [address, ...unprepared]) readmit(other);
}

/** Publishes a resource's progress and outputs. Returns those that have to be planned again as a result. */
export function publish(run: Run, { address, resource }: Job, diff: Diff, ready: boolean): Address[] {
  const { graph, policy, values, tracker } = run;
  const { action, disowned, foreign, pendingName } = diff;
  if (!resource) {
    tracker.update(address, { disowned, foreign: foreign && policy.mode !== "plan", pendingName });
    return [];
  }
  const observation = observationOf(diff);
  const found = observation?.state === "present" ? observation : undefined;
  const isReplaced = action === "replace" || (policy.mode === "plan" && diff.isThenReplaced === true);
  const coming = action === "create" || isReplaced || found?.readiness === "Creating";
  // In a watch, a part may be blocked on consent to a replacement that is now a switchover.
  const startsSwitchover = policy.mode === "watch" && diff.former && !tracker.of(address).former;
  // A resource that is about to be replaced is nothing to build on, however healthy.
  tracker.update(address, { ready: ready && !coming, coming, former: diff.former, awaitedRemovals: undefined });
  // Clients go on with the old resource of a switchover until the new one can serve them.
  const isPremature = !ready && (diff.former ?? diff.external?.former) !== undefined;
  if (found && !diff.unadopted && !isPremature) policy.onConnection?.(address, found, resource.connectionDetails);

  if (policy.mode === "plan") values.expectChange(address, diff.changing ?? []);
  const isUsable = found?.readiness !== "Deleting" && !isReplaced;
  const hasNewValues = observation && values.learn(address, isUsable ? found : undefined);
  const vertex = graph.declared.get(address);
  const users = addressesOf(vertex && hasNewValues ? graph.declared.usersOf(vertex) : []);
  const dependants = addressesOf(vertex && startsSwitchover ? graph.declared.dependantsOf(vertex) : []);
  // Another engine's resource reports its own progress.
  const local = dependants.filter((user) => graph.nodeOf(user)?.desired?.type !== "remote");
  return markChanged(run, [...withNewInputs(run, users), ...local]);
}

/** Publishes what another engine has reported. Returns those that have to be planned again as a result. */
export function publishRemote(run: Run, address: Address, remote: RemoteResource): Address[] {
  const { graph, values, tracker } = run;
  const { phase, ready, failing, writtenAt, outputs } = remote;
  tracker.reset(address);
  tracker.update(address, { phase, ready, failing, writtenAt, former: undefined });
  values.learnRemote(address, outputs);
  return markChanged(run, withNewInputs(run, graph.referrersOf(address)));
}

function withNewInputs(run: Run, users: readonly Address[]): Address[] {
  return users.filter((user) => run.graph.nodeOf(user)?.declaration?.resource !== bindInputs(run, user));
}

function markChanged({ tracker }: Run, changed: Address[]): Address[] {
  for (const user of changed)
    if (["settled", "stuck"].includes(tracker.of(user).phase)) tracker.update(user, { phase: "working" });
  return changed;
}

/** A record that has just lost its resource is free to take over the one that its manifest names, which needs a move. */
export function readmitIfFreed(
  { state, graph, policy, readmit }: Run,
  { address }: Job,
  before?: ResourceRecord,
): void {
  const held = policy.mode === "watch" ? heldClaimOf(before) : undefined;
  // Admission would give a deposed instance back to a record that holds nothing.
  if (held === undefined || held === heldClaimOf(state.get(address)) || graph.claims.deposedOf(address).length > 0)
    return;
  if (graph.claims.holdersOf(graph.claims.update(address)?.claim).some((other) => other !== address)) readmit(address);
}

/** The declared resource with its inputs as they now stand. A watch admits it again if that changes what it names. */
export function bindInputs({ graph, policy, values, readmit }: Run, address: Address): Resource | undefined {
  const { declaration, fault } = graph.nodeOf(address) ?? {};
  if (!declaration || fault) return declaration?.resource;
  const { kind, resource: before, isLate } = declaration;
  const resource = values.bind(before);
  if (resource === before) return resource;
  const namesOf = (spec: unknown): unknown => ({ ...kind.identify(spec), alias: undefined, description: undefined });
  const isRenamed = !sameJson(namesOf(before.spec), namesOf(resource.spec));
  if (policy.mode === "watch" && (isRenamed || !sameJson(before.links, resource.links))) readmit(address);
  else graph.patchDeclaration(address, { resource, isLate: isLate || isRenamed });
  return resource;
}
