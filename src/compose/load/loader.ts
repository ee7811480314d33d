// Loads the rendered resources together with the plain manifests.

import type { Catalogue } from "../../manifests/catalogue.ts";
import type { Loaded, ParsedSource } from "../../manifests/load.ts";
import type { ManifestLoader } from "../../manifests/loader.ts";
import { Attempt } from "./attempt.ts";
import type { ComposedClaim } from "./composed-claim.ts";
import { withoutRepeats } from "./diagnostics.ts";

export async function loadComposed(
  claims: readonly ComposedClaim[],
  plain: readonly ParsedSource[],
  catalogue: Catalogue,
  loader: ManifestLoader,
): Promise<Loaded> {
  const source = { file: "(composed)", text: "", described: [] };
  for (const claim of claims) claim.adjustments.clear();
  for (;;) {
    const attempt = new Attempt();
    for (const claim of claims) if (!claim.problem) attempt.add(claim);
    const loaded = await loader.load([...plain, { source, documents: attempt.documents, diagnostics: [] }], catalogue);
    // Each adjustment is made once, so this ends.
    if (attempt.adjust(loaded)) continue;
    return { ...loaded, diagnostics: withoutRepeats(loaded.diagnostics, (one) => attempt.isAboutComposed(one)) };
  }
}
