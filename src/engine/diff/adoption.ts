import { toAdoptOrCreate } from "../../model/remedies.ts";
import { adoptionRequestOf } from "../lifecycle/adoption-request.ts";
import { type DeclaredContext, nameOf } from "./context.ts";
import { blocked, type Diff } from "./diff.ts";

/** A create in place of an adoption is refused if it could make a duplicate, and otherwise has a note. */
export function checkAdoption(context: DeclaredContext, creation: Diff): Diff {
  const request = creation.action === "create" ? adoptionRequestOf(context, context.record) : undefined;
  if (request === undefined) return creation;
  const { kind, resource } = context;
  if (!kind.identify(resource.spec).needsIdToAdopt) {
    const note = "nothing with its name was found to adopt, so it is created";
    return request === "named" ? { ...creation, notes: [note, ...creation.notes] } : creation;
  }

  return blocked(creation.external, {
    cause: `${nameOf(context)} is to be adopted, but its id is not given, and nothing else can identify it`,
    remedy: toAdoptOrCreate(resource.address, { annotation: resource.adopt, flag: context.authorization.adopt }),
  });
}
