// Gives each claim a digest of the files that it is rendered from, by which a saved plan notices a changed transform.

import { cached } from "../../model/collections.ts";
import { digestOf } from "../../model/json.ts";
import type { Composition } from "../definitions/registry.ts";
import { nameOf } from "../identity/metadata.ts";
import { compositesIn } from "../render/rendering.ts";
import type { ComposedClaim } from "./composed-claim.ts";

/** `objects` are all that the files have. */
export function assignRevisions(claims: readonly ComposedClaim[], objects: readonly unknown[]): void {
  const environment = digestOf(objects.filter((object) => nameOf(object).kind === "EnvironmentConfig"));
  const digests = new Map<Composition, string>();
  for (const composed of claims) {
    const { root } = composed.rendering;
    const used = (root ? compositesIn(root) : []).map(({ composition }) =>
      cached(digests, composition, () => digestOf(composition.value)),
    );
    composed.revision = digestOf([composed.claim.object.spec, used, environment]);
  }
}
