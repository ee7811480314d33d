import type { Kind, StateUpdate } from "../../model/kind.ts";
import type { Location } from "../../model/location.ts";
import type { ExternalResource } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import type { Runtime } from "../runtime.ts";

export function withStateUpdate(external: ExternalResource, update: StateUpdate | undefined): ExternalResource {
  return {
    ...external,
    externalName: update?.externalName ?? external.externalName,
    claim: update?.claim ?? external.claim,
    stage: update?.accepted && external.stage === "intended" ? "accepted" : external.stage,
    owned: external.owned.filter((path) => !update?.released?.includes(path)),
    fingerprint: update?.fingerprint ?? external.fingerprint,
    privateState: update?.privateState === undefined ? external.privateState : update.privateState,
  };
}

export function newHolding(
  runtime: Runtime,
  kind: Kind,
  { spec, links }: Resource,
  location: Location,
  stage: ExternalResource["stage"],
  intentId: string,
): ExternalResource {
  const [since, marked] = [runtime.clock.now(), runtime.useOwnerTag && kind.isTaggable(spec)];
  return {
    intentId,
    stage,
    since,
    location: { ...location, principal: undefined },
    identity: kind.identify(spec).name,
    spec,
    links,
    marked,
    owned: [],
    losses: 0,
  };
}
