import { formatPath } from "../../../manifests/diagnostic.ts";
import { digestOf } from "../../../model/json.ts";
import { OWNER_TAG, type PlanRequest } from "../../../model/kind.ts";
import type { Change, Plan, Problem } from "../../../model/step.ts";
import { knownLater } from "../../../model/values.ts";
import { additionsOf, fieldsFrom } from "../../shared/comparison.ts";
import { unresolvedProblem } from "../../shared/dialects.ts";
import { declaredPaths } from "../compare/owned-paths.ts";
import { recordOfCreate } from "../compare/write-only-record.ts";
import type { LiveResource } from "../observe.ts";
import { expectedRefusal, refusedStateDigest, type TagRefusal, untaggedNotes } from "../owner-tag.ts";
import type { TypeSchema } from "../schema/type-schema.ts";
import type { Violation } from "../schema/violations.ts";
import { type ResourceSpec, wholeStateOf } from "../spec.ts";
import type { Write } from "../types/overrides.ts";
import { creation } from "../writes.ts";
import { exclusivePathProblems } from "./exclusive-paths.ts";

export { isTaggable } from "../owner-tag.ts";

export type Request = PlanRequest<ResourceSpec, LiveResource>;

export const UNFINISHED: Change = { path: "desiredState", from: null, to: knownLater() };
const MOST_VIOLATIONS = 10;

export function problemsOf({ source, digests }: Request, violations: readonly Violation[]): Problem[] {
  // The nearest valid value would hint at a sensitive one.
  const isHint = ({ path, message }: Pick<Violation, "path" | "message">): boolean =>
    message.startsWith("must be one of") && digests?.isSensitive(formatPath(path)) === true;
  return violations.slice(0, MOST_VIOLATIONS).map(({ path, message, remedy }) => ({
    cause: `${source()}: ${formatPath(["desiredState", ...path])} ${message}`,
    remedy: isHint({ path, message }) ? "Use one of those." : remedy,
  }));
}

function namingProblems(spec: ResourceSpec, schema: TypeSchema): Problem[] {
  const named = schema.identifierOf(wholeStateOf(spec), { withPlaceholders: true });
  if (spec.identifier === undefined || spec.identifier === named || spec.unfinished) return [];
  const remedy = schema.identifierIsGenerated
    ? "Check the identifier and the region, or remove crossplane.io/external-name to have a new one made."
    : "Give the same name in desiredState, or remove crossplane.io/external-name.";
  return [{ cause: `its external name is ${spec.identifier}, and a new one would have another identifier`, remedy }];
}

/** AWS's refusal holds for the state that it refused, since an edit may have removed the cause. */
function tagRefusalFor({ spec, ownerTag, creationContext }: Request, schema: TypeSchema): TagRefusal | undefined {
  const { resume, tagRefusal } = creationContext ?? {};
  if (resume?.tagRefusal) return resume.tagRefusal;
  if (tagRefusal && tagRefusal.state === refusedStateDigest(spec, schema)) return tagRefusal;
  return ownerTag === undefined ? expectedRefusal(spec, schema) : undefined;
}

export function planCreation(request: Request, schema: TypeSchema): Plan<Write> {
  const { spec, intentId: salt = "", now, creationContext, unresolved, owned } = request;
  const problems = [
    ...unresolved.map(unresolvedProblem),
    ...namingProblems(spec, schema),
    ...exclusivePathProblems(request, schema),
    ...problemsOf(request, spec.unfinished ? [] : schema.validate(wholeStateOf(spec), { complete: true })),
  ];
  if (problems.length > 0) return { steps: [], problems };

  const state = schema.coerce(wholeStateOf(spec));
  const sent = schema.redact(state);
  const resumed = creationContext?.resume;
  const unanswered = resumed?.unanswered ?? { token: `${salt}-${digestOf(now)}`, at: now };
  const tagRefusal = tagRefusalFor(request, schema);
  const ownerTag = tagRefusal ? undefined : request.ownerTag;
  const privateState = {
    unanswered,
    sent,
    tagRefusal,
    ...recordOfCreate(schema, state, salt),
    marked: ownerTag !== undefined,
  };
  const step = {
    ...creation(
      { spec, schema },
      ownerTag === undefined ? state : schema.withTag(state, OWNER_TAG, ownerTag),
      privateState,
      resumed,
    ),
    id: "create",
    summary: `${resumed ? "go on creating" : "create"} the ${spec.typeName}`,
    changes: spec.unfinished ? [UNFINISHED] : additionsOf(fieldsFrom(Object.entries(sent))),
    provisional: spec.unfinished,
    // The first send may prove to have worked, with fields that the manifest has since dropped.
    claims: [...declaredPaths(schema, spec.state), ...(resumed ? owned : [])],
  };
  return { steps: [step], notes: untaggedNotes(tagRefusal) };
}
