import { EXTERNAL_NAME } from "../manifests/annotations.ts";
import type { Kind } from "../model/kind.ts";
import type { Holding } from "../model/record.ts";
import type { Resource } from "../model/resource.ts";
import { isKnown } from "../model/values.ts";
import type { ManagedObject } from "./managed-object.ts";

/** An object that stays and holds nothing. It is set aside, so the engine cannot see what it claims. */
export interface Newcomer {
  readonly object: ManagedObject;
  /** Undefined when it is invalid. */
  readonly resource: Resource | undefined;
  /** Whether it will be taken up in a moment, with no one's help. */
  readonly isOnItsWay: boolean;
}

/** Whether a newcomer may be the new name of an object that is being deleted. */
export function mayInherit(
  { object, resource, isOnItsWay }: Newcomer,
  leaving: ManagedObject,
  kind: Kind,
  holding: Holding,
): boolean {
  if (object.api.dialects[0]?.target !== kind.name) return false;
  // One namespace's mistake must not hold up another's deletion.
  const isNear = [object.namespace, leaving.namespace].includes(undefined) || object.namespace === leaving.namespace;
  if (!isNear && !isOnItsWay) return false;
  const identity = resource && kind.identify(resource.spec);
  if (identity !== undefined && isKnown(identity)) return identity === holding.identity;
  const name = object.written.metadata.annotations?.[EXTERNAL_NAME] ?? object.name;
  return name === holding.externalName || (isNear && isOnItsWay);
}
