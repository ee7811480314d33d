// What a run says of its claims and flags, beyond what rendering finds.

import { checkClaimAnnotations, checkClaimSecrets } from "../../compose/definitions/controls.ts";
import { isExported, nameOf, textIn } from "../../compose/identity/metadata.ts";
import type { ComposedClaim } from "../../compose/load/composed-claim.ts";
import { withoutRepeats } from "../../compose/load/diagnostics.ts";
import { compositesIn } from "../../compose/render/rendering.ts";
import type { Diagnostic } from "../../manifests/diagnostic.ts";
import { type ParsedSource, reportInto } from "../../manifests/load.ts";
import { abridged } from "../../model/collections.ts";
import { mappingIn } from "../../model/json.ts";
import { closestTo } from "../../model/suggest.ts";
import type { Settings } from "../settings.ts";

const DEFINING_KINDS = ["CompositeResourceDefinition", "Composition", "CompositionRevision"];

/** A misspelt name would leave a built-in function running in place of the user's. */
function idleFunctions(options: Settings, parsed: readonly ParsedSource[]): Diagnostic[] {
  const used = parsed
    .flatMap(({ documents }) => documents.flatMap(({ value }) => mappingIn(value, "spec").pipeline))
    .flatMap((step) => textIn(mappingIn(step, "functionRef"), "name") ?? []);
  return [...(options.function?.keys() ?? [])]
    .filter((name) => !used.includes(name))
    .map((name) => {
      const meant = closestTo(name, used);
      const remedy = meant ? `Did you mean "${meant}"?` : "Give the name in a step's functionRef.";
      return { severity: "warning", file: "--function", message: `no step uses "${name}". ${remedy}` };
    });
}

/** A claim that a pull request deletes is still in the export, where it would pass for an unchanged one. */
function onlyExported(claims: readonly ComposedClaim[]): Diagnostic[] {
  const exported = claims.map(({ claim }) => claim).filter(({ document }) => isExported(document.value));
  const [first] = exported;
  if (!first) return [];
  const message =
    `only the export has ${abridged(exported.map(({ address }) => address))}. Such a claim is planned as it is. ` +
    "If this change deletes it from Git, Crossplane deletes its resources, and the plan does not show that.";
  return [first.document.diagnose("warning", [], message)];
}

export function checkClaims(
  options: Settings,
  parsed: readonly ParsedSource[],
  claims: readonly ComposedClaim[],
): Diagnostic[] {
  const found: Diagnostic[] = [];
  for (const { document } of claims.map(({ claim }) => claim)) {
    if (isExported(document.value)) continue;
    const report = reportInto(found, document);
    checkClaimAnnotations(document.value, report);
    if (!options.operator) checkClaimSecrets(document.value, report);
  }
  return [...idleFunctions(options, parsed), ...withoutRepeats(found), ...onlyExported(claims)];
}

const annotationsOf = (object: unknown): string[] =>
  Object.keys(mappingIn(mappingIn(object, "metadata"), "annotations"));

/** Only the claim passes annotations on to resources, and one of them may be what protects a table. */
export function checkNested(claims: readonly ComposedClaim[]): Diagnostic[] {
  const found = claims.flatMap(({ claim: { document }, rendering: { root } }) =>
    (root?.nested.flatMap(compositesIn) ?? []).flatMap(({ composite, identity }) =>
      annotationsOf(composite)
        .filter((name) => name.startsWith("evenkeel.") && !annotationsOf(document.value).includes(name))
        .map((name) => {
          const message = `${name} has no effect on the nested composite resource "${identity.path.join(".")}", unless a patch copies it. Set it on the claim, or on a resource.`;
          return document.diagnose("warning", [], message);
        }),
    ),
  );
  return withoutRepeats(found);
}

/** The files that hold nothing but definitions and Compositions which no claim uses. */
function unusedFiles(parsed: readonly ParsedSource[], claims: readonly ComposedClaim[]): Set<string> {
  const composites = claims.flatMap(({ rendering: { root } }) => (root ? compositesIn(root) : []));
  const compositions = new Set(composites.map(({ composition }) => composition.document.value));
  const kinds = new Set<unknown>([
    ...claims.map(({ claim }) => claim.definition.kind),
    ...composites.map(({ composition }) => composition.compositeType.kind),
  ]);
  const isUnused = (value: unknown): boolean =>
    DEFINING_KINDS.includes(nameOf(value).kind) &&
    !compositions.has(value) &&
    !kinds.has(mappingIn(mappingIn(value, "spec"), "names").kind);
  const unused = parsed.filter(
    ({ documents }) => documents.length > 0 && documents.every(({ value }) => isUnused(value)),
  );
  return new Set(unused.map(({ source }) => source.file));
}

/** A platform has many Compositions, and the warnings about the others would bury those about a claim's own. */
export function withoutUnusedWarnings(
  diagnostics: readonly Diagnostic[],
  parsed: readonly ParsedSource[],
  claims: readonly ComposedClaim[],
): readonly Diagnostic[] {
  // A rendering that has stopped does not show which Compositions it uses.
  if (claims.length === 0 || claims.some(({ rendering }) => !rendering.root)) return diagnostics;
  const unused = unusedFiles(parsed, claims);
  const kept = diagnostics.filter(({ severity, file }) => severity === "error" || !unused.has(file));
  const left = diagnostics.length - kept.length;
  if (left < 2) return diagnostics;
  const message = `${left} warnings are about definitions and Compositions that no claim uses. To see them, run validate.`;
  return [...kept, { severity: "warning", file: "--compose", message }];
}
