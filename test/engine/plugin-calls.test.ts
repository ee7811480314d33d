import { afterEach, describe, expect, it, vi } from "vitest";
import { MINUTE } from "../../src/model/clock.ts";
import { CliFolder } from "../support/cli.ts";
import { Rig } from "../support/rig.ts";
import { thing, thingsApi } from "../support/things.ts";

const PASSWORD = "hunter2@x";

describe("a credential in a plugin's account", () => {
  it.for([
    `https://admin:${PASSWORD}@things.example.com/v1`,
    `postgres://admin:${encodeURIComponent(PASSWORD)}@things.example.com`,
    `admin:${PASSWORD}@tcp(things.example.com)/db`,
    "https://hunter2@things.example.com",
    "https://things.example.com/?tenant=a&access_token=hunter2",
    "host=things.example.com password=hunter2",
  ])("is in no plan, record or error: %s", async (url) => {
    let account = url;
    const [rig, { kinds }] = [new Rig(), thingsApi(() => ({ account: () => account }))];
    await rig.settle([thing()], { kinds });
    account = url.replace("things", "others");
    const { problems } = await rig.apply([thing()], { kinds });
    expect(problems).toMatch(/things.example.com.*others.example.com/);
    expect(JSON.stringify([problems, await rig.plan([thing()], { kinds }), rig.store.records()])).not.toContain(
      "hunter2",
    );
  });

  it("may be rotated if it is a password, but a token alone still tells tenants apart", async () => {
    const problemsAfter = async (before: string, after: string) => {
      const rig = new Rig();
      let account = before;
      const { kinds } = thingsApi(() => ({ account: () => account }));
      await rig.settle([thing()], { kinds });
      account = after;
      return (await rig.apply([thing()], { kinds })).problems;
    };
    expect(await problemsAfter("https://a:one@example.com", "https://a:two@example.com")).toBe("");
    expect(await problemsAfter("https://a:one@example.com", "https://b:one@example.com")).toContain("was made in");
    expect(await problemsAfter("https://one@example.com", "https://two@example.com")).toContain("was made in");
  });

  it("is taken out of a record that has it in clear, with no write to the API", async () => {
    const account = `https://admin:${PASSWORD}@things.example.com`;
    const [rig, { calls, kinds }] = [new Rig(), thingsApi(() => ({ account: () => account }))];
    await rig.settle([thing()], { kinds });
    const [{ record, revision }] = await rig.store.list();
    await rig.store.put(
      { ...record, external: { ...record.external, location: { endpoint: "real", account } } },
      revision,
    );
    await rig.settle([thing()], { kinds });
    expect([calls, JSON.stringify(rig.store.records()).includes("hunter2")]).toEqual([["create t-1"], false]);
  });

  it("is not printed by the built command, even in the plugin's own error", async (test) => {
    const cli = new CliFolder(test);
    cli.write(
      "plugin.mjs",
      `import { defineKind } from "evenkeel";
      const url = "http://admin:hunter2@127.0.0.1:1/";
      const call = () => Promise.reject(new ApiError("cannot call " + url, { class: "permanent" }));
      import { ApiError } from "evenkeel";
      export const Thing = defineKind({
        group: "things.example.com", kind: "Thing", fields: {}, account: () => url,
        read: call, create: call, update: call, delete: call,
      });`,
    );
    cli.declare(thing());
    const { stdout, stderr } = await cli.run("plan", "-f", "tables.yaml", "--plugin", "plugin.mjs");
    expect(stdout + stderr).toContain("cannot call http://admin:***@127.0.0.1:1/");
    expect(stdout + stderr).not.toContain("hunter2");
  });
});

describe("a plugin call that never ends", () => {
  afterEach(() => void vi.useRealTimers());

  it.for(["read", "create", "update", "delete"])(
    "has its signal aborted at the deadline, and is retried: %s",
    async (name) => {
      vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
      let stalled: AbortSignal | null | undefined = null;
      const { things, kinds } = thingsApi((sound) => ({
        [name]: (request) => {
          if (stalled !== null) return sound[name](request);
          stalled = request.signal;
          setImmediate(() => vi.advanceTimersByTime(2 * MINUTE));
          return new Promise(() => undefined);
        },
      }));
      const rig = new Rig();
      await rig.settle([thing({ size: 1 })], { kinds });
      await rig.settle([thing({ size: 2 })], { kinds });
      expect([...things.values()].map(({ fields }) => fields)).toEqual([{ size: 2 }]);
      await rig.destroy({ kinds });
      expect([stalled?.aborted, things.size]).toEqual([true, 0]);
    },
  );
});

describe("a plugin that throws a value with no text", () => {
  it("is retried, and the status says what it threw", async () => {
    const rig = new Rig();
    const { kinds } = thingsApi(() => ({ read: () => Promise.reject(Object.create(null)) }));
    const { outcome, problems } = await rig.apply([thing()], { kinds });
    expect([outcome?.type, problems]).toEqual(["retry", expect.stringContaining("read: a value with no text")]);
  });
});
