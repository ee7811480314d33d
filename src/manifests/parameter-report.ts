import { isObject } from "../model/json.ts";
import { EXTERNAL_NAME } from "./annotations.ts";
import type { FieldPath } from "./diagnostic.ts";
import type { Dialect, Report } from "./dialect.ts";
import type { Envelope } from "./envelope.ts";

function has(block: unknown, path: FieldPath): boolean {
  const step = (inner: unknown, key: string | number): unknown =>
    isObject(inner) || Array.isArray(inner) ? Reflect.get(inner, key) : undefined;
  return path.reduce(step, block) !== undefined;
}

/** The whole path for one below `forProvider`. It points at `initProvider` for a field that only it has. */
export function parameterPath({ spec }: Envelope, path: FieldPath): FieldPath {
  return [
    "spec",
    !has(spec.forProvider, path) && has(spec.initProvider, path) ? "initProvider" : "forProvider",
    ...path,
  ];
}

/** Where the resource's name comes from. */
export function namePathOf({ metadata }: Envelope): FieldPath {
  return metadata.annotations?.[EXTERNAL_NAME] ? ["metadata", "annotations", EXTERNAL_NAME] : ["metadata", "name"];
}

/** For a field that the manifest does not have, the reference, selector or annotation that supplies its value. */
function originOf(envelope: Envelope, { defaultToExternalName = [] }: Dialect, path: FieldPath): FieldPath | undefined {
  const isWritten = (at: FieldPath): boolean => has(envelope, parameterPath(envelope, at));
  const field = path.at(-1);
  if (typeof field !== "string" || isWritten(path)) return undefined;
  const referring = ["Ref", "Selector"].map((suffix) => [...path.slice(0, -1), field + suffix]).find(isWritten);
  if (referring) return parameterPath(envelope, referring);
  const isNamed = defaultToExternalName.includes(field) && envelope.metadata.annotations?.[EXTERNAL_NAME];
  return isNamed ? ["metadata", "annotations", EXTERNAL_NAME] : undefined;
}

/** Takes paths below `forProvider`, and reports at the field that the author wrote. */
export function parameterReport(envelope: Envelope, dialect: Dialect, report: Report): Report {
  const reporter =
    (severity: keyof Report): Report["error"] =>
    (path, message, reason) => {
      const origin = message.startsWith("is required") ? undefined : originOf(envelope, dialect, path);
      if (origin) report[severity](origin, `the ${path.at(-1)} that it gives: ${message}`, reason);
      else report[severity](parameterPath(envelope, path), message, reason);
    };
  return { error: reporter("error"), warn: reporter("warn") };
}
