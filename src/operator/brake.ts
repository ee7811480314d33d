import { isObject } from "../model/json.ts";
import type { ManagedObject } from "./managed-object.ts";
import type { BrakeSetting } from "./settings.ts";
import { readNote, writeNote } from "./store/notes.ts";
import type { Shelf } from "./store/shelf.ts";

/**
 * Holds a wave of deletions. It goes by when each object was deleted, not by the present time, and what it has let through
 * is stored. So neither waiting nor a restart lets a held deletion go.
 */
export class Brake {
  readonly #shelf: Shelf;
  readonly #name: string;
  readonly #setting: BrakeSetting;
  readonly #oldestDeletion: () => number;
  #last: Promise<unknown> = Promise.resolve();

  constructor(shelf: Shelf, shard: string, setting: BrakeSetting, oldestDeletion: () => number) {
    this.#shelf = shelf;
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
    const note = await readNote(this.#shelf, this.#name);
    const admitted = Object.entries(isObject(note?.value) ? note.value : {}).map(
      ([id, at]) => [id, Number(at)] as const,
    );
    if (admitted.some(([id]) => id === uid)) return true;
    if (admitted.filter(([, at]) => Math.abs(at - deletedAt) < window).length >= deletions) return false;
    const horizon = Math.min(deletedAt, this.#oldestDeletion()) - window;
    const kept = Object.fromEntries(admitted.filter(([, at]) => at > horizon));
    await writeNote(this.#shelf, this.#name, { ...kept, [uid]: deletedAt }, note?.version);
    return true;
  }
}
