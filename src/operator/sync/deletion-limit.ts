import { isObject } from "../../model/json.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import type { DeletionLimitSetting } from "../settings.ts";
import { readNote, writeNote } from "../store/notes.ts";
import type { SecretClient } from "../store/secret-client.ts";

/**
 * Holds a wave of deletions. It goes by when each object was deleted, not by the present time, and what it has let through
 * is stored. So neither waiting nor a restart lets a held deletion go.
 */
export class DeletionLimit {
  readonly #secrets: SecretClient;
  readonly #name: string;
  readonly #setting: DeletionLimitSetting;
  readonly #oldestDeletion: () => number;
  #last: Promise<unknown> = Promise.resolve();

  constructor(secrets: SecretClient, shard: string, setting: DeletionLimitSetting, oldestDeletion: () => number) {
    this.#secrets = secrets;
    this.#name = `${shard}-brake`;
    this.#setting = setting;
    this.#oldestDeletion = oldestDeletion;
  }

  /** Whether this object's deletion may lose data with no further approval. */
  admits(object: ManagedObject): Promise<boolean> {
    const answer = this.#last.then(() => this.#decide(object));
    this.#last = answer.catch(() => undefined);
    return answer;
  }

  async #decide({ uid, deletedAt = 0 }: ManagedObject): Promise<boolean> {
    const { deletions, window } = this.#setting;
    const note = await readNote(this.#secrets, this.#name);
    const admitted = Object.entries(isObject(note?.value) ? note.value : {}).map(
      ([id, at]) => [id, Number(at)] as const,
    );
    if (admitted.some(([id]) => id === uid)) return true;
    if (admitted.filter(([, at]) => Math.abs(at - deletedAt) < window).length >= deletions) return false;
    const horizon = Math.min(deletedAt, this.#oldestDeletion()) - window;
    const kept = Object.fromEntries(admitted.filter(([, at]) => at > horizon));
    await writeNote(this.#secrets, this.#name, { ...kept, [uid]: deletedAt }, note?.version);
    return true;
  }
}
