import { describe, expect, it } from "vitest";
import { load } from "../manifests/load.ts";
import { DATABASE, database, LINK, link, propertiesOf, ref, resource, rigWithTypes } from "../support/cloud-control.ts";
import { manifest, OWNER } from "../support/manifests.ts";
import { REGION } from "../support/rig.ts";

const crossplane = (desiredState: unknown, group = "aws") =>
  manifest(
    `cloudcontrol.${group}.upbound.io/v1beta1`,
    "Resource",
    { region: REGION, typeName: DATABASE.typeName, desiredState },
    { name: "db" },
  );

describe("a manifest", () => {
  it("means the same in every dialect, and under a new object name", async () => {
    const rig = rigWithTypes();
    const text = '{"Name": "shop", "Engine": "pg"}';
    await rig.settle([crossplane(text)]);
    for (const next of [crossplane(text, "aws.m"), database(), database({}, { name: "renamed" })])
      expect((await rig.settle([next], { prune: true, allowDestroy: "*" })).writes).toEqual([]);
  });

  it.each([
    [database({ Sise: 1 }), /test.yaml:1: desiredState.Sise .*Size/],
    [database({ Tags: [{ Key: "a" }] }), /desiredState.Tags\[0\]/],
    [database({ Arn: "x" }), /desiredState.Arn is read-only/],
    [resource("db", "Test::Data::Databas", {}), /no type Test::Data::Databas in eu-west-1/],
    [resource("db", "AWS::AppMesh::Mesh", {}), /cannot provision AWS::AppMesh::Mesh/],
  ])("that its schema refuses is blocked in the plan, and stops no other: %#", async (bad, message) => {
    const rig = rigWithTypes();
    const [planned] = await rig.plan([bad, link()]);
    expect([planned?.action, planned?.problems.map(({ cause, remedy }) => `${cause} ${remedy}`)]).toEqual([
      "blocked",
      [expect.stringMatching(message)],
    ]);
    expect((await rig.apply([bad, link()])).accepted.map(({ input }) => input.TypeName)).toEqual([LINK.typeName]);
  });

  it.each([
    [crossplane('{\n "Password": "hunter2"\n "Name": 1}'), /desiredState: is not valid JSON at its line 3, column 2/],
    [crossplane({ Name: "shop" }), /desiredState: is a mapping/],
    [crossplane(["hunter2"]), /desiredState: expected a JSON object/],
    [resource("db", "Database", {}), /typeName: expected a type name/],
  ])("is checked offline, without quoting the state: %#", (bad, message) => {
    expect(load(bad).messages).toEqual([expect.stringMatching(message)]);
    expect(load(bad).messages.join()).not.toContain("hunter2");
  });

  it("conflicts with another that names the same resource", async () => {
    const run = await rigWithTypes().apply([database(), database({}, { name: "twin" })]);
    expect([run.writes, run.problems]).toEqual([
      ["CreateResource"],
      expect.stringContaining("both declare Test::Data::Database shop"),
    ]);
  });

  it("may take a number into its JSON text from another resource", async () => {
    const rig = rigWithTypes();
    const manifests = [
      database({ Size: 7 }),
      resource("copy", DATABASE.typeName, `{"Name": "copy", "Engine": "pg", "Size": ${ref("db#properties.Size")}}`),
    ];
    expect((await rig.plan(manifests)).map(({ action }) => action)).toEqual(["create", "create"]);
    await rig.settle(manifests);
    expect(propertiesOf(rig).map(({ Size }) => Size)).toEqual([7, 7]);
  });
});

describe("drift", () => {
  it("is corrected, what others added is kept, and what left the manifest is removed once", async () => {
    const rig = rigWithTypes();
    await rig.settle([database({ Size: 1, Tags: [{ Key: "old", Value: "1" }] })]);
    rig.sandbox.editCloudResource(DATABASE.typeName, "shop", (live) => {
      Object.assign(live, {
        Size: 9,
        Storage: "theirs",
        Tags: [...(live.Tags as object[]), { Key: "theirs", Value: "1" }],
      });
    });
    const manifests = [database({ Size: 1 })];
    expect([(await rig.settle(manifests)).writes, (await rig.settle(manifests)).writes]).toEqual([
      ["UpdateResource"],
      [],
    ]);
    const [{ Size, Storage, Tags }] = propertiesOf(rig) as [{ Size: number; Storage: string; Tags: { Key: string }[] }];
    expect([Size, Storage, Tags.map(({ Key }) => Key).sort()]).toEqual([1, "theirs", [OWNER, "theirs"]]);
  });

  it("is only shown for an observe-only resource", async () => {
    const rig = rigWithTypes();
    await rig.settle([database({ Size: 1 })], { store: rig.store.emptied() });
    const observing = [database({ Size: 2 }, { spec: { managementPolicies: ["Observe"] } })];
    expect((await rig.plan(observing))[0]).toMatchObject({
      action: "none",
      changes: [{ path: "Size", from: 1, to: 2 }],
    });
    expect((await rig.settle(observing)).writes).toEqual([]);
  });

  it("is not a value from initProvider that has changed since", async () => {
    const rig = rigWithTypes();
    const manifests = [database({}, { spec: { initProvider: { desiredState: '{"Size": 3}' } } })];
    await rig.settle(manifests);
    expect(propertiesOf(rig)[0]?.Size).toBe(3);
    rig.sandbox.editCloudResource(DATABASE.typeName, "shop", (live) => Object.assign(live, { Size: 4 }));
    expect((await rig.settle(manifests)).writes).toEqual([]);
  });
});

describe("a write-only value", () => {
  it("is sent when it changes, is repeated in other patches, and is never stored or shown", async () => {
    const rig = rigWithTypes();
    const seen: unknown[] = [];
    const step = async (state: object) => {
      const manifests = [crossplane(JSON.stringify({ Name: "shop", Engine: "pg", ...state }))];
      seen.push(await rig.plan(manifests));
      const run = await rig.apply(manifests, { onEvent: (event) => seen.push(event, rig.store.records()) });
      return [run.writes.length, propertiesOf(rig)[0]?.Password];
    };
    expect(await step({ Password: "hunter2-a" })).toEqual([1, "hunter2-a"]);
    expect(await step({ Password: "hunter2-a" })).toEqual([0, "hunter2-a"]);
    expect(await step({ Password: "hunter2-a", Size: 2 })).toEqual([1, "hunter2-a"]);
    rig.sandbox.failNextRequest({ errorCode: "InvalidRequest", message: "hunter2-b is too weak" });
    expect(await step({ Password: "hunter2-b", Size: 2 })).toEqual([1, "hunter2-a"]);
    expect(await step({ Password: "hunter2-b", Size: 2 })).toEqual([1, "hunter2-b"]);
    expect(JSON.stringify(seen)).toContain("(write-only) is too weak");
    expect(JSON.stringify(seen)).not.toContain("hunter2");
  });

  it("is neither shown nor stored when its name is misspelt", async () => {
    const rig = rigWithTypes();
    await rig.settle([database()]);
    const manifests = [database({ password: "hunter2" })];
    const seen = [await rig.plan(manifests), await rig.apply(manifests), rig.store.records()];
    expect(JSON.stringify(seen)).toMatch(/^(?!.*hunter2).*Password/);
  });

  it("of an earlier manifest is not quoted by the failure of its request", async () => {
    const rig = rigWithTypes();
    rig.sandbox.failNextRequest({ errorCode: "InvalidRequest", message: "hunter2 is too weak" });
    await rig.apply([database({ Password: "hunter2" })], {
      killAfter: ({ action }) => action === "GetResourceRequestStatus",
    });
    rig.clock.advance(60_000);
    const { problems } = await rig.apply([database({ Password: "much-stronger" })]);
    expect(problems + JSON.stringify(rig.store.records())).toMatch(/^(?!.*hunter2).*InvalidRequest/);
  });

  it("is not stored when the schema cannot be had", async () => {
    const rig = rigWithTypes();
    const error = { code: "AccessDenied", message: "no" };
    rig.sandbox.addFault({ match: { action: "DescribeType" }, times: Infinity, effect: { error } });
    expect((await rig.apply([database({ Password: "hunter2" })])).problems).toContain(
      "Allow cloudformation:DescribeType",
    );
    expect(JSON.stringify(rig.store.records())).toMatch(/^(?!.*hunter2).*withheld/);
  });

  it("survives the release of its resource", async () => {
    const rig = rigWithTypes();
    await rig.settle([database({ Password: "hunter2" }, { spec: { deletionPolicy: "Orphan" } })]);
    expect([(await rig.destroy()).writes, propertiesOf(rig)[0]?.Password]).toEqual([[], "hunter2"]);
  });
});

describe("consent", () => {
  it.each([
    ["a create-only change", [database({ Engine: "mysql" })]],
    ["a conditionally create-only change", [database({ Storage: "fast" })]],
    ["a change of type", [link({}, "db")]],
    ["any deletion", []],
  ])("is needed for %s", async (_, manifests) => {
    const rig = rigWithTypes();
    await rig.settle([database()]);
    const run = await rig.apply(manifests, { prune: true });
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("consent is needed")]);
    await rig.settle(manifests, { prune: true, allowDestroy: "*" });
    expect(rig.sandbox.cloudResources().map(({ properties }) => properties)).toMatchObject(
      manifests.map(({ spec }) => Reflect.get(spec.forProvider, "desiredState")),
    );
  });
});

describe("a replacement", () => {
  const pointing = link({ Target: ref("db#properties.Arn") });

  it("with a new name creates first, repoints its dependants, and deletes last", async () => {
    const rig = rigWithTypes();
    await rig.settle([database(), pointing]);
    const run = await rig.settle([database({ Name: "store" }), pointing], { allowDestroy: "db" });
    expect(run.writes).toEqual(["CreateResource", "UpdateResource", "DeleteResource"]);
    expect(propertiesOf(rig).map(({ Arn }) => Arn)).toEqual([propertiesOf(rig, LINK)[0]?.Target]);
  });

  it("keeps the old one for as long as a dependant cannot be repointed", async () => {
    const rig = rigWithTypes();
    await rig.settle([database(), pointing]);
    const error = { code: "AccessDeniedException", message: "not authorized" };
    const allow = rig.sandbox.addFault({ match: { action: "UpdateResource" }, times: Infinity, effect: { error } });
    await rig.apply([database({ Name: "store" }), pointing], { allowDestroy: "db" });
    expect(propertiesOf(rig)).toHaveLength(2);
    allow();
    await rig.settle([database({ Name: "store" }), pointing]);
    expect(propertiesOf(rig).map(({ Name }) => Name)).toEqual(["store"]);
  });

  it("of a queue, whose identifier AWS derives from its name, creates first", async () => {
    const rig = rigWithTypes();
    const queue = (QueueName: string) => [resource("jobs", "AWS::SQS::Queue", { QueueName })];
    await rig.settle(queue("old"));
    expect((await rig.settle(queue("new"), { allowDestroy: "jobs" })).writes).toEqual([
      "CreateResource",
      "DeleteResource",
    ]);
  });

  it.each([undefined, "shop"])("that fails, and is undone, leaves the original named %s as it was", async (Name) => {
    const rig = rigWithTypes();
    await rig.settle([database({ Name })]);
    rig.sandbox.failNextRequest({ operation: "CREATE", errorCode: "InvalidRequest" });
    await rig.apply([database({ Name: "store" })], { allowDestroy: "db" });
    expect([(await rig.settle([database({ Name })])).writes, rig.store.records().length]).toEqual([[], 1]);
  });

  it("that is killed, and undone without consent, never deletes the original", async () => {
    const start = rigWithTypes();
    await start.settle([link()]);
    const [original] = propertiesOf(start, LINK);
    for (let killAt = 0, wreck = start; propertiesOf(wreck, LINK).length < 2; killAt++) {
      wreck = start.fork();
      await wreck.apply([link({ Zone: "b" })], { allowDestroy: "*", killAt });
      await wreck.apply([link()]);
      expect(propertiesOf(wreck, LINK), `killed at ${killAt}`).toContainEqual(original);
    }
  });

  it("that is undone while both exist keeps the original, wherever it is killed, and deletes the other only with consent", async () => {
    const start = rigWithTypes();
    await start.settle([database()]);
    const [original] = propertiesOf(start);
    const effect = { error: { code: "AccessDeniedException", message: "no" } };
    const removeFault = start.sandbox.addFault({ match: { action: "DeleteResource" }, effect });
    await start.apply([database({ Name: "store" })], { allowDestroy: "*" });
    removeFault();
    for (let killAt = 0, killed = true; killed; killAt++) {
      const rig = start.fork();
      ({ killed } = await rig.apply([database()], { killAt }));
      expect([(await rig.apply([database()])).problems, propertiesOf(rig).length]).toEqual([
        expect.stringContaining("consent"),
        2,
      ]);
      await rig.settle([database()], { allowDestroy: "*" });
      expect(propertiesOf(rig), `killed at ${killAt}`).toEqual([original]);
    }
  });

  it("that is cut short, and then pruned, keeps the original until consent is given again", async () => {
    const rig = rigWithTypes();
    await rig.settle([database()]);
    await rig.apply([database({ Name: "store" })], { allowDestroy: "*", killAfter: ({ write }) => write });
    expect([(await rig.apply([], { prune: true })).writes, propertiesOf(rig).length]).toEqual([[], 2]);
  });

  it("whose successor is only half built keeps the original until consent is given again", async () => {
    const rig = rigWithTypes();
    await rig.settle([database()]);
    rig.sandbox.failNextRequest({ operation: "CREATE", errorCode: "NotStabilized", halfBuilt: true });
    await rig.apply([database({ Name: "store" })], { allowDestroy: "db" });
    expect([(await rig.apply([database({ Name: "store" })])).problems, propertiesOf(rig).length]).toEqual([
      expect.stringContaining("consent"),
      2,
    ]);
    await rig.settle([database({ Name: "store" })], { allowDestroy: "db" });
    expect(propertiesOf(rig)).toHaveLength(1);
  });

  it("under the same name deletes first", async () => {
    const rig = rigWithTypes();
    await rig.settle([database()]);
    expect((await rig.settle([database({ Engine: "mysql" })], { allowDestroy: "db" })).writes).toEqual([
      "DeleteResource",
      "CreateResource",
    ]);
  });

  it("is not caused by leaving the name out afterwards, nor by adding the one that AWS chose", async () => {
    const rig = rigWithTypes();
    await rig.settle([database({ Name: undefined })]);
    for (const Name of [propertiesOf(rig)[0]?.Name, undefined])
      expect((await rig.settle([database({ Name })])).writes).toEqual([]);
  });
});
