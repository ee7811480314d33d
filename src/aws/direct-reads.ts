// The SDK spends three times as much CPU on a call as signing and sending it takes, which limits the speed of a large plan.
// So once the SDK has made a read, later ones of that action copy its request, with another body and a new signature.

import aws4 from "aws4";
import type { HttpReply, HttpRequest } from "./replies.ts";
import type { Transport } from "./transport.ts";

interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

interface SignedRequest extends HttpRequest {
  readonly method: string;
  readonly path: string;
  readonly query?: object;
}

interface Arguments {
  readonly input: object;
  readonly request?: unknown;
}

interface Result {
  readonly response: unknown;
  readonly output?: unknown;
}

type Handler = (args: Arguments) => Promise<Result>;
type Middleware = (next: Handler, context: { readonly commandName?: string }) => Handler;

export interface JsonClient {
  readonly config: { credentials(): Promise<Credentials>; readonly systemClockOffset?: number };
  readonly middlewareStack: object;
}

interface MiddlewareStack {
  add(middleware: Middleware, options: { readonly step: string; readonly priority: string }): void;
}

/** A request that the SDK made and AWS accepted, without what belongs to that one call. */
interface Template {
  readonly request: SignedRequest;
  /** The endpoint may depend on their account, so other credentials need another template. */
  readonly credentials: Credentials;
  readonly region: string;
  readonly service: string;
}

const SIGNATURE_SCOPE = /^AWS4-HMAC-SHA256 Credential=([^/]+)\/\d+\/([^/]+)\/([^/]+)\/aws4_request/;
const HEADER_OF_ONE_CALL = /^(authorization|content-length|x-amz-(date|content-sha256)|amz-sdk-.*)$/i;

function templateOf(request: SignedRequest, credentials: Credentials): Template | undefined {
  const [, keyId, region, service] = SIGNATURE_SCOPE.exec(request.headers.authorization ?? "") ?? [];
  const isPlain = request.path === "/" && Object.keys(request.query ?? {}).length === 0;
  if (keyId !== credentials.accessKeyId || !region || !service || !isPlain) return undefined;
  const headers = Object.entries(request.headers).filter(([name]) => !HEADER_OF_ONE_CALL.test(name));
  return { request: { ...request, headers: Object.fromEntries(headers) }, credentials, region, service };
}

function requestFrom({ request, credentials, region, service }: Template, input: object, now: number): SignedRequest {
  const { hostname, port, method, path } = request;
  const body = JSON.stringify(input);
  const headers = {
    ...request.headers,
    "content-length": String(Buffer.byteLength(body)),
    "x-amz-date": new Date(now).toISOString().replace(/[:-]|\.\d+/g, ""),
  };
  const signer = new aws4.RequestSigner({ hostname, port, method, path, headers, body, region, service }, credentials);
  signer.prepareRequest();
  return { ...request, body, headers: { ...headers, authorization: signer.authHeader() } };
}

/** Drops nulls and makes dates, as the SDK does. False if it meets a time that is not a number of seconds. */
function convert(value: object): boolean {
  const members = value as Record<string, unknown>;
  for (const key in members) {
    const member = members[key];
    if (member === null && !Array.isArray(value)) delete members[key];
    else if (key.endsWith("DateTime")) {
      if (typeof member !== "number") return false;
      members[key] = new Date(Math.round(member * 1000));
    } else if (typeof member === "object" && (member === null || !convert(member))) return false;
  }
  return true;
}

function outputOf({ statusCode, headers, body }: HttpReply): object | undefined {
  if (statusCode !== 200) return undefined;
  // The transport has checked that it is a JSON object.
  const output: object = JSON.parse(body.toString());
  const $metadata = { httpStatusCode: statusCode, requestId: headers["x-amzn-requestid"] };
  return convert(output) ? Object.assign(output, { $metadata }) : undefined;
}

/**
 * Sends these reads of an AWS JSON service directly. Their inputs must be plain JSON, and the only other values in their
 * outputs must be times whose names end in `DateTime`. Any reply but a plain success is given to the SDK to read, so errors and
 * the correction of clock skew are its own.
 */
export function sendDirectly(client: JsonClient, transport: Transport, actions: readonly string[]): void {
  const commands = new Set(actions.map((action) => `${action}Command`));
  const templates = new Map<string, Template | undefined>();
  const alreadySent = new WeakMap<object, Promise<Result>>();

  const first: Middleware = (next, { commandName = "" }) => {
    if (!commands.has(commandName)) return next;
    return async (args) => {
      const template = templates.get(commandName);
      if (!template || template.credentials !== (await client.config.credentials())) return next(args);
      const now = Date.now() + (client.config.systemClockOffset ?? 0);
      const sending = transport.handle(requestFrom(template, args.input, now));
      const response = await sending.then(
        (sent) => sent.response,
        () => undefined,
      );
      const output = response && outputOf(response);
      if (output) return { response, output };
      const input = { ...args.input };
      alreadySent.set(input, sending);
      return next({ ...args, input });
    };
  };

  const last: Middleware = (next, { commandName = "" }) => {
    if (!commands.has(commandName)) return next;
    return async (args) => {
      const sent = alreadySent.get(args.input);
      if (sent) return sent;
      const credentials = await client.config.credentials();
      const result = await next(args);
      const isAccepted = (result.response as HttpReply).statusCode === 200;
      if (isAccepted) templates.set(commandName, templateOf(args.request as SignedRequest, credentials));
      return result;
    };
  };

  const stack = client.middlewareStack as MiddlewareStack;
  stack.add(first, { step: "initialize", priority: "high" });
  stack.add(last, { step: "deserialize", priority: "low" });
}
