import type { Kind, StateUpdate } from "../../model/kind.ts";
import { type LifecycleEvent, transition } from "../../model/lifecycle.ts";
import type { Location } from "../../model/location.ts";
import type { ExternalResource } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import type { Runtime } from "../runtime.ts";

export function after(external: ExternalResource, event: LifecycleEvent): ExternalResource {
  return { ...external, lifecycle: transition(external.lifecycle, event) };
}

export function withStateUpdate(external: ExternalResource, update: StateUpdate | undefined): ExternalResource {
  return {
    ...(update?.accepted ? after(external, { type: "createAccepted" }) : external),
    externalName: update?.externalName ?? external.externalName,
    claim: update?.claim ?? external.claim,
    owned: external.owned.filter((path) => !update?.released?.includes(path)),
    fingerprint: update?.fingerprint ?? external.fingerprint,
    privateState: update?.privateState === undefined ? external.privateState : update.privateState,
  };
}

/** `earlier` is a create that is still unaccounted for. Its intent id stays, because it is the idempotency token. */
export function newExternal(
  runtime: Runtime,
  {
    kind,
    resource: { spec, links },
    location,
  }: { readonly kind: Kind; readonly resource: Resource; readonly location: Location },
  event: LifecycleEvent,
  earlier?: Pick<ExternalResource, "intentId"> & Partial<ExternalResource>,
): ExternalResource {
  return {
    intentId: earlier?.intentId ?? runtime.random.id(),
    lifecycle: transition(earlier?.lifecycle, event),
    since: runtime.clock.now(),
    location: { ...location, principal: undefined },
    identity: kind.identify(spec).name,
    spec,
    links,
    tagged: runtime.useOwnerTag && kind.isTaggable(spec),
    owned: [],
    losses: 0,
  };
}
