// Calls moto as someone else would, past the gateway. moto tells the service and the region from an unchecked signature.

import { parseXML } from "@aws-sdk/xml-builder";

const VERSIONS: Record<string, string> = { ec2: "2016-11-15", iam: "2010-05-08", sns: "2010-03-31", rds: "2014-10-31" };

export function outsiderOf(motoUrl: string, region: string) {
  async function send(
    service: string,
    method: string,
    path: string,
    body?: string,
    headers: Record<string, string> = {},
  ) {
    const authorization = `AWS4-HMAC-SHA256 Credential=outsider/20260101/${region}/${service}/aws4_request, SignedHeaders=host, Signature=0`;
    const reply = await fetch(motoUrl + path, { method, body, headers: { authorization, ...headers } });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${path} ${body ?? ""}: ${reply.status} ${text}`);
    return text;
  }
  return {
    /** For a REST service. It returns the body as text. */
    send,
    /** For EC2, IAM, SNS and RDS. It returns the parsed result. */
    async query(service: string, Action: string, parameters: Record<string, string> = {}) {
      const body = String(new URLSearchParams({ Action, Version: VERSIONS[service] ?? "", ...parameters }));
      const text = await send(service, "POST", "/", body, { "content-type": "application/x-www-form-urlencoded" });
      const response = parseXML(text)[`${Action}Response`];
      return response[`${Action}Result`] ?? response;
    },
    /** For the JSON protocols. `target` is such as `AmazonSQS.ListQueues`. */
    async json(service: string, target: string, input: object = {}) {
      const headers = { "content-type": "application/x-amz-json-1.1", "x-amz-target": target };
      return JSON.parse((await send(service, "POST", "/", JSON.stringify(input), headers)) || "{}");
    },
  };
}

/** The members of a list in parsed XML, which gives one member without a list. */
export const members = (list: { item?: unknown; member?: unknown } | undefined) =>
  [list?.item ?? list?.member ?? []].flat() as Record<string, string>[];
