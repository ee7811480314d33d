import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ApiError } from "evenkeel";
import { describe, expect, it } from "vitest";
import { DAY } from "../../src/model/clock.ts";
import { CliFolder } from "../support/cli.ts";
import { ON_DEMAND, table } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";
import { thing, thingsApi } from "../support/things.ts";

const nothing = async () => undefined;
const withoutReply = (sound) => async (request) => void (await sound.create(request));

describe.each([
  ["read never finds the id that create returned", () => ({ read: nothing })],
  ["only findCreated finds what create made", (sound) => ({ read: nothing, create: withoutReply(sound) })],
])("when %s", (_name, overrides) => {
  it("one create is sent however often it is applied, and the cause names the id", async () => {
    const [rig, { calls, kinds }] = [new Rig(), thingsApi(overrides)];
    for (const size of [1, 1, 2]) {
      const { problems } = await rig.apply([thing({ size })], { kinds, retryNow: true });
      expect([calls, problems]).toEqual([["create t-1"], expect.stringMatching(/t-1.*no read has found it/)]);
      rig.clock.advance(DAY);
    }
  });

  it("destroy deletes it by that id", async () => {
    const [rig, { calls, things, kinds }] = [new Rig(), thingsApi(overrides)];
    await rig.apply([thing()], { kinds });
    const { settled } = await rig.destroy({ kinds });
    expect([settled, calls, things.size, rig.store.records()]).toEqual([true, ["create t-1", "delete t-1"], 0, []]);
  });

  it("no kill makes a second one, or leaves the first behind", async () => {
    for (let killAt = 0, killed = true; killed; killAt++) {
      const [rig, { calls, things, kinds }] = [new Rig(), thingsApi(overrides)];
      ({ killed } = await rig.apply([thing()], { kinds, killAt }));
      await rig.apply([thing()], { kinds });
      await rig.destroy({ kinds });
      expect([killAt, calls, things.size]).toEqual([killAt, ["create t-1", "delete t-1"], 0]);
    }
  });
});

describe("a create that no read has confirmed", () => {
  it("keeps its record through destroy when it returned no id", async () => {
    const api = thingsApi((sound) => ({ findCreated: nothing, create: withoutReply(sound) }));
    const [rig, { calls, kinds }] = [new Rig(), api];
    expect((await rig.apply([thing()], { kinds })).problems).toContain("returned no id");
    const { settled, problems } = await rig.destroy({ kinds });
    expect([settled, calls, rig.store.records().length]).toEqual([false, ["create t-1"], 1]);
    expect(problems).toContain("evenkeel forget things.Thing/one");
  });

  it("is not sent again if the plugin's own code failed after the call", async () => {
    const failing = (sound) => async (request) => (await sound.create(request)).reply.id;
    const [rig, { calls, kinds }] = [
      new Rig(),
      thingsApi((sound) => ({ findCreated: nothing, create: failing(sound) })),
    ];
    expect((await rig.apply([thing()], { kinds })).problems).toMatch(/returned no id.*Cannot read properties/);
    expect([(await rig.destroy({ kinds })).settled, calls]).toEqual([false, ["create t-1"]]);
  });

  it("is managed as soon as reads work", async () => {
    let isMended = false;
    const { calls, kinds } = thingsApi((sound) => ({ read: (one) => (isMended ? sound.read(one) : nothing()) }));
    const rig = new Rig();
    await rig.apply([thing({ size: 1 })], { kinds });
    isMended = true;
    await rig.settle([thing({ size: 2 })], { kinds });
    expect(calls).toEqual(["create t-1", "update t-1"]);
  });

  it("keeps its id when the manifest names another", async () => {
    const [rig, { calls, things, kinds }] = [
      new Rig(),
      thingsApi((sound) => ({ read: (one) => (one.id === "t-1" ? nothing() : sound.read(one)) })),
    ];
    await rig.apply([thing()], { kinds });
    things.set("theirs", { token: "", fields: {} });
    const { problems } = await rig.apply([thing({}, { "crossplane.io/external-name": "theirs" })], { kinds });
    await rig.destroy({ kinds });
    expect([problems, calls]).toEqual([expect.stringContaining("t-1"), ["create t-1", "delete t-1"]]);
  });

  it("needs consent to be deleted, and keeps its record if the delete is refused", async () => {
    const refuse = () => Promise.reject(new ApiError("no such thing", { class: "permanent" }));
    const [rig, { kinds }] = [new Rig(), thingsApi(() => ({ read: nothing, delete: refuse }))];
    await rig.apply([thing()], { kinds });
    expect((await rig.apply([], { kinds, prune: true })).problems).toContain("consent is needed");
    expect((await rig.destroy({ kinds })).problems).toMatch(/no such thing.*forget/);
    expect(rig.record("one")?.external?.externalName).toBe("t-1");
  });

  it("is not deleted when a policy keeps it", async () => {
    const [rig, { calls, kinds }] = [new Rig(), thingsApi(() => ({ read: nothing }))];
    const kept = thing();
    await rig.apply([{ ...kept, spec: { ...kept.spec, managementPolicies: ["Observe", "Create"] } }], { kinds });
    const { settled } = await rig.destroy({ kinds });
    expect([settled, calls]).toEqual([true, ["create t-1"]]);
  });

  it("is sent three times at most where a name keeps it from making a duplicate, and is then deleted", async () => {
    const [names, log] = [new Set(), []];
    const { kinds } = thingsApi(() => ({
      findCreated: undefined,
      read: nothing,
      create: async ({ name }) => log.push("create") && names.add(name) && { id: name },
      delete: async ({ id }) => log.push("delete") && names.delete(id),
    }));
    const rig = new Rig();
    await rig.apply([thing()], { kinds });
    expect((await rig.apply([thing()], { kinds })).problems).toContain("accepted 3 times");
    await rig.destroy({ kinds });
    expect([log, names.size]).toEqual([["create", "create", "create", "delete"], 0]);
  });

  it("is sent three times at most for a table", async () => {
    const rig = new Rig();
    rig.sandbox.addFault({ match: { action: "CreateTable" }, effect: "ignore", times: Number.POSITIVE_INFINITY });
    const { writes, problems } = await rig.apply([table(ON_DEMAND)]);
    expect([writes.length, problems]).toEqual([3, expect.stringContaining("accepted 3 times")]);
  });

  it("fails the built command after one create, and destroy then deletes that one", async (test) => {
    const cli = new CliFolder(test);
    cli.write(
      "plugin.mjs",
      `import { appendFileSync, existsSync } from "node:fs";
      import { defineKind } from "evenkeel";
      const log = (line) => appendFileSync("calls.log", line + "\\n");
      // The create is sent a minute ago, so that the test need not wait for reads to catch up.
      const now = Date.now;
      Date.now = () => now() - (existsSync("calls.log") ? 0 : 60_000);
      export const Thing = defineKind({
        group: "things.example.com", kind: "Thing", fields: {}, showsWithin: 0,
        read: async () => undefined, findCreated: async () => undefined, update: async () => undefined,
        create: async () => (log("create"), { id: "t-1" }),
        delete: async ({ id }) => log("delete " + id),
      });`,
    );
    cli.declare(thing());
    const { stdout } = await cli.exits(1, "apply", "-f", "tables.yaml", "--yes", "--plugin", "plugin.mjs");
    await cli.ok("destroy", "--yes", "--plugin", "plugin.mjs");
    expect(stdout).toContain("no read has found it");
    expect(readFileSync(join(cli.folder, "calls.log"), "utf8")).toBe("create\ndelete t-1\n");
  });
});
