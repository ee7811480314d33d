import { CloudControl } from "@aws-sdk/client-cloudcontrol";
import { describe, expect, it, vi } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/model/clock.ts";
import type { Call } from "../../src/sandbox/index.ts";
import {
  cloudAccount,
  cloudTable,
  DATABASE,
  database,
  LINK,
  link,
  propertiesOf,
  resource,
  rigWithTypes,
} from "../support/cloud-control.ts";
import { foreignTable } from "../support/manifests.ts";
import { dropAndDie, type Rig } from "../support/rig.ts";

const isCreate = ({ action }: Call) => action === "CreateResource";
const tokensOf = (rig: Rig) => rig.sandbox.calls.filter(isCreate).map(({ input }) => input.ClientToken);

async function madeByOutsider(rig: Rig, TypeName: string, state: object) {
  await new CloudControl(rig.outsiderConfig()).createResource({ TypeName, DesiredState: JSON.stringify(state) });
  rig.clock.advance(MINUTE);
}

describe("a create whose reply is lost", () => {
  it("is sent again under its token, and makes one resource", async () => {
    const rig = rigWithTypes();
    rig.sandbox.addFault({ match: { action: "CreateResource" }, effect: "lose-reply" });
    await rig.settle([link()]);
    expect([propertiesOf(rig, LINK).length, tokensOf(rig).length, new Set(tokensOf(rig)).size]).toEqual([1, 2, 1]);
  });

  it("is recovered even if the manifest has changed meanwhile", async () => {
    const rig = rigWithTypes();
    await rig.apply([link({ Target: "old" })], { killAfter: isCreate });
    await rig.settle([link({ Target: "new" })]);
    expect(propertiesOf(rig, LINK)).toEqual([expect.objectContaining({ Target: "new" })]);
  });

  it("owns what it first declared, and removes that once the manifest has dropped it", async () => {
    const rig = rigWithTypes();
    await rig.apply([link({ Target: "old" })], { killAfter: isCreate });
    await rig.settle([link()]);
    expect(propertiesOf(rig, LINK)).toEqual([{ Id: expect.any(String), Zone: "a" }]);
  });

  it("is known by what was sent, when its token has expired and the manifest has changed", async () => {
    const rig = rigWithTypes();
    await rig.apply([link({ Target: "old" })], { killAfter: isCreate });
    rig.clock.advance(2 * DAY);
    await rig.settle([link({ Target: "new" })]);
    expect(propertiesOf(rig, LINK)).toEqual([expect.objectContaining({ Target: "new" })]);
  });

  it("waits for the user, and is not made twice, if our clock was ten minutes ahead of AWS's", async () => {
    const clock = { now: () => 0 };
    const rig = rigWithTypes({ clock });
    clock.now = () => rig.clock.now() - 10 * MINUTE;
    await rig.apply([link()], { killAfter: isCreate });
    rig.clock.advance(2 * DAY);
    const { writes, problems } = await rig.apply([link()]);
    expect([writes, problems]).toEqual([[], expect.stringContaining("may have made")]);
  });

  it("is found by its tag after Cloud Control has forgotten the request, and without one waits for the user", async () => {
    const rig = rigWithTypes();
    const manifests = [database({ Name: undefined }), link()];
    for (const manifest of manifests) await rig.apply([manifest], { killAfter: isCreate });
    rig.clock.advance(8 * DAY);
    const run = await rig.apply(manifests);
    expect([run.writes, run.problems, rig.condition("Synced", "db")?.status]).toEqual([
      [],
      expect.stringContaining("may have made the Test::Data::Link"),
      "True",
    ]);
  });

  it("keeps its record through a destroy, if what it may have made cannot be read", async () => {
    const rig = rigWithTypes();
    rig.sandbox.makeUnreadable(LINK.typeName);
    await rig.apply([link()], { killAfter: isCreate });
    expect([(await rig.destroy()).problems, rig.store.records().length]).toEqual([
      expect.stringContaining(String(propertiesOf(rig, LINK)[0]?.Id)),
      1,
    ]);
  });

  it("is not replaced for a create-only secret that has not changed", async () => {
    const rig = rigWithTypes();
    rig.sandbox.addSchema({ ...DATABASE, createOnlyProperties: ["/properties/Name", "/properties/Password"] });
    await rig.apply([database({ Password: "hunter2", Size: 1 })], { killAfter: isCreate });
    expect((await rig.settle([database({ Password: "hunter2", Size: 2 })])).writes).toEqual(["UpdateResource"]);
  });

  it("is found among the requests once its token has expired, and is not confused with another's", async () => {
    const rig = rigWithTypes();
    await rig.apply([link({ Target: "ours" })], { killAfter: isCreate });
    await madeByOutsider(rig, LINK.typeName, { Zone: "a", Target: "theirs" });
    rig.clock.advance(2 * DAY);
    expect((await rig.settle([link({ Target: "ours" })])).writes).toEqual([]);
    await rig.destroy();
    expect(propertiesOf(rig, LINK)).toEqual([expect.objectContaining({ Target: "theirs" })]);
  });
});

describe("a create that was stored and never sent", () => {
  async function killedBeforeSending(rig: Rig, manifests: object[]) {
    for (let killAt = 0; ; killAt++) {
      const wreck = rig.fork();
      await wreck.apply(manifests, { killAt });
      if (JSON.stringify(wreck.store.records()).includes('"unanswered":{')) return wreck;
    }
  }

  it.each([
    { ours: database(), theirs: { Name: "shop", Engine: "pg" }, later: MINUTE },
    { ours: database({ Name: undefined }), theirs: { Engine: "pg" }, later: MINUTE },
    { ours: link(), theirs: { Zone: "a" }, later: 3 * DAY },
    { ours: cloudAccount("shop"), theirs: { AccountName: "shop", Email: "aws+shop@example.com" }, later: DAY },
  ])(
    "does not adopt a similar $ours.spec.forProvider.typeName that someone else makes",
    async ({ ours, theirs, later }) => {
      const rig = await killedBeforeSending(rigWithTypes(), [ours]);
      rig.clock.advance(later);
      await madeByOutsider(rig, Reflect.get(ours.spec.forProvider, "typeName"), theirs);
      const run = await rig.destroy();
      expect([run.writes, run.problems, rig.store.records()]).toEqual([[], "", []]);
    },
  );

  it("does not adopt what another manifest holds", async () => {
    const start = rigWithTypes();
    await start.settle([link({}, "twin")]);
    const rig = await killedBeforeSending(start, [link({}, "twin"), link()]);
    expect((await rig.settle([link({}, "twin")], { prune: true, allowDestroy: "*" })).writes).toEqual([]);
  });
});

describe("a create that never arrived", () => {
  it("does not adopt a similar resource that someone made twelve minutes before", async () => {
    const rig = rigWithTypes();
    await madeByOutsider(rig, LINK.typeName, { Zone: "a", Target: "theirs" });
    rig.clock.advance(11 * MINUTE);
    await dropAndDie(rig, "CreateResource", [link()]);
    expect([(await rig.destroy()).writes, propertiesOf(rig, LINK).length]).toEqual([[], 1]);
  });

  it("does not make its fields managed on the resource that is made later", async () => {
    const rig = rigWithTypes();
    await dropAndDie(rig, "CreateResource", [database({ Size: 1 })]);
    rig.clock.advance(2 * DAY);
    await rig.apply([database()], { killAfter: isCreate });
    rig.clock.advance(HOUR);
    rig.sandbox.editCloudResource(DATABASE.typeName, "shop", (properties) => Object.assign(properties, { Size: 9 }));
    await rig.settle([database()]);
    expect(propertiesOf(rig)).toEqual([expect.objectContaining({ Size: 9 })]);
  });
});

describe("an untaggable resource that reads and lists miss at first", () => {
  async function missed() {
    const rig = rigWithTypes({ quirks: { notFoundAfterCloudControlCreate: 45 * SECOND } });
    const { Tags, ...properties } = DATABASE.properties;
    const plain = { ...DATABASE, typeName: "Test::Data::Plain", properties, tagging: { taggable: false } };
    rig.sandbox.addSchema(plain);
    const manifests = [resource("plain", plain.typeName, { Name: "shop", Engine: "pg" })];
    const transmit = rig.transmit.bind(rig);
    const empty = { response: { statusCode: 200, headers: {}, body: Buffer.from('{"ResourceDescriptions":[]}') } };
    const lagging = vi
      .spyOn(rig, "transmit")
      .mockImplementation(async (sent) =>
        /ListResources$/.test(sent.headers["x-amz-target"]) ? empty : transmit(sent),
      );
    expect((await rig.apply(manifests)).problems).toContain("neither read nor list");
    lagging.mockRestore();
    return { rig, manifests, count: () => propertiesOf(rig, plain).length };
  }

  it("is still ours if it shows soon", async () => {
    const { rig, manifests, count } = await missed();
    rig.clock.advance(5 * MINUTE);
    await rig.settle(manifests);
    expect([(await rig.destroy()).writes, count()]).toEqual([["DeleteResource"], 0]);
  });

  it("is neither deleted nor forgotten if it is next seen much later", async () => {
    const { rig, count } = await missed();
    rig.clock.advance(DAY);
    const { writes, problems } = await rig.destroy();
    expect([writes, count(), rig.store.records().length]).toEqual([[], 1, 1]);
    expect(problems).toContain("may be someone else's");
  });
});

describe("a resource that someone deletes before it was ever read", () => {
  const table = cloudTable({ BillingMode: "PAY_PER_REQUEST" });
  async function madeAndDeleted(manifest: object, TypeName: string, Identifier: string) {
    const rig = rigWithTypes();
    await rig.apply([manifest], { killAfter: isCreate });
    rig.clock.advance(MINUTE);
    await new CloudControl(rig.outsiderConfig()).deleteResource({ TypeName, Identifier });
    rig.clock.advance(HOUR);
    return rig;
  }

  it("is made again if it is a table, since those can always be read", async () => {
    const rig = await madeAndDeleted(table, "AWS::DynamoDB::Table", "orders");
    await rig.settle([table]);
    expect(rig.table().description.TableStatus).toBe("ACTIVE");
  });

  it("does not adopt a younger table of its name", async () => {
    const rig = await madeAndDeleted(table, "AWS::DynamoDB::Table", "orders");
    await rig.outsider((aws) => aws.createTable(foreignTable()));
    expect((await rig.apply([table])).problems).toContain("--adopt");
    await rig.destroy();
    expect([rig.sandbox.tables().length, rig.table().tags]).toEqual([1, {}]);
  });

  it("does not adopt what takes its name once it has been missed", async () => {
    const rig = await madeAndDeleted(database(), DATABASE.typeName, "shop");
    expect((await rig.apply([database()])).problems).toContain("neither read nor list");
    await madeByOutsider(rig, DATABASE.typeName, { Name: "shop", Engine: "pg" });
    expect([(await rig.destroy()).writes, propertiesOf(rig).length]).toEqual([[], 1]);
  });
});

describe("a request in progress", () => {
  it("is resumed after a restart, and polled no earlier than it says", async () => {
    const rig = rigWithTypes();
    await rig.apply([link()], { killAfter: ({ action }) => action === "GetResourceRequestStatus" });
    await rig.settle([link()]);
    const [created, polled] = rig.sandbox.calls.filter(({ action }) =>
      /^(CreateResource|GetResourceRequest)/.test(action),
    );
    expect([tokensOf(rig).length, (polled?.at ?? 0) - (created?.at ?? 0)]).toEqual([1, 2 * SECOND]);
  });

  it("that Cloud Control has forgotten is judged by a read", async () => {
    const rig = rigWithTypes();
    await rig.apply([database()], { killAfter: ({ action }) => action === "GetResourceRequestStatus" });
    rig.clock.advance(8 * DAY);
    expect((await rig.settle([database()])).writes).toEqual([]);
  });

  it("of someone else is waited for", async () => {
    const rig = rigWithTypes();
    await rig.settle([database({ Size: 1 })]);
    const PatchDocument = JSON.stringify([{ op: "add", path: "/Storage", value: "theirs" }]);
    await new CloudControl(rig.outsiderConfig()).updateResource({
      TypeName: DATABASE.typeName,
      Identifier: "shop",
      PatchDocument,
    });
    const run = await rig.settle([database({ Size: 2 })]);
    expect([run.refused.length, propertiesOf(rig)]).toEqual([
      1,
      [expect.objectContaining({ Size: 2, Storage: "theirs" })],
    ]);
  });
});

describe("a read that fails after success", () => {
  it("for a moment causes no second create", async () => {
    const rig = rigWithTypes({ quirks: { notFoundAfterCloudControlCreate: 20 * SECOND } });
    expect((await rig.settle([link()])).writes).toEqual(["CreateResource"]);
    expect(rig.condition("Synced", "link")?.status).toBe("True");
  });

  it("for good leaves the resource tracked, unverified and deletable", async () => {
    const rig = rigWithTypes();
    rig.sandbox.makeUnreadable(LINK.typeName);
    expect((await rig.settle([link()])).writes).toEqual(["CreateResource"]);
    rig.clock.advance(30 * DAY);
    expect((await rig.settle([link()])).writes).toEqual([]);
    expect(rig.condition("Synced", "link")).toMatchObject({
      status: "Unknown",
      message: expect.stringContaining("cannot be verified"),
    });
    const changed = await rig.apply([link({ Target: "x" })]);
    expect([changed.writes, changed.problems]).toEqual([[], expect.stringContaining("Target cannot be changed")]);
    expect([(await rig.destroy()).settled, propertiesOf(rig, LINK)]).toEqual([true, []]);
  });
});

describe("a request that fails", () => {
  it.each(["Throttling", "ResourceConflict", "ServiceInternalError", "NetworkFailure"])(
    "with %s is sent again under a new token",
    async (errorCode) => {
      const rig = rigWithTypes();
      for (const [operation, run] of [
        ["CREATE", () => rig.settle([database({ Size: 1 })])],
        ["UPDATE", () => rig.settle([database({ Size: 2 })])],
        ["DELETE", () => rig.destroy()],
      ] as const) {
        rig.sandbox.failNextRequest({ operation, errorCode });
        const { accepted, settled } = await run();
        expect([settled, new Set(accepted.map(({ input }) => input.ClientToken)).size]).toEqual([true, 2]);
      }
      expect(propertiesOf(rig)).toEqual([]);
    },
  );

  it("for a lasting reason is reported, with a stable message, and tried at most hourly", async () => {
    const rig = rigWithTypes();
    await rig.settle([database({ Size: 1 })]);
    for (let n = 0; n < 9; n++)
      rig.sandbox.failNextRequest({ errorCode: "InvalidRequest", message: `too big (Service: X, Request ID: r-${n})` });
    await rig.watch([database({ Size: 2 })], () => rig.clock.sleep(3 * HOUR));
    expect(rig.sandbox.cloudRequests().filter(({ operation }) => operation === "UPDATE")).toHaveLength(3);
    expect([
      rig.condition("Ready", "db")?.status,
      rig.condition("Synced", "db")?.message,
      rig.record("db")?.status.retry?.attempts,
    ]).toEqual(["True", "UpdateResource: InvalidRequest: too big (Service: X).", 3]);
  });

  it("again and again for a transient reason backs off, and apply stops retrying it", async () => {
    const rig = rigWithTypes();
    for (let n = 0; n < 50; n++) rig.sandbox.failNextRequest({ errorCode: "ServiceInternalError" });
    const run = await rig.apply([link()]);
    expect([run.outcome?.type, run.writes.length < 10]).toEqual(["retry", true]);
  });

  it.each([database(), link()])("after making something leaves $metadata.name tracked", async (manifest) => {
    const rig = rigWithTypes();
    rig.sandbox.failNextRequest({ errorCode: "NotStabilized", halfBuilt: true });
    expect((await rig.apply([manifest])).problems).toContain("NotStabilized");
    const later = rig.fork();
    expect((await later.settle([manifest])).writes).toEqual([]);
    expect([rig.sandbox.cloudResources().length, (await rig.destroy()).settled, rig.sandbox.cloudResources()]).toEqual([
      1,
      true,
      [],
    ]);
  });
});

describe("what cannot be read", () => {
  it("and is half built stays tracked, is not Ready, and is not made twice", async () => {
    const rig = rigWithTypes();
    rig.sandbox.makeUnreadable(LINK.typeName);
    rig.sandbox.failNextRequest({ errorCode: "ServiceInternalError", halfBuilt: true });
    expect([(await rig.apply([link()])).writes, rig.condition("Ready", "link")?.status]).toEqual([
      ["CreateResource"],
      "False",
    ]);
    expect([(await rig.destroy()).settled, propertiesOf(rig, LINK)]).toEqual([true, []]);
  });

  it("nor listed is not reported as settled, and can be destroyed", async () => {
    const rig = rigWithTypes();
    await rig.apply([database()], { killAfter: ({ action }) => action === "GetResourceRequestStatus" });
    rig.clock.advance(HOUR);
    await new CloudControl(rig.outsiderConfig()).deleteResource({ TypeName: DATABASE.typeName, Identifier: "shop" });
    rig.clock.advance(HOUR);
    expect([(await rig.apply([database()])).problems, (await rig.destroy()).settled]).toEqual([
      expect.stringContaining("neither read nor list"),
      true,
    ]);
  });
});

describe("what exists already", () => {
  it("under the name of a create that failed unseen is not treated as half built", async () => {
    const rig = rigWithTypes();
    rig.sandbox.failNextRequest({ errorCode: "AccessDenied" });
    await rig.apply([database({ Size: 1 })], { killAfter: ({ action }) => action === "GetResourceRequestStatus" });
    rig.clock.advance(DAY);
    await madeByOutsider(rig, DATABASE.typeName, { Name: "shop", Engine: "pg", Size: 99 });
    for (const _ of [1, 2]) expect((await rig.apply([database({ Size: 1 })])).writes).toEqual([]);
    expect((await rig.destroy()).writes).toEqual([]);
  });

  it("in place of ours, without the tag, is not deleted", async () => {
    const rig = rigWithTypes();
    await rig.settle([database()]);
    await new CloudControl(rig.outsiderConfig()).deleteResource({ TypeName: DATABASE.typeName, Identifier: "shop" });
    rig.clock.advance(DAY);
    await madeByOutsider(rig, DATABASE.typeName, { Name: "shop", Engine: "pg" });
    expect([(await rig.apply([database()])).problems, (await rig.destroy()).writes]).toEqual([
      expect.stringContaining("--adopt"),
      [],
    ]);
  });

  it("under the same name is not managed, even by its external name, until it is adopted", async () => {
    const rig = rigWithTypes();
    await madeByOutsider(rig, DATABASE.typeName, { Name: "shop", Engine: "pg", Password: "same-secret" });
    const manifests = [
      database({ Password: "same-secret" }, { annotations: { "crossplane.io/external-name": "shop" } }),
    ];
    expect([(await rig.apply(manifests)).writes, (await rig.destroy()).writes]).toEqual([[], []]);
    // A patch for the tag alone would overwrite the password.
    expect((await rig.settle(manifests, { adopt: "db" })).writes).toEqual([]);
    await rig.settle([database({ Password: "other-secret" })]);
    expect(propertiesOf(rig)).toEqual([expect.objectContaining({ Password: "other-secret" })]);
  });

  it("is adopted by an identifier that AWS chose", async () => {
    const rig = rigWithTypes();
    await madeByOutsider(rig, LINK.typeName, { Zone: "a" });
    const annotations = { "crossplane.io/external-name": String(propertiesOf(rig, LINK)[0]?.Id) };
    await rig.settle([resource("link", LINK.typeName, { Zone: "a", Target: "x" }, { annotations })]);
    expect(propertiesOf(rig, LINK)).toEqual([expect.objectContaining({ Target: "x" })]);
  });

  it("and shows only by AlreadyExists is a conflict: never deleted, not created again, adopted on request", async () => {
    const rig = rigWithTypes();
    await madeByOutsider(rig, "AWS::SQS::Queue", { QueueName: "jobs" });
    const manifests = [resource("jobs", "AWS::SQS::Queue", { QueueName: "jobs", DelaySeconds: 5 })];
    expect((await rig.apply(manifests)).problems).toMatch(/already exists.*--adopt/);
    rig.clock.advance(8 * DAY);
    expect((await rig.apply(manifests)).writes).toEqual([]);
    const destroyed = rig.fork();
    expect([(await destroyed.destroy()).writes, destroyed.store.records()]).toEqual([[], []]);
    await rig.settle(manifests, { adopt: "jobs" });
    expect(rig.sandbox.cloudResources().map(({ properties }) => properties.DelaySeconds)).toEqual([5]);
    await rig.destroy();
    expect(rig.sandbox.cloudResources()).toEqual([]);
  });
});
