import { load as parse } from "js-yaml";
import { describe, expect, it, type TestContext } from "vitest";
import { HOUR, MINUTE } from "../../src/model/clock.ts";
import { connectionValuesOf } from "../../src/model/connection-details.ts";
import { fromBase64 } from "../../src/operator/kube/objects.ts";
import { codeBlocksOf, read } from "../docs/markdown.ts";
import { load } from "../manifests/load.ts";
import { type Manifest, OperatorRig } from "./operator-rig.ts";
import { object, table } from "./setup.ts";

const ANNOTATION = "evenkeel.dev/connection-details";
const INSTANCE = "AWS::RDS::DBInstance";
const TO_SECRET = { writeConnectionSecretToRef: { name: "db-connection" } };

const choosing = (details: string | undefined, fields = {}, spec: object = TO_SECRET) =>
  table("orders", fields, { annotations: { [ANNOTATION]: details }, spec } as Record<string, object>);

function secretIn(rig: OperatorRig) {
  const { data = {} } = rig.get({ apiVersion: "v1", kind: "Secret", metadata: { name: "db-connection" } });
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, fromBase64(String(value))]));
}

async function running(test: TestContext, manifest: Manifest) {
  const rig = new OperatorRig();
  test.onTestFinished(() => rig.stop());
  rig.start();
  rig.apply(manifest);
  await rig.wait();
  return rig;
}

/** The operator's writes to Kubernetes and AWS over a restart and several polls. */
async function laterWrites(rig: OperatorRig) {
  const [requests, writes] = [rig.kube.requests.length, rig.writes().length];
  await rig.stop();
  rig.start();
  await rig.wait(HOUR / 2);
  return [
    ...rig.kube.requests.slice(requests).filter((request) => !request.startsWith("GET")),
    ...rig.writes().slice(writes),
  ];
}

describe("a connection Secret with chosen keys", () => {
  it("follows a database's endpoint as the how-to page says, and is not written on a poll", async (test) => {
    const database = parse(codeBlocksOf(read("docs/how-to/publish-connection-details.md"))[0]?.text ?? "") as Manifest;
    const rig = await running(test, database);
    for (const Address of ["shop.one.example.com", "shop.two.example.com"]) {
      rig.sandbox.editCloudResource(INSTANCE, "shop", (live) =>
        Object.assign(live, { Endpoint: { Address, Port: 5432 } }),
      );
      await rig.wait(11 * MINUTE);
      expect(secretIn(rig)).toEqual({ PGHOST: Address, PGPORT: "5432", PGUSER: "shop" });
    }
    expect([rig.stateOf(database), await laterWrites(rig)]).toEqual(["settled", []]);
  });

  it("loses a key that is dropped, and has the kind's own again without the annotation", async (test) => {
    const rig = await running(test, choosing("name=tableName, reads=readCapacity, keys=attribute"));
    expect(secretIn(rig)).toEqual({ name: "orders", reads: "1", keys: '[{"name":"id","type":"S"}]' });
    rig.patch(choosing(""), { metadata: { annotations: { [ANNOTATION]: "name=id" } } });
    await rig.wait(MINUTE / 4);
    expect(secretIn(rig)).toEqual({ name: "orders" });
    rig.patch(choosing(""), { metadata: { annotations: { [ANNOTATION]: null } } });
    await rig.wait(MINUTE / 4);
    expect([Object.keys(secretIn(rig)).sort(), rig.writes()]).toEqual([
      ["arn", "id", "tableArn", "tableName"],
      ["CreateTable"],
    ]);
  });

  it("lacks a value that is not there, which the status names until it comes", async (test) => {
    const orders = choosing("name=id, stream=streamArn");
    const rig = await running(test, orders);
    expect([secretIn(rig), rig.stateOf(orders), await laterWrites(rig)]).toEqual([
      { name: "orders" },
      expect.stringContaining("the key stream of its connection Secret is to come from streamArn, which has no value"),
      [],
    ]);
    rig.patch(orders, { spec: { forProvider: { streamEnabled: true, streamViewType: "KEYS_ONLY" } } });
    await rig.wait();
    expect([secretIn(rig).stream, rig.stateOf(orders)]).toEqual([expect.stringContaining("/stream/"), "settled"]);
    rig.patch(orders, { metadata: { annotations: { [ANNOTATION]: "team=tagsAll.team" } } });
    await rig.wait();
    expect(secretIn(rig)).toEqual({});
    rig.remove(orders);
    await rig.wait();
    expect([rig.stateOf(orders), rig.tableNames()]).toEqual(["gone", []]);
  });

  it("can hold a Workspace's sensitive output, and never a placeholder for one", () => {
    const atProvider = { outputs: { url: "u" }, properties: '{"Password":"(write-only)"}' };
    const found = { atProvider, withheldOutputs: { outputs: { url: "u", login: '{"password":"hunter2"}' } } };
    const chosen = ["outputs.login.password", "properties.Password"].map((path, at) => ({ key: `k${at}`, path }));
    expect(connectionValuesOf(found, chosen)).toEqual([["k0", "hunter2"]]);
  });
});

describe("the annotation", () => {
  const errorsIn = (manifest: object) =>
    load(manifest).diagnostics.flatMap(({ severity, message }) => (severity === "error" ? message : []));

  it.for([
    ["arn", "is not KEY=PATH"],
    ["my key=arn", "cannot be a key of a Secret"],
    ["..=arn", "cannot be a key of a Secret"],
    ["a=arn, a=id", "has the key a twice"],
    ["a=", "is not a path"],
    ["a=arn b=id", "is not a path"],
    ["a=status.atProvider.arn", 'Did you mean "arn"?'],
    ["a=streamArm", 'Did you mean "streamArn"?'],
  ])("refuses %s", ([details, message]) => {
    expect(errorsIn(choosing(details))).toEqual([expect.stringContaining(String(message))]);
  });

  it("takes an inline module's sensitive output, and refuses one that it lacks", () => {
    const workspace = object("tf", "Workspace", "app", {
      source: "Inline",
      module: 'output "key" {\n value = 1\n sensitive = true\n}',
    });
    const metadata = { name: "app", annotations: { [ANNOTATION]: "a=outputs.key, b=outputs.other" } };
    expect(errorsIn({ ...workspace, metadata })).toEqual([expect.stringContaining("has no output outputs.other")]);
  });

  it("gets a warning where no Secret is written", async (test) => {
    const orders = choosing("stream=streamArn", {}, {});
    expect(load(orders).messages).toEqual([
      expect.stringContaining("has no effect: the command line writes no Secrets"),
    ]);
    const rig = await running(test, orders);
    expect([rig.stateOf(orders), rig.get(orders).status.notes]).toEqual([
      "settled",
      [expect.stringContaining("has no effect: name the Secret")],
    ]);
  });
});
