import type { Address } from "../../model/address.ts";
import type { Observation } from "../../model/kind.ts";
import { isCreating } from "../../model/lifecycle.ts";
import type { ExternalResource, FormerResource } from "../../model/record.ts";
import { newExternal } from "../lifecycle/external-resource.ts";
import { formerAfter } from "../lifecycle/switchover.ts";
import { type DeclaredContext, nameOf } from "./context.ts";
import type { Diff } from "./diff.ts";

/** What these dependencies have left by a switchover, or are about to. */
function leftBy({ tracker, state }: DeclaredContext, addresses: readonly Address[]): FormerResource[] {
  return addresses.flatMap((address) => tracker.of(address).former ?? state.get(address)?.external?.former ?? []);
}

/** Whether it is part of a resource that a switchover keeps, as a table's replica is. Such a part is kept too. */
function isPartOfKept(context: DeclaredContext, { links: { partOf = [] } }: ExternalResource): boolean {
  return leftBy(context, context.job.dependencies).some(({ provides }) => provides.some((key) => partOf.includes(key)));
}

/** Whether it was made from the values of a resource that has been left by a switchover since. */
export function followsSwitchover(context: DeclaredContext, external: ExternalResource): boolean {
  const sources = context.resource.inputs.map(({ from }) => from);
  return leftBy(context, sources).some(({ leftAt }) => external.since <= leftAt);
}

/** For a manifest that names `wanted`, while its record holds `old`. */
export function isSwitchover(context: DeclaredContext, old: ExternalResource, wanted: Observation): boolean {
  const { kind, resource } = context;
  if (resource.policies.observeOnly || wanted.state === "pending") return false;
  if (isPartOfKept(context, old)) return true;
  const exists = wanted.state === "present" && wanted.readiness !== "Deleting";
  return kind.sourceOf !== undefined && (exists || kind.sourceOf(resource.spec) !== undefined);
}

/** A resource that the record has left is taken back without adoption, if it is still the same instance. */
export function takenBack(
  context: DeclaredContext,
  old: ExternalResource,
  wanted: Observation,
): ExternalResource | undefined {
  const fingerprint = wanted.state === "present" ? wanted.stateUpdate.fingerprint : undefined;
  const former = fingerprint === undefined ? undefined : old.former?.find((one) => one.fingerprint === fingerprint);
  return (
    former && { ...newExternal(context.runtime, context, { type: "adopted" }), intentId: former.intentId, fingerprint }
  );
}

/** `diff` is that of the wanted resource. The record keeps `old` until the other is ours, or its create is sent. */
export function asSwitchover(context: DeclaredContext, old: ExternalResource, diff: Diff): Diff {
  const { kind, resource, runtime } = context;
  const former = formerAfter(old, kind.identify(resource.spec).name, runtime.clock.now());
  const taken = diff.unadopted || diff.action === "blocked" ? undefined : diff.external;
  return {
    ...diff,
    action: taken ? "adopt" : diff.action,
    external: taken ? { ...taken, former } : old,
    intent: diff.intent && { ...diff.intent, former },
    former,
  };
}

/** Says what is kept while a switchover is under way, and for as long as another manifest still names that. */
export function withSwitchoverNotes(context: DeclaredContext, diff: Diff): Diff {
  const { job } = context;
  const left = (diff.former ?? diff.external?.former)?.at(-1);
  if (!left) return diff;
  const [old, isUnderWay] = [
    left.identity ?? "the old one",
    diff.former || job.movedFrom || isCreating(diff.external?.lifecycle),
  ];
  const isDeclared = left.provides.some((key) =>
    job.neighbours(key).some(({ disposition }) => disposition === "managed"),
  );
  const stayingParts = isDeclared ? [] : job.partsOf(left.provides);
  const notes = [
    ...(isUnderWay
      ? [`it switches to ${nameOf(context)}. Nothing is deleted: ${old} is kept as it is, and is no longer managed`]
      : []),
    ...stayingParts.map((part) => `${part} still names ${old}, and follows only if you change that`),
  ];
  return { ...diff, notes: [...notes, ...diff.notes] };
}
