import type { Json } from "../../../model/json.ts";
import { OWNER_TAG } from "../../../model/kind.ts";
import type { Change, Step } from "../../../model/step.ts";
import { retryNow } from "../../../model/wording.ts";
import { propertyDigests } from "../compare/baseline.ts";
import { digestOfChange } from "../compare/unreturned.ts";
import { recordAfterPatch, recordWhileSending } from "../compare/write-only-record.ts";
import type { TagRefusal } from "../owner-tag.ts";
import { type PrivateState, privateStateOf } from "../private-state.ts";
import { propertyOf } from "../schema/paths.ts";
import { WRITE_ONLY } from "../schema/secrets.ts";
import type { TypeSchema } from "../schema/type-schema.ts";
import { fieldOf } from "../schema/values.ts";
import { wholeStateOf } from "../spec.ts";
import type { Edit, Edits, Found, Write } from "../types/overrides.ts";
import { overridesOf } from "../types/registry.ts";
import { update } from "../writes.ts";
import type { Request } from "./plan-creation.ts";
import { canPatchTags, canPatchTagsAlone } from "./unpatchable.ts";

// Turns the edits of an existing resource into steps.

function survivedWrite(schema: TypeSchema, { changes }: Edit, { survived }: PrivateState): Step["survivedWrite"] {
  const known = changes.filter((change) => fieldOf(survived, change.path) === digestOfChange(schema, change));
  if (known.length === 0) return undefined;
  const remedy = `If AWS stores the value in another form, declare the form that reads show. Otherwise find out what ignores or undoes the write, and ${retryNow("run again with --retry-now")}.`;
  return { paths: known.map(({ path }) => path), remedy };
}

/** Undefined unless the changes conceal a write-only value. */
export function hashesBehind(
  changes: readonly Change[],
  { spec, privateState }: Request,
  schema: TypeSchema,
): Json | undefined {
  const conceals = JSON.stringify(changes).includes(WRITE_ONLY);
  return conceals ? schema.writeOnlyHashes(spec.state, privateStateOf(privateState).salt ?? "") : undefined;
}

export function stepFor(
  { spec, privateState: stored }: Request,
  schema: TypeSchema,
  found: Found,
  edit: Edit,
  { comparison, edits, withholds }: Edits,
  ownerTag?: string | null,
): Step<Write> {
  const { comparison: own = comparison, amend, changing: _changing, ...described } = edit;
  const minimal = own.patchFor(ownerTag === undefined ? edit.changes : [], { ownerTag });
  const patch = amend?.(minimal) ?? minimal;
  const [before, after] = [own.ownedAfter([]), own.ownedAfter(edit.changes)];
  const claims = after.filter((path) => !before.includes(path));
  const released = edit.comparison ? [] : before.filter((path) => !after.includes(path));
  const { fallback } = overridesOf(spec.typeName);
  const privateState = privateStateOf(stored);
  const writeOnly = recordAfterPatch(schema, spec.state, privateState, withholds);
  const propertiesIn = (changes: readonly Change[]): string[] => changes.map(({ path }) => propertyOf(path));
  const touched = ownerTag === undefined ? propertiesIn(edit.changes) : [];
  // A difference that waits for another patch has not survived this one.
  const waiting = propertiesIn(edits.filter(({ id }) => id !== edit.id).flatMap(({ changes }) => changes));
  const written = Object.entries(wholeStateOf(spec)).filter(
    ([name]) => touched.includes(name) && !waiting.includes(name),
  );
  const promised = {
    ...writeOnly,
    released,
    properties: propertyDigests(schema, Object.fromEntries(written)),
    marked: ownerTag ? true : undefined,
  };
  if (found.native && fallback?.update) {
    const stateUpdate = { released, privateState: { ...privateState, ...writeOnly } };
    return { ...fallback.update(spec.region, found, patch, stateUpdate), ...described, claims };
  }
  return {
    ...update({ spec, schema }, found.identifier, patch, promised),
    ...described,
    claims,
    privateState: recordWhileSending(privateState, writeOnly),
    survivedWrite: survivedWrite(schema, edit, privateState),
  };
}

/**
 * A tag that was sent and does not show is not sent again, since some types accept tags that they never return. A
 * refused one is taken off only where it would make another patch fail, and then first.
 */
export function ownerTagStep(
  request: Request,
  schema: TypeSchema,
  found: Found,
  planned: Edits,
  tagRefusal: TagRefusal | undefined,
): Step<Write> | undefined {
  const { ownerTag } = request;
  const privateState = privateStateOf(request.privateState);
  const [path, from] = [`Tags[${OWNER_TAG}]`, schema.tagsOf(found.properties)[OWNER_TAG] ?? null];
  if (tagRefusal) {
    if (from === null || planned.edits.length === 0 || !schema.tagging?.updatable) return undefined;
    const edit = { id: "unmark", summary: "remove the owner tag", changes: [{ path, from, to: null }] };
    // Stored before the patch is sent, or the missing tag would suggest another resource of the same name.
    return { ...stepFor(request, schema, found, edit, planned, null), privateState: { ...privateState, tagRefusal } };
  }
  // The stack in the tag would undo the edits, for ever. They send the write-only values anyway, so nothing more is lost.
  const warnsOff = from !== null && canPatchTags(schema) && planned.edits.some(({ loses }) => loses === undefined);
  const canPatch = canPatchTagsAlone(schema) || warnsOff;
  if (ownerTag === undefined || from === ownerTag || !canPatch || (privateState.marked && from === null))
    return undefined;
  const edit = { id: "mark", summary: "set the owner tag", changes: [{ path, from, to: "(this stack)" }] };
  return stepFor(request, schema, found, edit, planned, ownerTag);
}
