import { CloudControl, type ProgressEvent } from "@aws-sdk/client-cloudcontrol";
import type { Service } from "../../aws/aws.ts";
import { type AwsError, stableMessage, type Verdict } from "../../aws/errors.ts";
import { notVisibleYet, ROLE_NOT_ASSUMED, verdictOfMessage } from "../../aws/transient-messages.ts";
import type { Api } from "../../model/api.ts";
import type { FailureDetails } from "../../model/failure.ts";
import { terms, undoOrMakeAnew } from "../../model/wording.ts";
import type { ResourceSpec } from "./spec.ts";
import type { Operation } from "./types/overrides.ts";
import { overridesOf } from "./types/registry.ts";

export const ACTIONS: Readonly<Record<Operation, string>> = {
  create: "CreateResource",
  read: "GetResource",
  update: "UpdateResource",
  delete: "DeleteResource",
};

/** By handler error code (C6). Any other code, a new one included, needs a person. */
const VERDICTS: Readonly<Record<string, Verdict>> = {
  Throttling: { class: "throttled" },
  ResourceConflict: { class: "busy" },
  ConcurrentOperation: { class: "busy" },
  ConcurrentModification: { class: "busy" },
  ServiceInternalError: { class: "transient" },
  NetworkFailure: { class: "transient" },
  ServiceTimeout: { class: "transient" },
  AccessDenied: {
    class: "permanent",
    remedy: "Allow the action that the message names, for these credentials or roleArn.",
  },
  UnauthorizedTaggingOperation: {
    class: "permanent",
    get remedy(): string {
      return `Allow tagging, or ${terms().goWithoutOwnerTag}.`;
    },
  },
  NotUpdatable: {
    class: "permanent",
    get remedy(): string {
      return undoOrMakeAnew();
    },
    isFinal: true,
  },
  // These are not refusals: the handler's work may be going on, or someone has stopped it.
  NotStabilized: { class: "permanent", isFinal: true },
  Cancelled: { class: "permanent", isFinal: true },
  AlreadyExists: { class: "permanent", isFinal: true },
};

/** The message is consulted only when the code alone would make the failure permanent. */
function verdictOfHandler({ action, code, message }: AwsError): Verdict | undefined {
  const byCode = VERDICTS[code];
  if (byCode && (byCode.class !== "permanent" || byCode.isFinal)) return byCode;
  const isCallerDenied = byCode !== undefined && /User: \S+ is not authorized/.test(message);
  const isGone = action === ACTIONS.delete && code === "NotFound";
  return isCallerDenied || isGone ? byCode : (verdictOfMessage(message) ?? byCode);
}

function classify({ action, code, message }: AwsError): Verdict | undefined {
  // An update reads the resource first, and that read can lag as any other (C8).
  if (action === ACTIONS.update && code === "ResourceNotFoundException") return { class: "busy" };
  if (ROLE_NOT_ASSUMED.test(message) && !message.includes("Model validation failed"))
    return notVisibleYet("If it goes on, check that roleArn exists and trusts resources.cloudformation.amazonaws.com.");
  const isOwnRefusal = code === "AccessDeniedException" && !message.includes("Handler returned");
  return isOwnRefusal ? undefined : VERDICTS[code.replace(/Exception$/, "")];
}

export const CLOUD_CONTROL: Service<CloudControl> = {
  name: "cloudcontrol",
  iamPrefix: "cloudformation",
  hostPrefix: "cloudcontrolapi",
  createClient: (config) => new CloudControl(config),
  classify,
};

/** The limits that count are those of the service behind the type (C17). */
export function apiFor({ typeName, region }: ResourceSpec, operation: Operation): Api {
  const action = ACTIONS[operation];
  const behind = overridesOf(typeName).api?.(operation, region);
  const [, service = typeName] = typeName.toLowerCase().split("::");
  return { ...(behind ?? { service, action, region }), via: { service: CLOUD_CONTROL.name, action } };
}

/** A handler's failure, which arrives inside a reply that succeeded (C1). */
export function failureIn(event: ProgressEvent, typeName: string, operation: Operation, now: number): FailureDetails {
  const code = event.ErrorCode ?? (event.OperationStatus === "CANCEL_COMPLETE" ? "Cancelled" : "Failed");
  const message = stableMessage(event.StatusMessage ?? "no reason was given");
  const action = ACTIONS[operation];
  const error = { action, code, message };
  const verdict = overridesOf(typeName).classify?.(error, now) ?? verdictOfHandler(error);
  return {
    class: "permanent",
    ...verdict,
    code,
    message: `${action}: ${code}: ${message}`,
    requestId: event.RequestToken,
  };
}

/** The request that a conflict names (C3, C10). */
export function requestTokenIn(message: string): string | undefined {
  return /RequestToken:? '?([-\w+/=]+)/.exec(message)?.[1];
}
