import type { Access } from "../../aws/access.ts";
import { accessDigestOf, findAccess } from "../../kinds/aws-config/access.ts";
import { ConfigSources, nameIn } from "../../manifests/config-sources.ts";
import { detailsOf, Failure } from "../../model/failure.ts";
import { describeProblems } from "../../model/outcome.ts";
import type { Dependents } from "../objects/dependents.ts";
import type { Reading } from "./reader.ts";

export interface CredentialsFault {
  readonly message: string;
  /** Whether the ProviderConfig was usable earlier in this term. */
  readonly hasEarlierCredentials: boolean;
}

/** Only the bare name `default` stands for the operator's own identity, never a ProviderConfig that has gone. */
function accessOf(key: string, sources: ConfigSources): Access | undefined {
  const [config, { name, namespace }] = [sources.configAt("aws", key), nameIn(key)];
  const which = `The ProviderConfig ${namespace ? `${namespace}/` : ""}${name}`;
  if (config?.fault !== undefined)
    throw new Failure({ class: "permanent", message: `${which} is invalid: ${config.fault}` });
  if (!config && key !== "default")
    throw new Failure({ class: "permanent", message: `${which} is gone`, remedy: "Put it back." });
  return findAccess(key, sources);
}

/** The last usable version of each AWS ProviderConfig that some object uses. `Accounts` makes and caches the credentials. */
export class Credentials {
  readonly #dependents: Dependents;
  readonly #renew: (providerConfig: string) => void;
  readonly #usable = new Map<string, { readonly digest: string; readonly sources: ConfigSources }>();

  constructor(dependents: Dependents, renew: (providerConfig: string) => void) {
    this.#dependents = dependents;
    this.#renew = renew;
  }

  find(providerConfig: string): Access | undefined {
    return accessOf(providerConfig, this.#usable.get(providerConfig)?.sources ?? new ConfigSources());
  }

  /** Notes that an object uses it, and renews it if it has changed. Returns why it is unusable now, if it is. */
  use(providerConfig: string, { sources, track }: Reading): CredentialsFault | undefined {
    const [key, earlier] = [`credentials ${providerConfig}`, this.#usable.get(providerConfig)];
    track(key);
    try {
      const identity = accessOf(providerConfig, sources)?.identity;
      const digest = accessDigestOf(sources, providerConfig);
      // This throws for a missing Secret. A missing file is left to the engine, which tries again by itself.
      if (sources.lacksKey && identity && "read" in identity) identity.read();
      if (digest === earlier?.digest) return undefined;
      this.#usable.set(providerConfig, { digest, sources });
    } catch (error) {
      const { message: cause, remedy } = detailsOf(error);
      const message = describeProblems([{ cause, remedy: sources.refusal ?? remedy }]);
      return { message, hasEarlierCredentials: earlier !== undefined };
    }
    if (earlier) this.#renew(providerConfig);
    else this.#dependents.whenUnread(key, () => this.#usable.delete(providerConfig) && this.#renew(providerConfig));
    return undefined;
  }
}
