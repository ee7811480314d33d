import type { Exclusive } from "../../../model/exclusive.ts";
import type { Json } from "../../../model/json.ts";
import type { Digests } from "../../../model/sensitive.ts";
import type { Change } from "../../../model/step.ts";
import { coerce } from "../schema/coerce.ts";
import { pointerTo, propertyPath } from "../schema/paths.ts";
import type { Readings } from "../schema/readings.ts";
import { redact } from "../schema/secrets.ts";
import type { Shape, Trait } from "../schema/shape.ts";
import type { OwnedPaths } from "./owned-paths.ts";

/** One field or list member in a resource's properties. */
export interface Position {
  readonly shape: Shape;
  /** As plans and the managed fields name it. */
  readonly path: string;
  /** Its JSON pointer in the desired state. */
  readonly pointer: string;
}

export function propertyPosition({ shape, path, pointer }: Position, name: string): Position {
  return { shape: shape.property(name), path: propertyPath(path, name), pointer: pointerTo(pointer, name) };
}

export function memberPosition({ shape, pointer }: Position, path: string, index: number): Position {
  return { shape: shape.items, path, pointer: pointerTo(pointer, index) };
}

export interface Secrets {
  /** Of the write-only values last sent, by path. */
  readonly hashes: Readonly<Record<string, string>>;
  /** For those that are objects, of each leaf too. */
  readonly leafHashes?: Readonly<Record<string, Secrets["hashes"]>>;
  /** Whether a value without a hash is known never to have been sent. */
  readonly isComplete?: boolean;
  readonly salt: string;
}

export interface Context {
  readonly readings: Readings;
  readonly ownedPaths: OwnedPaths;
  readonly digests: Digests;
  readonly exclusive?: Exclusive;
  /** Undefined while members are only being paired, when write-only values are ignored. */
  readonly secrets: Secrets | undefined;
  /** Whether this is the inside of a write-only value that the read returned all the same. */
  readonly inWriteOnly?: boolean;
  /** Digests of the create-only values that the resource is known to have, by path. */
  readonly createdWith?: Readonly<Record<string, string>>;
  /** Those of their paths that read back in another form from the start. Elsewhere, another value is drift. */
  readonly rewritten?: readonly string[];
  /** The paths of values that were sent and that reads do not show, with all that encloses them. */
  readonly unseen?: ReadonlySet<string>;
  readonly leaveAlone: (path: string) => boolean;
  /** `compareValue`, passed in so that the list comparisons can recurse without importing it. */
  readonly compare: (position: Position, declared: Json, live: Json | undefined, context: Context) => ValueDiff;
}

export interface Difference {
  readonly change: Change;
  readonly createOnly: boolean;
  readonly conditional: boolean;
  /** True if a write-only value's hash shows it, and not the read. */
  readonly byHash?: boolean;
  /** True if it removes something that may hold data. */
  readonly losesData?: boolean;
}

/** A member that someone else has put in a declared list or map. Its value is left out, since that may be secret. */
export interface UndeclaredMember {
  /** The path of the list or map. */
  readonly holder: string;
  readonly name: string | undefined;
}

export interface Findings {
  readonly differences: readonly Difference[];
  readonly leftAlone: readonly Change[];
  readonly unverified: readonly string[];
  readonly undeclared: readonly UndeclaredMember[];
  /** The paths of declared members under the names that AWS gave them, by which a later removal finds them. */
  readonly aliases: readonly string[];
}

type PathFilter = (path: string) => boolean;
export const ALL_PATHS: PathFilter = () => true;

/** The result of comparing one position. */
export interface ValueDiff extends Findings {
  /** The live value with the chosen differences fixed, and declared write-only values put in. */
  patched(chosen: PathFilter): Json | undefined;
}

export function findingsOf(parts: readonly Findings[]): Findings {
  return {
    differences: parts.flatMap((part) => part.differences),
    leftAlone: parts.flatMap((part) => part.leftAlone),
    unverified: parts.flatMap((part) => part.unverified),
    undeclared: parts.flatMap((part) => part.undeclared),
    aliases: parts.flatMap((part) => part.aliases),
  };
}

export function kept(value: Json | undefined): ValueDiff {
  return { differences: [], leftAlone: [], unverified: [], undeclared: [], aliases: [], patched: () => value };
}

export function unverified({ path }: Position, value: Json | undefined): ValueDiff {
  return { ...kept(value), unverified: [path] };
}

export function hasNoDifferences(diff: Findings): boolean {
  return diff.differences.length === 0;
}

/** The diff for a value that is replaced. `causes` are the differences inside, where only parts of it change. */
export function changed(
  { shape, path }: Position,
  from: Json | undefined,
  to: Json | undefined,
  causes?: readonly Difference[],
): ValueDiff {
  const touches = (trait: Trait & keyof Difference): boolean =>
    causes
      ? shape.is(trait) || causes.some((cause) => cause[trait])
      : [from, to].some((value) => shape.holds(value, (inner) => inner.is(trait)));
  const sent = to === undefined ? undefined : coerce(shape, to);
  const byHash = causes?.some((cause) => cause.byHash);
  const losesData = causes
    ? causes.some((cause) => cause.losesData)
    : to === undefined && shape.holds(from, (inner) => inner.holdsData);
  const change = { path, from: redact(shape, from ?? null, false), to: redact(shape, to ?? null) };
  return {
    ...kept(from),
    differences: [
      { change, createOnly: touches("createOnly"), conditional: touches("conditional"), byHash, losesData },
    ],
    patched: (chosen) => (chosen(path) ? sent : from),
  };
}

/** Moves the differences to `leftAlone` if the caller exempts this path. */
export function unlessLeftAlone(position: Position, diff: ValueDiff, context: Context): ValueDiff {
  if (hasNoDifferences(diff) || !context.leaveAlone(position.path)) return diff;
  const leftAlone = [...diff.leftAlone, ...diff.differences.map(({ change }) => change)];
  return { ...diff, differences: [], leftAlone, patched: () => diff.patched(() => false) };
}
