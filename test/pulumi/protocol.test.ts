// The server, called through the client and the messages of Pulumi's own SDK.

import { createRequire } from "node:module";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it, type TestContext, vi } from "vitest";
import { UserError } from "../../src/model/user-error.ts";
import { PartialFailure, type ResourceProvider } from "../../src/pulumi/contract.ts";
import { EngineClient } from "../../src/pulumi/protocol/engine.ts";
import { handlersOf } from "../../src/pulumi/protocol/handlers.ts";
import { serve } from "../../src/pulumi/protocol/server.ts";
import { Secret, UNKNOWN } from "../../src/pulumi/values.ts";
import { findPulumiSdk } from "./support/sdk.ts";

const load = createRequire(join(await findPulumiSdk(), "node_modules/@pulumi/pulumi/package.json"));
const [grpc, messages] = [load("@grpc/grpc-js"), load("./proto/provider_pb.js")];
const { Struct } = load("google-protobuf/google/protobuf/struct_pb.js");
const { Empty } = load("google-protobuf/google/protobuf/empty_pb.js");
const rpc = load("./runtime/rpc.js");

const URN = "urn:pulumi:dev::shop::my:app:Shop$aws-native:ec2:Vpc::a::b";
const signed = (signature: string, rest: object) => ({ [rpc.specialSigKey]: signature, ...rest });

async function clientOf(test: TestContext, provider: Partial<ResourceProvider>) {
  const server = await serve(handlersOf(provider as ResourceProvider, () => undefined));
  const { ResourceProviderClient } = load("./proto/provider_grpc_pb.js");
  const options = { "grpc.enable_http_proxy": 0, "grpc.max_receive_message_length": -1 };
  const client = new ResourceProviderClient(`127.0.0.1:${server.port}`, grpc.credentials.createInsecure(), options);
  test.onTestFinished(() => {
    client.close();
    return server.close();
  });
  const call = (method: string, request: unknown) =>
    new Promise<ReturnType<typeof load>>((resolve, reject) => {
      client[method](request, (error: unknown, reply: unknown) => (error ? reject(error) : resolve(reply)));
    });
  const create = (properties: object) =>
    call(
      "create",
      new messages.CreateRequest().setUrn(URN).setTimeout(1.5).setProperties(Struct.fromJavaScript(properties)),
    );
  return { call, create, port: server.port };
}

it("passes secrets, unknowns, outputs and references both ways", async (test) => {
  const create = vi.fn(async ({ news }) => ({ id: "vpc-1", outputs: news }));
  const client = await clientOf(test, { create });
  const secret = signed(rpc.specialSecretSig, { value: { list: [1, null, false, ""] } });
  const reply = await client.create({
    secret,
    unknown: rpc.unknownValue,
    output: signed(rpc.specialOutputValueSig, { value: "a", secret: true }),
    pending: signed(rpc.specialOutputValueSig, {}),
    made: signed(rpc.specialResourceSig, { urn: URN, id: "vpc-0" }),
    planned: signed(rpc.specialResourceSig, { urn: URN, id: "" }),
  });
  expect(create.mock.lastCall?.[0]).toMatchObject({
    token: "aws-native:ec2:Vpc",
    name: "a::b",
    timeout: 1500,
    news: { secret: expect.any(Secret), unknown: UNKNOWN, pending: UNKNOWN, planned: UNKNOWN },
  });
  expect(reply.getProperties().toJavaScript()).toEqual({
    secret,
    unknown: rpc.unknownValue,
    output: signed(rpc.specialSecretSig, { value: "a" }),
    pending: rpc.unknownValue,
    made: "vpc-0",
    planned: rpc.unknownValue,
  });
});

it("names the place of an asset, but no key inside a secret", async (test) => {
  const { create } = await clientOf(test, { create: vi.fn() });
  const asset = signed(rpc.specialAssetSig, { text: "a" });
  await expect(create({ code: { files: [asset] } })).rejects.toThrow("code.files[0] holds an asset");
  await expect(create({ code: signed(rpc.specialSecretSig, { value: { key: asset } }) })).rejects.toThrow(
    ": code holds",
  );
});

it("takes and returns more than gRPC's default of 4 MiB", async (test) => {
  const { create } = await clientOf(test, { create: async ({ news }) => ({ id: "a", outputs: news }) });
  const reply = await create({ text: "x".repeat(4_300_000) });
  expect(reply.getProperties().toJavaScript().text).toHaveLength(4_300_000);
});

it("puts a resource that was made in the details of the error", async (test) => {
  const failure = new PartialFailure("The read was denied.", { id: "vpc-1", outputs: { a: 1 }, inputs: { b: 2 } });
  const { create } = await clientOf(test, { create: () => Promise.reject(failure) });
  const { metadata } = await create({}).catch((error) => error);
  const status = load("./proto/status_pb.js").Status.deserializeBinary(metadata.get("grpc-status-details-bin")[0]);
  const { deserializeBinary } = messages.ErrorResourceInitFailed;
  const details = status.getDetailsList()[0].unpack(deserializeBinary, "pulumirpc.ErrorResourceInitFailed");
  expect([details.getId(), details.getReasonsList()]).toEqual(["vpc-1", ["The read was denied."]]);
  expect([details.getProperties().toJavaScript(), details.getInputs().toJavaScript()]).toEqual([{ a: 1 }, { b: 2 }]);
});

it("shows a user's error, but not the text of an unexpected one", async (test) => {
  const create = vi.fn().mockRejectedValueOnce(new UserError("Give 100% of a région.\nThen retry."));
  const client = await clientOf(test, { create: create.mockRejectedValue(new SyntaxError("bad\n at hunter2")) });
  await expect(client.create({})).rejects.toThrow("Give 100% of a région.\nThen retry.");
  const { message } = await client.create({}).catch((error) => error);
  expect(message).toContain("unexpected SyntaxError");
  expect(message).not.toContain("hunter2");
});

it("gives a diff's paths, and the properties that replace", async (test) => {
  const detailedDiff = { "tags[0].value": "add", "keySchema[0].keyType": "update-replace" } as const;
  const { call } = await clientOf(test, { diff: async () => ({ hasChanges: true, detailedDiff }) });
  const { Kind } = messages.PropertyDiff;
  expect((await call("diff", new messages.DiffRequest().setUrn(URN))).toObject()).toMatchObject({
    changes: messages.DiffResponse.DiffChanges.DIFF_SOME,
    replacesList: ["keySchema"],
    diffsList: ["tags", "keySchema"],
    detaileddiffMap: [
      ["keySchema[0].keyType", { kind: Kind.UPDATE_REPLACE }],
      ["tags[0].value", { kind: Kind.ADD }],
    ],
  });
});

it("points no failure at a property, since Pulumi would print its value", async (test) => {
  const check = async () => ({ inputs: {}, failures: [{ property: "password", reason: "password is too short." }] });
  const { call } = await clientOf(test, { check, checkConfig: check });
  for (const method of ["check", "checkConfig"]) {
    const { failuresList } = (await call(method, new messages.CheckRequest())).toObject();
    expect(failuresList).toEqual([{ property: "", reason: "password is too short." }]);
  }
});

it("asks for the names of pulumi:autonaming, and passes them on", async (test) => {
  const check = vi.fn(async (_request) => ({ inputs: {}, failures: [] }));
  const { call, port } = await clientOf(test, { check, configure: async () => undefined });
  // The pinned SDK's messages are older than these fields, so they are given as bytes.
  const raw = new grpc.Client(`127.0.0.1:${port}`, grpc.credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });
  test.onTestFinished(() => raw.close());
  const send = (method: string, bytes: number[]) =>
    promisify(raw.makeUnaryRequest.bind(raw))(`/pulumirpc.ResourceProvider/${method}`, Buffer.from, Buffer.from, bytes);
  expect([...(await send("Configure", []))]).toEqual([1 << 3, 1, 2 << 3, 1, 5 << 3, 1]);
  await send("Check", [(8 << 3) | 2, 5, (1 << 3) | 2, 1, "a".charCodeAt(0), 2 << 3, 1]);
  await call("check", new messages.CheckRequest());
  expect(check.mock.calls.map(([{ naming }]) => naming)).toEqual([{ mode: "enforce", name: "a" }, undefined]);
});

it("answers a call that it does not serve with UNIMPLEMENTED", async (test) => {
  const { call } = await clientOf(test, {});
  await expect(call("getMapping", new messages.GetMappingRequest())).rejects.toMatchObject({
    code: grpc.status.UNIMPLEMENTED,
  });
});

it("logs through the engine, and notices when it goes", async (test) => {
  const logged: unknown[] = [];
  const server = new grpc.Server();
  const log = ({ request }: ReturnType<typeof load>, reply: (error: null, message: unknown) => void) => {
    logged.push(request.toObject());
    reply(null, new Empty());
  };
  server.addService(load("./proto/engine_grpc_pb.js").EngineService, { log });
  const port = await new Promise((resolve) => {
    server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (_: unknown, bound: number) =>
      resolve(bound),
    );
  });
  const onGone = vi.fn();
  const engine = new EngineClient(onGone);
  test.onTestFinished(() => engine.close());
  engine.connect(`127.0.0.1:${port}`);
  await engine.log("status", URN, "waiting");
  await engine.log("warning", URN, "loses data");
  expect(logged).toMatchObject([
    { severity: 1, ephemeral: true, urn: URN, message: "waiting" },
    { severity: 2, ephemeral: false, message: "loses data" },
  ]);
  expect(onGone).not.toHaveBeenCalled();
  server.forceShutdown();
  await vi.waitFor(() => expect(onGone).toHaveBeenCalled(), { timeout: 30_000 });
});
