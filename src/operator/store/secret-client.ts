import type { Clock } from "../../model/clock.ts";
import { sameJson } from "../../model/json.ts";
import { StoreError } from "../../model/store.ts";
import { hasStatus, type Kube, KubeError } from "../kube/client.ts";
import type { Term } from "../kube/lease.ts";
import { type KubeObject, listEach, pathOf, SECRETS } from "../kube/objects.ts";
import { persist } from "../kube/retry.ts";
import type { SecretBody } from "./packing.ts";

/** Someone else has written in the meantime. */
export class Conflict extends StoreError {}

/** The Secrets in the operator's namespace. It retries a transient failure of the API server, and throws only `StoreError`. */
export class SecretClient {
  readonly namespace: string;
  readonly clock: Clock;
  readonly #kube: Kube;
  readonly #term: Pick<Term, "lost" | "check"> | undefined;

  /** Without a term it tries each request once. */
  constructor(kube: Kube, namespace: string, term?: Pick<Term, "lost" | "check">) {
    this.#kube = kube;
    this.clock = kube.clock;
    this.namespace = namespace;
    this.#term = term;
  }

  find(name: string): Promise<KubeObject | undefined> {
    return this.#request((signal) => this.#kube.find<KubeObject>(this.#pathOf(name), { signal }));
  }

  async each(labelSelector: string, take: (secret: KubeObject) => unknown): Promise<void> {
    await this.#request((signal) => listEach(this.#kube, this.#pathOf(), { labelSelector }, take, { signal }));
  }

  /** Returns the new version. With none expected, there must be no such Secret yet. */
  write(secret: SecretBody, expected: string | undefined): Promise<string> {
    const { name, annotations } = secret.metadata;
    const body = { ...secret, metadata: { ...secret.metadata, resourceVersion: expected } };
    return this.#request(async (signal, isRepeat) => {
      try {
        const [method, path] = expected === undefined ? ["POST", this.#pathOf()] : ["PUT", this.#pathOf(name)];
        return (await this.#kube.send<KubeObject>(method, path, { body, signal })).metadata.resourceVersion;
      } catch (error) {
        if (!hasStatus(error, 409) && !(expected !== undefined && hasStatus(error, 404))) throw error;
        const found = isRepeat ? await this.#kube.find<KubeObject>(this.#pathOf(name), { signal }) : undefined;
        if (found && sameJson([found.data, found.metadata.annotations], [secret.data, annotations]))
          return found.metadata.resourceVersion;
        throw this.#conflict(name);
      }
    });
  }

  /** With no version expected, it removes whatever is there. */
  async remove(name: string, expected?: string): Promise<void> {
    const body = { preconditions: { resourceVersion: expected } };
    await this.#request((signal, isRepeat) =>
      this.#kube.send("DELETE", this.#pathOf(name), { body, signal }).catch((error: unknown) => {
        if (hasStatus(error, 404) && (isRepeat || expected === undefined)) return;
        throw hasStatus(error, 404, 409) ? this.#conflict(name) : error;
      }),
    );
  }

  #pathOf(name?: string): string {
    return pathOf(SECRETS, this.namespace, name);
  }

  #conflict(name: string): Conflict {
    return new Conflict(`Something else has changed the Secret ${this.namespace}/${name}. It will be read again.`);
  }

  /** The term is checked afterwards too, since a call to AWS may follow on the strength of this write. */
  async #request<T>(attempt: (signal: AbortSignal | undefined, isRepeat: boolean) => Promise<T>): Promise<T> {
    const term = this.#term;
    try {
      if (!term) return await attempt(undefined, false);
      const result = await persist(this.clock, term.lost, (isRepeat) => {
        term.check();
        return attempt(term.lost, isRepeat);
      });
      term.check();
      return result;
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      throw new StoreError(`Cannot use the operator's records in the namespace ${this.namespace}. ${error.message}`);
    }
  }
}
