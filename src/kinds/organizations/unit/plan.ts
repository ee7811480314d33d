import type { PlanRequest, RemovalRequest } from "../../../model/kind.ts";
import type { Need, Neighbours } from "../../../model/links.ts";
import type { Plan } from "../../../model/step.ts";
import { knownLater } from "../../../model/values.ts";
import { additionsOf, Comparison, type Fields, fieldsFrom } from "../../shared/comparison.ts";
import { type Tags, tagFields, withOwnerTag } from "../../shared/tags.ts";
import { refusedCreation, stepOf, tagList, type Write, withTagSteps } from "../steps.ts";
import { NEEDS_ORGANIZATION } from "../tree.ts";
import type { Child, LiveUnit } from "./observe.ts";
import type { UnitSpec } from "./spec.ts";

type Request = PlanRequest<UnitSpec, LiveUnit>;

function fieldsOf({ name, parentId, tags }: { name?: string; parentId?: string; tags?: Tags }): Fields {
  return fieldsFrom([["name", name], ["parentId", parentId], ...tagFields(tags)]);
}

function planCreation({ spec, initial, ownerTag, creationContext }: Request): Plan<Write> {
  const { name, parentId = creationContext?.rootId ?? knownLater(), tags } = initial;
  const input = { Name: name, ParentId: parentId, Tags: tagList(withOwnerTag(tags, ownerTag)) };
  const request: Write = async (client) => {
    const { OrganizationalUnit: made } = await client.createOrganizationalUnit(input);
    return { stateUpdate: { externalName: made?.Id, fingerprint: made?.Id } };
  };
  const step = stepOf("CreateOrganizationalUnit", request, {
    id: "create",
    effect: "create",
    summary: `create the unit ${name}`,
    changes: additionsOf(fieldsOf({ name, parentId, tags })),
    claims: [...fieldsOf(spec).keys()],
    needs: creationContext?.rootId === null ? [NEEDS_ORGANIZATION] : [],
  });
  return refusedCreation(initial, ownerTag) ?? { steps: [step] };
}

export function planUnit(request: Request): Plan<Write> {
  const { spec, initial, live } = request;
  if (!live?.unit) return planCreation(request);
  const { unit } = live;
  const comparison = new Comparison(fieldsOf(spec), fieldsOf(initial), fieldsOf(unit), request);
  // A unit cannot move (O10).
  const replace = comparison.changes(["parentId"], live.rootId ?? unit.parentId);
  const steps = comparison
    .changes(["name"])
    .map((change) =>
      stepOf(
        "UpdateOrganizationalUnit",
        (client) => client.updateOrganizationalUnit({ OrganizationalUnitId: unit.id, Name: spec.name }),
        { id: "rename", summary: `rename it to ${spec.name}`, changes: [change], claims: ["name"] },
      ),
    );
  return withTagSteps({ steps, replace, changing: steps.length > 0 ? ["name"] : [] }, comparison, request, unit);
}

/** A child leaves by being removed, or by a manifest that puts it elsewhere. */
function needToLeave({ key, description }: Child, unitId: string, neighbours: Neighbours): Need {
  const parentOf = (spec: unknown): string | undefined => (spec as Pick<UnitSpec, "parentId">).parentId;
  const moves = neighbours(key).some(({ disposition, spec }) => disposition === "managed" && parentOf(spec) !== unitId);
  const keeper = neighbours(key).find(({ disposition }) => disposition !== "removing");
  return {
    keys: [key],
    gone: !moves,
    cause: `it still holds ${description}`,
    remedy: `Move that elsewhere${keeper ? `: ${keeper.address} is not being removed` : ". This stack does not manage it"}.`,
  };
}

export function planUnitDeletion({ live, neighbours }: RemovalRequest<UnitSpec, LiveUnit>): Plan<Write> {
  const { unit, children = [] } = live;
  if (!unit) return { steps: [] };
  const step = stepOf(
    "DeleteOrganizationalUnit",
    (client) => client.deleteOrganizationalUnit({ OrganizationalUnitId: unit.id }),
    {
      id: "delete",
      effect: "delete",
      summary: `delete the unit ${unit.name}`,
      changes: [],
      needs: children.map((child) => needToLeave(child, unit.id, neighbours)),
    },
  );
  return { steps: [step], allowsSuccessor: true };
}
