import pLimit from "p-limit";
import type { Consent } from "../../engine/diff/consent.ts";
import type { Job } from "../../engine/graph/job.ts";
import { APPROVE } from "../../manifests/annotations.ts";
import { formatDuration } from "../../model/duration.ts";
import { isObject } from "../../model/json.ts";
import { messageOf } from "../../model/user-error.ts";
import type { Context } from "../context.ts";
import { kubectlNameOf, type ManagedObject } from "../objects/managed-object.ts";
import { type DeletionLimitSetting, shardNameOf } from "../settings.ts";
import { readNote, writeNote } from "../store/notes.ts";
import { Conflict } from "../store/secret-client.ts";
import { isTerminating } from "./deletion.ts";

/**
 * `--deletion-brake`: limits how many deletions lose data within a time window. It goes by when each object was deleted,
 * and stores what it has allowed. So neither waiting nor a restart releases a deletion that waits for approval.
 */
export class DeletionLimit {
  readonly #context: Context;
  readonly #oneAtATime = pLimit(1);

  constructor(context: Context) {
    this.#context = context;
  }

  /** Deleting an object is consent to lose its data, within the limit. */
  consentOf({ address, resource }: Job): Pick<Consent, "ask" | "remedy"> {
    const [{ objectAt }, { deletionLimit: limit }] = [this.#context, this.#context.settings];
    const isDeleted = (object: ManagedObject): boolean => !resource && isTerminating(object);
    return {
      ask: async () => {
        const object = objectAt(address);
        if (!object || !isDeleted(object)) return false;
        return !limit || this.#oneAtATime(() => this.#count(object.uid, object.deletedAt ?? 0, limit));
      },
      remedy: (digest) => {
        const object = objectAt(address);
        const approve = `To approve: kubectl annotate ${object && kubectlNameOf(object)} ${APPROVE}=${digest} --overwrite`;
        if (!limit || !object || !isDeleted(object)) return approve;
        return `It is held, since more than ${limit.deletions} resources with data were deleted within ${formatDuration(limit.window)}. ${approve}`;
      },
    };
  }

  /** A replacement has had an approval of its own. Deleting the old resource still leaves less room for deletions. */
  noteDeletion(object: ManagedObject): void {
    const { deletionLimit: limit, served, log } = this.#context.settings;
    if (!limit || isTerminating(object) || !served.providerBacked.includes(object.api)) return;
    const now = this.#context.kube.clock.now();
    const unlimited = { ...limit, deletions: Number.POSITIVE_INFINITY };
    this.#oneAtATime(() => this.#count(`${object.uid}@${now}`, now, unlimited)).catch((error: unknown) =>
      log("warn", "not-counted", { address: object.address, message: messageOf(error) }),
    );
  }

  /** Returns false, and counts nothing, if the window around `deletedAt` is full. */
  async #count(uid: string, deletedAt: number, limit: DeletionLimitSetting): Promise<boolean> {
    for (;;) {
      try {
        return await this.#countOnce(uid, deletedAt, limit);
      } catch (error) {
        // Sharded replicas keep one count between them, and another has just added to it.
        if (!(error instanceof Conflict)) throw error;
      }
    }
  }

  async #countOnce(uid: string, deletedAt: number, { deletions, window }: DeletionLimitSetting): Promise<boolean> {
    const { secrets, settings, cache } = this.#context;
    const name = `${shardNameOf(settings)}-brake`;
    const note = await readNote(secrets, name);
    const allowed = Object.entries(isObject(note?.value) ? note.value : {}).map(
      ([id, at]) => [id, Number(at)] as const,
    );
    if (allowed.some(([id]) => id === uid)) return true;
    if (allowed.filter(([, at]) => Math.abs(at - deletedAt) < window).length >= deletions) return false;
    const horizon = Math.min(deletedAt, cache.oldestDeletion()) - window;
    const kept = Object.fromEntries(allowed.filter(([, at]) => at > horizon));
    await writeNote(secrets, name, { ...kept, [uid]: deletedAt }, note?.version);
    return true;
  }
}
