import * as dynamodb from "@aws-sdk/client-dynamodb";
import { NormalizedSchema } from "@smithy/core/schema";
import { SignatureV4 } from "@smithy/signature-v4";
import { describe, expect, it } from "vitest";
import { sendDirectly } from "../../src/aws/direct-reads.ts";
import { Transport } from "../../src/aws/transport.ts";
import { DYNAMODB } from "../../src/kinds/dynamodb/service.ts";
import { HOUR, MINUTE, systemClock } from "../../src/model/clock.ts";

const SDK = { ...dynamodb };
const ACTIONS = DYNAMODB.directReads ?? [];
const KEYS = { accessKeyId: "first", secretAccessKey: "secret", sessionToken: "token" };
const ok = (body: object, headers = {}) => ({ statusCode: 200, headers, body: JSON.stringify(body) });
const TABLE = ok({ Table: { TableName: "orders", TableStatus: "ACTIVE" } });

/** A client for AWS's own endpoint, whose requests go no further than a function. */
function clientOf(isDirect: boolean, credentials = async () => KEYS) {
  const server = { requests: [], reply: TABLE };
  const handle = async (request) => {
    server.requests.push(request);
    if (server.reply instanceof Error) throw server.reply;
    const { statusCode, headers, body } = server.reply;
    return { response: { statusCode, headers: { "x-amzn-requestid": "1", ...headers }, body: Buffer.from(body) } };
  };
  const requestHandler = new Transport({ clock: systemClock, timeout: MINUTE, handler: { handle } });
  const client = DYNAMODB.createClient({
    region: "eu-west-1",
    credentials,
    requestHandler,
    maxAttempts: 1,
    cacheMiddleware: true,
    ignoreConfiguredEndpointUrls: true,
  });
  if (isDirect) sendDirectly(client, requestHandler, ACTIONS);
  const call = (action = "DescribeTable", input: object = { TableName: "orders" }) =>
    client.send(new SDK[`${action}Command`](input));
  return { client, server, call };
}

const wasDirect = ({ headers }) => !("amz-sdk-invocation-id" in headers);
const timeOf = ({ headers }) =>
  new Date(headers["x-amz-date"].replace(/(....)(..)(..)T(..)(..)(..)Z/, "$1-$2-$3T$4:$5:$6Z"));

/** A value with every member that the SDK knows, so that a type which a newer SDK adds is noticed. */
function sampleOf(schema: NormalizedSchema): unknown {
  if (schema.isListSchema()) return [sampleOf(schema.getValueSchema())];
  if (schema.isMapSchema()) return { key: sampleOf(schema.getValueSchema()) };
  if (schema.isStructSchema())
    return Object.fromEntries([...schema.structIterator()].map(([name, member]) => [name, sampleOf(member)]));
  if (schema.isTimestampSchema()) return 1772442000.1236;
  return schema.isNumericSchema() ? 7 : schema.isBooleanSchema() ? true : "dGV4dA==";
}

describe("a read that is sent directly", () => {
  it.for(ACTIONS)("has the SDK's request and output for %s", async (action) => {
    const [input, output] = [4, 5].map((at) => sampleOf(NormalizedSchema.of(SDK[`${action}$`][at])));
    const { server, call } = clientOf(true);
    server.reply = ok(output);
    const [{ $metadata: _first, ...bySdk }, { $metadata: _second, ...direct }] = [
      await call(action, input),
      await call(action, input),
    ];
    expect(server.requests.map(wasDirect)).toEqual([false, true]);
    expect(direct).toStrictEqual(bySdk);
    const [first, second] = server.requests.map(({ protocol, hostname, method, path, headers, body }) => ({
      address: [protocol, hostname, method, path],
      headers: ["host", "x-amz-target", "content-type", "content-length", "x-amz-security-token"].map(
        (name) => headers[name],
      ),
      body: typeof body === "string" ? body : new TextDecoder().decode(body),
    }));
    expect(second).toEqual(first);
  });

  it("has the signature that AWS's own signer gives it", async () => {
    const { client, server, call } = clientOf(true);
    await call();
    await call("DescribeTable", { TableName: "zoë's  tâble" });
    const [, sent] = server.requests;
    const { authorization, ...headers } = sent.headers;
    const signer = new SignatureV4({
      credentials: KEYS,
      region: "eu-west-1",
      service: "dynamodb",
      sha256: client.config.sha256,
      applyChecksum: false,
    });
    const expected = await signer.sign({ ...sent, headers }, { signingDate: timeOf(sent) });
    expect([wasDirect(sent), authorization]).toEqual([true, expected.headers.authorization]);
    expect(Number(headers["content-length"])).toBe(Buffer.byteLength(sent.body));
  });

  it.for([
    [
      "a missing table",
      { statusCode: 400, headers: {}, body: '{"__type":"x#ResourceNotFoundException","message":"no"}' },
    ],
    ["a server's fault", { statusCode: 500, headers: {}, body: '{"__type":"InternalServerError"}' }],
    ["a proxy's page", { statusCode: 200, headers: {}, body: "<html>" }],
    ["a reset connection", Object.assign(new Error("reset"), { code: "ECONNRESET" })],
    ["nulls", ok({ Table: { TableName: "orders", TableStatus: "ACTIVE", TableId: null, CreationDateTime: null } })],
    ["a null in a list", ok({ Table: { TableName: "orders", TableStatus: "ACTIVE", Replicas: [null] } })],
    ["a time as text", ok({ Table: { TableName: "orders", TableStatus: "ACTIVE", CreationDateTime: "1772442000" } })],
  ] as const)("ends as the SDK's does, in one call, after %s", async ([, reply]) => {
    const endings = [];
    for (const isDirect of [false, true]) {
      const { server, call } = clientOf(isDirect);
      await call();
      server.reply = reply;
      endings.push(
        await call().then(
          ({ Table }) => Table,
          ({ name, message, code, $metadata, $response }) => [name, message, code, $metadata, $response?.statusCode],
        ),
      );
      expect(server.requests.map(wasDirect)).toEqual([false, isDirect]);
    }
    expect(endings[1]).toEqual(endings[0]);
  });

  it("goes through the SDK again when the credentials change, since the endpoint names their account", async () => {
    let keys = { ...KEYS, accountId: "111111111111", expiration: new Date(Date.now() + HOUR) };
    const { server, call } = clientOf(true, async () => keys);
    await call();
    await call();
    keys.expiration.setTime(0);
    keys = { ...keys, accessKeyId: "second", accountId: "222222222222", expiration: new Date(Date.now() + HOUR) };
    await call();
    await call();
    expect(
      server.requests.map((one) => [
        wasDirect(one),
        one.hostname.slice(0, 3),
        /Credential=(\w+)/.exec(one.headers.authorization)[1],
      ]),
    ).toEqual([
      [false, "111", "first"],
      [true, "111", "first"],
      [false, "222", "second"],
      [true, "222", "second"],
    ]);
  });

  it("is signed with the server's time once the server has refused ours", async () => {
    const { server, call } = clientOf(true);
    await call();
    const body = '{"__type":"InvalidSignatureException","message":"Signature expired"}';
    server.reply = { statusCode: 400, headers: { date: new Date(Date.now() + HOUR).toUTCString() }, body };
    await expect(call()).rejects.toThrow("Signature expired");
    server.reply = TABLE;
    await call();
    const minutesAhead = server.requests.map((one) =>
      Math.abs(Math.round((timeOf(one).getTime() - Date.now()) / MINUTE)),
    );
    expect([minutesAhead, server.requests.map(wasDirect)]).toEqual([
      [0, 0, 60],
      [false, true, true],
    ]);
  });
});
