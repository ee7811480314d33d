import { matchesKind, patternFor } from "./opt-in.ts";

/** The objects of one kind that evenkeel does not serve. Programs depend on these names. */
export interface SkippedKind {
  /** Empty for Kubernetes's core group, and for what is no Kubernetes object. */
  readonly group: string;
  readonly kind: string;
  readonly count: number;
  /** True if `--serve` would serve it. */
  readonly servable?: true;
}

export class SkippedKinds {
  readonly #entries = new Map<string, SkippedKind>();

  add(kind: string, apiVersion?: unknown, isServable = false): void {
    const group = typeof apiVersion === "string" ? apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/"))) : "";
    const key = `${kind} ${group}`;
    const count = (this.#entries.get(key)?.count ?? 0) + 1;
    this.#entries.set(key, { group, kind, count, ...(isServable && { servable: true }) });
  }

  /** The commonest first, and then by name. */
  sorted(): SkippedKind[] {
    const entries = [...this.#entries].sort(([keyA, a], [keyB, b]) => b.count - a.count || (keyA < keyB ? -1 : 1));
    return entries.map(([, entry]) => entry);
  }

  /** With the groups added together. */
  byKind(): Map<string, number> {
    const counts = new Map<string, number>();
    for (const { kind, count } of this.#entries.values()) counts.set(kind, (counts.get(kind) ?? 0) + count);
    return counts;
  }
}

/** The flags that would serve those that can be. Empty if there are none. */
export function serveFlagsFor(kinds: readonly SkippedKind[]): string {
  const groups = new Set(kinds.filter(({ servable }) => servable).map(({ group, kind }) => patternFor(group, kind)));
  return [...groups]
    .sort()
    .map((group) => `--serve ${group}`)
    .join(" ");
}

/** The end of the line that lists them. It is empty if no flag would serve any. */
export function howToServe(kinds: readonly SkippedKind[], patterns: readonly string[]): string {
  const flags = serveFlagsFor(kinds);
  const nearMiss = patterns.find((pattern) =>
    kinds.some(
      ({ group, kind, servable }) =>
        servable && group.includes(".m.") && matchesKind(pattern, { group: group.replace(".m.", "."), kind }),
    ),
  );
  const why = nearMiss ? ` "${nearMiss}" does not match the namespaced groups, which end in .aws.m.upbound.io.` : "";
  return flags && `${why} To serve Crossplane's AWS kinds among them, ${patterns.length > 0 ? "add" : "pass"} ${flags}`;
}

/** Claims are of the user's own kinds, so what shows that there are any is a Composition or a definition. */
export function howToCompose(kinds: readonly SkippedKind[]): string {
  const hasAny = kinds.some(
    ({ group, kind }) =>
      group === "apiextensions.crossplane.io" && kind.startsWith("Composit") && kind !== "CompositionRevision",
  );
  return hasAny ? " To render claims through their Compositions, pass --compose." : "";
}

export function formatSkipped({ group, kind, count }: SkippedKind): string {
  return `${count} ${kind}${group && ` (${group})`}`;
}
