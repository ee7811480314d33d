import { closestTo } from "./suggest.ts";
import { parseValuePath } from "./values.ts";

/** What is known, before a resource exists, about one field of its `status.atProvider`. */
export interface OutputShape {
  /** For a mapping whose keys are all known, those that can be referred to. */
  readonly names?: readonly string[];
  readonly isList?: boolean;
  /** Why the value is never published, such as `write-only`. */
  readonly withheld?: string;
  /** Undefined only when there is certainly no such member. */
  member(key: string | number): OutputShape | undefined;
}

export const ANY_OUTPUT: OutputShape = { member: () => ANY_OUTPUT };

export function mappingShape(members: ReadonlyMap<string, OutputShape>): OutputShape {
  return {
    names: [...members].flatMap(([name, { withheld }]) => (withheld ? [] : name)),
    member: (key) => (typeof key === "string" ? members.get(key) : undefined),
  };
}

const MOST_NAMES = 40;

/** Besides a typo, it finds `streamArn` for `latestStreamArn`, and `QueueUrl` for `Url`. */
function nearestName(wanted: string, names: readonly string[]): string | undefined {
  const lower = wanted.toLowerCase();
  const byLength = names.filter(({ length }) => length > 2).sort((a, b) => b.length - a.length);
  return (
    closestTo(wanted, names) ??
    byLength.find((name) => lower.includes(name.toLowerCase())) ??
    byLength.findLast((name) => name.toLowerCase().includes(lower))
  );
}

/** The remedy for a key that is not among the names. */
export function describeChoices(wanted: string, names: readonly string[]): string {
  if (names.length === 0) return "It has none there.";
  const meant = nearestName(wanted, names);
  const more = names.length > MOST_NAMES ? `, and ${names.length - MOST_NAMES} more` : "";
  return `${meant ? `Did you mean "${meant}"? ` : ""}Choose among ${names.slice(0, MOST_NAMES).join(", ")}${more}.`;
}

/** Why the resource `from` can never have a value at a path. Undefined if it may have one. */
export function checkOutput(root: OutputShape, from: string, path: string): string | undefined {
  let shape = root;
  for (const key of parseValuePath(path) ?? []) {
    const member = shape.member(key);
    if (!member) return `${from} has no output ${path}. ${remedyFor(shape, key)}`;
    if (member.withheld)
      return `${path} of ${from} is ${member.withheld}, so it is not an output. Give the value itself in both places.`;
    shape = member;
  }
  return undefined;
}

function remedyFor({ names, isList }: OutputShape, key: string | number): string {
  if (isList) return `What comes before "${key}" is a list: put a position after it, such as [0].`;
  if (typeof key === "number") return `What comes before [${key}] is not a list: take [${key}] out.`;
  return names ? describeChoices(key, names) : `What comes before "${key}" is a single value: end the path there.`;
}
