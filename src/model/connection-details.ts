import { canonicalJson } from "./json.ts";
import { type ObservedResource, unconcealed } from "./observation.ts";
import { describeChoices } from "./outputs.ts";
import { WRITE_ONLY } from "./sensitive.ts";
import type { Problem } from "./step.ts";
import { keysNear, parseValuePath, valueAt } from "./values.ts";

/** One key of a connection Secret, and the output that gives its value. */
export interface ConnectionDetail {
  readonly key: string;
  /** Within `atProvider`, or the name of one of the kind's own connection details. */
  readonly path: string;
}

export type ConnectionSource = Pick<
  ObservedResource,
  "atProvider" | "concealed" | "connection" | "unknownConnectionKeys" | "withheldOutputs"
>;

function textAt(found: ConnectionSource, path: string): string | undefined {
  const keys = parseValuePath(path) ?? [];
  const value =
    valueAt(found.withheldOutputs, keys) ??
    valueAt(unconcealed(found), keys) ??
    valueAt(found.connection, [path]) ??
    valueAt(found.connection, keys);
  if (typeof value === "string") return value === WRITE_ONLY ? undefined : value;
  return value === undefined ? undefined : canonicalJson(value);
}

/** The contents of a connection Secret: the chosen keys that have a value, or else the kind's own. */
export function connectionValuesOf(
  found: ConnectionSource,
  chosen?: readonly ConnectionDetail[],
): [key: string, value: string][] {
  const { id, arn } = unconcealed(found);
  const entries = chosen
    ? chosen.map(({ key, path }): [string, unknown] => [key, textAt(found, path)])
    : Object.entries({ id, arn, ...found.connection });
  return entries.filter((entry): entry is [string, string] => typeof entry[1] === "string");
}

export function isUnknownKey(
  { unknownConnectionKeys = [] }: Pick<ConnectionSource, "unknownConnectionKeys">,
  key: string,
): boolean {
  return unknownConnectionKeys.some((unknown) => key === unknown || key.startsWith(`${unknown}.`));
}

/** A problem for each chosen key that has no value. */
export function missingConnectionDetails(found: ConnectionSource, chosen: readonly ConnectionDetail[]): Problem[] {
  return chosen.flatMap(({ key, path }) => {
    if (textAt(found, path) !== undefined || isUnknownKey(found, path)) return [];
    const { wanted, names } = keysNear(found.atProvider, parseValuePath(path) ?? []);
    const others = names.filter((name) => name !== wanted);
    return {
      cause: `the key ${key} of its connection Secret is to come from ${path}, which has no value`,
      remedy: `Correct the annotation evenkeel.dev/connection-details. ${describeChoices(wanted, others)}`,
    };
  });
}
