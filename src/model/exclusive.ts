import { isWithinPath } from "./values.ts";

/** The lists and maps of one resource that hold only what its manifest declares. Paths are spelt as plans show them. */
export interface Exclusive {
  readonly paths: readonly string[];
  /** The paths of undeclared members that stay all the same, because something else manages them. */
  readonly spared?: readonly string[];
}

export function isExclusive(exclusive: Exclusive | undefined, path: string): boolean {
  return exclusive?.paths.includes(path) ?? false;
}

/** Whether this member of the list or map `holder` is removed if it is not declared. */
export function excludes(exclusive: Exclusive | undefined, holder: string, member: string): boolean {
  return isExclusive(exclusive, holder) && !exclusive?.spared?.includes(member);
}

export function sparing(exclusive: Exclusive | undefined, members: readonly string[]): Exclusive | undefined {
  return exclusive && { ...exclusive, spared: [...(exclusive.spared ?? []), ...members] };
}

/** Whether a path is that of an exclusive list or map, or of something inside one. */
export function isWithinExclusive(paths: readonly string[], path: string): boolean {
  return paths.some((holder) => isWithinPath(path, holder));
}
