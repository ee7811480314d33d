// The configuration that the provider is given for a resource that exists.

import { isWithinExclusive } from "../../../model/exclusive.ts";
import type { JsonObject } from "../../../model/json.ts";
import { OWNER_TAG } from "../../../model/kind.ts";
import { unresolvedNote } from "../../shared/dialects.ts";
import { foreignMemberNotes } from "../../shared/foreign-members.ts";
import { type Tags, withOwnerTag } from "../../shared/tags.ts";
import { DERIVED } from "../compare/changes.ts";
import { objectIn, topOf } from "../compare/fields.ts";
import { merge } from "../compare/merge.ts";
import type { ResourceClient } from "../resource-client.ts";
import { attachedMembers } from "../types/attachments.ts";
import type { Request } from "./creation.ts";

export interface Configuration {
  /** The declared values, and the live ones for all that evenkeel does not manage. */
  readonly full: JsonObject;
  /** The same, without the undeclared values that are computed or zero. */
  sparse(): JsonObject;
  /** The paths of all that `forProvider` declares. */
  readonly declared: readonly string[];
  /** The managed paths whose reference has no value in this run. They stay managed, and are left as they are. */
  readonly unresolved: readonly string[];
  /** The paths of the managed values that are left out, so that the provider resets them. */
  readonly reset: readonly string[];
  readonly notes: readonly string[];
}

/** `isFinishing` is for a create whose reply was lost, which still needs what `initProvider` declares. */
export function configurationOf(
  { fields, rules, facts }: ResourceClient,
  request: Request,
  state: JsonObject,
  isFinishing: boolean,
): Configuration {
  const { spec, initial, ownerTag } = request;
  const { wholeValues } = rules;
  const pathsIn = (values: JsonObject): readonly string[] =>
    merge(fields, values, state, { wholeValues, owned: request.owned }).declared;
  const enforced = new Set(pathsIn(spec.arguments));
  const initialOnly = new Set(pathsIn(initial.arguments).filter((path) => !enforced.has(path)));
  const unresolvedFields = request.unresolved.map(({ field }) => topOf(field));
  const unresolved = new Set(
    request.owned.filter((path) => !enforced.has(path) && isWithinExclusive(unresolvedFields, path)),
  );
  // A field that has moved to `initProvider`, or whose reference has no value here, was not removed.
  const owned = request.owned.filter((path) => !initialOnly.has(path) && !unresolved.has(path));

  const paths = request.exclusive?.paths ?? [];
  const attached = attachedMembers(facts.name, paths, state, request.neighbours);
  const exclusive = { paths, spared: [`tags.${OWNER_TAG}`, ...initialOnly, ...attached.keys()] };
  const options = { wholeValues, owned, exclusive };

  const given = isFinishing ? initial.arguments : spec.arguments;
  const values = rules.ignoreDifferences?.(given, state) ?? given;
  const completed = (config: JsonObject): JsonObject => {
    const derived = DERIVED.filter((key) => values[key] === undefined).map((key) => [key, null]);
    const tags =
      facts.isTaggable && ownerTag !== undefined
        ? withOwnerTag({ ...objectIn(config.tags ?? state.tags) } as Tags, ownerTag)
        : config.tags;
    return { ...config, ...Object.fromEntries(derived), tags, ...(isFinishing && rules.finishCreate?.(state)) };
  };

  const { config, reset, foreign } = merge(fields, values, state, options);
  return {
    full: completed(config),
    sparse: () => completed(merge(fields, values, state, { ...options, isSparse: true }).config),
    declared: [...enforced],
    unresolved: [...unresolved],
    reset,
    notes: [
      ...request.unresolved.map(unresolvedNote),
      ...[...foreign].flatMap(([path, members]) => foreignMemberNotes(path, members)),
      ...[...attached].map(([path, address]) => `${path} is left for ${address}`),
    ],
  };
}
