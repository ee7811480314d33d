// Stands in front of moto, to log each call and to inject faults. It shares no code with the product's proxy.

import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

/** A fault may change the body. */
const FRAMING = /^(connection|transfer-encoding|content-length)$/;

export interface LoggedCall {
  readonly service: string;
  readonly region: string;
  readonly accessKeyId: string;
  /** For a REST service, the method and the path. */
  readonly action: string;
  readonly isWrite: boolean;
  /** The path and the body, decoded. */
  readonly text: string;
  status?: number;
}

export interface Reply {
  readonly status: number;
  readonly headers?: Record<string, string | string[] | undefined>;
  readonly body: string | Buffer;
}

/** `forward` sends the call to moto. Undefined leaves the call to the next fault, and "drop" closes the connection. */
export type Fault = (
  call: LoggedCall,
  forward: () => Promise<Reply>,
) => Promise<Reply | "drop" | undefined> | Reply | "drop" | undefined;

/** An error in the protocol of EC2 or IAM, which also has the header that the JSON protocols read. */
export function awsError({ service }: LoggedCall, code: string, status = 400): Reply {
  const error = `<Error><Code>${code}</Code><Message>injected</Message></Error>`;
  const xml =
    service === "ec2"
      ? `<Response><Errors>${error}</Errors></Response>`
      : service === "s3"
        ? error
        : `<ErrorResponse>${error}</ErrorResponse>`;
  const isXml = /^(ec2|iam|s3|sns|rds|sts)$/.test(service);
  return {
    status,
    headers: { "x-amzn-errortype": code },
    body: isXml ? xml : JSON.stringify({ __type: code, message: "injected" }),
  };
}

export async function startGateway(motoUrl: string) {
  const calls: LoggedCall[] = [];
  const faults = new Set<Fault>();
  const server = createServer({ keepAliveTimeout: 0 }, async (incoming, response) => {
    const { method = "", url: path = "", headers } = incoming;
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const [, accessKeyId = "", region = "", service = ""] =
      /Credential=([^/]+)\/\d+\/([^/]+)\/([^/]+)/.exec(headers.authorization ?? "") ?? [];
    const isForm = headers["content-type"]?.startsWith("application/x-www-form-urlencoded");
    const form = isForm ? new URLSearchParams(body.toString()) : undefined;
    const named =
      String(headers["x-amz-target"] ?? "")
        .split(".")
        .at(-1) ||
      form?.get("Action") ||
      /\/operation\/(\w+)/.exec(path)?.[1];
    const isWrite = named
      ? !/^(BatchGet|Get|List|Describe|Validate|Search|AssumeRole)/.test(named)
      : !/^(GET|HEAD)$/.test(method);
    const text = `${path} ${form ? [...form].map((pair) => pair.join("=")).join("&") : body}`;
    const call: LoggedCall = { service, region, accessKeyId, action: named ?? `${method} ${path}`, isWrite, text };
    calls.push(call);

    const forward = () =>
      new Promise<Reply>((resolve, reject) => {
        const outgoing = request(motoUrl + path, { method, headers, agent: false }, async (reply) => {
          const kept = Object.fromEntries(
            Object.entries(reply.headers).filter(([name]) => !FRAMING.test(name) || method === "HEAD"),
          );
          call.status = reply.statusCode;
          buffer(reply).then(
            (bytes) => resolve({ status: reply.statusCode ?? 502, headers: kept, body: bytes }),
            reject,
          );
        });
        outgoing.on("error", reject).end(body);
      });
    let reply: Awaited<ReturnType<Fault>>;
    for (const fault of faults) reply ??= await fault(call, forward);
    reply ??= await forward().catch(() => "drop" as const);
    if (reply === "drop") response.destroy();
    else response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, calls, faults, stop };
}
