import { COMPOSITE_LABEL } from "../identity/metadata.ts";
import { mappingAt, type ValueObject } from "../value.ts";
import type { Composition } from "./composition.ts";
import type { CompositeDefinition } from "./definition.ts";

/** The composite resource with what Crossplane writes to it between choosing its Composition and running that. */
export function configure(
  definition: CompositeDefinition,
  composite: ValueObject,
  composition: Composition,
): ValueObject {
  const metadata = mappingAt(composite, "metadata");
  const labels = mappingAt(metadata, "labels");
  const labelled = { ...metadata, labels: { ...labels, [COMPOSITE_LABEL]: labels[COMPOSITE_LABEL] || metadata.name } };
  const spec = mappingAt(composite, "spec");
  const withChoice = (settings: ValueObject): ValueObject => ({
    compositionUpdatePolicy: definition.defaultUpdatePolicy,
    ...settings,
    compositionRef: { name: composition.name },
  });
  if (definition.scope !== "LegacyCluster")
    return {
      ...composite,
      metadata: labelled,
      spec: { ...spec, crossplane: withChoice(mappingAt(spec, "crossplane")) },
    };

  const namespace = mappingAt(composition.value, "spec").writeConnectionSecretsToNamespace;
  const secret = namespace === undefined ? {} : { writeConnectionSecretToRef: { name: metadata.uid, namespace } };
  return { ...composite, metadata: labelled, spec: { ...secret, ...withChoice(spec) } };
}
