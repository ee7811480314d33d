import { createHash, createHmac } from "node:crypto";
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { Organizations } from "@aws-sdk/client-organizations";
import { expect, test, vi } from "vitest";
import { parseArguments } from "./arguments.ts";
import { CloudResource, LOG_GROUP } from "./cloud-resource.ts";
import { startRelay } from "./relay.ts";
import { ACCOUNT, BYSTANDER, HOME, startSetup } from "./setup.ts";
import { ON_DEMAND, Table } from "./table.ts";
import { Target } from "./target.ts";

test("a probe's call that names anything but the run's own is never sent", async (context) => {
  const setup = await startSetup(context);
  const { connection, session } = setup.connect();
  const [theirs, ours] = [new Table(session, BYSTANDER), new Table(session, `${session.prefix}-table`)];
  // Having seen a target does not make it ours.
  const { ScalableTargets = [] } = await session.home.scaling.describeScalableTargets({ ServiceNamespace: "dynamodb" });
  const ResourceARN = ScalableTargets[0]?.ScalableTargetARN;
  const ResourceArn = `arn:aws:dynamodb:${HOME}:${ACCOUNT}:table/${BYSTANDER}`;
  const calls = [
    theirs.delete,
    new Table(session, `${session.prefix}0-table`).create(ON_DEMAND),
    new Table(session, ours.name, connection.clients("eu-west-1")).create(ON_DEMAND),
    ours.update({ ReplicaUpdates: [{ Create: { RegionName: "eu-west-1" } }] }),
    () => session.home.dynamodb.tagResource({ ResourceArn, Tags: [{ Key: "run", Value: ours.name }] }),
    () => session.home.dynamodb.createBackup({ TableName: ours.name, BackupName: ours.name }),
    new Target(theirs, "Read").deletePolicy(ours.name),
    () => session.home.scaling.tagResource({ ResourceARN, Tags: { run: ours.name } }),
    new CloudResource(session, LOG_GROUP, BYSTANDER).delete,
    new CloudResource(session, LOG_GROUP, "").create({ RetentionInDays: 1 }),
    new CloudResource(session, "AWS::Organizations::OrganizationalUnit", ours.name).create({ Name: ours.name }),
  ];
  for (const call of calls) await expect(call()).rejects.toThrow("was not sent");
  expect(connection.guard.refusals).toHaveLength(calls.length);
  expect(setup.sandbox.calls.map(({ action }) => action)).toEqual(["DescribeScalableTargets"]);
});

/** Signature Version 4, with the secret that the tests run under. The sandbox checks none. */
function signatureOf({ headers, body }: { headers: Record<string, string | undefined>; body: string }): string {
  const [, scope = "", signed = ""] =
    /Credential=\w+\/(\S+), SignedHeaders=(\S+),/.exec(headers.authorization ?? "") ?? [];
  const hash = (text: string): string => createHash("sha256").update(text).digest("hex");
  const lines = signed.split(";").map((name) => `${name}:${headers[name]}\n`);
  const request = ["POST", "/", "", lines.join(""), signed, hash(body)].join("\n");
  const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hash(request)].join("\n");
  const sign = (key: Buffer, part: string): Buffer => createHmac("sha256", key).update(part).digest();
  return [...scope.split("/"), text].reduce(sign, Buffer.from("AWS4test")).toString("hex");
}

test("the relay signs and passes on only what the guard admits, and only for its own key", async (context) => {
  const setup = await startSetup(context);
  const { connection, session } = setup.connect();
  const relay = await startRelay(connection);
  context.onTestFinished(() => relay.close());
  const as = (accessKeyId: string) => ({
    region: HOME,
    endpoint: relay.url,
    credentials: { accessKeyId, secretAccessKey: "unused" },
  });
  const [own, stranger] = [new DynamoDB(as(relay.accessKeyId)), new DynamoDB(as("stranger"))];
  const TableName = `${session.prefix}-table`;
  const receive = vi.spyOn(setup.sandbox, "receive");
  await expect(new Organizations(as(relay.accessKeyId)).listRoots({})).rejects.toThrow("ListRoots was not sent");
  await expect(own.deleteTable({ TableName: BYSTANDER })).rejects.toThrow("DeleteTable was not sent");
  await expect(stranger.deleteTable({ TableName })).rejects.toThrow("serves only the suite");
  await expect(own.deleteTable({ TableName })).rejects.toMatchObject({ name: "ResourceNotFoundException" });
  expect(setup.sandbox.calls).toMatchObject([{ action: "DeleteTable", accessKeyId: "test", input: { TableName } }]);
  expect(relay.writes).toMatchObject([{ action: "DeleteTable", names: [TableName] }]);
  const [request = { headers: {}, body: "" }] = receive.mock.lastCall ?? [];
  expect(request.headers.authorization).toMatch(new RegExp(`x-amz-target.*Signature=${signatureOf(request)}$`));
});

test.for([
  ["an empty endpoint", ["--endpoint-url", ""], {}, "not an HTTP URL"],
  ["an empty AWS_ENDPOINT_URL", [], { AWS_ENDPOINT_URL: "" }, "not an HTTP URL"],
  ["an endpoint for one service", [], { AWS_ENDPOINT_URL_STS: "http://127.0.0.1:1" }, "one endpoint must serve"],
  ["a speed with no sandbox", ["--speed", "50"], {}, "--speed needs"],
] as const)("%s is not taken to mean AWS", ([, args, environment, message]) => {
  expect(() => parseArguments([ACCOUNT, ...args], environment, [], () => undefined)).toThrow(message);
});
