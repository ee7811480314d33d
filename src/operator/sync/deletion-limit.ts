import pLimit from "p-limit";
import type { Consent } from "../../engine/diff/consent.ts";
import type { Job } from "../../engine/graph/job.ts";
import { APPROVE } from "../../manifests/annotations.ts";
import { formatDuration } from "../../model/duration.ts";
import { isObject } from "../../model/json.ts";
import { kubectlNameOf, type ManagedObject } from "../objects/managed-object.ts";
import type { ObjectCache } from "../objects/object-cache.ts";
import { type DeletionLimitSetting, type Settings, shardNameOf } from "../settings.ts";
import { readNote, writeNote } from "../store/notes.ts";
import type { SecretClient } from "../store/secret-client.ts";
import { isTerminating } from "./deletion.ts";

/**
 * `--deletion-brake`: limits how many deletions lose data within a time window. It goes by when each object was deleted,
 * and stores what it has allowed. So neither waiting nor a restart releases a deletion that waits for approval.
 */
export class DeletionLimit {
  /** Undefined when it is off. */
  readonly setting: DeletionLimitSetting | undefined;
  readonly #secrets: SecretClient;
  readonly #name: string;
  readonly #cache: ObjectCache;
  readonly #oneAtATime = pLimit(1);

  constructor(secrets: SecretClient, settings: Settings, cache: ObjectCache) {
    this.setting = settings.deletionLimit;
    this.#secrets = secrets;
    this.#name = `${shardNameOf(settings)}-brake`;
    this.#cache = cache;
  }

  /** Whether this object's deletion may lose data with no further approval. */
  async allows(object: ManagedObject): Promise<boolean> {
    const { setting } = this;
    return !setting || this.#oneAtATime(() => this.#decide(object, setting));
  }

  async #decide({ uid, deletedAt = 0 }: ManagedObject, { deletions, window }: DeletionLimitSetting): Promise<boolean> {
    const note = await readNote(this.#secrets, this.#name);
    const allowed = Object.entries(isObject(note?.value) ? note.value : {}).map(
      ([id, at]) => [id, Number(at)] as const,
    );
    if (allowed.some(([id]) => id === uid)) return true;
    if (allowed.filter(([, at]) => Math.abs(at - deletedAt) < window).length >= deletions) return false;
    const horizon = Math.min(deletedAt, this.#cache.oldestDeletion()) - window;
    const kept = Object.fromEntries(allowed.filter(([, at]) => at > horizon));
    await writeNote(this.#secrets, this.#name, { ...kept, [uid]: deletedAt }, note?.version);
    return true;
  }
}

/** Deleting an object is consent to lose its data, within the limit. */
export function consentOf(
  { resource }: Job,
  findObject: () => ManagedObject | undefined,
  limit: DeletionLimit,
): Pick<Consent, "ask" | "remedy"> {
  const isDeleted = (object: ManagedObject): boolean => !resource && isTerminating(object);
  return {
    ask: async () => {
      const object = findObject();
      return object !== undefined && isDeleted(object) && limit.allows(object);
    },
    remedy: (digest) => {
      const [object, { setting }] = [findObject(), limit];
      const held =
        setting && object && isDeleted(object)
          ? `It is held, since more than ${setting.deletions} resources with data were deleted within ${formatDuration(setting.window)}. `
          : "";
      return `${held}To approve: kubectl annotate ${object && kubectlNameOf(object)} ${APPROVE}=${digest} --overwrite`;
    },
  };
}
