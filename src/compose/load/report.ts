// What a plan says of a claim itself, and which of its records must outlast an incomplete rendering.

import { PAUSED } from "../../manifests/annotations.ts";
import { startsWith } from "../../manifests/diagnostic.ts";
import type { Address } from "../../model/address.ts";
import { abridged } from "../../model/collections.ts";
import { asText, type JsonObject, mappingIn } from "../../model/json.ts";
import type { Problem } from "../../model/step.ts";
import type { CompositionRegistry } from "../definitions/registry.ts";
import { annotationOf, nameOf, typeOf } from "../identity/metadata.ts";
import { idOf } from "../identity/names.ts";
import { compositesIn, describeFinding } from "../render/rendering.ts";
import type { ComposedClaim } from "./composed-claim.ts";

/** An object of Crossplane's that its Composition no longer renders. */
export interface Deletion {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  /** False if its policies keep the external resource. */
  readonly destructive: boolean;
}

/** One entry of `composites` in `plan --json` and `apply --json`. Programs depend on these names. */
export interface CompositeReport {
  readonly address: Address;
  readonly composition?: string;
  /** Those that are rendered, and those that the state holds for it. */
  readonly resources: readonly Address[];
  /** Of kinds that evenkeel does not serve, each with its name in the Composition. */
  readonly skipped: readonly { readonly apiVersion: string; readonly kind: string; readonly name: string }[];
  readonly deletions: readonly Deletion[];
  /** What blocks the whole of it. */
  readonly problems: readonly Problem[];
  /** Its resources that cannot be planned yet, and why. */
  readonly waitingFor: readonly string[];
  readonly notes: readonly string[];
}

/** Whether the resource at a path may be missing only for now. */
function mayReturn(claim: ComposedClaim, path: readonly string[]): boolean {
  const { isDynamic, findings } = claim.rendering;
  if (claim.problem || (isDynamic && !claim.isAllReady)) return true;
  if (claim.adjustments.get(idOf(claim.claim.address, path))?.postponed !== undefined) return true;
  return findings.some(({ withheld }) => withheld && startsWith(path, withheld));
}

/** Whether the resource at a path is rendered, but is of a kind that this run does not serve. */
function isSkipped({ claim, rendering, served }: ComposedClaim, path: readonly string[]): boolean {
  const id = idOf(claim.address, path);
  return rendering.resources.has(id) && !served.has(id);
}

/** The records that `--prune` must leave, although their resources are not among the loaded ones. */
export function retainedBy(claim: ComposedClaim): Address[] {
  const loaded = new Set(loadedAddressesOf(claim));
  const isPaused = annotationOf(claim.claim.object, PAUSED) === "true";
  return claim.records
    .filter(({ record }) => !loaded.has(record.replacedBy ?? record.address))
    .filter(({ path }) => isPaused || isSkipped(claim, path) || mayReturn(claim, path))
    .map(({ record }) => record.address);
}

function loadedAddressesOf({ problem, served, adjustments }: ComposedClaim): Address[] {
  return problem
    ? []
    : [...served].flatMap(([id, { address }]) => (adjustments.get(id)?.postponed === undefined ? address : []));
}

function deletionOf(object: JsonObject): Deletion {
  const { deletionPolicy, managementPolicies = ["*"] } = mappingIn(object, "spec");
  const mayDelete = [managementPolicies].flat().some((policy) => policy === "*" || policy === "Delete");
  const { kind, name } = nameOf(object);
  return { apiVersion: asText(object.apiVersion), kind, name, destructive: mayDelete && deletionPolicy !== "Orphan" };
}

/** What the state holds is left to `--prune`. */
function deletionsOf(claim: ComposedClaim, registry: CompositionRegistry): Deletion[] {
  const {
    rendering,
    identities,
    sources,
    claim: { subject, address },
  } = claim;
  if (!rendering.root || !subject.live) return [];
  const composites = compositesIn(rendering.root).map(({ identity }) => identity);
  const kept = new Set(
    [...composites, ...[...rendering.resources.values()].map(({ identity }) => identity)].map(
      ({ live }) => live?.object,
    ),
  );
  const below = (object: JsonObject): JsonObject[] =>
    registry.recognise(object) && subject.live
      ? [...sources.objects.composedBy(subject.live, nameOf(object)).values()].flatMap(below)
      : [object];
  return composites.flatMap((composite) =>
    [...identities.exported.composedBy(composite)].flatMap(([key, object]) => {
      const path = [...composite.path, key];
      const isStored = sources.stored?.member(idOf(address, path), typeOf(object));
      return kept.has(object) || isStored || mayReturn(claim, path) ? [] : below(object).map(deletionOf);
    }),
  );
}

function notesOf(claim: ComposedClaim): string[] {
  const { rendering, identities, sources } = claim;
  const retained = retainedBy(claim);
  const isNamedNow = identities.isNew && !sources.stored?.isNamedByUs && !claim.problem;
  const naming = claim.isNewToCluster
    ? "it is not in the cluster. Its generated names will differ from those shown"
    : "nothing that Crossplane made for it was found, so evenkeel chooses its generated names";
  const cyclic = [...claim.adjustments].flatMap(([id, { unawaited }]) => {
    const unseen = [...unawaited].filter((address) => {
      const identity = claim.identityAt(address);
      return identity && !claim.observations.of(identity);
    });
    return unseen.length > 0 && !rendering.isDynamic
      ? `${claim.served.get(id)?.address} is updated once ${abridged(unseen)} exists, since it takes a value from there`
      : [];
  });
  return [
    ...(isNamedNow ? [naming] : []),
    ...(rendering.isDynamic && !claim.problem && !claim.isAllReady
      ? ["more may be rendered once its resources are Ready"]
      : []),
    ...cyclic,
    ...(retained.length > 0 ? [`not rendered now, and not pruned: ${abridged(retained)}`] : []),
    ...rendering.findings.filter(({ severity, withheld }) => severity === "normal" || withheld).map(describeFinding),
  ];
}

export function reportOf(claim: ComposedClaim, registry: CompositionRegistry): CompositeReport {
  const { rendering, served, adjustments, records, problem } = claim;
  const stored = records.map(({ record }) => record.address);
  const skipped = [...rendering.resources].filter(([id]) => !served.has(id));
  return {
    address: claim.claim.address,
    composition: claim.compositionOf(claim.claim.address),
    resources: [...new Set([...loadedAddressesOf(claim), ...stored])],
    skipped: skipped.map(([, { object, identity }]) => ({
      apiVersion: asText(object.apiVersion),
      kind: asText(object.kind),
      name: identity.path.join("."),
    })),
    deletions: deletionsOf(claim, registry),
    problems: problem ? [problem] : [],
    waitingFor: [...adjustments].flatMap(([id, { postponed }]) =>
      postponed === undefined ? [] : `${served.get(id)?.address} waits for ${postponed}`,
    ),
    notes: notesOf(claim),
  };
}
