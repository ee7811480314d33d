import { cached } from "../../model/collections.ts";
import { messageOf, UserError } from "../../model/user-error.ts";
import { isBeingUninstalled } from "../crds/installed.ts";
import type { ApiKind } from "../crds/served.ts";
import type { Kube } from "../kube/client.ts";

/** Tells the objects that someone has deleted from those that go because their definition does. */
export class Uninstalls {
  readonly #kube: Kube;
  /** The reads that have yet to be sent. A later question cannot share one that has left: it may be out of date. */
  readonly #unsent = new Map<ApiKind, Promise<boolean>>();

  constructor(kube: Kube) {
    this.#kube = kube;
  }

  /** The objects of one batch share one read. */
  includes(api: ApiKind): Promise<boolean> {
    return cached(this.#unsent, api, async () => {
      await this.#kube.clock.sleep(0);
      this.#unsent.delete(api);
      return isBeingUninstalled(this.#kube, api).catch((error: unknown) => {
        throw new UserError(`Its deletion waits until its definition can be read. ${messageOf(error)}`);
      });
    });
  }
}
