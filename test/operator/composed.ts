// Objects as Crossplane's composite controller shapes them: see RenderComposedResourceMetadata in its source.

export interface Composite {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
}

export const compositeOf = (name: string): Composite => ({
  apiVersion: "example.org/v1",
  kind: "XDatabase",
  name,
  uid: `uid-of-${name}`,
});

/** The object's name in `base` is its name in the Composition. Crossplane chooses the suffix at random. */
export function composed(composite: Composite, suffix: string, base) {
  const { name, labels, annotations } = base.metadata;
  return {
    ...base,
    metadata: {
      name: `${composite.name}-${suffix}`,
      generateName: `${composite.name}-`,
      // The claim's labels are there, but empty, for a composite resource that has no claim.
      labels: {
        ...labels,
        "crossplane.io/composite": composite.name,
        "crossplane.io/claim-name": "",
        "crossplane.io/claim-namespace": "",
      },
      annotations: { ...annotations, "crossplane.io/composition-resource-name": name },
      ownerReferences: [{ ...composite, controller: true, blockOwnerDeletion: true }],
    },
  };
}
