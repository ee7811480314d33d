// Reads the errors of any AWS service, which come to the proxy as bytes.

import type { AwsError, Verdict } from "../../../aws/errors.ts";
import { type HttpReply, type HttpRequest, InvalidReply } from "../../../aws/replies.ts";
import { MINUTE } from "../../../model/clock.ts";
import { mappingIn } from "../../../model/json.ts";
import { documentIn } from "../../../model/json-text.ts";
import type { AwsCall } from "./request.ts";

const THROTTLED =
  /^(PriorRequestNotComplete|EC2ThrottledException|Throttled|RequestThrottledException|BandwidthLimitExceeded)$/;
/** Something else is changing the resource, or still uses it. */
const BUSY =
  /^(DependencyViolation|OperationAborted|ConcurrentModification|DeleteConflict|ResourceInUse|ResourceConflict|IncorrectState|IncorrectInstanceState|Invalid\w+State)(Exception|Fault)?$/;
const BAD_CREDENTIALS = /^(AuthFailure|InvalidAccessKeyId|InvalidToken)$/;

/** The codes that the services of the native kinds do not use. */
export function classify({ code, message }: AwsError): Verdict | undefined {
  if (THROTTLED.test(code)) return { class: "throttled" };
  if (BUSY.test(code) && !/already exist/i.test(message)) return { class: "busy", transientFor: 15 * MINUTE };
  if (BAD_CREDENTIALS.test(code)) return { class: "permanent", remedy: "Renew the credentials.", needsLogin: true };
  return undefined;
}

/** The provider takes an empty reply, or any 404, for "not found". One from a firewall would have it create a duplicate. */
function defectOf({ isWrite, isRest }: AwsCall, { statusCode, headers }: HttpReply, text: string): string | undefined {
  const isEmpty = text.trim() === "";
  const hasAwsHeaders = Object.keys(headers).some((name) => name.startsWith("x-amz") || name === "smithy-protocol");
  if (!hasAwsHeaders && /^\s*<(!doctype html|html)/i.test(text)) return "an HTML page";
  const needsBody = !isWrite && !isRest && headers["smithy-protocol"] === undefined;
  return isEmpty && (needsBody || (!hasAwsHeaders && statusCode >= 300)) ? "an empty body" : undefined;
}

/** The reply's error, in the form that the SDK would throw. It throws for a reply that is not AWS's. */
export function errorIn(call: AwsCall, request: HttpRequest, reply: HttpReply): Error | undefined {
  const { statusCode, headers } = reply;
  const text = reply.body.toString("utf8", 0, 65_536);
  const defect = defectOf(call, reply, text);
  if (defect !== undefined) throw new InvalidReply(request, statusCode, defect);
  if (statusCode < 300) return undefined;

  const json = mappingIn({ body: documentIn(text) }, "body");
  const inXml = (name: string): string | undefined =>
    new RegExp(`<${name}>(?:<!\\[CDATA\\[)?([^<]*?)(?:]]>)?<`).exec(text)?.[1];
  const named =
    headers["x-amzn-query-error"] ??
    headers["x-amzn-errortype"] ??
    json.__type ??
    json.code ??
    json.Code ??
    inXml("Code");
  if (named === undefined && call.request.method !== "HEAD" && headers["smithy-protocol"] === undefined)
    throw new InvalidReply(request, statusCode, "an error that has no code");
  const name = String(named ?? `HTTP${statusCode}`).replace(/^.*#|[:;].*/g, "");
  const message = String(json.message ?? json.Message ?? inXml("Message") ?? "");
  const requestId = headers["x-amzn-requestid"] ?? headers["x-amz-request-id"];
  return Object.assign(new Error(message), { name, $metadata: { httpStatusCode: statusCode, requestId } });
}

/** The code of an error that the proxy itself gives to the provider. None of the provider's own loops retries it. */
const REFUSED = "RefusedByEvenkeel";

export function refusal({ request, isRest }: AwsCall): HttpReply {
  const isXml = !isRest && request.headers["x-amz-target"] === undefined;
  const body = isXml
    ? `<ErrorResponse><Error><Code>${REFUSED}</Code></Error></ErrorResponse>`
    : `{"__type":"${REFUSED}"}`;
  return { statusCode: 400, headers: { "x-amzn-errortype": REFUSED }, body: Buffer.from(body) };
}
