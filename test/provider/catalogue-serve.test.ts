import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, type TestContext } from "vitest";
import { howToServe } from "../../src/manifests/skipped.ts";
import type { StoreReader } from "../../src/model/store.ts";
import { readResources } from "../../src/stack/input/read.ts";
import { requestOf } from "../../src/stack/request.ts";
import type { Settings } from "../../src/stack/settings.ts";
import type { StateReader } from "../../src/stores/opening.ts";
import { CliFolder, table } from "../support/cli.ts";
import { object, readObjects } from "./support/catalogue.ts";

const role = (name: string, kind = "iam.Role") => object(kind, name, { assumeRolePolicy: "{}" });
const OBJECTS = [
  role("app"),
  role("app", "iam.Role/m"),
  object("iam.User", "ann"),
  object("ec2.VPC", "main"),
  table("orders"),
];
const [ROLE, NAMESPACED, USER, VPC, TABLE] = [
  "iam.Role/app",
  "iam.Role/team-a/app",
  "iam.User/ann",
  "ec2.VPC/main",
  "dynamodb.Table/orders",
];

describe("--serve", () => {
  it.each([
    [[], []],
    [["iam.aws.upbound.io"], [ROLE, USER]],
    [["iam.aws.m.upbound.io"], [NAMESPACED]],
    [["iam.*"], [ROLE, NAMESPACED, USER]],
    [["iam.Role"], [ROLE, NAMESPACED]],
    [["*.aws.upbound.io"], [ROLE, USER, VPC]],
    [
      ["*", "!iam.User"],
      [ROLE, NAMESPACED, VPC],
    ],
    [["*"], [ROLE, NAMESPACED, USER, VPC]],
  ])("%j serves %j, besides the native kinds", async (serve, served) => {
    const { addresses, messages } = await readObjects(OBJECTS, { serve });
    expect([addresses, messages]).toEqual([[...served, TABLE], []]);
  });

  it.each([
    [{ kind: "Rol" }, 'kind: unknown kind in iam.aws.upbound.io. Did you mean "Role"?'],
    [{ apiVersion: "iam.aws.upbound.io/v1" }, "apiVersion: is not a version of Role. Use iam.aws.upbound.io/v1beta1."],
    [{ apiVersion: "iam.aws.upbond.io/v1beta1" }, 'apiVersion: unknown API group. Did you mean "iam.aws.upbound.io"?'],
    [{ spec: {} }, "spec.forProvider: is required"],
  ])("makes a misspelling an error only in a group that it names: %j", async (change, message) => {
    const objects = [{ ...role("app"), ...change }];
    expect((await readObjects(objects, { serve: ["iam.aws.upbound.io"] })).messages).toEqual([`error: ${message}`]);
    for (const serve of [[], ["ec2.*"]]) expect((await readObjects(objects, { serve })).messages).toEqual([]);
  });

  it("takes a service's name for that service, though other services have a kind of that name", async () => {
    const { addresses, skipped } = await readObjects([object("apigateway.Account", "a")], { serve: ["account.*"] });
    expect([addresses, skipped.get("Account")]).toEqual([[], 1]);
  });

  it.each([
    [[], []],
    [["*", "!eks.ClusterAuth"], []],
    [["*"], [expect.stringMatching(/^warning: kind: eks.ClusterAuth\/shop is skipped: it makes nothing in AWS/)]],
  ])("%j skips a ClusterAuth, and offers no flag for it", async (serve, expected) => {
    const { messages, skippedKinds } = await readObjects([object("eks.ClusterAuth", "shop")], { serve });
    expect(messages).toEqual(expected);
    expect(skippedKinds).toEqual([{ group: "eks.aws.upbound.io", kind: "ClusterAuth", count: 1 }]);
  });

  it("says so when a pattern misses only because an object is namespaced", async () => {
    const hintFor = async (...serve: string[]) =>
      howToServe((await readObjects(OBJECTS, { serve })).skippedKinds, serve);
    expect(await hintFor("*.aws.upbound.io")).toMatch(
      /"\*.aws.upbound.io" does not match the namespaced groups.* add --serve iam.aws.m.upbound.io$/,
    );
    expect(await hintFor("ec2.aws.upbound.io")).not.toContain("namespaced");
  });

  it("takes no list with commas", () =>
    expect(readResources({ file: [], serve: ["iam.*,s3.*"] }, { diagnostic() {}, skipped() {} })).rejects.toThrow(
      "Give each pattern by itself",
    ));

  it("leaves other providers' kinds of the same names skipped", async () => {
    const others = ["iam.aws.crossplane.io/v1beta1", "iam.gcp.upbound.io/v1beta1", "rbac.authorization.k8s.io/v1"];
    const { messages, skipped } = await readObjects(others.map((apiVersion) => ({ ...role("app"), apiVersion })));
    expect([messages, skipped.get("Role")]).toEqual([[], 3]);
  });

  it("is named in the line of skipped kinds, is checked, and is kept in a saved plan", async (test) => {
    const cli = new CliFolder(test);
    cli.declare(...OBJECTS, { apiVersion: "v1", kind: "Service", metadata: { name: "a" } });
    const plan = ["plan", "--sandbox", "-f", "tables.yaml"];
    const [skipped, misspelt, served] = await Promise.all([
      cli.ok(...plan),
      cli.exits(1, ...plan, "--serve", "iam"),
      cli.ok(...plan, "--serve", "iam.User", "--out", "plan.json"),
    ]);
    expect(skipped.stderr).toContain(
      "pass --serve ec2.aws.upbound.io --serve iam.aws.m.upbound.io --serve iam.aws.upbound.io\n",
    );
    expect(misspelt.stderr).toContain('--serve: evenkeel cannot serve "iam". Did you mean "iam.*"?');
    expect(served.stdout).toContain(`+ ${USER}: create`);
    const applied = await cli.start(["apply", "--sandbox", "--plan", "plan.json"]).ended;
    expect(applied.stderr).toContain("Using the flags of the plan: -f tables.yaml --serve iam.User");
  });
});

describe("an object that is in the state", () => {
  const stateWith = (...stored: [string, object][]) => {
    const list = async () =>
      stored.map(([address, manifest]) => ({ record: { address, kind: address.split("/")[0], manifest } }));
    return { list, close: async () => undefined } as unknown as StateReader & StoreReader;
  };

  function read(test: TestContext, state: StateReader, objects: object[], settings: Settings = {}) {
    const cli = new CliFolder(test);
    mkdirSync(join(cli.folder, "stack"));
    cli.write("stack/a.json", JSON.stringify({ apiVersion: "v1", kind: "List", items: objects }));
    cli.write("stack/b.json", JSON.stringify(table("orders")));
    const operator = { namespace: "team-a", read: async () => state };
    return readResources(
      { file: [join(cli.folder, "stack")], operator, ...settings },
      { diagnostic() {}, skipped() {} },
    );
  }

  it("is served with no flag, and others of its kind are not", async (test) => {
    const unplaced = { ...role("app", "iam.Role/m"), metadata: { name: "app" } };
    const state = stateWith([ROLE, role("app")], [NAMESPACED, unplaced]);
    const { resources, skippedKinds } = await read(test, state, [role("app"), role("new"), unplaced]);
    expect(resources.map(({ address }) => address)).toEqual([ROLE, NAMESPACED, TABLE]);
    expect(skippedKinds).toEqual([{ group: "iam.aws.upbound.io", kind: "Role", count: 1, servable: true }]);
  });

  it("is an error, and is not skipped, if its version is misspelt", async (test) => {
    const misspelt = { ...role("app"), apiVersion: "iam.aws.upbound.io/v1" };
    await expect(read(test, stateWith([ROLE, role("app")]), [misspelt])).rejects.toThrow("have 1 error");
  });

  it("is not pruned when its file is excluded", async (test) => {
    const reading = read(test, stateWith([ROLE, role("app")]), [role("app")], { prune: true, exclude: ["a.json"] });
    await expect(reading).rejects.toThrow("--prune does not remove what an excluded file declares");
  });

  it("is not pruned while a skipped object may be its new name", async (test) => {
    const state = stateWith([ROLE, role("app")], [USER, object("iam.User", "ann")]);
    const prune = (...serve: string[]) => read(test, state, [role("renamed")], { prune: true, serve });
    await expect(prune()).rejects.toThrow(/^--prune would remove iam.Role\/app, but .* Pass --serve iam.Role to/);
    expect((await prune("iam.Role")).resources).toHaveLength(2);
    expect((await prune("!iam.Role")).resources).toHaveLength(1);
  });

  it("is not pruned when it got there after the manifests were read", async (test) => {
    const loaded = await read(test, stateWith(), [role("app")]);
    const { remove } = await requestOf(loaded, stateWith([ROLE, role("app")], [USER, {}]), { prune: true });
    expect([...(remove ?? [])]).toEqual([USER]);
  });

  it("is not looked for by a command that is offline", async (test) => {
    const { resources } = await read(test, stateWith([ROLE, role("app")]), [role("app")], { offline: true });
    expect(resources.map(({ address }) => address)).toEqual([TABLE]);
  });
});
