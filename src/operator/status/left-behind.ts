import type { Context } from "../context.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import { isTerminating } from "../sync/deletion.ts";
import { leftBehindMessage } from "./event-recorder.ts";

/** For an object that has gone. If its record has an external resource, someone else has removed its finalizer. */
export function announceIfLeftBehind(context: Context, object: ManagedObject): void {
  const { settings, cache, shard, events, dispositionOf } = context;
  const [record, role] = [shard.state.get(object.address), dispositionOf(object)?.role];
  // One that no longer matches the selector has only moved to another release.
  const isDeleted = isTerminating(object) || settings.selector === undefined;
  if (!record?.external || !isDeleted || role === "released" || cache.at(object.address).length > 0) return;
  const why = "it stays in AWS, with its record, since the object was removed without its finalizer";
  events.announceLeftBehind(object, leftBehindMessage(record, why));
}
