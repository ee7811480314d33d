import { scryptSync } from "node:crypto";
import type { Address } from "../../model/address.ts";
import { cached } from "../../model/collections.ts";
import { canonicalJson, digestOf } from "../../model/json.ts";
import type { Kind } from "../../model/kind.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { missingSecrets, type Resource } from "../../model/resource.ts";
import { saltedDigest } from "../../model/sensitive.ts";
import type { StateMetadata } from "../../model/store.ts";
import type { Input } from "../../model/values.ts";
import { writeAnnotationsOf } from "../../model/write-annotations.ts";
import type { Diff } from "../diff/diff.ts";
import { unguardedPolicies } from "../lifecycle/deletion-guard.ts";
import type { ManifestDigests } from "./reviewed-plan.ts";

export const sourceOf = ({ from, path }: Input): string => `${from}#${path}`;

export function keyIdOf({ planKey }: StateMetadata): string | undefined {
  return planKey && saltedDigest(planKey, "id");
}

/** Changes whenever a run gives the record another manifest or other policies. */
export function revisionOf({ generation, policies }: ResourceRecord): string {
  return digestOf([generation, unguardedPolicies(policies)]);
}

export function instanceOf({ observation, external }: Diff): string | undefined {
  if (observation?.state !== "present") return undefined;
  // One that is half deleted may no longer show its fingerprint.
  const { fingerprint = external?.fingerprint, externalName } = observation.stateUpdate;
  return digestOf(fingerprint ?? externalName);
}

/**
 * The digests of one plan. Anyone may read a saved plan, so what holds a secret is hashed under a key that only the
 * state has, or else not at all.
 */
export class PlanDigests {
  readonly #id: string;
  readonly #metadata: StateMetadata;
  readonly #manifests = new Map<Address, ManifestDigests>();
  readonly #records = new Map<Address, string>();

  constructor(id: string, metadata: StateMetadata) {
    this.#id = id;
    this.#metadata = metadata;
  }

  ofSecret(value: unknown): string | undefined {
    const { planKey } = this.#metadata;
    return planKey && saltedDigest(planKey, [this.#id, value]);
  }

  /** Of the record as the run found it, since the first answer for an address stands. */
  ofRecord(address: Address, record: ResourceRecord | undefined): string {
    return cached(this.#records, address, () =>
      digestOf(
        record
          ? [revisionOf(record), record.external?.intentId, record.appliedPlan]
          : this.#metadata.tombstones.get(address),
      ),
    );
  }

  /** It is the same whatever values the resource has from others. */
  ofManifest(kind: Kind, resource: Resource): ManifestDigests {
    return cached(this.#manifests, resource.address, () => {
      const { manifest, policies, providerConfig, inputs } = resource;
      const unbound = resource.bind?.(() => undefined) ?? resource;
      const revealed = unbound.sensitive?.reveal();
      const { spec, initial } = revealed ?? unbound;
      const real = [manifest.spec, spec, initial, revealed?.values ?? []];
      const shown = [(kind.conceal?.manifest(manifest) ?? manifest).spec, writeAnnotationsOf(manifest.metadata)];
      return {
        spec: kind.hasUnmarkedSecrets ? this.#ofPossibleSecret(shown) : digestOf(shown),
        policies: digestOf([unguardedPolicies(policies), providerConfig]),
        sources: digestOf(inputs.map((input) => `${input.field} ${sourceOf(input)}${input.revision ?? ""}`).sort()),
        // A plan that went without a Secret cannot vouch for its value.
        secrets: missingSecrets(resource).length > 0 ? undefined : this.ofSecret(real),
      };
    });
  }

  /** An edit must be noticed even where the state has no key yet, so there the hash is a slow one. */
  #ofPossibleSecret(value: unknown): string {
    return this.ofSecret(value) ?? scryptSync(canonicalJson(value), this.#id, 16).toString("hex");
  }
}
