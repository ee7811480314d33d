import { isWithinExclusive, sparing } from "../../../model/exclusive.ts";
import { canonicalJson, type JsonObject } from "../../../model/json.ts";
import { OWNER_TAG } from "../../../model/kind.ts";
import type { Change, Plan } from "../../../model/step.ts";
import { isKnown } from "../../../model/values.ts";
import type { Diagnostic, Instance, Result } from "../../../tfplugin/client.ts";
import { proposedState } from "../../../tfplugin/proposed-state.ts";
import { unresolvedNote } from "../../shared/dialects.ts";
import { foreignMemberNotes } from "../../shared/foreign-members.ts";
import { type Tags, withOwnerTag } from "../../shared/tags.ts";
import { changesBetween, DERIVED } from "../compare/changes.ts";
import { isSame } from "../compare/equality.ts";
import { objectIn } from "../compare/fields.ts";
import { type Merged, merge } from "../compare/merge.ts";
import { type ResourceClient, textOf } from "../resource-client.ts";
import { secretsIn } from "../secrets.ts";
import { stepOf, type Write } from "../write.ts";
import type { Request } from "./creation.ts";
import { withPlannedDefaults } from "./defaults.ts";
import { problemsOf } from "./problems.ts";

interface Attempt extends Result {
  readonly config: JsonObject;
  readonly changes: readonly Change[];
}

const CONFLICT = /conflict|only one of|cannot be specified/i;

/** The field of `forProvider` that a path is in. */
const topOf = (path: string): string => path.replace(/[.[].*/, "");

/** `isFinishing` is for a create whose reply was lost, which still needs what `initProvider` declares. */
function mergeFor(
  client: ResourceClient,
  request: Request,
  { state }: Instance,
  isFinishing: boolean,
  isSparse: boolean,
): Merged {
  const { fields, rules, facts } = client;
  const { spec, initial, unresolved, ownerTag } = request;
  const given = isFinishing ? initial.arguments : spec.arguments;
  const declared = rules.ignoreDifferences?.(given, state) ?? given;
  const options = { wholeValues: rules.wholeValues, isSparse };
  // A field that has moved to `initProvider`, or whose reference has no value here, was not removed.
  const declaredIn = (values: JsonObject): readonly string[] =>
    merge(fields, values, state, { ...options, owned: request.owned }).declared;
  const enforced = new Set(declaredIn(spec.arguments));
  const initialOnly = new Set(declaredIn(initial.arguments).filter((path) => !enforced.has(path)));
  const unresolvedFields = unresolved.map(({ field }) => topOf(field));
  const owned = request.owned.filter(
    (path) => !initialOnly.has(path) && (enforced.has(path) || !isWithinExclusive(unresolvedFields, path)),
  );
  const exclusive = sparing(request.exclusive ?? { paths: [] }, [`tags.${OWNER_TAG}`]);

  const merged = merge(fields, declared, state, { ...options, owned, exclusive });
  const tags =
    facts.isTaggable && ownerTag !== undefined
      ? withOwnerTag({ ...objectIn(merged.config.tags ?? state.tags) } as Tags, ownerTag)
      : merged.config.tags;
  const derived = Object.fromEntries(DERIVED.filter((key) => declared[key] === undefined).map((key) => [key, null]));
  const config = { ...merged.config, ...derived, tags, ...(isFinishing && rules.finishCreate?.(state)) };
  return { ...merged, config, declared: [...enforced] };
}

async function attempt(client: ResourceClient, prior: Instance, config: JsonObject): Promise<Attempt> {
  const { schema, fields, names } = client;
  const result = await client.plan(prior, config);
  const proposed = proposedState(schema.type, prior.state, config);
  // Where the provider does not know a value yet, the configuration says where it is to come from, or that it stays.
  const planned = Object.entries(result.instance?.state ?? prior.state).map(([key, value]) => [
    key,
    isKnown(value) ? value : proposed[key],
  ]);
  return { ...result, config, changes: changesBetween(fields, names, prior.state, Object.fromEntries(planned)) };
}

/** The undeclared arguments that cannot stand beside a changed one, such as another kind of target in a route. */
function conflictsIn(errors: readonly Diagnostic[], changed: readonly string[], declared: JsonObject): JsonObject {
  const groups = errors
    .map(textOf)
    .filter((text) => CONFLICT.test(text))
    .map((text): string[] => text.match(/\w+/g) ?? []);
  const words = groups.filter((group) => changed.some((key) => group.includes(key))).flat();
  return Object.fromEntries(words.filter((key) => declared[key] === undefined).map((key) => [key, null]));
}

/** Asks the provider for a plan that changes as little as it can besides `wanted`. */
async function planChanges(
  client: ResourceClient,
  request: Request,
  prior: Instance,
  configs: { sparse: JsonObject; full: JsonObject },
  wanted: readonly Change[],
  touched: readonly string[],
): Promise<Attempt> {
  let errors = await client.validate(configs.sparse);
  const cleared = conflictsIn(errors, touched, request.initial.arguments);
  const [sparse, full] = [
    { ...configs.sparse, ...cleared },
    { ...configs.full, ...cleared },
  ];
  if (Object.keys(cleared).length > 0) errors = await client.validate(sparse);
  // The live values need not be valid as a configuration.
  errors = errors.filter(({ path: [key] }) => touched.includes(String(key)));
  if (errors.length > 0) return { errors, requiresReplace: [], config: sparse, changes: wanted };

  const expected = new Map(wanted.map(({ path, to }) => [path, to]));
  const costOf = ({ errors: failed, changes }: Attempt): number =>
    failed.length > 0
      ? Number.POSITIVE_INFINITY
      : changes.filter(({ path, from, to }) => from !== null && !(expected.has(path) && isSame(expected.get(path), to)))
          .length;
  const first = await attempt(client, prior, sparse);
  if (costOf(first) === 0) return first;
  const second = await attempt(client, prior, full);
  return second.errors.length === 0 && costOf(second) <= costOf(first) ? second : first;
}

export async function planUpdate(
  client: ResourceClient,
  request: Request,
  prior: Instance,
  isFinishing: boolean,
): Promise<Plan<Write>> {
  const { schema, fields, names } = client;
  const { config: full, declared, reset, foreign } = mergeFor(client, request, prior, isFinishing, false);
  const notes = [
    ...request.unresolved.map(unresolvedNote),
    ...[...foreign].flatMap(([path, members]) => foreignMemberNotes(path, members)),
  ];
  const unresolvedFields = request.unresolved.map(({ field }) => topOf(field));
  const settled = {
    steps: [],
    owned: [...new Set([...declared, ...request.owned.filter((path) => isWithinExclusive(unresolvedFields, path))])],
    notes,
  };
  // Most passes end here, with no call to the provider.
  const wanted = changesBetween(fields, names, prior.state, proposedState(schema.type, prior.state, full));
  if (wanted.length === 0 && reset.length === 0) return settled;

  const tops = new Set([...wanted.map(({ path }) => path), ...reset].map(topOf));
  const touched = fields.filter(({ name }) => tops.has(name)).map(({ key }) => key);
  const { config: sparse } = mergeFor(client, request, prior, isFinishing, true);
  const {
    instance: planned,
    errors,
    requiresReplace,
    config,
    changes: all,
  } = await planChanges(client, request, prior, { sparse, full }, wanted, touched);
  if (errors.length > 0)
    return { steps: [], problems: problemsOf(names, request.source, errors), unplanned: wanted, notes };

  // The provider also fills in defaults that AWS has never seen, which is no reason to write.
  const changes = all.filter(({ path, from }) => tops.has(topOf(path)) || from !== null);
  if (!changes.some(({ path }) => tops.has(topOf(path)))) {
    const kept =
      reset.length > 0 ? [`these are no longer managed, and have no default to go back to: ${reset.join(", ")}`] : [];
    return { ...settled, notes: [...notes, ...kept] };
  }

  const replaced = new Set(requiresReplace.map(([key]) => fields.find((field) => field.key === key)?.name));
  const replace = all.filter(({ path }) => replaced.has(topOf(path)));
  if (replace.length > 0) {
    const secrets = secretsIn(fields, request.initial.arguments);
    return { steps: [], replace, replaceHashes: secrets.length > 0 ? request.digests?.of(secrets) : undefined, notes };
  }
  const summary = `set ${[...new Set(changes.map(({ path }) => topOf(path)))].join(", ")}`;
  const isChanging = (key: string): boolean => canonicalJson(planned?.state[key]) !== canonicalJson(prior.state[key]);
  const changed = new Set(changes.map(({ path }) => topOf(path)));
  const from = withPlannedDefaults(fields, prior, planned, ({ name }) => changed.has(name) || tops.has(name));
  return {
    steps: [
      stepOf(
        { type: "update", prior: from, planned, config },
        { summary, changes, claims: declared, completesCreation: isFinishing },
      ),
    ],
    owned: [...new Set([...request.owned, ...declared.filter((path) => !changed.has(topOf(path)))])],
    changing: fields
      .filter(({ key, isOutput }) => isOutput && key !== "id" && key !== "arn" && isChanging(key))
      .map(({ name }) => name),
    notes,
  };
}
