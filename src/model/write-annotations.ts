// The annotations that bear on what is written. The others are consent, pacing or someone else's.

import type { Manifest } from "./resource.ts";

export const EXTERNAL_NAME = "crossplane.io/external-name";
export const EXCLUSIVE = "evenkeel.dev/exclusive";

export function writeAnnotationsOf({ annotations = {} }: Manifest["metadata"]): Record<string, string> {
  return Object.fromEntries(
    Object.entries(annotations).filter(([name]) => name === EXTERNAL_NAME || name === EXCLUSIVE),
  );
}

/** The external name that a manifest gives, or else its own. It is known even if the spec is invalid. */
export function givenNameOf({ annotations, name }: Manifest["metadata"]): string {
  return annotations?.[EXTERNAL_NAME] ?? name;
}
