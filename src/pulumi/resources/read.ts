import { plan } from "../../engine/plan.ts";
import { claimForIdentifier } from "../../kinds/cloudcontrol/identity.ts";
import { desiredStateOf } from "../../kinds/cloudcontrol/import/desired-state.ts";
import type { LiveResource } from "../../kinds/cloudcontrol/observe.ts";
import { isKeyed, labelsOf } from "../../kinds/cloudcontrol/schema/lists.ts";
import { isReservedKey, memberPath, pathsTo, propertyPath } from "../../kinds/cloudcontrol/schema/paths.ts";
import type { Shape } from "../../kinds/cloudcontrol/schema/shape.ts";
import type { TypeSchema } from "../../kinds/cloudcontrol/schema/type-schema.ts";
import { entriesOf, fieldOf, isList, isMap, isPolicy } from "../../kinds/cloudcontrol/schema/values.ts";
import { type Json, type JsonObject, sameJson } from "../../model/json.ts";
import { OWNER_TAG } from "../../model/kind.ts";
import { wasSeen } from "../../model/lifecycle.ts";
import { UserError } from "../../model/user-error.ts";
import type { Existing } from "../contract.ts";
import { fieldToPulumi, pulumiNameIn, toPulumi } from "../names/index.ts";
import type { PropertyMap } from "../values.ts";
import { declarationOf, type Subject } from "./declaration.ts";
import { Messages } from "./messages.ts";
import { checkpointOf, propertiesOf, secretLike } from "./outputs.ts";
import { ENGINE_STACK_ID } from "./owner-tag.ts";
import { type Prior, recordOf } from "./prior.ts";

interface Drift {
  readonly paths: ReadonlySet<string>;
  /** Those, and all that lead to them. */
  readonly leading: ReadonlySet<string>;
}

/** What a program could declare of a live value. */
function writable(shape: Shape, value: Json): Json {
  if (isList(value)) return value.map((member) => writable(shape.items, member));
  if (!isMap(value)) return value;
  const entries = entriesOf(value).filter(([name]) => !shape.property(name).is("readOnly"));
  return Object.fromEntries(entries.map(([name, inner]) => [name, writable(shape.property(name), inner)]));
}

/** The declared value with the live one wherever it has drifted. Nothing that is undeclared comes in beside it. */
function withDrift(shape: Shape, path: string, declared: Json, live: Json | undefined, drift: Drift): Json | undefined {
  // An edit of a create-only value is the only reason for a replacement.
  if (path !== "" && (!drift.leading.has(path) || shape.is("createOnly"))) return declared;
  const isInside = !drift.paths.has(path);
  if (isInside && isMap(declared) && !isPolicy(declared) && (live === undefined || isMap(live))) {
    const entries = entriesOf(declared).map(([name, inner]) => [
      name,
      withDrift(shape.property(name), propertyPath(path, name), inner, fieldOf(live, name), drift),
    ]);
    return Object.fromEntries(entries.filter(([, inner]) => inner !== undefined));
  }
  if (isInside && isList(declared) && isKeyed(shape, declared)) {
    const liveMembers = isList(live) ? live : [];
    const byLabel = new Map(liveMembers.map((member) => [labelsOf(shape, [member])?.[0], member]));
    const members = (labelsOf(shape, declared) ?? []).map((label, at) =>
      withDrift(shape.items, memberPath(path, label), declared[at] ?? null, byLabel.get(label), drift),
    );
    return members.filter((member) => member !== undefined);
  }
  return live === undefined ? undefined : writable(shape, live);
}

function refreshedInputs(
  schema: TypeSchema,
  { inputs, state }: Prior,
  live: JsonObject,
  paths: readonly string[],
): PropertyMap {
  const drift = { paths: new Set(paths), leading: new Set(paths.flatMap(pathsTo)) };
  const refreshed = withDrift(schema.root, "", state, live, drift) as JsonObject;
  const converted = toPulumi(schema, refreshed, inputs);
  const drifted = Object.keys(state).filter((name) => !sameJson(state[name], refreshed[name]));
  const keys = new Set(drifted.map((name) => pulumiNameIn(schema.root, name)));
  const entries = Object.entries(inputs).map(([key, value]) => {
    const now = converted[key];
    return [key, keys.has(key) ? (now !== undefined && now !== null ? secretLike(value, now) : undefined) : value];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function withoutReservedTags(schema: TypeSchema, live: JsonObject): JsonObject {
  const reserved = Object.keys(schema.tagsOf(live)).filter(isReservedKey);
  return reserved.reduce((state, key) => schema.withTag(state, key, null), live);
}

export async function importResource(subject: Subject, id: string): Promise<Existing | undefined> {
  const { session, schema } = subject;
  const found = await session.withClient(schema, (client) => client.read(id));
  if (!found) return undefined;
  const messages = new Messages(subject);
  if (found.problem) throw new UserError(messages.describe([found.problem]));
  const inputs = toPulumi(
    schema,
    desiredStateOf(schema, withoutReservedTags(schema, found.properties), () => {}),
  );
  const writeOnly = schema.writeOnlyPaths.map((path) => fieldToPulumi(schema, path));
  if (writeOnly.length > 0)
    await messages.log("info", `AWS does not return these properties, so they are not read: ${writeOnly.join(", ")}`);
  const location = await session.locate(schema.typeName);
  const privateOutput = {
    instance: session.runtime.random.id(),
    location,
    imported: true,
    ownerTag: schema.tagsOf(found.properties)[OWNER_TAG],
  };
  await session.pending.markImported(
    location,
    claimForIdentifier(schema.typeName, found.identifier),
    privateOutput.ownerTag,
  );
  return { id, inputs, outputs: checkpointOf(propertiesOf(schema, found.properties, inputs), inputs, privateOutput) };
}

/** Plans the old inputs as `evenkeel plan` would. Each change in that plan is drift. */
export async function refresh(subject: Subject, old: Existing, prior: Prior): Promise<Existing | undefined> {
  const { session, schema } = subject;
  const messages = new Messages(subject, prior.inputs);
  const may = { create: true, update: true, delete: false };
  const { resource } = declarationOf(subject, prior.inputs, { namespace: session.runtime.random.id(), may });
  const record = await recordOf(subject, prior, resource);
  const reader = { stackId: ENGINE_STACK_ID, list: async () => [{ record, revision: "" }], close: async () => {} };
  const seen: { live?: LiveResource; isDeleting?: boolean } = {};
  const { resources } = await plan(session.runtime, reader, {
    resources: [resource],
    stateFlags: null,
    onFound: (_address, { live, readiness }) => Object.assign(seen, { live, isDeleting: readiness === "Deleting" }),
  });
  const [planned] = resources;
  if (!planned) throw new UserError("The read was cancelled.");
  const { action, changes, problems, waitingFor, awaitsAdoption } = planned;
  const unchanged = { ...old, inputs: prior.inputs };
  if (awaitsAdoption) {
    await messages.log(
      "warning",
      `What has the id ${prior.id} now is not the resource that this stack had, so that counts as deleted.`,
    );
    return undefined;
  }
  const { found, unreadable } = seen.live ?? {};
  if (!found) {
    // A create or an update that an earlier run left unfinished is for the next Update to follow.
    if (waitingFor !== undefined) return unchanged;
    // Inputs that no create would accept block the plan of one, though the read has worked.
    const isGone =
      action === "create" ||
      (wasSeen(record.external?.lifecycle) && !(await session.withClient(schema, (client) => client.read(prior.id))));
    if (isGone) return undefined;
    throw new UserError(messages.describe(problems));
  }
  if (unreadable || found.problem || seen.isDeleting) return unchanged;
  const live = withoutReservedTags(schema, found.properties);
  const inputs = refreshedInputs(
    schema,
    prior,
    live,
    changes.map(({ path }) => path),
  );
  const privateOutput = prior.privateOutput && { ...prior.privateOutput, imported: prior.isAsImported || undefined };
  return {
    id: prior.id,
    inputs,
    outputs: checkpointOf(propertiesOf(schema, found.properties, inputs), inputs, privateOutput),
  };
}
