// The errors and warnings of rendering, each said once.

import type { Diagnostic } from "../../manifests/diagnostic.ts";
import { append } from "../../model/collections.ts";
import type { CompositionRegistry } from "../definitions/registry.ts";
import type { Pipelines } from "../pipeline/run.ts";
import { diagnose, type Finding } from "../render/rendering.ts";
import type { ComposedClaim } from "./composed-claim.ts";

/** A thousand claims share a fault in their Composition, and it is said once. */
export function withoutRepeats(
  diagnostics: readonly Diagnostic[],
  isComposed: (one: Diagnostic) => boolean = () => true,
): Diagnostic[] {
  const groups = new Map<unknown, Diagnostic[]>();
  for (const one of diagnostics)
    append(groups, isComposed(one) ? `${one.severity} ${one.field} ${one.message}` : one, one);
  return [...groups.values()].flatMap((group) => {
    const [first] = group;
    const more = new Set(group.map(({ file, line }) => `${file}:${line}`)).size - 1;
    const note = more > 0 ? ` The same holds for ${more} more ${more === 1 ? "claim" : "claims"}.` : "";
    return first ? { ...first, message: first.message + note } : [];
  });
}

/** The other findings are in the claim's own report. */
const isDiagnostic = ({ severity, withheld }: Finding): boolean =>
  severity === "invalid" || (severity === "warning" && !withheld);

/** A fault in a Composition is an error for the claims that use it. Where none does, it is only a warning. */
export function diagnoseRenderings(
  claims: readonly ComposedClaim[],
  registry: CompositionRegistry,
  pipelines: Pipelines,
): Diagnostic[] {
  const ofClaims: Diagnostic[] = [];
  const reported = new Set<string>();
  for (const { claim, rendering } of claims) {
    for (const finding of rendering.findings.concat(rendering.failure ?? []).filter(isDiagnostic)) {
      ofClaims.push(diagnose(claim, finding));
      reported.add(finding.message);
    }
  }
  const ofCompositions = registry.compositions.flatMap(({ value, document }) =>
    pipelines
      .check(value)
      .filter(({ message }) => !reported.has(message))
      .map(({ at, message }) => document.diagnose("warning", at, message)),
  );
  return [...ofCompositions, ...withoutRepeats(ofClaims)];
}
