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

  const withdraw = [
    ...(resource.adopt ? ["remove the annotation evenkeel.dev/adopt"] : []),
    ...(context.authorization.adopt ? [`apply with no --adopt that matches ${resource.address}`] : []),
  ];
  return blocked(creation.external, {
    cause: `${nameOf(context)} is to be adopted, but its id is not given, and nothing else can identify it`,
    remedy: `To adopt it, set the annotation crossplane.io/external-name to its id. To create a new one, ${withdraw.join(" and ")}.`,
  });
}
