import { Background } from "../../engine/background.ts";
import { systemClock } from "../../model/clock.ts";
import { append } from "../../model/collections.ts";
import { messageOf } from "../../model/user-error.ts";
import { isBeingUninstalled } from "../crds/definitions.ts";
import { definitionNameOf } from "../crds/served.ts";
import type { Kube } from "../kube/client.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import { type Notice, retrying } from "./disposition.ts";

type Answer = boolean | Notice;

/** Tells the objects that someone has deleted from those that go because their definition does. */
export class Uninstalls {
  readonly #kube: Kube;
  readonly #onUpdateDue: () => void;
  /** Each answer holds only for the objects, by uid, whose deletion had been seen when it was asked for. */
  readonly #reads: Background<{ readonly uids: ReadonlySet<string>; readonly answer: Answer }>;

  constructor(kube: Kube, onUpdateDue: () => void) {
    this.#kube = kube;
    this.#onUpdateDue = onUpdateDue;
    this.#reads = new Background(systemClock, onUpdateDue);
  }

  /** By uid, whether each goes with its definition, or why that is not known. One whose read is slow is left out. */
  async among(leaving: readonly ManagedObject[]): Promise<Map<string, Answer>> {
    const byKind = new Map<ManagedObject["api"], string[]>();
    for (const { api, uid } of leaving) append(byKind, api, uid);
    const answers = new Map<string, Answer>();
    const reads = [...byKind].map(async ([api, uids]) => {
      const ended = await this.#reads.run(definitionNameOf(api), async () => ({
        uids: new Set(uids),
        answer: await isBeingUninstalled(this.#kube, api).catch((error: unknown) =>
          retrying(`Its deletion waits until its definition can be read. ${messageOf(error)}`),
        ),
      }));
      for (const uid of uids) if (ended?.result.uids.has(uid)) answers.set(uid, ended.result.answer);
      if (ended && uids.some((uid) => !answers.has(uid))) this.#onUpdateDue();
    });
    await Promise.all(reads);
    return answers;
  }
}
