// The proxy between the provider and AWS, without the provider.

import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { connect } from "node:tls";
import { describe, expect, it, onTestFinished } from "vitest";
import type { Aws } from "../../src/aws/aws.ts";
import { identifiersIn } from "../../src/kinds/provider/proxy/identifiers.ts";
import { Operation } from "../../src/kinds/provider/proxy/operation.ts";
import { callOf } from "../../src/kinds/provider/proxy/request.ts";
import { startProxy } from "../../src/kinds/provider/proxy/server.ts";
import type { Caller } from "../../src/model/api.ts";

const FORM = { "content-type": "application/x-www-form-urlencoded" };

function callTo(
  sdkPackage: string,
  line: string,
  headers: object = {},
  body = "",
  hostname = `${sdkPackage}.aws.invalid`,
) {
  const [method = "", path = ""] = line.split(" ");
  const authorization = `AWS4-HMAC-SHA256 Credential=KEY/20260101/eu-west-1/${sdkPackage}/aws4_request, Signature=original`;
  const all = { authorization, "user-agent": `aws-sdk-go-v2/1 api/${sdkPackage}#1.0.0`, ...headers };
  return callOf({ method, path, hostname, headers: all, body: Buffer.from(body) }, "us-east-1");
}

describe("telling reads from writes", () => {
  it.for([
    ["iam", "POST /", FORM, "Action=GetRole&RoleName=a", "GetRole", false],
    ["iam", "POST /", FORM, "Description=x%26Action%3DGetRole&Action=CreateRole", "CreateRole", true],
    ["sqs", "POST /", { "x-amz-target": "AmazonSQS.SetQueueAttributes" }, "", "SetQueueAttributes", true],
    [
      "cloudwatch",
      "POST /service/G/operation/DescribeAlarms",
      { "smithy-protocol": "rpc-v2-cbor" },
      "",
      "DescribeAlarms",
      false,
    ],
    ["batch", "POST /v1/describejobqueues", {}, "", "DescribeJobQueues", false],
    ["lambda", "POST /2015-03-31/functions/get-users/aliases", {}, "", "CreateAlias", true],
    ["lambda", "POST /2999-01-01/list-something-new", {}, "", "POST", true],
    ["s3", "PUT /logs?versioning=", {}, "", "PutBucketVersioning", true],
    ["s3", "PUT /logs/form?x-id=PutObject", FORM, "Action=GetRole", "PutObject", true],
  ] as const)("%s %s", async ([sdkPackage, line, headers, body, action, isWrite]) => {
    expect(await callTo(sdkPackage, line, headers, body)).toMatchObject({ action, isWrite, region: "eu-west-1" });
  });

  it("finds the bucket in a host name", async () => {
    expect(await callTo("s3", "GET /?policy=", {}, "", "s3-logs.s3.eu-west-1.aws.invalid")).toMatchObject({
      action: "GetBucketPolicy",
    });
  });
});

describe("an operation", () => {
  /** Nothing here has a socket. */
  function operationOf(allows: "reads" | "writes", statusCode = 200, stsEndpoint?: string) {
    const sent: { hostname: string; headers: Record<string, string> }[] = [];
    const send = async (outgoing: (typeof sent)[number]) => {
      sent.push(outgoing);
      return { statusCode, headers: {}, body: Buffer.from("<Response><Code>InternalError</Code></Response>") };
    };
    const aws = {
      tally: { reads: 0, writes: 0, failedWrites: 0 },
      endpointOf: async ({ name }: { name: string }) => (name === "sts" ? stsEndpoint : undefined),
      transport: { send },
    };
    const caller = { read: (_api: unknown, work: () => unknown) => work() };
    return { sent, operation: new Operation(aws as unknown as Aws, caller as Caller, { allows }) };
  }

  it("refuses a write while it is only to read, and fails even if the provider ignores that", async () => {
    const { sent, operation } = operationOf("reads");
    expect((await operation.handle(await callTo("iam", "POST /", FORM, "Action=DeleteRole"))).statusCode).toBe(400);
    expect(sent).toEqual([]);
    expect(() => operation.check([], false)).toThrow(/iam:DeleteRole while it was only to read/);
  });

  it("passes a call on with its host and its signature, where no endpoint is set", async () => {
    const { sent, operation } = operationOf("reads");
    await operation.handle(await callTo("iam", "POST /", FORM, "Action=GetRole"));
    expect(sent).toMatchObject([
      {
        protocol: "https:",
        hostname: "iam.aws.invalid",
        headers: { authorization: expect.stringContaining("Signature=original") },
      },
    ]);
  });

  it("sends nothing for a service that has no endpoint, when STS has a local one", async () => {
    const { sent, operation } = operationOf("reads", 200, "http://127.0.0.1:1");
    await operation.handle(await callTo("iam", "POST /", FORM, "Action=GetRole"));
    expect(sent).toEqual([]);
    expect(() => operation.check([], true)).toThrow(/iam has none/);
  });

  it("sends nothing more after a write whose outcome is unknown", async () => {
    const { sent, operation } = operationOf("writes", 500);
    for (let tries = 0; tries < 3; tries++)
      await operation.handle(await callTo("ec2", "POST /", FORM, "Action=CreateVpc"));
    expect(sent).toHaveLength(1);
  });
});

describe("a journalled reply", () => {
  it.for([
    [
      '{"Key":{"KeyId":"k-1","PrivateKey":"hush","Enabled":true,"Values":["hush"],"SubnetIds":["s-1"]}}',
      '{"Key":{"KeyId":"k-1","Enabled":true,"Values":[],"SubnetIds":["s-1"]}}',
    ],
    [
      "<R><vpcId>v-1</vpcId><keyMaterial>hush</keyMaterial><x><![CDATA[hush]]></x></R>",
      "<R><vpcId>v-1</vpcId><x></x></R>",
    ],
    ["hush", ""],
  ])("keeps only identifiers: %s", ([body = "", kept]) => {
    expect(identifiersIn({ statusCode: 200, headers: { "x-token": "hush" }, body: Buffer.from(body) })).toEqual({
      status: 200,
      headers: {},
      body: kept,
    });
  });
});

describe("the listener", () => {
  async function start() {
    const folder = mkdtempSync(join(tmpdir(), "evenkeel-"));
    let renewals = 0;
    const keys = async () => ({ accessKeyId: `key-${++renewals}`, secretAccessKey: "test" });
    const proxy = await startProxy({
      folder,
      keys,
      handle: async ({ hostname }) => ({ statusCode: 200, headers: {}, body: Buffer.from(hostname) }),
    });
    onTestFinished(() => {
      proxy.close();
      rmSync(folder, { recursive: true });
    });
    const { port, username, password } = new URL(proxy.environment.HTTPS_PROXY ?? "");
    const tunnel = (login: string) =>
      once(
        request({
          host: "127.0.0.1",
          port,
          method: "CONNECT",
          path: "iam.aws.invalid:443",
          headers: { "proxy-authorization": `Basic ${btoa(login)}` },
        }).end(),
        "connect",
      );
    return { ...proxy, tunnel, login: `${username}:${password}` };
  }

  it("opens a tunnel only for the child's password, under an authority that only the child is given", async () => {
    const { tunnel, login, environment } = await start();
    expect((await tunnel("provider:guess"))[0].statusCode).toBe(407);
    const secure = async (ca?: Buffer) => {
      const socket = connect({ socket: (await tunnel(login))[1], servername: "iam.aws.invalid", ca });
      await once(socket, "secureConnect");
      socket.write("GET / HTTP/1.0\r\n\r\n");
      return text(socket);
    };
    await expect(secure()).rejects.toThrow(/certificate/);
    expect(await secure(readFileSync(environment.AWS_CA_BUNDLE ?? ""))).toMatch(/iam\.aws\.invalid$/);
  });

  it("gives the current keys, with an expiry, only for the child's token", async () => {
    const { AWS_CONTAINER_CREDENTIALS_FULL_URI: url = "", AWS_CONTAINER_AUTHORIZATION_TOKEN: authorization = "" } = (
      await start()
    ).environment;
    expect((await fetch(url)).status).toBe(403);
    for (const AccessKeyId of ["key-1", "key-2"])
      expect(await (await fetch(url, { headers: { authorization } })).json()).toMatchObject({
        AccessKeyId,
        Expiration: expect.any(String),
      });
  });
});
