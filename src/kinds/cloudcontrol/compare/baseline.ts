import { MINUTE, SECOND } from "../../../model/clock.ts";
import type { JsonObject } from "../../../model/json.ts";
import type { Change } from "../../../model/step.ts";
import type { PrivateState } from "../private-state.ts";
import { READ_LAG } from "../requests/follow-request.ts";
import type { ResourceClient } from "../resource-client.ts";
import { overlaps, propertyOf } from "../schema/paths.ts";
import type { TypeSchema } from "../schema/type-schema.ts";
import { fieldOf } from "../schema/values.ts";
import { compareState, type StateInput } from "./compare-state.ts";
import { createOnlyDigests, digestOfChange } from "./unreturned.ts";
import { isMasked } from "./write-only.ts";

// Records which differences between a manifest and a read are only the way that the type reads back.

type Digests = Readonly<Record<string, string>>;

/** A later read may show someone else's edit, so it says nothing about how our write reads back. */
const JUST_WRITTEN = 2 * MINUTE;
/** A little under the time that the engine waits for a patch to show, so that its last read counts. */
const SHOWN_BY = READ_LAG - 5 * SECOND;
/** In place of a digest: a patch is sent, and the difference is accepted if it survives that too. */
const UNCONFIRMED = "";

/** By top-level property. Write-only values play no part. */
export function propertyDigests(schema: TypeSchema, state: JsonObject): Digests {
  const entries = Object.entries(schema.redact(schema.coerce(state)));
  return Object.fromEntries(entries.map(([name, value]) => [name, schema.digests.of(value, name)]));
}

/** What our create is known to have carried, until the resource has been read once. */
function createdState({ sent, madeAt, resentWithChanges = [] }: PrivateState): JsonObject | undefined {
  if (!sent || madeAt === undefined) return undefined;
  return Object.fromEntries(Object.entries(sent).filter(([name]) => !resentWithChanges.includes(name)));
}

function rewrittenPaths(input: StateInput, createdWith: Digests): string[] | undefined {
  const { unverified } = compareState({ ...input, createdWith, rewritten: Object.keys(createdWith) });
  const paths = unverified.filter((path) => Object.hasOwn(createdWith, path));
  return paths.length > 0 ? paths : undefined;
}

function isAdopted({ owned }: StateInput, { madeAt }: PrivateState): boolean {
  return [...owned].length === 0 && madeAt === undefined;
}

/** Adds the declared create-only values that the read does not contradict. */
function withConfirmed(input: StateInput, privateState: PrivateState, known: Digests | undefined): Digests {
  const owned = new Set(input.owned);
  const declared = Object.entries(createOnlyDigests(input.schema, input.desired));
  const unknown = declared.filter(([path, digest]) => fieldOf(known, path) !== digest);
  if (unknown.length === 0) return known ?? {};
  // Without a record of the create, a value that reads omit is taken to be as declared, unless it is new in the manifest.
  const assumed =
    known ?? Object.fromEntries(declared.filter(([path]) => isAdopted(input, privateState) || owned.has(path)));
  const { changes, replace } = compareState({ ...input, createdWith: assumed });
  if (known && replace.length > 0) return known;
  const confirmed = unknown.filter(([path]) => !changes.some((change) => overlaps(path, change.path)));
  return { ...known, ...Object.fromEntries(confirmed) };
}

/** Whether the read is a mask, or the declared text in another case, or one of the two holds the other by this test. */
function isRespelled({ from, to }: Change, holds: (long: string, short: string) => boolean): boolean {
  if (typeof from !== "string" || typeof to !== "string" || from === "" || to === "") return false;
  const [read, declared] = [from.toLowerCase(), to.toLowerCase()];
  return isMasked(from) || read === declared || holds(read, declared) || holds(declared, read);
}

/** Enough for a form that our create read back in. Otherwise it may be drift: `IMMUTABLE` holds `MUTABLE`. */
const contains = (long: string, short: string): boolean => long.includes(short);

/** Whether `long` is an ARN or a URL with this name as one of its parts. */
function hasPart(long: string, name: string): boolean {
  return /^(arn:|\w+:\/\/)/.test(long) && /^\w/.test(name) && long.split(/[:/]/).includes(name);
}

/** A member that is missing from a list which reads do return has more likely been removed. */
function isOmitted({ path, from }: Change, live: JsonObject): boolean {
  return from === null && (!path.endsWith("]") || fieldOf(live, propertyOf(path)) === undefined);
}

/** The differences that have survived a write of ours. One that a read no longer shows is dropped. */
function survivingDifferences(
  resourceClient: ResourceClient,
  input: StateInput,
  privateState: PrivateState,
  created?: JsonObject,
): Digests | undefined {
  const { unreturned: known = {}, patched } = privateState;
  if (resourceClient.overrides.readable || (!created && !privateState.unreturned)) return undefined;
  const { readDifferences, replace } = compareState({ ...input, unreturned: undefined });
  const written = created ? propertyDigests(resourceClient.schema, created) : patched?.properties;
  const declared = written && propertyDigests(resourceClient.schema, resourceClient.state);
  const isFresh = resourceClient.now() < ((created ? privateState.endedAt : patched?.at) ?? 0) + JUST_WRITTEN;
  const knownProperties = new Set(Object.keys(known).map(propertyOf));

  const entryFor = (change: Change): string | undefined => {
    const { path, from } = change;
    // A list that is now empty takes the place of its members.
    const inherited = input.unseen?.has(path) ? UNCONFIRMED : undefined;
    const [property, entry] = [propertyOf(path), (fieldOf(known, path) as string | undefined) ?? inherited];
    if (!written || fieldOf(written, property) !== fieldOf(declared, property)) return entry;
    const omitted = isOmitted(change, input.live);
    // Any other value may be someone else's, set again as soon as we had patched it.
    if (from !== null && !replace.includes(change) && !isRespelled(change, contains)) return undefined;
    if (!created) {
      const isExpected = entry !== undefined || (omitted && knownProperties.has(property));
      return isFresh && isExpected ? digestOfChange(resourceClient.schema, change) : entry;
    }
    if (replace.includes(change)) return digestOfChange(resourceClient.schema, change);
    if (privateState.halfBuilt) return undefined;
    return isFresh && omitted ? digestOfChange(resourceClient.schema, change) : UNCONFIRMED;
  };
  const entries = readDifferences.flatMap((change) => {
    const entry = entryFor(change);
    return entry === undefined ? [] : [[change.path, entry] as const];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/**
 * Classifies the differences that the last patch has not removed. That is decided once reads have had the time to show it,
 * and only while nobody else is likely to have undone it.
 */
function afterPatch(
  resourceClient: ResourceClient,
  input: StateInput,
  privateState: PrivateState,
): Pick<PrivateState, "unreturned" | "survived" | "patched"> {
  const { unreturned } = input;
  if (resourceClient.overrides.readable || (!privateState.patched && !privateState.survived))
    return { unreturned, patched: undefined };
  const { readDifferences, replace } = compareState(input);
  const now = resourceClient.now();
  // After an interruption, someone else may have undone it unseen.
  const watched = now > (privateState.patched?.readBy ?? now) ? undefined : privateState.patched;
  // The server's clock may be ahead of ours.
  const patched = watched && { properties: watched.properties, at: Math.min(watched.at, now) };
  const age = now - (patched?.at ?? 0);
  const declared = propertyDigests(resourceClient.schema, resourceClient.state);
  const remaining = readDifferences.filter((change) => {
    const written = fieldOf(patched?.properties, propertyOf(change.path));
    const isAsWritten = written !== undefined && written === fieldOf(declared, propertyOf(change.path));
    return age < JUST_WRITTEN && isAsWritten && !replace.includes(change);
  });
  const proven = age < SHOWN_BY ? [] : remaining;
  const hidden = proven.filter((change) => isOmitted(change, input.live) || isRespelled(change, hasPart));
  const known = readDifferences.filter(
    (change) => fieldOf(privateState.survived, change.path) === digestOfChange(resourceClient.schema, change),
  );
  const digestsOf = (changes: readonly Change[], others?: Digests): Digests | undefined =>
    changes.length === 0
      ? others
      : {
          ...others,
          ...Object.fromEntries(changes.map((change) => [change.path, digestOfChange(resourceClient.schema, change)])),
        };
  return {
    unreturned: digestsOf(hidden, unreturned),
    survived: digestsOf([...known, ...proven].filter((change) => !hidden.includes(change))),
    patched: remaining.length > proven.length ? patched : undefined,
  };
}

function contradictedAtAdoption(input: StateInput, confirmed: Digests): Digests | undefined {
  const declared = Object.entries(createOnlyDigests(input.schema, input.desired));
  const contradicted = declared.filter(([path]) => !Object.hasOwn(confirmed, path));
  return contradicted.length > 0 ? Object.fromEntries(contradicted) : undefined;
}

/** What one read adds to the private state. `input` is undefined when the read is made only to remove the resource. */
export function baselineAfterRead(
  resourceClient: ResourceClient,
  privateState: PrivateState,
  input: StateInput | undefined,
): Pick<PrivateState, "createdWith" | "rewritten" | "adoptedWith" | "unreturned" | "survived" | "patched"> {
  const created = createdState(privateState);
  const known = created ? createOnlyDigests(resourceClient.schema, created) : privateState.createdWith;
  if (!input) return { createdWith: known, patched: undefined };
  const rewritten = created && known ? rewrittenPaths(input, known) : privateState.rewritten;
  const createdWith = withConfirmed({ ...input, rewritten }, privateState, known);
  const unreturned = survivingDifferences(resourceClient, { ...input, createdWith, rewritten }, privateState, created);
  const adoptedWith =
    !known && isAdopted(input, privateState) ? contradictedAtAdoption(input, createdWith) : privateState.adoptedWith;
  const patch = afterPatch(resourceClient, { ...input, createdWith, rewritten, unreturned }, privateState);
  return { createdWith, rewritten, adoptedWith, ...patch };
}
