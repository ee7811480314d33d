import { SECOND } from "../../model/clock.ts";
import { AwsError, validationError } from "../errors.ts";
import type { Moment } from "../region-view.ts";
import { after, type Context } from "../service.ts";
import { parse } from "../shape.ts";
import { DELAYS } from "./limits.ts";
import { page } from "./paging.ts";
import { listRequestsInput, requestInput } from "./requests.ts";
import type { CloudRequest } from "./state.ts";
import { findRequest, isOpen, requestsAt } from "./store.ts";

/** C1. */
export function progressEvent(request: CloudRequest, moment: Moment): object {
  return {
    TypeName: request.typeName,
    Identifier: request.identifier,
    RequestToken: request.token,
    Operation: request.operation,
    OperationStatus: request.status,
    EventTime: request.changedAt / SECOND,
    ResourceModel: request.resourceModel,
    ErrorCode: request.errorCode,
    StatusMessage: request.message,
    RetryAfter: isOpen(request) ? after(moment, DELAYS.retryAfter) / SECOND : undefined,
  };
}

/** C5. */
function requireRequest(input: unknown, context: Context): CloudRequest {
  const { RequestToken } = parse(requestInput, input);
  const request = findRequest(context, ({ token }) => token === RequestToken);
  if (request) return request;
  throw new AwsError("RequestTokenNotFoundException", `Request with token ${RequestToken} was not found`);
}

export function getResourceRequestStatus(input: unknown, context: Context): object {
  return { ProgressEvent: progressEvent(requireRequest(input, context), context) };
}

export function listResourceRequests(input: unknown, context: Context): object {
  const { ResourceRequestStatusFilter: filter = {}, ...paging } = parse(listRequestsInput, input);
  const { Operations = [], OperationStatuses = [] } = filter;
  const wanted = requestsAt(context)
    .filter(({ operation }) => Operations.length === 0 || Operations.includes(operation))
    .filter(({ status }) => OperationStatuses.length === 0 || OperationStatuses.includes(status));
  const { items, NextToken } = page(
    wanted,
    ({ requestedAt, token }) => new Date(requestedAt).toISOString() + token,
    paging,
  );
  return { ResourceRequestStatusSummaries: items.map((request) => progressEvent(request, context)), NextToken };
}

/** The handler stops before its next step. What it has done stays done. */
export function cancelResourceRequest(input: unknown, context: Context): object {
  const request = requireRequest(input, context);
  if (request.status.startsWith("CANCEL")) return { ProgressEvent: progressEvent(request, context) };
  if (!isOpen(request)) throw validationError(`Request ${request.token} is already in status ${request.status}`);
  const cancelling: CloudRequest = { ...request, status: "CANCEL_IN_PROGRESS", changedAt: context.now };
  context.onSuccess(() => Object.assign(request, cancelling));
  return { ProgressEvent: progressEvent(cancelling, context) };
}
