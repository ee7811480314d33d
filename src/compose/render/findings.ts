// Turns what the steps, the schemas and the names have to say into the findings of a rendering.

import { formatPath, type Report } from "../../manifests/diagnostic.ts";
import type { Composition } from "../definitions/registry.ts";
import type { Identity } from "../identity/identity.ts";
import type { Result } from "../step.ts";
import type { Finding, Position } from "./rendering.ts";

export const isFailure = ({ severity }: Finding): boolean => severity === "invalid" || severity === "fatal";

export function findingOf({ at, withheld, ...rest }: Result, composition: Composition, { path }: Identity): Finding {
  return { ...rest, place: { composition, at }, withheld: withheld === undefined ? undefined : [...path, withheld] };
}

export function unusedNameFinding({ name, unusedName }: Identity, place: Position): Finding {
  const message = `is "${unusedName}", but the object exists as "${name}". It keeps that name, as it would under Crossplane.`;
  return { severity: "warning", message, field: ["metadata", "name"], place };
}

/** For the fields of a composed resource. */
export function resourceReport(findings: Finding[], place: Position): Report {
  return {
    error: (field, message) => findings.push({ severity: "invalid", message, field, place }),
    warn: (field, message) => findings.push({ severity: "warning", message, field, place }),
  };
}

/** For the fields of the composite resource. They are named in the message, since no composed resource has them. */
export function compositeReport(findings: Finding[], composition: Composition): Report {
  const place = { composition, at: ["spec"] };
  const reporter =
    (severity: Finding["severity"]): Report["error"] =>
    (field, message) =>
      findings.push({ severity, message: `the composite's ${formatPath(field)}: ${message}`, place });
  return { error: reporter("invalid"), warn: reporter("warning") };
}
