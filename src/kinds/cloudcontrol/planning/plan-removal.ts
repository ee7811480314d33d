import { OWNER_TAG, type RemovalRequest } from "../../../model/kind.ts";
import type { Plan, Step } from "../../../model/step.ts";
import { compareState } from "../compare/compare-state.ts";
import { canCoexist } from "../identity.ts";
import type { LiveResource } from "../observe.ts";
import type { TypeSchema } from "../schema/type-schema.ts";
import { type ResourceSpec, wholeStateOf } from "../spec.ts";
import type { Write } from "../types/overrides.ts";
import { overridesOf } from "../types/registry.ts";
import { deletion, type TypedSpec, update } from "../writes.ts";
import { canPatchTagsAlone } from "./unpatchable.ts";

type Request = RemovalRequest<ResourceSpec, LiveResource>;

function unprotection(subject: TypedSpec, identifier: string, property: string): Step<Write> {
  return {
    ...update(subject, identifier, [{ op: "replace", path: `/${property}`, value: false }], {}),
    id: "protection",
    summary: `switch ${property} off`,
    changes: [{ path: property, from: true, to: false }],
  };
}

/** A schema does not say what a type holds, so every deletion counts as a loss. */
export function planResourceDeletion(
  { spec, live, neighbours, replacement }: Request,
  schema: TypeSchema,
): Plan<Write> {
  const { found, inspection = {} } = live;
  if (!found) return { steps: [] };
  const { fallback, removal, eventSourceOf } = overridesOf(spec.typeName);
  const {
    afterwards = [],
    unprotects,
    problems = [],
    ...details
  } = removal?.({ region: spec.region, found, inspection, neighbours }, replacement?.state) ?? {};
  if (found.isDeleted) return { steps: afterwards };
  const before = unprotects ? [unprotection({ spec, schema }, found.identifier, unprotects)] : [];
  // Reads may leave the name out.
  const held = { state: { ...wholeStateOf(spec), ...found.properties }, initialState: undefined };
  const step = {
    ...(found.native && fallback ? fallback.delete(spec.region, found) : deletion({ spec, schema }, found.identifier)),
    id: "delete",
    summary: `delete the ${spec.typeName} ${found.identifier}`,
    changes: [],
    loses: "the resource and whatever it holds",
    after: before.map(({ id }) => id),
    exclusive: inspection.exclusive,
    ...details,
  };
  return {
    steps: problems.length > 0 ? [] : [...before, step, ...afterwards],
    problems,
    waitingFor: inspection.busyWith,
    eventSource: eventSourceOf?.(found.properties),
    allowsSuccessor: replacement !== undefined && canCoexist(schema, { ...spec, ...held }, replacement),
  };
}

export function planResourceRelease({ spec, live }: Request, schema: TypeSchema): Plan<Write> {
  const { found, unreadable, hasUnreturned } = live;
  if (!found || unreadable || schema.tagsOf(found.properties)[OWNER_TAG] === undefined) return { steps: [] };
  // Any patch loses the write-only values that it leaves out (C12), and they are not stored. Unreturned ones go too.
  if (!canPatchTagsAlone(schema) || hasUnreturned || schema.handlers?.has("update") === false)
    return { steps: [], notes: [`its ${OWNER_TAG} tag stays, since it cannot be taken off safely`] };
  const nothing = { schema, desired: {}, readings: new Map(), live: found.properties, owned: [], hashes: {}, salt: "" };
  const patch = compareState(nothing).patchFor([], { ownerTag: null });
  const changes = [{ path: `Tags[${OWNER_TAG}]`, from: "(this stack)", to: null }];
  return {
    steps: [
      {
        ...update({ spec, schema }, found.identifier, patch, {}),
        id: "release",
        summary: "remove the owner tag",
        changes,
      },
    ],
  };
}
