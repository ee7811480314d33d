import type { Context } from "../context.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import { isTerminating } from "./deletion.ts";
import { claimantOf, type Disposition, type Notice } from "./disposition.ts";

/** `isNews` is true if the role or the object's version is not that of the last one. */
type OnRecord = (object: ManagedObject, isNews: boolean) => void;

/** Remembers what has been decided for each object, and tells the engine. */
export class Dispositions {
  readonly #context: Context;
  readonly #onRecord: OnRecord;
  /** With the digest of the version that each is for. */
  readonly #byUid = new Map<string, Disposition & { readonly digest: string }>();

  constructor(context: Context, onRecord: OnRecord) {
    this.#context = context;
    this.#onRecord = onRecord;
  }

  /** Undefined until this version of the object has been decided on. */
  of({ uid, digest }: ManagedObject): Disposition | undefined {
    const disposition = this.#byUid.get(uid);
    return disposition?.digest === digest ? disposition : undefined;
  }

  /** In whatever version. */
  last({ uid }: ManagedObject): Disposition | undefined {
    return this.#byUid.get(uid);
  }

  forget({ uid }: ManagedObject): void {
    this.#byUid.delete(uid);
  }

  apply(object: ManagedObject, disposition: Disposition): void {
    const [{ engine, shard }, { address }, { resource, removal }] = [this.#context, object, disposition];
    // A deposed instance follows its object, unless it is given terms of its own.
    for (const record of shard.of(address)) {
      if (removal) engine.remove(record.address, removal);
      else if (record.address !== address) engine.release(record.address);
    }
    if (resource) engine.upsert(resource);
    else if (!removal || !shard.state.get(address)) this.hold(object, disposition.notice);
    this.record(object, disposition);
  }

  record(object: ManagedObject, disposition: Disposition): void {
    const { uid, digest } = object;
    const last = this.#byUid.get(uid);
    const hasBegunRemoval = last?.hasBegunRemoval || disposition.role === "removing" || disposition.isAbandoned;
    this.#byUid.set(uid, { ...disposition, hasBegunRemoval, digest });
    if (disposition.leftBehind && disposition.role !== last?.role)
      this.#context.events.announceLeftBehind(object, disposition.leftBehind);
    this.#onRecord(object, disposition.role !== last?.role || digest !== last.digest);
  }

  /** An object that is held may be the new name of one that is being deleted, whose resource must then not be deleted. */
  hold(object: ManagedObject, notice: Notice | undefined): void {
    const [{ engine, reader }, { address }] = [this.#context, object];
    engine.hold(
      address,
      isTerminating(object) ? undefined : claimantOf(object, reader.read(address)?.resource, !notice),
    );
  }

  /** While a call is slow or failing, the object is held, and what has been found out about its record still counts. */
  postponed(object: ManagedObject, notice: Notice | undefined): Disposition {
    const [last, current] = [this.last(object), this.of(object)];
    return {
      role: "held",
      isPostponed: true,
      notice,
      isRecordLost: last?.isRecordLost,
      isAbandoned: current?.isAbandoned,
    };
  }
}
