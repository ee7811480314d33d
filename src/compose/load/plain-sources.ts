// What is left of the files for the loader, once the composer has taken what it reads itself.

import type { Document } from "../../manifests/documents.ts";
import type { ParsedSource } from "../../manifests/load.ts";
import type { ComposedClaim } from "./composed-claim.ts";

/** `groups` are the API groups of the definitions. */
export function plainSources(
  parsed: readonly ParsedSource[],
  taken: ReadonlySet<Document>,
  claims: readonly ComposedClaim[],
  groups: readonly string[],
): ParsedSource[] {
  // What Crossplane has composed for these claims shows what exists, and declares nothing.
  const exported = new Set<unknown>(
    claims.flatMap(({ claim: { subject }, sources }) => (subject.live ? sources.objects.familyOf(subject.live) : [])),
  );
  return parsed.map((one) => {
    const { source, diagnostics, documents } = one;
    // A folder's unreadable files are skipped unless they may concern us. To skip a claim would be to prune its resources.
    const mayHoldClaim = diagnostics.length > 0 && groups.some((group) => source.text.includes(group));
    return {
      ...one,
      source: mayHoldClaim ? { ...source, inFolder: false } : source,
      documents: documents.filter((document) => !taken.has(document) && !exported.has(document.value)),
    };
  });
}
