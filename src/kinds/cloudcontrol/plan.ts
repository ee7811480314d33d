import { sparing } from "../../model/exclusive.ts";
import { OWNER_TAG } from "../../model/kind.ts";
import type { Change, Plan, Step } from "../../model/step.ts";
import { undoOrMakeAnew } from "../../model/wording.ts";
import { unresolvedProblem } from "../shared/dialects.ts";
import { compareState } from "./compare/compare-state.ts";
import { comparisonInput } from "./compare/comparison-input.ts";
import { isAlreadyLive } from "./compare/stale-schema.ts";
import type { LiveResource } from "./observe.ts";
import { expectedRefusal, type TagRefusal, untaggedNotes } from "./owner-tag.ts";
import { exclusivePathProblems } from "./planning/exclusive-paths.ts";
import { attachedNotes, comparisonNotes, patchNotes, staleSchemaNotes, withheldTagsNote } from "./planning/notes.ts";
import { hashesBehind, ownerTagStep, stepFor } from "./planning/patch-steps.ts";
import { planCreation, problemsOf, type Request, UNFINISHED } from "./planning/plan-creation.ts";
import { uneditedChanges, uneditedProblems } from "./planning/unedited.ts";
import { type Unpatchable, unpatchableProblems, unpatchableValues } from "./planning/unpatchable.ts";
import { privateStateOf } from "./private-state.ts";
import type { TypeSchema } from "./schema/type-schema.ts";
import { wholeStateOf } from "./spec.ts";
import { attachedMembers } from "./types/attachments.ts";
import type { Draft, Edits, Found, Write } from "./types/overrides.ts";
import { overridesOf } from "./types/registry.ts";
import { update } from "./writes.ts";

const pathsOf = (changes: readonly Pick<Change, "path">[]): string => changes.map(({ path }) => path).join(", ");

/** One patch, since a handler may need its parts together. */
function plainEdits({ compare }: Draft): Edits {
  const comparison = compare();
  const { changes, conditional, losingData, replace } = comparison;
  const losses = [
    ...(conditional.length > 0 ? [`whatever AWS drops in order to change ${pathsOf(conditional)}`] : []),
    ...(losingData.length > 0 ? [`any data in ${pathsOf(losingData)}`] : []),
  ];
  const loses = losses.join(", and ") || undefined;
  return {
    comparison,
    replace,
    edits: changes.length > 0 ? [{ id: "update", summary: "update it", changes, loses }] : [],
  };
}

/** Turns the differences that no write can fix into problems. */
function without(planned: Edits, unfixable: readonly Change[]): Edits {
  if (unfixable.length === 0) return planned;
  const { edits, problems = [], unplanned = [] } = planned;
  return {
    ...planned,
    edits: edits
      .map((edit) => ({ ...edit, changes: edit.changes.filter((change) => !unfixable.includes(change)) }))
      .filter(({ changes }) => changes.length > 0),
    problems: [...problems, ...uneditedProblems(unfixable)],
    unplanned: [...unplanned, ...unfixable],
  };
}

/** A patch that must leave declared values out may lose them (C12), so it needs consent. */
function withLoss(step: Step<Write>, unpatchable: readonly Unpatchable[]): Step<Write> {
  if (unpatchable.length === 0) return step;
  const loss = `${pathsOf(unpatchable)}, if AWS resets what no patch can carry`;
  return { ...step, loses: step.loses === undefined ? loss : `${step.loses}, and ${loss}` };
}

function tagNotes({ spec, privateState }: Request, schema: TypeSchema, found: Found, refusal?: TagRefusal): string[] {
  const expectsTags =
    (privateStateOf(privateState).marked && !refusal) || Object.keys(schema.tagsOf(spec.state)).length > 0;
  const withheld = expectsTags ? withheldTagsNote(schema, found) : undefined;
  const isTagged = schema.tagsOf(found.properties)[OWNER_TAG] !== undefined;
  return [...(withheld ? [withheld] : []), ...untaggedNotes(isTagged ? undefined : refusal)];
}

function planChanges(request: Request, schema: TypeSchema, live: LiveResource, found: Found): Plan<Write> {
  if (found.problem) return { steps: [], problems: [found.problem] };
  const { spec, owned, neighbours, unresolved, ownerTag } = request;
  const privateState = privateStateOf(request.privateState);
  const overrides = overridesOf(spec.typeName);
  const { readings = new Map(), inspection = {} } = live;
  const input = comparisonInput({ spec, schema }, privateState, owned, found, readings);
  const wrongPaths = exclusivePathProblems(request, schema);
  const attached = attachedMembers(request.exclusive?.paths ?? [], schema, found, neighbours);
  const exclusive = wrongPaths.length > 0 ? undefined : sparing(request.exclusive, [...attached.keys()]);
  const compare: Draft["compare"] = (options) => compareState({ ...input, exclusive, ...options });
  const draft = { region: spec.region, desired: spec.state, found, inspection, owned, neighbours, compare };
  const drafted = (overrides.edit ?? plainEdits)(draft, plainEdits);
  const { comparison } = drafted;

  const updatable = schema.handlers?.has("update") !== false || found.native;
  const replacing = updatable ? drafted.replace : comparison.changes;
  const unedited = overrides.readable ? [] : uneditedChanges(schema, spec.state, privateState, replacing, comparison);
  const planned = without(drafted, unedited);
  const { edits, replace, problems = [], unplanned = [] } = planned;
  const changes = edits.flatMap((edit) => edit.changes);

  const violations = schema.validate(wholeStateOf(spec), { complete: false });
  const held = live.unreadable
    ? []
    : violations.filter((violation) => isAlreadyLive(violation, schema, spec.state, found.properties, comparison));
  const tagRefusal = privateState.tagRefusal ?? (ownerTag === undefined ? expectedRefusal(spec, schema) : undefined);
  const base = {
    notes: [
      ...comparisonNotes(schema, spec, privateState, planned),
      ...attachedNotes(attached, comparison.owned),
      ...staleSchemaNotes(held),
      ...(live.unreadable ? [] : tagNotes(request, schema, found, tagRefusal)),
    ],
    owned: comparison.ownedAfter([]),
    waitingFor: inspection.busyWith,
  };

  const refused = violations.filter((violation) => !held.includes(violation));
  const blockers = [...unresolved.map(unresolvedProblem), ...wrongPaths, ...problemsOf(request, refused)];
  if (blockers.length === 0 && replacing.length > unedited.length)
    return { ...base, steps: [], replace: replacing, replaceHashes: hashesBehind(replacing, request, schema) };
  const unpatchable = unpatchableValues(schema, wholeStateOf(spec));
  blockers.push(...unpatchableProblems(unpatchable, changes));
  if (live.problem) blockers.push(live.problem);
  if (live.unreadable && changes.length > 0) {
    const cause = `${pathsOf(changes)} cannot be changed, since Cloud Control patches only what it can read`;
    blockers.push({ cause, remedy: undoOrMakeAnew() });
  }
  if (blockers.length > 0)
    return {
      ...base,
      steps: [],
      problems: [...blockers, ...problems],
      unplanned: [...new Set([...replace, ...changes, ...unplanned])],
    };

  const tagging = updatable && !live.unreadable ? ownerTagStep(request, schema, found, planned, tagRefusal) : undefined;
  const first = tagging && tagRefusal ? [tagging.id] : [];
  const steps = [
    ...(tagging ? [tagging] : []),
    ...edits.map((edit) => {
      const ordered = first.length > 0 ? { ...edit, after: [...first, ...(edit.after ?? [])] } : edit;
      return withLoss(stepFor(request, schema, found, ordered, planned), unpatchable);
    }),
  ].map((step) => ({
    ...step,
    lossValues: step.loses === undefined ? undefined : hashesBehind(step.changes, request, schema),
    exclusive: inspection.exclusive,
    completesCreation: request.createdAt !== undefined && privateState.madeAt !== undefined,
  }));
  const changing = [
    ...changes.map(({ path }) => path.replace(/[.[].*/, "")),
    ...edits.flatMap((edit) => edit.changing ?? []),
  ];
  const notes = [...base.notes, ...(steps.length > 0 ? patchNotes(schema, spec, planned) : [])];
  return { ...base, notes, steps, problems, unplanned, changing: changing.map((name) => `properties.${name}`) };
}

export function planResource(request: Request, schema: TypeSchema): Plan<Write> {
  const { spec, live } = request;
  if (!live?.found) return planCreation(request, schema);
  if (!spec.unfinished) return planChanges(request, schema, live, live.found);
  const shaped = update({ spec, schema }, live.found.identifier, [], {});
  return {
    steps: [
      {
        ...shaped,
        id: "update",
        summary: "update it, if that proves needed",
        changes: [UNFINISHED],
        provisional: true,
      },
    ],
  };
}
