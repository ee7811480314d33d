// The reads that evenkeel sends by itself, to find what the provider can only read by its id.

import { parseXML } from "@aws-sdk/xml-builder";
import { regionOfGlobalServices } from "../../aws/region.ts";
import { Failure } from "../../model/failure.ts";
import { type JsonObject, mappingIn } from "../../model/json.ts";
import { documentIn } from "../../model/json-text.ts";
import { objectIn } from "./compare/fields.ts";
import { sendLimited } from "./proxy/operation.ts";
import type { AwsCall } from "./proxy/request.ts";
import { sendUpstream } from "./proxy/upstream.ts";
import type { ResourceClient } from "./resource-client.ts";
import type { Lookup } from "./types/rules.ts";

/** A search needs no provider process. */
export type Searcher = Pick<ResourceClient, "facts" | "aws" | "caller">;

export interface Search {
  readonly client: Searcher;
  readonly region: string;
}

/** Enough to send one read. */
export interface Sender {
  readonly client: Pick<Searcher, "aws" | "caller">;
  readonly region: string;
}

export const EC2_API: Lookup["api"] = { service: "ec2", serviceId: "EC2", version: "2016-11-15" };

export function searchOf(client: Searcher, region: string | undefined): Search {
  return { client, region: region ?? regionOfGlobalServices(client.aws.homeRegion) };
}

function hostnameOf(service: string, region: string): string {
  const domain = region.startsWith("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
  if (service !== "iam" || region.startsWith("cn-")) return `${service}.${region}.${domain}`;
  return region.startsWith("us-gov-") ? `iam.us-gov.${domain}` : `iam.${domain}`;
}

async function post(
  { client, region }: Sender,
  call: Pick<AwsCall, "service" | "serviceId" | "action">,
  headers: Record<string, string>,
  body: string,
): Promise<string> {
  const hostname = hostnameOf(call.service, region);
  const request = {
    method: "POST",
    hostname,
    path: "/",
    headers: { ...headers, "content-length": String(Buffer.byteLength(body)) },
    body: Buffer.from(body),
  };
  const whole = { ...call, request, region, isWrite: false, isRest: false };
  const { reply, failure } = await sendLimited(client.caller, whole, () => sendUpstream(client.aws, whole));
  if (failure) throw new Failure(failure);
  return reply.body.toString();
}

/** Taking such a reply for an empty list could make a duplicate. */
export const incomplete = (action: string): Failure =>
  new Failure({ class: "transient", message: `${action} gave a reply that has no list` });

export async function pageOf(
  search: Sender,
  { api, action }: Pick<Lookup, "api" | "action">,
  input: Lookup["input"],
): Promise<JsonObject> {
  const call = { service: api.service, serviceId: api.serviceId, action };
  if ("target" in api) {
    const headers = { "content-type": "application/x-amz-json-1.1", "x-amz-target": `${api.target}.${action}` };
    const page = documentIn(await post(search, call, headers, JSON.stringify(input)));
    if (!page) throw incomplete(action);
    return objectIn(page);
  }
  const query = new URLSearchParams({ Action: action, Version: api.version, ...(input as Record<string, string>) });
  const text = await post(search, call, { "content-type": "application/x-www-form-urlencoded" }, String(query));
  if (!text.trimEnd().endsWith(`</${action}Response>`)) throw incomplete(action);
  const response = mappingIn(parseXML(text), `${action}Response`) as JsonObject;
  return objectIn(response[`${action}Result`] ?? response);
}

/** Undefined if there is none, or if its parent does not exist. */
export async function lookUp(search: Search, lookup: Lookup): Promise<string | undefined> {
  let NextToken = "";
  try {
    do {
      const page = await pageOf(search, lookup, { ...lookup.input, ...(NextToken && { NextToken }) });
      const id = lookup.idIn(page);
      if (id !== undefined) return id;
      NextToken = String(page.NextToken ?? page.nextToken ?? "").trim();
    } while (NextToken);
  } catch (error) {
    if (!(error instanceof Failure) || !/NotFound|NonExistent|DoesNotExist/.test(error.details.code ?? "")) throw error;
  }
  return undefined;
}
