import type { Address } from "../../model/address.ts";
import type { Json } from "../../model/json.ts";
import type { Observation } from "../../model/kind.ts";
import { isCreating } from "../../model/lifecycle.ts";
import type { ExternalResource, FormerResource } from "../../model/record.ts";
import type { Change, Plan } from "../../model/step.ts";
import { isKnown } from "../../model/values.ts";
import { newExternal } from "../lifecycle/external-resource.ts";
import { formerAfter } from "../lifecycle/switchover.ts";
import { isDeletionAgreed } from "./consent.ts";
import { type DeclaredContext, type DiffContext, nameOf } from "./context.ts";
import { blocked, type Diff } from "./diff.ts";

/** What these dependencies have left by a switchover, or are about to. */
function leftBy({ tracker, state }: DiffContext, addresses: readonly Address[]): FormerResource[] {
  return addresses.flatMap((address) => tracker.of(address).former ?? state.get(address)?.external?.former ?? []);
}

/** Whether it is part of a resource that a switchover keeps, as a table's replica is. Such a part is kept too. */
function isPartOfKept(context: DeclaredContext, { links: { partOf = [] } }: ExternalResource): boolean {
  return leftBy(context, context.job.dependencies).some(({ provides }) => provides.some((key) => partOf.includes(key)));
}

function hasLeft(context: DiffContext, address: Address, key: string): boolean {
  return leftBy(context, [address]).some(({ provides }) => provides.includes(key));
}

/** Whether all that a replacement changes is its event source, from what a resource has left to what that has now. */
export function followsSwitchover(
  context: DeclaredContext,
  { eventSource }: Plan,
  changes: readonly Change[],
): boolean {
  if (!eventSource) return false;
  const inputs = context.resource.inputs.filter(({ from }) => hasLeft(context, from, eventSource.key));
  const isInput = (to: Json): boolean =>
    inputs.some(({ value }) => (value === undefined ? !isKnown(to) : value === to));
  return changes.every(({ path, to }) => path === eventSource.path && isInput(to));
}

/** For the removal of the instance that such a replacement has deposed. */
export function hasFollowed(context: DiffContext, { eventSource }: Plan): boolean {
  const successor = context.state.get(context.job.successor ?? "");
  if (!eventSource || !successor || !isDeletionAgreed(context.record, successor)) return false;
  return successor.dependsOn.some((address) => hasLeft(context, address, eventSource.key));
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
  if (!former) return undefined;
  const { intentId, adoptedFrom, formerOwnerTags } = former;
  const fresh = newExternal(context.runtime, context, { type: "adopted" });
  return { ...fresh, intentId, fingerprint, adoptedFrom, formerOwnerTags };
}

/** `diff` is that of the wanted resource. The record keeps `old` until the other is ours, or its create is sent. */
export function asSwitchover(context: DeclaredContext, old: ExternalResource, diff: Diff, wasGone?: true): Diff {
  const { kind, resource } = context;
  const former = formerAfter(old, kind.identify(resource.spec).name, wasGone);
  if (!diff.unadopted && diff.steps.some(({ effect }) => effect === "delete")) {
    const fields = diff.changes.map(({ path }) => path).join(", ");
    const cause = `${nameOf(context)} differs from the manifest in ${fields}, which cannot change in place`;
    const problem = { cause, remedy: "Check the external name, or declare those fields as they are." };
    return blocked(old, problem, { changes: diff.changes, former });
  }
  const taken = diff.unadopted || diff.action === "blocked" ? undefined : diff.external;
  return {
    ...diff,
    action: taken ? "adopt" : diff.action,
    external: taken ? { ...taken, former } : old,
    intent: diff.intent && { ...diff.intent, former },
    former,
  };
}

/** For a replacement under a new name, which may have been meant as a switchover. */
export function withSwitchoverHint(context: DeclaredContext, old: ExternalResource, replacement: Diff): Diff {
  const how = context.kind.howToCopy?.(old.spec);
  if (how === undefined) return replacement;
  const hint = `${nameOf(context)} does not exist, and would start empty. To keep ${old.identity} and copy its data, ${how}`;
  const problems = replacement.problems.map((problem) => ({
    ...problem,
    cause: `${hint}. It cannot be replaced, since ${problem.cause}`,
  }));
  return { ...replacement, problems, notes: problems.length > 0 ? replacement.notes : [...replacement.notes, hint] };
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
    ...(isUnderWay && !left.wasGone && diff.action !== "replace"
      ? [`it switches to ${nameOf(context)}. Nothing is deleted: ${old} is kept as it is, and is no longer managed`]
      : []),
    ...stayingParts.map((part) => `${part} still names ${old}, and follows only if you change that`),
  ];
  return { ...diff, notes: [...notes, ...diff.notes] };
}
