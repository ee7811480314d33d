import type { Access } from "../../aws/access.ts";
import { accessDigestOf, findAccess } from "../../kinds/aws-config/access.ts";
import { nameIn } from "../../manifests/config-sources.ts";
import { detailsOf, Failure, type FailureDetails } from "../../model/failure.ts";
import { sameJson } from "../../model/json.ts";
import { describeProblems } from "../../model/outcome.ts";
import type { ObjectSources } from "../objects/config-watcher.ts";
import type { Dependents } from "../objects/dependents.ts";
import type { Reading } from "./reading.ts";

/** What one version of a ProviderConfig and its Secret comes to. */
type Version = { readonly digest: string; readonly access: Access | undefined } | { readonly failure: FailureDetails };

/** Only the bare name `default` stands for the operator's own identity, never a ProviderConfig that has gone. */
function versionOf(key: string, sources: ObjectSources): Version {
  const [config, { name, namespace }] = [sources.configAt("aws", key), nameIn(key)];
  const which = `The ProviderConfig ${namespace ? `${namespace}/` : ""}${name}`;
  if (config?.fault !== undefined)
    return { failure: { class: "permanent", message: `${which} is invalid: ${config.fault}` } };
  if (!config && key !== "default")
    return { failure: { class: "permanent", message: `${which} is gone`, remedy: "Put it back." } };
  try {
    const [access, digest] = [findAccess(key, sources), accessDigestOf(sources, key)];
    // This throws for a missing Secret. A missing file is left to the engine, which tries again by itself.
    if (sources.lacksKey && access && "read" in access.identity) access.identity.read();
    return { access, digest };
  } catch (error) {
    const failure = detailsOf(error);
    return { failure: { ...failure, remedy: sources.refusal ?? failure.remedy } };
  }
}

/** A usable version outlives its ProviderConfig, so that the objects of a deleted namespace can finish their deletion. */
function supersedes(version: Version, earlier: Version): boolean {
  return "digest" in earlier ? "digest" in version && version.digest !== earlier.digest : !sameJson(version, earlier);
}

/** The version of each AWS ProviderConfig that `Accounts` makes its credentials from, for as long as an object uses it. */
export class Credentials {
  readonly #dependents: Dependents;
  readonly #renew: (providerConfig: string) => void;
  readonly #versions = new Map<string, Version>();

  constructor(dependents: Dependents, renew: (providerConfig: string) => void) {
    this.#dependents = dependents;
    this.#renew = renew;
  }

  find(providerConfig: string): Access | undefined {
    const version = this.#versions.get(providerConfig);
    if (version && "access" in version) return version.access;
    throw new Failure(version?.failure ?? { class: "transient", message: `No object uses ${providerConfig} now` });
  }

  /** Notes that an object uses it, and renews it if it has changed. Returns why it is unusable now, if it is. */
  use(providerConfig: string, { sources, track }: Reading): string | undefined {
    const key = `credentials ${providerConfig}`;
    const [earlier, version] = [this.#versions.get(providerConfig), versionOf(providerConfig, sources)];
    track(key);
    if (!earlier || supersedes(version, earlier)) {
      this.#versions.set(providerConfig, version);
      if (earlier) this.#renew(providerConfig);
      else this.#dependents.whenUnread(key, () => this.#versions.delete(providerConfig) && this.#renew(providerConfig));
    }
    if (!("failure" in version)) return undefined;
    // Reading them keeps the last copy of a Secret that only a deleted ProviderConfig names.
    versionOf(providerConfig, sources.withLastCopies(providerConfig));
    return describeProblems([{ cause: version.failure.message, remedy: version.failure.remedy }]);
  }
}
