import { formatPath } from "../../../manifests/diagnostic.ts";
import type { Address } from "../../../model/address.ts";
import { Failure } from "../../../model/failure.ts";
import type { JsonObject } from "../../../model/json.ts";
import { forget, terms } from "../../../model/wording.ts";
import type { UndeclaredMember } from "../compare/value-diff.ts";
import type { PrivateState } from "../private-state.ts";
import { isReservedKey } from "../schema/paths.ts";
import { writeOnlyLeaves } from "../schema/secrets.ts";
import type { TypeSchema } from "../schema/type-schema.ts";
import type { Violation } from "../schema/violations.ts";
import { type ResourceSpec, wholeStateOf } from "../spec.ts";
import type { Edits, Found } from "../types/overrides.ts";
import { unpatchableValues } from "./unpatchable.ts";

// What plan and status say of the things that a comparison left alone or could not check.

/** Others decide how many members there are and what they are called, and a status must stay small. */
const MOST_LISTS = 10;
const MOST_MEMBERS = 10;
const LONGEST_NAME = 120;

function naming(text: string, paths: readonly string[], remedy?: string): string[] {
  return paths.length === 0 ? [] : [`${text}: ${paths.join(", ")}${remedy ? `. ${remedy}` : ""}`];
}

function shown(name: string | undefined): string {
  if (name === undefined) return "(no name)";
  const short = name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}...` : name;
  return /^[\w:@/.|+=*-]+$/.test(short) ? short : JSON.stringify(short);
}

/** Sorted, since reads may change the order and a settled status must not. */
function undeclaredNotes(members: readonly UndeclaredMember[]): string[] {
  const lists = new Map<string, string[]>();
  for (const { holder, name } of members) {
    const names = lists.get(holder) ?? [];
    names.push(shown(name));
    lists.set(holder, names);
  }
  const notes = [...lists.keys()].sort().map((holder) => {
    const names = (lists.get(holder) ?? []).sort();
    const rest = names.length > MOST_MEMBERS ? ` and ${names.length - MOST_MEMBERS} more` : "";
    return `${holder} has members that others added, which are left alone: ${names.slice(0, MOST_MEMBERS).join(", ")}${rest}`;
  });
  const rest = notes.length - MOST_LISTS;
  return rest > 0 ? [...notes.slice(0, MOST_LISTS), `others added members to ${rest} more lists or maps`] : notes;
}

/** For the undeclared members of exclusive lists that other resources manage. */
export function attachedNotes(attached: ReadonlyMap<string, Address>, declared: readonly string[]): string[] {
  const undeclared = [...attached].filter(([path]) => !declared.includes(path));
  return undeclared.map(([path, address]) => `${path} is left alone, for ${address}`).sort();
}

function writeOnlyNotes(
  schema: TypeSchema,
  state: JsonObject,
  { unsent = [] }: PrivateState,
  { comparison, edits }: Edits,
): string[] {
  const unpatchable = unpatchableValues(schema, state).map(({ path }) => path);
  const named = new Set([...comparison.unverified, ...unpatchable]);
  const leaves = writeOnlyLeaves(schema.root, state).filter(
    ({ path, root }) => !named.has(path) && !named.has(root.path),
  );
  const isUnsent = new Set(unsent);
  const canUpdate = schema.handlers?.has("update") !== false;
  const pathsWhere = (test: (sent: boolean, updatable: boolean) => boolean): string[] =>
    leaves
      .filter(({ path, shape }) => test(!isUnsent.has(path), canUpdate && !shape.is("createOnly")))
      .map(({ path }) => path);
  return [
    ...naming(
      "these are write-only, so a change made outside evenkeel may go unseen",
      pathsWhere((sent) => sent),
    ),
    ...naming(
      "adoption did not send these write-only values, so AWS may hold others",
      pathsWhere((sent, updatable) => !sent && updatable && edits.length === 0),
      "The next change to any property sends them",
    ),
    ...naming(
      "these write-only values can be set only at creation, so AWS may hold others",
      pathsWhere((sent, updatable) => !sent && !updatable),
    ),
    ...naming("no patch can carry these write-only values, so AWS may hold others after an update", unpatchable),
  ];
}

export function comparisonNotes(
  schema: TypeSchema,
  { state }: ResourceSpec,
  privateState: PrivateState,
  planned: Edits,
): string[] {
  const { comparison, notes = [] } = planned;
  return [
    ...notes,
    ...(privateState.halfBuilt ? [`it remains from a create that failed: ${privateState.halfBuilt}`] : []),
    ...naming("reads do not show these as declared, so they are unverified", comparison.unverified),
    ...writeOnlyNotes(schema, state, privateState, planned),
    ...naming("these tags are reserved, so they are ignored", Object.keys(schema.tagsOf(state)).filter(isReservedKey)),
    ...undeclaredNotes(comparison.undeclared),
  ];
}

/** Handlers leave the tags out of a read when they may not list them. Undefined if the read shows that they did not. */
function actionsForWithheldTags(schema: TypeSchema, { properties }: Found): string[] | undefined {
  if (!schema.tagging?.readable || Object.keys(schema.tagsOf(properties)).length > 0) return undefined;
  const listed = new Set([...schema.permissions.read, ...schema.tagPermissions]);
  return [...listed].filter((action) => /:(List|Get|Describe)\w*Tag/.test(action));
}

/** For a resource that should have some tags. */
export function withheldTagsNote(schema: TypeSchema, found: Found): string | undefined {
  const actions = actionsForWithheldTags(schema, found);
  if (!actions) return undefined;
  const permission = actions.length > 0 ? actions.join(" and ") : "the action that lists its tags";
  return `reads show no tags at all. If it has some, allow ${permission}, for these credentials or roleArn`;
}

/** Called before a record is dropped because the owner tag is missing. Throws if a missing permission may be hiding it. */
export function checkTagsAreReadable(schema: TypeSchema, found: Found): void {
  if (!actionsForWithheldTags(schema, found)?.length) return;
  throw new Failure({
    class: "permanent",
    message: `Cannot tell whether this stack made ${found.identifier}: ${withheldTagsNote(schema, found)}`,
    remedy: `If it really has none, ${terms().deleteUnowned}, or ${forget("it")} to leave it in AWS.`,
  });
}

/** For the violations of values that the read shows. */
export function staleSchemaNotes(violations: readonly Violation[]): string[] {
  const paths = [...new Set(violations.map(({ path }) => formatPath(path)))].sort();
  return naming(
    "the type's schema does not allow these values, but AWS already has them",
    paths.slice(0, MOST_MEMBERS),
  );
}

/** No read shows them, so what a patch does to write-only values must be said (C12). */
export function patchNotes(schema: TypeSchema, spec: ResourceSpec, { withholds }: Edits): string[] {
  if (!schema.hasUpdatableWriteOnly) return [];
  const unpatchable = new Set(unpatchableValues(schema, wholeStateOf(spec)).map(({ path }) => path));
  const [sent = [], all = []] = [spec.state, spec.initialState ?? spec.state].map((state) =>
    writeOnlyLeaves(schema.root, state)
      .filter(({ path, shape }) => !shape.is("createOnly") && !withholds?.(path) && !unpatchable.has(path))
      .map(({ path }) => path),
  );
  return [
    ...naming("the patch also sends these write-only values, as declared", sent),
    ...naming(
      "the patch leaves out these write-only values of initProvider, and AWS may lose them",
      all.filter((path) => !sent.includes(path)),
    ),
  ];
}
