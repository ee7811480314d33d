import type { IncomingMessage } from "node:http";
import { isObject } from "../../model/json.ts";
import { UserError } from "../../model/user-error.ts";

// A proxy or a load balancer may answer in the API server's place. Only the API server's own word counts.

export class KubeError extends UserError {
  /** Undefined when no answer came from the API server itself. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }

  /** Whether the same request may work later. A write may then have taken effect already. */
  get isTransient(): boolean {
    return this.status === undefined || this.status === 401 || this.status === 429 || this.status >= 500;
  }
}

export class KubeTimeout extends KubeError {}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof KubeError && statuses.includes(error.status ?? 0);
}

export function parseObject(body: string): Record<string, unknown> | undefined {
  try {
    const parsed: unknown = JSON.parse(body);
    return isObject(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}

/** Whether it is an object or a list as the API server sends them. A deletion may be answered with a Status. */
export function isWhole(method: string, { kind, metadata, items, ...others }: Record<string, unknown>): boolean {
  // The replies of API discovery have no metadata.
  if (kind === "APIResourceList") return Array.isArray(others.resources);
  if (kind === "APIGroup") return Array.isArray(others.versions);
  if (typeof kind !== "string" || !isObject(metadata)) return false;
  // An empty list of metadata has null for its items.
  if (kind.endsWith("List") && items !== null && !Array.isArray(items)) return false;
  return method === "DELETE" || typeof metadata.resourceVersion === "string";
}

/** The body is left out, since it may be a page of HTML, or part of a Secret. */
export function foreignReply(request: string, { statusCode, headers }: IncomingMessage, body: string): KubeError {
  const what = body === "" ? "an empty body" : `a body (${headers["content-type"] ?? "of no type"})`;
  return new KubeError(
    `${request} was answered with HTTP ${statusCode} and ${what} that is not a Kubernetes reply. Check any proxy or load balancer in front of the API server.`,
  );
}

export function errorOf(request: string, response: IncomingMessage, body: string): KubeError {
  const { statusCode, headers } = response;
  const status = parseObject(body);
  if (status?.kind === "Status")
    return new KubeError(`Kubernetes answered ${statusCode}: ${status.message}`, statusCode);
  // The API server answers in plain text for a group that is not installed, and when it is overloaded.
  const isPlain = statusCode === 404 ? body.trim() === "404 page not found" : statusCode === 429;
  return isPlain && headers["audit-id"] !== undefined
    ? new KubeError(`Kubernetes answered ${statusCode}: ${body.trim().slice(0, 200)}`, statusCode)
    : foreignReply(request, response, body);
}
