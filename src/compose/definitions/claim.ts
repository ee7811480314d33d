// The composite resource that Crossplane makes for a claim.

import { CLAIM_NAME_LABEL, CLAIM_NAMESPACE_LABEL, COMPOSITE_LABEL } from "../identity/metadata.ts";
import { mappingAt, type Value, type ValueObject } from "../value.ts";
import type { CompositeDefinition } from "./definition.ts";
import { fieldsOf, without } from "./schema.ts";

const CLAIM_ONLY = ["compositeDeletePolicy", "resourceRef", "writeConnectionSecretToRef", "publishConnectionDetailsTo"];

/** Such as `kubectl.kubernetes.io/last-applied-configuration` and `app.kubernetes.io/name`. */
const isReserved = (key: string): boolean => /^[^/]*(kubernetes|k8s)\.io(\/|$)/.test(key);

function propagated(entries: ValueObject): ValueObject {
  return Object.fromEntries(fieldsOf(entries).filter(([key]) => !isReserved(key)));
}

/** `claim` has been admitted. One without a namespace is in `default`. */
export function compositeOf(
  definition: CompositeDefinition,
  claim: ValueObject,
  identity: { readonly name: string; readonly uid: Value },
): ValueObject {
  const metadata = mappingAt(claim, "metadata");
  const { name, namespace = "default" } = metadata;
  const { apiVersion } = definition.referenceable;
  const annotations = propagated(mappingAt(metadata, "annotations"));
  const spec = mappingAt(claim, "spec");
  const compositionUpdatePolicy = spec.compositionUpdatePolicy ?? definition.defaultUpdatePolicy;
  // Under the policy Automatic, the composite resource chooses its own revision.
  const withheld = compositionUpdatePolicy === "Manual" ? CLAIM_ONLY : [...CLAIM_ONLY, "compositionRevisionRef"];
  return {
    apiVersion,
    kind: definition.kind,
    metadata: {
      name: identity.name,
      ...(typeof name === "string" && { generateName: `${name}-` }),
      uid: identity.uid,
      labels: {
        [COMPOSITE_LABEL]: identity.name,
        ...propagated(mappingAt(metadata, "labels")),
        [CLAIM_NAME_LABEL]: name,
        [CLAIM_NAMESPACE_LABEL]: namespace,
      },
      ...(Object.keys(annotations).length > 0 && { annotations }),
    },
    spec: {
      ...without(spec, withheld),
      compositionUpdatePolicy,
      claimRef: { apiVersion, kind: definition.claimKind, name, namespace },
    },
  };
}
