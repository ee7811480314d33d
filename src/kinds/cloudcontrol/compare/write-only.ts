import type { Json } from "../../../model/json.ts";
import { coerce } from "../schema/coerce.ts";
import { hashOf, leavesOf, WRITE_ONLY } from "../schema/secrets.ts";
import type { Shape } from "../schema/shape.ts";
import { fieldOf } from "../schema/values.ts";
import { equalsUnset } from "./omissions.ts";
import type { OwnedPaths } from "./owned-paths.ts";
import { matches } from "./pairing.ts";
import {
  type Context,
  changed,
  type Difference,
  hasNoDifferences,
  kept,
  type Position,
  propertyPosition,
  type Secrets,
  unverified,
  type ValueDiff,
} from "./value-diff.ts";

const SECRET_NAME = /Password|Passphrase|Secret|Token|Credential|(Private|Api|Access|Shared)Key/i;
const MASK = /\*{3}|redacted|hidden/i;

export function isMasked(text: string): boolean {
  return MASK.test(text);
}

/** Some types return values that they call write-only. A secret, a mask or a blank among those shows nothing. */
export function isTrustworthy(shape: Shape, live: Json | undefined): boolean {
  if (live === undefined || shape.is("createOnly") || SECRET_NAME.test(shape.name)) return false;
  return typeof live === "object" ? !equalsUnset(shape, live) : live !== "" && !isMasked(String(live));
}

/** A write-only value is compared with the hash of what was last sent, and with the read if that shows it. */
export function compareWriteOnly(
  position: Position,
  declared: Json,
  live: Json | undefined,
  context: Context,
): ValueDiff {
  const { shape } = position;
  const sent = shape.is("createOnly") ? live : coerce(shape, declared);
  const byHash = context.secrets ? compareHashes(position, declared, context.secrets, context) : kept(undefined);
  const isContradicted =
    hasNoDifferences(byHash) &&
    isTrustworthy(shape, live) &&
    !matches(position, declared, live, { ...context, inWriteOnly: true });
  // The read is not trusted for create-only parts, so none of those is the cause.
  return { ...(isContradicted ? changed(position, live, declared, []) : byHash), patched: () => sent };
}

function edited(differences: readonly Difference[]): ValueDiff {
  return { ...kept(undefined), differences: differences.map((difference) => ({ ...difference, byHash: true })) };
}

function compareHashes(position: Position, declared: Json, secrets: Secrets, { ownedPaths }: Context): ValueDiff {
  const { shape, path } = position;
  const stored = fieldOf(secrets.hashes, path);
  if (stored === hashOf(shape, path, declared, secrets.salt)) return kept(undefined);
  if (stored !== undefined) {
    const leafHashes = secrets.leafHashes?.[path];
    if (leafHashes) return edited(compareLeaves(position, declared, leafHashes, secrets.salt, ownedPaths));
    // One hash for an object does not show which part was edited, so it is no ground for a replacement.
    const inDoubt = shape.is("createOnly")
      ? []
      : leavesOf(position, declared).filter((one) => one.shape.is("createOnly"));
    const { differences } = changed(position, declared, declared, []);
    return { ...edited(differences), unverified: inDoubt.map((leaf) => leaf.path) };
  }

  // Where hashes may be missing, only a record that lacks the path shows that it has never been sent.
  const isNew =
    (secrets.isComplete || (!ownedPaths.isEmpty && !ownedPaths.reaches(path))) && !ownedPaths.isInitial(path);
  if (!isNew || shape.is("createOnly")) return unverified(position, undefined);
  return edited(changed(position, undefined, declared).differences);
}

function compareLeaves(
  position: Position,
  declared: Json,
  stored: Secrets["hashes"],
  salt: string,
  ownedPaths: OwnedPaths,
): Difference[] {
  const leaves = leavesOf(position, declared);
  const edits = leaves.flatMap(({ route, shape, path, value }) => {
    const hash = fieldOf(stored, route);
    if (hash === hashOf(shape, path, value, salt)) return [];
    return changed({ ...position, shape, path }, hash === undefined ? undefined : value, value).differences;
  });
  // A create-only value that leaves the manifest stays as it is, like any other. So does one of `initProvider`.
  const removals = Object.keys(stored)
    .filter((route) => route !== "" && !leaves.some((leaf) => `${leaf.route}/`.startsWith(`${route}/`)))
    .map((route) => route.split("/").reduce(propertyPosition, position))
    .filter(({ shape, path }) => !shape.is("createOnly") && !ownedPaths.isInitial(path));
  return [...edits, ...removals.flatMap((leaf) => changed(leaf, WRITE_ONLY, undefined).differences)];
}
