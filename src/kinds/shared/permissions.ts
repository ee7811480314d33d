import type { Permissions } from "../../model/kind.ts";

/** Each list is the names of actions, with spaces between. */
export function actionsOf(prefix: string, read: string, write = "", deletion = ""): Permissions {
  const named = (list: string): string[] =>
    list
      .split(" ")
      .filter(Boolean)
      .map((action) => `${prefix}:${action}`);
  return { read: named(read), write: named(write), delete: named(deletion) };
}

export function together(...all: readonly Permissions[]): Permissions {
  const merged = (use: keyof Permissions): string[] => all.flatMap((permissions) => permissions[use]);
  return { read: merged("read"), write: merged("write"), delete: merged("delete") };
}
