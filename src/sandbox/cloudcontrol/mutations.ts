import { AwsError } from "../errors.ts";
import { uuidFrom } from "../names.ts";
import { propagatingArnIn } from "../propagation.ts";
import { after, type Context, type Operation } from "../service.ts";
import { parse, type Shape } from "../shape.ts";
import { generatedName } from "./handlers/handler.ts";
import { identifierOf, parseIdentifier } from "./identifiers.ts";
import { DELAYS, LIFETIMES } from "./limits.ts";
import { parsePatch, patched } from "./patch.ts";
import { progressEvent } from "./progress.ts";
import { readResource } from "./reads.ts";
import { createInput, deleteInput, parseModel, updateInput } from "./requests.ts";
import { without } from "./schemas/pointers.ts";
import { validateModel } from "./schemas/validation.ts";
import type { CloudControl, CloudOperation, CloudRequest, Model, ScriptedFailure } from "./state.ts";
import { cloudControlOf, enqueue, ensureCloudControl, findRequest, isOpen, isRemembered } from "./store.ts";
import { requireType } from "./types.ts";

/** What a call asks of a handler, once it has passed every immediate check. */
interface HandlerRequest {
  identifier: string | undefined;
  previous?: Model;
  desired?: Model;
  resourceModel?: string;
}

/** C3, C4: the request that the token started, whatever became of it or of its resource. */
function replayed(context: Context, clientToken: string, fingerprint: string): CloudRequest | undefined {
  const original = findRequest(
    context,
    (request) => request.clientToken === clientToken && context.now < request.requestedAt + LIFETIMES.clientToken,
  );
  if (!original || original.fingerprint === fingerprint) return original;
  throw new AwsError(
    "ClientTokenConflictException",
    `ClientToken ${clientToken} is already associated with an existing operation with RequestToken ${original.token}`,
  );
}

/** C10. */
function checkNotBusy(context: Context, typeName: string, identifier: string): void {
  const blocking = findRequest(
    context,
    (request) => isOpen(request) && request.identifier === identifier && request.typeName === typeName,
  );
  if (!blocking) return;
  throw new AwsError(
    "ConcurrentOperationException",
    `Concurrent operation found for resource ${identifier} of type ${typeName} with RequestToken ${blocking.token}`,
  );
}

function takeScriptedFailure({ scriptedFailures }: CloudControl, request: CloudRequest): ScriptedFailure | undefined {
  const position = scriptedFailures.findIndex(
    ({ typeName = request.typeName, operation = request.operation }) =>
      typeName === request.typeName && operation === request.operation,
  );
  return position < 0 ? undefined : scriptedFailures.splice(position, 1)[0];
}

/** Each service words this in its own way, and its handler passes that on as InvalidRequest. */
const ROLE_REFUSALS: Readonly<Record<string, string>> = {
  Lambda: "The role defined for the function cannot be assumed by Lambda.",
  S3: "Invalid principal in policy",
  SQS: "Invalid value for the parameter Policy.",
  SNS: "Invalid parameter: Policy Error: PrincipalNotFound",
  KMS: "Policy contains a statement with one or more invalid principals.",
  EC2: "Invalid IAM Instance Profile ARN",
  Glue: "Service is unable to assume provided role. Please verify role's TrustPolicy",
};

/** A service with no recorded wording gives one that says nothing of the cause. */
function propagationFailure(context: Context, { typeName }: CloudRequest, desired: Model): ScriptedFailure | undefined {
  const arn = propagatingArnIn(context, desired);
  if (arn === undefined) return undefined;
  const message = ROLE_REFUSALS[typeName.split("::")[1] ?? ""] ?? `Invalid request provided: ${arn}`;
  return { errorCode: "InvalidRequest", message };
}

function start(context: Context, request: CloudRequest, previous: Model, desired: Model): void {
  const { now, world } = context;
  const state = ensureCloudControl(world);
  state.requestsIssued++;
  while (state.requests[0] && !isRemembered(state.requests[0], now)) state.requests.shift();
  state.requests.push(request);
  const tooEarly = propagationFailure(context, request, desired);
  // C7: Lambda's handler names the function before it tries to make it.
  if (tooEarly && request.typeName === "AWS::Lambda::Function") request.identifier ??= generatedName(request.token);
  const failure = takeScriptedFailure(state, request) ?? tooEarly;
  const at = after(context, DELAYS.step);
  enqueue(state, { token: request.token, at, step: 0, waitingSince: now, previous, desired, notes: {}, failure });
}

function mutation<Input extends { TypeName: string; ClientToken?: string }>(
  operation: CloudOperation,
  shape: Shape<Input>,
  admit: (input: Input, context: Context) => HandlerRequest,
): Operation {
  const run = (body: unknown, context: Context): object => {
    const input = parse(shape, body);
    const { TypeName: typeName, ClientToken: clientToken } = input;
    const { account, region, now, world } = context;
    const fingerprint = uuidFrom(JSON.stringify([operation, input]));
    const original = clientToken === undefined ? undefined : replayed(context, clientToken, fingerprint);
    if (original) return { ProgressEvent: progressEvent(original, context) };
    const { previous = {}, desired = {}, ...known } = admit(input, context);
    const request: CloudRequest = {
      account,
      region,
      typeName,
      token: uuidFrom(`request/${account}/${region}/${now}/${cloudControlOf(world).requestsIssued}`),
      operation,
      status: "IN_PROGRESS",
      requestedAt: now,
      changedAt: now,
      fingerprint,
      clientToken,
      ...known,
    };
    context.onSuccess(() => start(context, request, previous, desired));
    return { ProgressEvent: progressEvent(request, context) };
  };
  return { write: true, run };
}

/** C7: the first event has an identifier only if the client chose all of it. */
export const createResource = mutation("CREATE", createInput, ({ TypeName, DesiredState }, context) => {
  const schema = requireType(context, TypeName, "create");
  const desired = without(parseModel(DesiredState, "DesiredState"), schema.readOnlyProperties);
  validateModel(schema, desired);
  const identifier = identifierOf(schema, desired);
  if (identifier !== undefined) checkNotBusy(context, TypeName, identifier);
  return { identifier, desired };
});

/** C11: the patch is judged against a fresh read, so a resource that cannot be read is refused at once. */
export const updateResource = mutation("UPDATE", updateInput, ({ TypeName, Identifier, PatchDocument }, context) => {
  const schema = requireType(context, TypeName, "update");
  const identifier = parseIdentifier(schema, Identifier);
  const patch = parsePatch(PatchDocument);
  checkNotBusy(context, TypeName, identifier);
  const previous = readResource(context, schema, identifier);
  const desired = patched(schema, previous, patch);
  return { identifier, previous, desired, resourceModel: JSON.stringify(without(desired, schema.writeOnlyProperties)) };
});

/** C8: only the handler finds out whether there is anything to delete. */
export const deleteResource = mutation("DELETE", deleteInput, ({ TypeName, Identifier }, context) => {
  const identifier = parseIdentifier(requireType(context, TypeName, "delete"), Identifier);
  checkNotBusy(context, TypeName, identifier);
  return { identifier };
});
