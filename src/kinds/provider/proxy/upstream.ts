// Sends a call on to AWS, or to the endpoint that stands in for it, by evenkeel's own transport.

import { STSClient } from "@aws-sdk/client-sts";
import { Hash } from "@smithy/core/serde";
import { SignatureV4 } from "@smithy/signature-v4";
import { type Aws, endpointKindOf, type Service, STS } from "../../../aws/aws.ts";
import { failureOf } from "../../../aws/errors.ts";
import { NetworkError } from "../../../aws/network/network-error.ts";
import { type HttpReply, type HttpRequest, originOf } from "../../../aws/replies.ts";
import { Failure, type FailureDetails } from "../../../model/failure.ts";
import { classify, errorIn } from "./errors.ts";
import type { AwsCall } from "./request.ts";

export interface Answer {
  readonly reply: HttpReply;
  /** Set if the reply is an error. */
  readonly failure?: FailureDetails;
}

type Outgoing = HttpRequest & { readonly method: string; readonly path: string };

const SIGNATURE_HEADERS = /^(authorization|x-amz-date|x-amz-security-token)$/;

/** The SDK finds a service's configured endpoint by its id alone, so any client will do. */
function serviceOf({ serviceId, service }: AwsCall): Service<STSClient> {
  return {
    name: `endpoint of ${serviceId}`,
    hostPrefix: service,
    createClient: (config) => new STSClient({ ...config, serviceId }),
  };
}

/** Undefined for AWS's own. A run that uses an emulator for one service must not reach AWS for another. */
async function endpointOf(aws: Aws, call: AwsCall): Promise<string | undefined> {
  const url = await aws.endpointOf(serviceOf(call), call.region);
  if (url !== undefined || endpointKindOf(await aws.endpointOf(STS, call.region)) === "real") return url;
  throw new Failure({
    class: "permanent",
    message: `${call.action} was not sent: this run uses a local endpoint, and ${call.service} has none`,
    remedy: `Set AWS_ENDPOINT_URL_${call.serviceId.toUpperCase().replaceAll(" ", "_")}, so that nothing reaches AWS.`,
  });
}

/** The host is part of a signature, so a call to another one is signed again. */
async function signed(aws: Aws, { request, service, region }: AwsCall, endpoint: string): Promise<Outgoing> {
  const { protocol, host, hostname, port, pathname: base } = new URL(endpoint);
  const path = base.replace(/\/$/, "") + request.path;
  const [pathname = "", search] = path.split("?");
  const given = new URLSearchParams(search);
  const query = Object.fromEntries([...given.keys()].map((key) => [key, given.getAll(key)]));
  const kept = Object.entries(request.headers).filter(([name]) => !SIGNATURE_HEADERS.test(name));
  const unsigned = {
    ...request,
    protocol,
    hostname,
    port: Number(port) || undefined,
    headers: { ...Object.fromEntries(kept), host },
  };
  const sha256 = Hash.bind(null, "sha256");
  const signer = new SignatureV4({
    service,
    region,
    credentials: await aws.keys(),
    sha256,
    uriEscapePath: service !== "s3",
    applyChecksum: false,
  });
  const { headers } = await signer.sign({ ...unsigned, path: pathname, query });
  return { ...unsigned, headers, path };
}

async function outgoingOf(aws: Aws, call: AwsCall): Promise<Outgoing> {
  // The journal and the error classes read replies, so they must not be compressed. Go adds this header after signing.
  const { "accept-encoding": encoding, ...headers } = call.request.headers;
  const request = { ...call.request, headers: encoding === "gzip" ? headers : call.request.headers };
  const endpoint = await endpointOf(aws, call);
  if (endpoint === undefined && request.headers.authorization !== undefined) return { ...request, protocol: "https:" };
  return signed(aws, { ...call, request }, endpoint ?? `https://${request.hostname}`);
}

/** Sends a call once. It throws a `Failure` if there is no reply, or the reply is not AWS's. */
export async function sendUpstream(aws: Aws, call: AwsCall): Promise<Answer> {
  const { service, action } = call;
  const outgoing = await outgoingOf(aws, call);
  const context = { service, action, endpoint: originOf(outgoing), hasAnswered: true, isFirstContact: false, classify };
  aws.tally[call.isWrite ? "writes" : "reads"]++;
  let failure: FailureDetails | undefined;
  try {
    const reply = await aws.transport.send(outgoing);
    const error = errorIn(call, outgoing, reply);
    failure = error && failureOf(error, context);
    return { reply, failure };
  } catch (error) {
    failure =
      error instanceof NetworkError
        ? { class: "transient", message: error.message, remedy: error.remedy }
        : failureOf(error, context);
    throw new Failure(failure);
  } finally {
    if (failure && call.isWrite) aws.tally.failedWrites++;
  }
}
