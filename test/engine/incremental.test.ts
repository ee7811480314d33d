import { describe, expect, it } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../src/model/clock.ts";
import { callsDuring } from "../support/call-count.ts";
import { ON_DEMAND, table } from "../support/manifests.ts";
import { load } from "../support/rig.ts";
import { addressOf, after, EngineRig, resource } from "./engine-rig.ts";

describe("an engine that is given one change at a time", () => {
  it("creates, updates and removes a resource, and reports each outcome", async () => {
    const rig = new EngineRig();
    await rig.withEngine(async (engine) => {
      const seen: unknown[] = [];
      const note = async () =>
        seen.push([(await engine.finalOutcomeOf(addressOf("one")))?.type, rig.sandbox.tables()[0]?.tags.team]);
      for (const team of ["a", "b"]) {
        engine.upsert(resource("one", {}, { tags: { team } }));
        await note();
      }
      engine.remove(addressOf("one"));
      await note();
      expect(seen).toEqual([
        ["settled", "a"],
        ["settled", "b"],
        ["settled", undefined],
      ]);
    });
    expect([rig.tableNames(), rig.store.records()]).toEqual([[], []]);
  });

  it("passes on a new value before the next poll, though a move brought it and a read only confirmed it", async () => {
    const rig = new EngineRig();
    const tags = { team: `\${ref:dynamodb.Table/one#tagsAll.team}` };
    const manifest = {
      ...table({ ...ON_DEMAND, tags }, { name: "user" }),
      apiVersion: "dynamodb.evenkeel.dev/v1beta1",
    };
    const user = load([table(ON_DEMAND, { name: "one" }), manifest]).find(({ inputs }) => inputs.length > 0);
    const teamOfUser = () => rig.sandbox.tables().find(({ description }) => description.TableName === "user").tags.team;
    await rig.withEngine(async (engine) => {
      for (const name of ["one", "two"]) engine.upsert(resource(name, {}, { tags: { team: name } }));
      engine.upsert(user);
      await rig.clock.sleep(5 * MINUTE);
      engine.recheck(addressOf("one"));
      await rig.clock.sleep(MINUTE);
      expect(teamOfUser()).toBe("one");
      engine.remove(addressOf("two"));
      engine.upsert(resource("one", {}, { tags: { team: "two" } }, "two"));
      await rig.clock.sleep(5 * MINUTE);
      expect(teamOfUser()).toBe("two");
    });
  });

  it("stops only the users of bad credentials and their dependants, asks seldom, and goes on once they are renewed", async () => {
    const rig = new EngineRig();
    await rig.withEngine(async (engine) => {
      for (const name of ["bad-1", "bad-2", "bad-3"]) engine.upsert(resource(name, { providerConfig: "other" }));
      engine.upsert(resource("user", after("bad-1")));
      engine.upsert(resource("good"));
      await rig.clock.sleep(HOUR);
      expect(rig.tableNames()).toEqual(["good"]);
      expect(["bad-3", "user"].map((name) => engine.faultOf(addressOf(name))?.type)).toEqual([
        "location",
        "dependency",
      ]);
      expect(rig.refusals).toBeLessThanOrEqual(11);
      engine.renewCredentials("other", () => Object.assign(rig, { isBroken: false }));
      await rig.clock.sleep(5 * MINUTE);
    });
    expect(rig.tableNames()).toEqual(["bad-1", "bad-2", "bad-3", "good", "user"]);
  });

  it("stops only the members of a cycle, until one of them is edited", async () => {
    const rig = new EngineRig();
    await rig.withEngine(async (engine) => {
      for (const one of [resource("hen", after("egg")), resource("egg", after("hen")), resource("other")])
        engine.upsert(one);
      await rig.clock.sleep(5 * MINUTE);
      expect([rig.tableNames(), engine.faultOf(addressOf("hen"))?.type]).toEqual([["other"], "cycle"]);
      engine.upsert(resource("egg"));
      await rig.clock.sleep(5 * MINUTE);
    });
    expect(rig.tableNames()).toEqual(["egg", "hen", "other"]);
  });

  it("blocks a second manifest of one table, and gives it the table when the first is removed", async () => {
    const rig = new EngineRig();
    await rig.withEngine(async (engine) => {
      engine.upsert(resource("one"));
      await rig.clock.sleep(5 * MINUTE);
      engine.upsert(resource("two", {}, { tags: { team: "b" } }, "one"));
      expect([(await engine.finalOutcomeOf(addressOf("two")))?.type, rig.table("one").tags.team]).toEqual([
        "blocked",
        undefined,
      ]);
      engine.remove(addressOf("one"));
      await rig.clock.sleep(5 * MINUTE);
    });
    const writes = rig.sandbox.calls.flatMap(({ write, action }) => (write ? action : []));
    expect([writes, rig.store.records().map(({ address }) => address)]).toEqual([
      ["CreateTable", "TagResource"],
      [addressOf("two")],
    ]);
  });

  it("keeps a removed table while a manifest with bad credentials may name it", async () => {
    const rig = new EngineRig();
    await rig.withEngine(async (engine) => {
      engine.upsert(resource("one"));
      await rig.clock.sleep(5 * MINUTE);
      engine.remove(addressOf("one"));
      engine.upsert(resource("two", { providerConfig: "other" }, {}, "one"));
      await rig.clock.sleep(HOUR);
      expect([rig.tableNames(), engine.faultOf(addressOf("one"))?.type]).toEqual([["one"], "claimant"]);
      engine.release(addressOf("two"));
      await rig.clock.sleep(5 * MINUTE);
    });
    expect(rig.tableNames()).toEqual([]);
  });

  it("moves a table to a manifest that is edited again while the rename is being admitted", async () => {
    const rig = new EngineRig();
    await rig.withEngine(async (engine) => {
      engine.upsert(resource("one"));
      await rig.clock.sleep(5 * MINUTE);
      engine.remove(addressOf("one"));
      engine.upsert(resource("two", {}, {}, "one"));
      engine.upsert(resource("slow-1", { providerConfig: "slow" }));
      await rig.clock.sleep(SECOND);
      engine.upsert(resource("two", {}, { tags: { team: "b" } }, "one"));
      engine.upsert(resource("slow-2", { providerConfig: "slow" }));
      await rig.clock.sleep(10 * MINUTE);
    });
    const writes = rig.sandbox.calls.filter(({ action }) => /^(Untag|Delete)/.test(action));
    expect([writes, rig.table("one").tags.team, rig.tableNames()]).toEqual([[], "b", ["one", "slow-1", "slow-2"]]);
  });

  it.each(["other", "slow"])(
    "does not replace a table that a manifest with %s credentials names, and then moves it there",
    async (providerConfig) => {
      const rig = new EngineRig();
      await rig.withEngine(async (engine) => {
        engine.upsert(resource("one"));
        await rig.clock.sleep(5 * MINUTE);
        engine.upsert(resource("one", {}, {}, "new"));
        engine.upsert(resource("two", { providerConfig }, {}, "one"));
        await rig.clock.sleep(5 * MINUTE);
        engine.renewCredentials("other", () => Object.assign(rig, { isBroken: false }));
        await rig.clock.sleep(5 * MINUTE);
      });
      const deletes = rig.sandbox.calls.filter(({ action }) => action === "DeleteTable");
      expect([deletes.length, rig.record("two")?.external?.externalName, rig.tableNames()]).toEqual([
        0,
        "one",
        ["new", "one"],
      ]);
    },
  );

  it("reads a resource whose poll came while its dependency had yet to be read", async () => {
    const rig = new EngineRig();
    await rig.withEngine(async (engine) => {
      for (const one of [resource("hub"), resource("user", after("hub"))]) engine.upsert(one);
      await rig.clock.sleep(5 * MINUTE);
      rig.storeDelay = MINUTE;
      engine.upsert(resource("hub", {}, { tags: { team: "a" } }));
      await rig.clock.sleep(SECOND);
      engine.upsert(resource("hub", {}, { tags: { team: "b" } }));
      await rig.clock.sleep(5 * SECOND);
      rig.storeDelay = 0;
      const before = rig.sandbox.calls.length;
      engine.recheck(addressOf("user"));
      await rig.clock.sleep(5 * MINUTE);
      expect(rig.sandbox.calls.slice(before).map(({ input }) => input.TableName)).toContain("user");
    });
  });

  it("takes up a slow edit that ends a cycle which another edit has made meanwhile", async () => {
    const rig = new EngineRig();
    await rig.withEngine(async (engine) => {
      for (const one of [resource("hen", after("egg")), resource("egg")]) engine.upsert(one);
      await rig.clock.sleep(5 * MINUTE);
      engine.upsert(resource("hen", { providerConfig: "slow" }));
      await rig.clock.sleep(10 * SECOND);
      engine.upsert(resource("egg", after("hen")));
      await rig.clock.sleep(10 * MINUTE);
      expect(["hen", "egg"].map((name) => engine.outcomeOf(addressOf(name))?.type)).toEqual(["settled", "settled"]);
    });
  });

  it.each([
    ["is waiting for its batch", "slow"],
    ["has bad credentials", "other"],
  ])("does not finish a removal that is under way once a manifest that %s names the table", async (_, config) => {
    const rig = new EngineRig();
    await rig.withEngine(async (engine) => {
      engine.upsert(resource("one"));
      await rig.clock.sleep(5 * MINUTE);
      rig.readDelay = SECOND;
      engine.remove(addressOf("one"));
      await rig.clock.sleep(SECOND / 2);
      engine.upsert(resource("two", { providerConfig: config }, {}, "one"));
      await rig.clock.sleep(5 * MINUTE);
      engine.renewCredentials("other", () => Object.assign(rig, { isBroken: false }));
      await rig.clock.sleep(5 * MINUTE);
    });
    expect([rig.writes(), rig.record("two")?.external?.externalName]).toEqual([["CreateTable"], "one"]);
  });

  it("gives back the permit of a write that a fault has stopped", async () => {
    const rig = new EngineRig();
    rig.queues = [{ name: "tables", concurrency: 1, untilReady: true }];
    await rig.withEngine(async (engine) => {
      engine.upsert(resource("one"));
      await rig.clock.sleep(5 * MINUTE);
      rig.readDelay = 10 * SECOND;
      engine.upsert(resource("first"));
      await rig.clock.sleep(SECOND);
      engine.remove(addressOf("one"));
      await rig.clock.sleep(11 * SECOND);
      engine.upsert(resource("two", { providerConfig: "other" }, {}, "one"));
      await rig.clock.sleep(5 * MINUTE);
      engine.upsert(resource("last"));
      await rig.clock.sleep(5 * MINUTE);
    });
    expect(rig.tableNames()).toEqual(["first", "last", "one"]);
  });

  it("moves a table to a manifest whose record still held a deleted table when it was admitted", async () => {
    const rig = new EngineRig();
    await rig.withEngine(async (engine) => {
      for (const one of [resource("one"), resource("two")]) engine.upsert(one);
      await rig.clock.sleep(5 * MINUTE);
      await rig.outsider((dynamodb) => dynamodb.deleteTable({ TableName: "two" }));
      engine.upsert(resource("one", {}, {}, "new"));
      engine.upsert(resource("two", {}, {}, "one"));
      await rig.clock.sleep(10 * MINUTE);
    });
    expect([rig.record("two")?.external?.externalName, rig.tableNames()]).toEqual(["one", ["new", "one"]]);
  });

  it("locates a deposed instance again if its credentials are renewed while its batch waits", async () => {
    const rig = new EngineRig();
    await rig.withEngine(async (engine) => {
      engine.upsert(resource("old"));
      await rig.clock.sleep(5 * MINUTE);
    });
    const [{ record, revision }] = await rig.store.list();
    await rig.store.remove(record.address, revision);
    const deposed = { ...record, address: addressOf("one~1"), replacedBy: addressOf("one"), providerConfig: "slow" };
    await rig.store.put(deposed, undefined);
    const successor = { ...record.external, intentId: "next", identity: "table one", externalName: "one" };
    await rig.store.put(
      { ...record, address: addressOf("one"), external: successor, policies: { ...record.policies, paused: true } },
      undefined,
    );
    await rig.withEngine(async (engine) => {
      engine.remove(addressOf("one"));
      await rig.clock.sleep(SECOND);
      engine.renewCredentials("slow", () => Object.assign(rig, { account: "999999999999" }));
      await rig.clock.sleep(10 * MINUTE);
    });
    expect(rig.writes()).toEqual(["CreateTable"]);
  });

  it("stores a move once, however slow the store is", async () => {
    const rig = new EngineRig();
    await rig.withEngine(async (engine) => {
      engine.upsert(resource("one"));
      await rig.clock.sleep(5 * MINUTE);
      rig.storeDelay = MINUTE;
      engine.remove(addressOf("one"));
      engine.upsert(resource("two", {}, {}, "one"));
      await rig.clock.sleep(10 * MINUTE);
      expect(engine.outcomeOf(addressOf("two"))?.type).toBe("settled");
    });
    const addresses = rig.store.records().map(({ address }) => address);
    expect([rig.storeErrors, addresses, rig.tableNames()]).toEqual([[], [addressOf("two")], ["one"]]);
  });

  it("does the same work for an edit among 200 resources as among 10", async () => {
    const costAmong = async (size: number) => {
      const [rig, sample] = [new EngineRig(), resource("sample", after("hub"))];
      const paused = { ...sample.policies, paused: true };
      let cost = 0;
      await rig.withEngine(async (engine) => {
        for (const one of [resource("hub"), sample]) engine.upsert(one);
        for (let at = 0; at < size; at++)
          engine.upsert({
            ...sample,
            address: addressOf(`${at}`),
            policies: paused,
            spec: { ...sample.spec, name: `table-${at}` },
            links: { provides: [`${at}`] },
          });
        await rig.clock.sleep(5 * MINUTE);
        const edited = resource("sample", after("hub"), { tags: { team: "b" } });
        cost = await callsDuring(() => {
          engine.upsert(edited);
          return engine.finalOutcomeOf(edited.address);
        });
      });
      expect(rig.table("sample").tags.team).toBe("b");
      return cost;
    };
    expect((await costAmong(200)) / (await costAmong(10))).toBeLessThan(1.1);
  });
});
