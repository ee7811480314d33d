// What one run of a pipeline leaves for the next to observe, and whether another run can change anything.

import { EXTERNAL_NAME } from "../../manifests/annotations.ts";
import type { FieldPath } from "../../manifests/diagnostic.ts";
import { sameJson } from "../../model/json.ts";
import type { Identity } from "../identity/identity.ts";
import type { Observed } from "../step.ts";
import { mappingAt, type Value, type ValueObject } from "../value.ts";
import { withMetadata, withReadiness } from "./composed-object.ts";
import type { RenderedComposite, RenderedResource } from "./rendering.ts";

/** What is known of the composed resources. */
export interface Observer {
  /** The value at a path of one that `existingIn` does not give. It may be an `Unknown`. */
  read(identity: Identity, path: FieldPath): Value | undefined;
  /** Those that a function may see, by their names in the Composition. */
  existingIn(composite: Identity): ReadonlyMap<string, ValueObject>;
}

type Existing = ReadonlyMap<string, ValueObject>;

export function observedAtFirst({ live }: Identity, object: ValueObject, existing: Existing): Observed {
  // A function may keep values in the status, so it starts from what Crossplane has there.
  const status = existing.size > 0 ? (live?.object?.status as Value | undefined) : undefined;
  return { composite: { ...object, status }, resources: existing, existing: new Set(existing.keys()) };
}

function onceCreated({ identity, object }: RenderedResource, observer: Observer): ValueObject {
  const declared = mappingAt(mappingAt(object, "metadata"), "annotations")[EXTERNAL_NAME];
  const externalName = declared ?? observer.read(identity, ["metadata", "annotations", EXTERNAL_NAME]);
  const named = withMetadata(object, "annotations", { [EXTERNAL_NAME]: externalName });
  const metadata = { ...mappingAt(named, "metadata"), uid: identity.uid };
  return { ...named, metadata, status: observer.read(identity, ["status"]) };
}

export function observedAfter(rendered: RenderedComposite, existing: Existing, observer: Observer): Observed {
  const resources = new Map(existing);
  const names = new Set(existing.keys());
  for (const resource of rendered.resources) {
    if (!existing.has(resource.place.key)) resources.set(resource.place.key, onceCreated(resource, observer));
  }
  for (const { identity, composite, isReady } of rendered.nested) {
    const key = identity.path.at(-1) ?? "";
    resources.set(key, withReadiness(composite, isReady));
    names.add(key);
  }
  return { composite: rendered.composite, resources, existing: names };
}

export function isSameObservation(a: Observed, b: Observed): boolean {
  return sameJson(a.composite, b.composite) && sameJson([...a.resources], [...b.resources]);
}

function objectsOf({ resources, nested }: RenderedComposite): ValueObject[] {
  return [...resources.map(({ object }) => object), ...nested.map(({ composite }) => composite)];
}

export const hasSameResources = (a: RenderedComposite, b: RenderedComposite): boolean =>
  sameJson(objectsOf(a), objectsOf(b));
