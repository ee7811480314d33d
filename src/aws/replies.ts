import { isObject } from "../model/json.ts";
import { KIND_REPLIES } from "./generated/replies.ts";

export interface HttpRequest {
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly headers: Record<string, string>;
  readonly body?: unknown;
}

export interface HttpReply {
  readonly statusCode: number;
  readonly headers: Record<string, string>;
  readonly body: Buffer;
}

/**
 * The member that every successful reply to an action holds. A list is there even when it is empty.
 * The SDK reads a reply without it as "no such resource" or "no items".
 * Null marks an action that has no result. AWS answers some of those with no body, and any other with at least `{}`.
 */
const REQUIRED_MEMBERS: Readonly<Record<string, string | null>> = {
  ...KIND_REPLIES,
  // The DynamoDB store
  Query: "Items",
  // KMS and STS
  AssumeRole: "SecretAccessKey",
  AssumeRoleWithWebIdentity: "SecretAccessKey",
  DescribeKey: "KeyMetadata.Arn",
  GetCallerIdentity: "Account",
};

/** A reply that is not AWS's whole answer, and so says nothing about the resource or about whether a write happened. */
export class InvalidReply extends Error {
  override readonly name = "InvalidReply";
  /** Makes an SDK client that retries by itself try again. */
  readonly $retryable = {};
  readonly status: number;

  constructor(request: HttpRequest, status: number, defect: string) {
    super(`${originOf(request)} answered HTTP ${status} with ${defect}`);
    this.status = status;
  }
}

/** It leaves out any password in the URL. */
export function originOf({ protocol, hostname, port }: HttpRequest): string {
  return `${protocol}//${hostname}${port ? `:${port}` : ""}`;
}

function jsonObjectIn(text: string): Readonly<Record<string, unknown>> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function isAwsError({ headers }: HttpReply, text: string): boolean {
  const { __type, code, Code } = jsonObjectIn(text) ?? {};
  const named = [headers["x-amzn-errortype"], __type, code, Code].some((name) => typeof name === "string");
  return named || /<Code>[^<]*(<!\[CDATA\[)?\w/.test(text);
}

function hasAwsHeaders({ headers }: HttpReply): boolean {
  return "x-amzn-requestid" in headers || (headers["content-type"] ?? "").startsWith("application/x-amz-json");
}

/** The body is never quoted: it differs from one try to the next, and a proxy's page may repeat the request. */
function describeBody(text: string): string {
  if (text.trim() === "") return "an empty body";
  return /^\s*<(!doctype html|html)/i.test(text) ? "an HTML page" : "a body that is incomplete or not from AWS";
}

function defectOfXml(action: string, text: string): string | undefined {
  if (!text.trimEnd().endsWith(`</${action}Response>`)) return describeBody(text);
  const member = REQUIRED_MEMBERS[action];
  return !member || text.includes(`<${member}>`) ? undefined : `a body that has no ${member}`;
}

function defectOfJson(target: string, reply: HttpReply, text: string): string | undefined {
  const action = target.slice(target.lastIndexOf(".") + 1);
  const member = REQUIRED_MEMBERS[target in REQUIRED_MEMBERS ? target : action];
  // Emulators write "no result" as null or "" too.
  const body = member === null && /^(null|""|)$/.test(text) ? {} : jsonObjectIn(text);
  if (!body) return describeBody(text);
  // Where `{}` is an answer, as it is to GetItem, only the headers tell AWS's from a proxy's.
  if (!member) return target === "" || hasAwsHeaders(reply) ? undefined : describeBody(text);
  const value = member.split(".").reduce<unknown>((parent, key) => (isObject(parent) ? parent[key] : undefined), body);
  // Cloud Control's model makes the list optional, and only Cloud Control would send the type's name back.
  const isListing = action === "ListResources" && typeof body.TypeName === "string";
  return (value ?? body.NextToken ?? undefined) === undefined && !isListing
    ? `a body that has no ${member}`
    : undefined;
}

function defectOf({ headers, body }: HttpRequest, reply: HttpReply): string | undefined {
  const text = reply.body.toString();
  if (reply.statusCode >= 300) return isAwsError(reply, text) ? undefined : describeBody(text);
  const target = headers["x-amz-target"] ?? headers["X-Amz-Target"];
  // STS and CloudFormation name the action in the request's body, and answer in XML.
  const action = target === undefined && typeof body === "string" ? new URLSearchParams(body).get("Action") : null;
  return action === null ? defectOfJson(target ?? "", reply, text) : defectOfXml(action, text);
}

/** Throws unless the reply is an error that AWS names, or a success with all that the action returns. */
export function checkReply(request: HttpRequest, reply: HttpReply): void {
  const defect = defectOf(request, reply);
  if (defect !== undefined) throw new InvalidReply(request, reply.statusCode, defect);
}
