import type { Permissions } from "../model/kind.ts";
import type { Resource } from "../model/resource.ts";
import { UserError } from "../model/user-error.ts";
import { kindNamed, prepare } from "./preparation.ts";
import type { Runtime } from "./runtime.ts";

/** The actions that these resources need. One that is only observed needs no write. */
export async function permissionsFor(
  runtime: Runtime,
  resources: readonly Resource[],
): Promise<Pick<Permissions, "read" | "write">> {
  const [read, write] = [new Set<string>(), new Set<string>()];
  for (const resource of resources) {
    const kind = kindNamed(runtime, resource.kind);
    const failure = await prepare(runtime, resource);
    if (failure)
      throw new UserError([`${resource.address}: ${failure.message}`, failure.remedy].filter(Boolean).join("\n"));
    const needed = kind.permissionsOf?.(resource.initial);
    if (!needed) continue;
    const { observeOnly, delete: deletes } = resource.policies;
    for (const action of needed.read) read.add(action);
    for (const action of observeOnly ? [] : [...needed.write, ...(deletes ? needed.delete : [])]) write.add(action);
  }
  return { read: [...read].sort(), write: [...write].filter((action) => !read.has(action)).sort() };
}
