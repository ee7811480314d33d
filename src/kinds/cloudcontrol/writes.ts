import type { CloudControl, ProgressEvent } from "@aws-sdk/client-cloudcontrol";
import { SECOND } from "../../model/clock.ts";
import { Failure } from "../../model/failure.ts";
import { digestOf, type JsonObject, sameJson } from "../../model/json.ts";
import type { Step } from "../../model/step.ts";
import type { PatchOperation } from "./compare/patch.ts";
import { recordWhileSending } from "./compare/write-only-record.ts";
import { refusalIn, withPromptRetry } from "./owner-tag.ts";
import { withUnpatchableRemedy } from "./planning/unpatchable.ts";
import { type OnSuccess, type PrivateState, privateStateOf } from "./private-state.ts";
import { nextPoll } from "./requests/follow-request.ts";
import type { TypeSchema } from "./schema/type-schema.ts";
import { scrubbed } from "./secrets.ts";
import { ACTIONS, apiFor, CLOUD_CONTROL, requestTokenIn } from "./service.ts";
import { type ResourceSpec, wholeStateOf } from "./spec.ts";
import type { Write } from "./types/overrides.ts";

type Mutation = "create" | "update" | "delete";
type Submit = (
  client: CloudControl,
  common: { TypeName: string; ClientToken: string },
) => Promise<{ ProgressEvent?: ProgressEvent }>;
type MutationStep = Pick<Step<Write>, "effect" | "call" | "request" | "showsWithin" | "asynchronous" | "privateState">;

/** The time for a request whose reply was lost to show. One that is answered is followed to its end. */
const ARRIVES_WITHIN = 5 * SECOND;

export interface TypedSpec {
  readonly spec: ResourceSpec;
  readonly schema: TypeSchema;
}

/** Cloud Control has refused this state for the token. If it was the only other one sent, it accepted the first. */
function withoutRefusedState(
  { digests }: TypeSchema,
  privateState: PrivateState,
  refused: PrivateState | undefined,
): PrivateState {
  const resentAs = privateState.resentAs?.filter((digest) => !digests.matches(digest, refused?.sent));
  return resentAs?.length === 0
    ? { ...privateState, resentWithChanges: undefined, resentAs: undefined }
    : { ...privateState, resentAs };
}

function mutation(
  { spec, schema }: TypedSpec,
  operation: Mutation,
  submit: Submit,
  onSuccess: OnSuccess = {},
  creating?: PrivateState,
): MutationStep {
  const call = ACTIONS[operation];
  const send: Write["send"] = async (aws, context) => {
    const at = aws.clock.now();
    const privateState: PrivateState = { ...privateStateOf(context.privateState), unanswered: undefined };
    // An update or a deletion is planned afresh after a lost reply, so its token is never needed again.
    const ClientToken = creating?.unanswered?.token ?? digestOf([context.intentId, operation, at]);
    const common = { TypeName: spec.typeName, TypeVersionId: spec.typeVersionId, RoleArn: spec.roleArn, ClientToken };
    try {
      const { ProgressEvent: event } = await aws
        .channel(CLOUD_CONTROL, spec.region)
        .write(call, (client) => submit(client, common));
      if (!event?.RequestToken)
        throw new Failure({ class: "transient", message: `${call} gave no request token`, outcomeUnknown: true });
      const clockOffset =
        operation === "update" && event.EventTime ? aws.clock.now() - event.EventTime.getTime() : undefined;
      return {
        externalName: operation === "create" && event.OperationStatus !== "FAILED" ? event.Identifier : undefined,
        privateState: {
          ...privateState,
          ...creating,
          unanswered: undefined,
          // Cloud Control has accepted this state, whatever was sent before.
          ...(creating && { resentWithChanges: undefined, resentAs: undefined }),
          request: { ...onSuccess, token: event.RequestToken, operation, at, clockOffset },
        },
        lookAgainAt: nextPoll(event, at, aws.clock.now()),
      };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const { code, message } = error.details;
      const named = requestTokenIn(message);
      // The manifest has changed since the first try, which did arrive (C3).
      if (named && code === "ClientTokenConflictException")
        return {
          privateState: {
            ...withoutRefusedState(schema, privateState, creating),
            request: { token: named, operation, at, isEarlierTry: true },
          },
        };
      if (named && operation !== "create")
        await context.checkpoint({
          privateState: { ...privateState, request: { token: named, operation: "other", at } },
        });
      const stable = named ? message.replace(/,? ?(with )?RequestToken.*/, "") : message;
      const failure = scrubbed({ ...error.details, message: stable }, schema, wholeStateOf(spec));
      // An earlier try of another state may have arrived, so its token must stay.
      const mayBeNewRefusal = creating
        ? creating.marked && !privateState.resentWithChanges
        : operation === "update" && !privateState.tagRefusal;
      const addsTag = (creating ?? onSuccess).marked === true;
      const tagRefusal = mayBeNewRefusal && !failure.outcomeUnknown && refusalIn(failure, addsTag, spec, schema);
      if (!tagRefusal) throw new Failure(operation === "update" ? withUnpatchableRemedy(failure, schema) : failure);
      await context.checkpoint({ privateState: { ...(!creating && privateState), tagRefusal } });
      throw new Failure(withPromptRetry(failure));
    }
  };
  const request = { api: apiFor(spec, operation), send };
  return { effect: operation, call, request, showsWithin: ARRIVES_WITHIN, asynchronous: true };
}

/** The token is stored with the intent, before the call leaves. The private state of an earlier try is kept until the reply. */
export function creation(
  subject: TypedSpec,
  state: JsonObject,
  privateState: PrivateState,
  earlier?: PrivateState,
): MutationStep {
  const submit: Submit = (client, common) => client.createResource({ ...common, DesiredState: JSON.stringify(state) });
  const edited = Object.keys(earlier?.sent ?? {}).filter(
    (name) => !sameJson(earlier?.sent?.[name], privateState.sent?.[name]),
  );
  const names = [...new Set([...(earlier?.resentWithChanges ?? []), ...edited])];
  const resentAs = [
    ...new Set([
      ...(earlier?.resentAs ?? []),
      ...(edited.length > 0 ? [subject.schema.digests.of(privateState.sent)] : []),
    ]),
  ];
  const stored = earlier
    ? { ...recordWhileSending(earlier, privateState), ...(names.length > 0 && { resentWithChanges: names, resentAs }) }
    : privateState;
  return { ...mutation(subject, "create", submit, {}, privateState), privateState: stored };
}

export function update(
  subject: TypedSpec,
  Identifier: string,
  patch: readonly PatchOperation[],
  onSuccess: OnSuccess,
): MutationStep {
  const submit: Submit = (client, common) =>
    client.updateResource({ ...common, Identifier, PatchDocument: JSON.stringify(patch) });
  return mutation(subject, "update", submit, onSuccess);
}

export function deletion(subject: TypedSpec, Identifier: string): MutationStep {
  return mutation(subject, "delete", (client, common) => client.deleteResource({ ...common, Identifier }));
}
