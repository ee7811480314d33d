import type { StateUpdate } from "../../model/kind.ts";
import { type LifecycleEvent, transition } from "../../model/lifecycle.ts";
import type { ExternalResource, ResourceRecord } from "../../model/record.ts";
import type { LocatedResource } from "../graph/node.ts";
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
  { kind, resource: { spec, links }, location }: LocatedResource,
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
    // The earlier create may have carried another stack's owner tag, if the record has moved since.
    adoptedFrom: earlier?.adoptedFrom,
    formerOwnerTags: earlier?.formerOwnerTags,
    former: earlier?.former,
    owned: [],
    losses: 0,
  };
}

/**
 * When a successor is made first, the old instance is deposed: it gets a record of its own, and is removed like any other.
 * No name can hold a tilde, so no manifest has that record's address.
 */
export function deposedRecordOf(record: ResourceRecord, external: ExternalResource): ResourceRecord {
  const address = `${record.address}~${external.intentId.slice(0, 8)}`;
  return { ...record, address, external, replacedBy: record.address, failures: {}, history: [] };
}
