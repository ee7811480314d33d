import type { Permissions } from "../../model/kind.ts";

/** Each list is the names of actions, with spaces between. */
export function actionsOf(prefix: string, read: string, write = ""): Permissions {
  const named = (list: string): string[] =>
    list
      .split(" ")
      .filter(Boolean)
      .map((action) => `${prefix}:${action}`);
  return { read: named(read), write: named(write) };
}

export function together(...all: readonly Permissions[]): Permissions {
  return { read: all.flatMap(({ read }) => read), write: all.flatMap(({ write }) => write) };
}
