import type { Permissions } from "../model/kind.ts";
import type { Resource } from "../model/resource.ts";
import { UserError } from "../model/user-error.ts";
import { kindNamed, prepare } from "./preparation.ts";
import type { Runtime } from "./runtime.ts";

/** What may only be done to a resource whose policies allow its deletion. */
const ENDINGS = /:(DeleteTable|CloseAccount|DeleteOrganization(alUnit)?|DeletePolicy|DeleteResource)$/;

/** The actions that these resources need. One that is only observed needs no write. */
export async function permissionsFor(runtime: Runtime, resources: readonly Resource[]): Promise<Permissions> {
  const [read, write] = [new Set<string>(), new Set<string>()];
  for (const resource of resources) {
    const kind = kindNamed(runtime, resource.kind);
    const failure = await prepare(runtime, resource);
    if (failure)
      throw new UserError([`${resource.address}: ${failure.message}`, failure.remedy].filter(Boolean).join("\n"));
    const needed = kind.permissionsOf?.(resource.initial);
    const { observeOnly, delete: deletes } = resource.policies;
    for (const action of needed?.read ?? []) read.add(action);
    for (const action of observeOnly ? [] : (needed?.write ?? []))
      if (deletes || !ENDINGS.test(action)) write.add(action);
  }
  return { read: [...read].sort(), write: [...write].filter((action) => !read.has(action)).sort() };
}
