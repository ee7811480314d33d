import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import { ProviderPool } from "../../src/kinds/provider/process/pool.ts";
import { MINUTE } from "../../src/model/clock.ts";
import { loadServed } from "../../src/operator/crds/load-served.ts";
import { awsError, startGateway } from "../provider/support/gateway.ts";
import { CACHE_HOME, hasPrograms, providerBinary, startMoto } from "../provider/support/moto.ts";
import { outsiderOf } from "../provider/support/outsider.ts";
import { OperatorRig } from "./operator-rig.ts";
import { table } from "./setup.ts";

const region = "eu-west-1";
const SERVE = ["iam", "ssm", "s3", "kms", "glue"].map((service) => `${service}.aws.m.upbound.io`);

function object(type: string, name: string, forProvider: object, spec: object = {}) {
  const [service, kind] = type.split(".");
  return {
    apiVersion: `${service}.aws.m.upbound.io/v1beta1`,
    kind,
    metadata: { name },
    spec: { forProvider, ...spec },
  };
}

const secret = (name: string, stringData?: Record<string, string>) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name },
  stringData,
});
const parameter = (name: string, fields: object = { insecureValue: "1" }) =>
  object("ssm.Parameter", name, { region, type: "String", ...fields });

describe.skipIf(!hasPrograms)("with provider-backed kinds, the operator", () => {
  let moto: Awaited<ReturnType<typeof startMoto>>;
  let gateway: Awaited<ReturnType<typeof startGateway>>;
  let rig: OperatorRig;

  beforeAll(async () => {
    moto = await startMoto();
    gateway = await startGateway(moto.url);
  });
  afterEach(async () => {
    await rig.stop();
    gateway.calls.length = 0;
  });
  afterAll(() => {
    gateway.stop();
    return moto.stop();
  });

  async function open(binary = providerBinary()) {
    const [served, cacheFolder] = [await loadServed([], SERVE), join(CACHE_HOME, "evenkeel")];
    rig = new OperatorRig({ provider: { served, binary, cacheFolder, endpointUrl: gateway.url } });
  }
  const sent = (action: string) => gateway.calls.filter((call) => call.action === action).map(({ text }) => text);

  it("stops the provider with its term, and keeps an access key's secret in the next one", async () => {
    await open();
    const close = vi.spyOn(ProviderPool.prototype, "close");
    const keyFor = (name: string) =>
      object("iam.AccessKey", name, { userRef: { name: "ci" } }, { writeConnectionSecretToRef: { name } });
    const annotations = { "evenkeel.dev/connection-details": "KEY=id, SECRET=attribute.secret" };
    const [usual, chosen] = [keyFor("usual"), { ...keyFor("chosen"), metadata: { name: "chosen", annotations } }];
    const data = () => ["usual", "chosen"].map((name) => rig.get(secret(name)).data);
    rig.apply(usual, chosen, object("iam.User", "ci", {}));
    rig.start();
    await rig.wait();
    const before = data();
    expect(before).toMatchObject([{ "attribute.secret": expect.any(String) }, { SECRET: expect.any(String) }]);
    await rig.stop();
    expect(close).toHaveBeenCalledOnce();

    // It shows that the Secret is written again.
    rig.patch(secret("usual"), { data: { id: null, stray: "eA==" } });
    rig.start();
    await rig.wait(11 * MINUTE);
    expect([data(), rig.stateOf(usual), rig.stateOf(chosen)]).toEqual([before, "settled", "settled"]);
    expect(sent("CreateAccessKey")).toHaveLength(2);

    rig.patch(secret("usual"), { metadata: { annotations: { "evenkeel.dev/instance": "an earlier key" } } });
    await rig.stop();
    rig.start();
    await rig.wait(11 * MINUTE);
    expect(data()[0]).not.toHaveProperty(["attribute.secret"]);
  });

  it("follows a SecretRef, and counts a replacement and deletions for the brake", async () => {
    await open();
    const token = parameter("token", { valueSecretRef: { name: "token", key: "value" } });
    const [first, second] = [parameter("first"), parameter("second")];
    rig.apply(token, first, second, secret("token", { value: "one-secret" }));
    rig.start({ deletionLimit: { deletions: 2, window: 60 * MINUTE } });
    await rig.wait();
    rig.apply(secret("token", { value: "two-secret" }));
    await rig.wait();
    expect(sent("PutParameter").flatMap((text) => /\w+-secret/.exec(text) ?? [])).toEqual(["one-secret", "two-secret"]);

    rig.patch(first, { spec: { forProvider: { dataType: "aws:ec2:image" } } });
    await rig.wait();
    expect(sent("DeleteParameter")).toEqual([]);
    rig.patch(first, { metadata: { annotations: { "evenkeel.dev/approve": rig.get(first).status.approvalDigest } } });
    await rig.wait();
    expect([rig.stateOf(first), sent("DeleteParameter").length]).toEqual(["settled", 1]);

    rig.remove(second, token);
    await rig.wait();
    expect([rig.stateOf(second), rig.stateOf(token)].sort()).toEqual(
      ["gone", expect.stringContaining("It is held")].reverse(),
    );
    expect(sent("DeleteParameter")).toHaveLength(2);
  });

  it("waits for a whole Secret, sends each of its keys, follows a new one, and shows none", async () => {
    await open();
    const connection = object("glue.Connection", "shop", {
      region,
      catalogId: "123456789012",
      connectionType: "JDBC",
      connectionPropertiesSecretRef: { name: "jdbc" },
    });
    const values = { JDBC_CONNECTION_URL: "jdbc:mysql://db/a-secret", USERNAME: "b-secret", PASSWORD: "c-secret" };
    const secretsIn = (text: string) => text.match(/\b\w-secret/g)?.sort() ?? [];
    // moto leaves the type out of its reply, and has no UpdateConnection.
    gateway.faults.add(async (call, forward) => {
      if (call.action === "UpdateConnection") return awsError(call, "AccessDenied");
      if (call.action !== "GetConnection") return undefined;
      const reply = await forward();
      return { ...reply, body: String(reply.body).replace('"Name":', '"ConnectionType": "JDBC", "Name":') };
    });
    rig.apply(connection);
    rig.start();
    await rig.wait();
    expect([rig.stateOf(connection), sent("CreateConnection")]).toEqual([expect.stringContaining("jdbc"), []]);

    rig.apply(secret("jdbc", values));
    await rig.wait();
    expect(sent("CreateConnection").map(secretsIn)).toEqual([["a-secret", "b-secret", "c-secret"]]);
    expect(rig.stateOf(connection)).toBe("settled");

    rig.apply(secret("jdbc", { ...values, CUSTOM_JDBC_CERT_STRING: "d-secret" }));
    await rig.wait();
    expect(sent("UpdateConnection").map(secretsIn)[0]).toEqual(["a-secret", "b-secret", "c-secret", "d-secret"]);
    expect(secretsIn(JSON.stringify(rig.get(connection)))).toEqual([]);
  });

  it("refuses a field that names a local file, and stops only what needs a missing provider", async () => {
    await open("/nonexistent/terraform-provider-aws");
    const stolen = object("s3.Object", "stolen", { region, bucket: "b", key: "k", source: "token.txt" });
    const [user, orders] = [object("iam.User", "waiting", {}), table("orders")];
    rig.apply(stolen, user, orders);
    rig.start();
    await rig.wait();
    expect([stolen, user, orders].map((one) => rig.stateOf(one))).toEqual([
      expect.stringContaining("spec.forProvider.source: is not allowed in a cluster"),
      expect.stringMatching(/does not exist.*Use an image/),
      "settled",
    ]);
  });

  it.for([{ readGroups: [] }, { readGroups: ["kms.aws.m.upbound.io"] }])(
    "takes a reference from a Key that it serves, with %j",
    async (settings) => {
      await open();
      const orders = table(`sealed-${settings.readGroups.length}`, {
        serverSideEncryption: { enabled: true, kmsKeyArnRef: { name: "main" } },
      });
      const { KeyId, Arn } = (await outsiderOf(moto.url, region).json("kms", "TrentService.CreateKey")).KeyMetadata;
      const key = {
        ...object("kms.Key", "main", { region }, { managementPolicies: ["Observe"] }),
        metadata: { name: "main", annotations: { "crossplane.io/external-name": KeyId } },
      };
      rig.apply(orders, key);
      rig.start(settings);
      await rig.wait();
      expect(sent("CreateTable")).toEqual([expect.stringContaining(Arn)]);
    },
  );
});
