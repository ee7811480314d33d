import { formatPath } from "../../../manifests/diagnostic.ts";
import type { Problem } from "../../../model/step.ts";
import type { Diagnostic } from "../../../tfplugin/client.ts";
import { manifestPathOf } from "../compare/changes.ts";
import { textOf } from "../resource-client.ts";
import type { FieldNames } from "../spec.ts";

const MOST_PROBLEMS = 10;

/** The provider's message, on one line, with the manifest's name for each argument that it quotes. */
export function describeError(names: FieldNames, error: Diagnostic): string {
  const nameOf = (key: string): string => (Object.hasOwn(names, key) ? formatPath(manifestPathOf(names, [key])) : key);
  return textOf(error)
    .replace(/\s+/g, " ")
    .replace(/\b[a-z0-9]+(_[a-z0-9]+)+\b/g, nameOf);
}

export function problemsOf(names: FieldNames, source: () => string, errors: readonly Diagnostic[]): Problem[] {
  return errors.slice(0, MOST_PROBLEMS).map((error) => ({
    cause: `${source()}: ${formatPath(["forProvider", ...manifestPathOf(names, error.path)])}: ${describeError(names, error)}`,
    remedy: "Correct the manifest.",
  }));
}
