import { adoptionRequestOf } from "../lifecycle/adoption-request.ts";
import { type DeclaredContext, nameOf } from "./context.ts";
import { blocked, type Diff } from "./diff.ts";

/** A create in place of an adoption is refused if it could make a duplicate, and otherwise has a note. */
export function checkAdoption(context: DeclaredContext, creation: Diff): Diff {
  const request = creation.action === "create" ? adoptionRequestOf(context, context.record) : undefined;
  if (request === undefined) return creation;
  const { kind, resource } = context;
  const giveId = "set the annotation crossplane.io/external-name to its id";
  const noting = (note: string): Diff => ({ ...creation, notes: [note, ...creation.notes] });
  if (!kind.identify(resource.spec).needsIdToAdopt)
    return request === "named" ? noting("nothing with its name was found to adopt, so it is created") : creation;
  // A pattern also matches the resources that are new.
  if (request === "pattern")
    return noting(`it has no id to adopt it by, so it is created. If it exists already, ${giveId} first`);

  const withdraw = [
    ...(resource.adopt ? ["remove the annotation evenkeel.dev/adopt"] : []),
    ...(context.authorization.mustAdopt ? [`leave out --adopt ${resource.address}`] : []),
  ];
  return blocked(creation.external, {
    cause: `${nameOf(context)} is to be adopted, but its id is not given, and nothing else can identify it`,
    remedy: `To adopt it, ${giveId}. To create a new one, ${withdraw.join(" and ")}.`,
  });
}
