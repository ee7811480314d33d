import type { Target } from "../../model/kind.ts";
import type { Instance } from "../../tfplugin/client.ts";
import type { PrivateState } from "./private-state.ts";
import type { ResourceClient } from "./resource-client.ts";
import { KnownSecrets, secretsIn } from "./secrets.ts";
import type { ProviderSpec } from "./spec.ts";

/** By address, the secrets that AWS returned only once, such as an access key's. They are only ever in memory. */
export type GeneratedSecrets = Map<string, readonly string[]>;

/** Converts between the provider's instance and what the record stores of it. */
export class InstanceStore {
  readonly #client: ResourceClient;
  readonly #target: Target<ProviderSpec>;
  readonly #generated: GeneratedSecrets;

  constructor(client: ResourceClient, target: Target<ProviderSpec>, generated: GeneratedSecrets) {
    this.#client = client;
    this.#target = target;
    this.#generated = generated;
  }

  /** Keeps the secrets of a new instance for as long as the process lives. Without an instance, it forgets them. */
  keepSecretsOf(instance: Instance | undefined): void {
    const secrets = instance ? secretsIn(this.#client.fields, instance.state) : [];
    if (secrets.length > 0) this.#generated.set(this.#target.address, secrets);
    else this.#generated.delete(this.#target.address);
  }

  conceal({ state, private: data }: Instance): PrivateState {
    const schemaVersion = this.#client.schema.version;
    return {
      state: this.#secrets.conceal(state),
      schemaVersion,
      private: data?.length ? Buffer.from(data).toString("base64") : undefined,
    };
  }

  async restore({ state = {}, schemaVersion = 0, private: data }: PrivateState): Promise<Instance> {
    const current = await this.#client.upgrade(schemaVersion, state);
    return {
      state: this.#secrets.restore(current),
      private: data === undefined ? undefined : Buffer.from(data, "base64"),
    };
  }

  get #secrets(): KnownSecrets {
    const { address, spec, digests } = this.#target;
    return new KnownSecrets(this.#client.fields, spec.arguments, digests, this.#generated.get(address));
  }
}
