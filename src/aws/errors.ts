import { SECOND } from "../model/clock.ts";
import type { FailureDetails } from "../model/failure.ts";
import { isObject } from "../model/json.ts";
import { messageOf } from "../model/user-error.ts";
import { endpointSetting, worded } from "../model/wording.ts";
import { CredentialsTimeout } from "./credential-chain.ts";
import { InvalidReply } from "./replies.ts";

/** An error that AWS answered with. One code can be transient or permanent, so rules look at the message too. */
export interface AwsError {
  readonly action: string;
  readonly code: string;
  readonly message: string;
  /** Some services tell the cases of one code apart by this. */
  readonly reason?: string;
}

export type Verdict = Pick<FailureDetails, "class" | "remedy" | "retryAt" | "needsLogin" | "transientFor" | "isFinal">;

interface CallContext {
  /** The IAM prefix: `dynamodb`. */
  readonly service: string;
  readonly action: string;
  /** For messages: the URL, or the service and region. */
  readonly endpoint: string;
  /** Whether this endpoint has answered at all in this process. If not, it is more likely wrong than down. */
  readonly hasAnswered: boolean;
  /** Whether no service at all has answered these credentials yet. */
  readonly isFirstContact: boolean;
  readonly profile?: string;
  /** The service's own rules, which come before the general ones. */
  classify?(error: AwsError): Verdict | undefined;
}

const THROTTLED =
  /^(Throttl(ing|ed)|RequestThrottled|TooManyRequests|RequestLimitExceeded|ProvisionedThroughputExceeded|SlowDown)(Exception)?$/;
/** Some services send these with HTTP 400. */
const SERVER_FAULT =
  /^(Internal(Service|ServerError|Failure|Error)|KMSInternal|Service(Unavailable)?|(Dependency|Request)Timeout)(Exception)?$/;
/** STS denies a role that is seconds old as it does one that does not trust the caller. Every run waits for this. */
const ROLE_DENIED: Verdict = {
  class: "transient",
  transientFor: 25 * SECOND,
  remedy: "Check that the role exists, and that its trust policy allows these credentials.",
};
const DENIED = /^(AccessDenied|AccessDeniedException|UnauthorizedOperation)$/;
const BAD_CREDENTIALS = /^(ExpiredToken|InvalidClientTokenId|UnrecognizedClient|SignatureDoesNotMatch)/;
// The SDK corrects its clock from the reply, so the next try is signed properly.
const CLOCK_SKEW = /Signature (expired|not yet current)|RequestTimeTooSkewed|RequestExpired/;
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|EPROTO|.*CERT.*)$/;
const ONE_OFF = String.raw`(?:(?:Extended )?Request ?I[Dd]|RequestToken|SDK Attempt Count): [\w+/=-]+`;
const ONE_OFFS = new RegExp(String.raw` ?\(${ONE_OFF}\)|[;,]? ?${ONE_OFF}`, "g");

/** The first line, without what differs from one try to the next. */
export function stableMessage(message: string): string {
  return message.replace(ONE_OFFS, "").split("\n")[0] ?? "";
}

/** A server fault, or a success that could not be read, says nothing of whether a write happened. */
function mayHaveWorked(code: string, status: number): boolean {
  return status >= 500 || status < 400 || SERVER_FAULT.test(code);
}

function generalVerdict({ code, message, action }: AwsError, status: number, service: string): Verdict {
  if (THROTTLED.test(code) || status === 429 || /Rate exceeded/.test(message)) return { class: "throttled" };
  if (mayHaveWorked(code, status) || CLOCK_SKEW.test(`${code} ${message}`)) return { class: "transient" };
  // A profile's role is assumed inside whichever call comes first.
  if (DENIED.test(code) && (action.startsWith("AssumeRole") || /perform: sts:AssumeRole/.test(message)))
    return ROLE_DENIED;
  if (DENIED.test(code)) {
    // What is denied may be an action that the call depends on.
    const denied = /not authorized to perform: ([\w-]+:\w+)/.exec(message)?.[1] ?? `${service}:${action}`;
    return { class: "permanent", remedy: `Allow ${denied} for these credentials.` };
  }
  if (code === "AccessDeniedForDependencyException" || /missing the following permissions/.test(message))
    return {
      class: "permanent",
      remedy: "Allow what the message names. evenkeel iam-policy prints all that is needed.",
    };
  if (BAD_CREDENTIALS.test(code)) {
    const remedy = worded({
      cli: "Renew the credentials, or check --profile.",
      cluster: "Renew the credentials.",
      pulumi: "Renew the credentials, or check aws-native:profile.",
    });
    return { class: "permanent", remedy, needsLogin: true };
  }
  return { class: "permanent" };
}

function unanswered(error: unknown, { action, endpoint, hasAnswered, profile }: CallContext): FailureDetails {
  const { name, code } = isObject(error) ? error : { name: undefined, code: undefined };
  if (error instanceof CredentialsTimeout) {
    const remedy = "Check the profile's credential_process or SSO, or the container's or instance's metadata service.";
    return { class: "transient", message: error.message, remedy };
  }
  if (name === "CredentialsProviderError" || name === "TokenProviderError") {
    return {
      class: hasAnswered ? "transient" : "permanent",
      message: `No AWS credentials${profile ? ` for the profile "${profile}"` : ""}: ${messageOf(error)}`,
      remedy: profile
        ? "Check its name in the AWS config files, and log in again if it uses SSO."
        : worded({
            cli: "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, pass --profile, or try it without AWS: --sandbox.",
            cluster: "Give the operator's ServiceAccount a role, or name a ProviderConfig.",
            pulumi: "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or aws-native:profile.",
          }),
    };
  }
  const cause = typeof code === "string" ? code : messageOf(error);
  if (NEVER_CONNECTED.test(cause) || /did not establish a connection/.test(cause)) {
    return {
      class: hasAnswered ? "transient" : "permanent",
      message: `Cannot reach ${endpoint} (${cause})`,
      remedy: `Check the network, the region, and ${endpointSetting()} or AWS_ENDPOINT_URL.`,
    };
  }
  return { class: "transient", message: `${action} got no reply from ${endpoint} (${cause})`, outcomeUnknown: true };
}

/** A proxy may have passed the request on, whatever it answers. */
function invalid({ message, status }: InvalidReply, { action, isFirstContact }: CallContext): FailureDetails {
  const details = { message: `${action}: ${message}`, httpStatus: status };
  if (status === 429) return { ...details, class: "throttled" };
  const isMisdirected = isFirstContact && status >= 300 && status < 500 && status !== 408;
  return {
    ...details,
    class: isMisdirected ? "permanent" : "transient",
    remedy: `Check any proxy or firewall on the way to AWS, and ${endpointSetting()} or AWS_ENDPOINT_URL.`,
    outcomeUnknown: true,
  };
}

export function responseOf(error: unknown): { readonly status: number; readonly requestId?: string } | undefined {
  const metadata = isObject(error) && isObject(error.$metadata) ? error.$metadata : {};
  const { httpStatusCode: status, requestId } = metadata;
  if (typeof status !== "number") return undefined;
  return { status, requestId: typeof requestId === "string" ? requestId : undefined };
}

/** Turns whatever the SDK threw into a classified failure, from which the engine chooses the retry delay. */
export function failureOf(error: unknown, context: CallContext): FailureDetails {
  if (error instanceof InvalidReply) return invalid(error, context);
  const response = responseOf(error);
  if (!response || !(error instanceof Error)) return unanswered(error, context);
  const { status, requestId } = response;
  // Some servers answer a JSON request with an XML error, which the SDK cannot read.
  const raw = error instanceof SyntaxError && "$response" in error && isObject(error.$response) && error.$response.body;
  const body = raw instanceof Uint8Array ? Buffer.from(raw).toString() : "";
  const [code = error.name, text = error.message] = ["Code", "Message"].map(
    (name) => new RegExp(`<${name}>(?:<!\\[CDATA\\[)?([^<\\]]*)`).exec(body)?.[1],
  );
  const message = stableMessage(text);
  const answer: AwsError = {
    action: context.action,
    code,
    message,
    reason: "Reason" in error ? String(error.Reason) : undefined,
  };
  const verdict = context.classify?.(answer) ?? generalVerdict(answer, status, context.service);
  return {
    ...verdict,
    code: answer.code,
    message: `${context.action}: ${answer.code}: ${message}`,
    requestId,
    outcomeUnknown: verdict.class !== "permanent" && mayHaveWorked(code, status),
  };
}
