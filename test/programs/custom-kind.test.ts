import { once } from "node:events";
import { ApiError, defineKind } from "evenkeel";
import { conformance } from "evenkeel/testing";
import { afterAll, describe, expect, it, type TestContext } from "vitest";
import { Flag } from "../../examples/custom-kind/plugin.ts";
import { flagServer } from "../../examples/custom-kind/server.mjs";
import { MINUTE } from "../../src/model/clock.ts";
import { Rig } from "../../src/testing/rig.ts";
import { CliFolder, example } from "../support/cli.ts";

const PLUGIN = ["--plugin", example("custom-kind/plugin.ts")];
const PROGRAM = ["-f", example("custom-kind/infra.ts")];

async function serve(onEnd: (close: () => void) => void, busyFor?: (request) => number) {
  const flags = new Map();
  const server = flagServer(flags, busyFor).listen(0, "127.0.0.1");
  await once(server, "listening");
  onEnd(() => server.close().closeAllConnections());
  return { flags, url: `http://127.0.0.1:${server.address().port}` };
}

async function bed(test: TestContext) {
  const [{ flags, url }, cli] = [await serve(test.onTestFinished), new CliFolder(test)];
  cli.environment.FLAGS_URL = url;
  return { flags, cli };
}

const flag = (forProvider: object) => ({
  apiVersion: Flag.apiVersion,
  kind: "Flag",
  metadata: { name: "one" },
  spec: { forProvider },
});

describe("the example's kind", async () => {
  const shared = await serve(afterAll);
  const api = {
    reset: () => {
      process.env.FLAGS_URL = shared.url;
      shared.flags.clear();
    },
    list: () => [...shared.flags.values()].map(({ key, percent, note }) => `${key} ${percent} ${note}`),
  };
  const versions = [
    () => new Flag("two", { key: "two", note: new Flag("one", { key: "one", percent: 5 }).url }),
    () => new Flag("one", { key: "one", note: "changed" }),
    () => new Flag("one", { key: "replaced" }),
  ];
  for (const { name, run } of conformance({ kinds: [Flag], api, versions })) it(name, run);

  it("waits for as long as Retry-After says, across runs too", async (test) => {
    const [rig, arrivals] = [new Rig(), []];
    const { flags, url } = await serve(test.onTestFinished, ({ method }) =>
      method === "POST" && arrivals.push(rig.clock.now()) < 3 ? 420 : 0,
    );
    process.env.FLAGS_URL = url;
    const stop = new AbortController();
    await rig.apply([flag({ key: "one" })], {
      kinds: [Flag],
      stop,
      onEvent: ({ type }) => type === "outcome" && stop.abort(),
    });
    expect([arrivals.length, rig.clock.now()]).toEqual([1, arrivals[0]]);
    await rig.settle([flag({ key: "one" })], { kinds: [Flag] });
    expect([flags.size, arrivals[1] - arrivals[0], arrivals[2] - arrivals[1]]).toEqual([1, 7 * MINUTE, 7 * MINUTE]);
  });

  it("resets a field that leaves the manifest, and leaves alone one that was never in it", async () => {
    const rig = new Rig();
    api.reset();
    await rig.settle([flag({ key: "one", percent: 50 })], { kinds: [Flag] });
    for (const made of shared.flags.values()) made.note = "theirs";
    await rig.settle([flag({ key: "one" })], { kinds: [Flag] });
    expect(api.list()).toEqual(["one 0 theirs"]);
  });
});

describe.concurrent("--plugin", () => {
  it("serves a program, from apply to destroy, and is asked for when it is missing", async (test) => {
    const { cli, flags } = await bed(test);
    expect((await cli.exits(1, "apply", ...PROGRAM, "--yes")).stderr).toMatch(/infra.ts:4.*--plugin/);
    await cli.ok("apply", ...PROGRAM, ...PLUGIN, "--yes");
    expect([...flags.values()].map(({ note }) => note)).toEqual([
      undefined,
      "Only with https://flags.example.com/new-checkout",
    ]);
    expect((await cli.exits(1, "destroy", "--yes")).stderr).toContain("--plugin");
    await cli.ok("destroy", ...PLUGIN, "--yes");
    expect(flags.size).toBe(0);
  });

  it("checks manifests against the kind's schema, and takes another server for no deletion", async (test) => {
    const [{ cli }, other] = [await bed(test), await serve(test.onTestFinished)];
    cli.declare(flag({ percent: 101, noet: "x" }));
    expect((await cli.exits(1, "validate", "-f", "tables.yaml", ...PLUGIN)).stderr).toMatch(
      /percent.*100.*\n.*Did you mean "note"/,
    );
    cli.declare(flag({ key: "one" }));
    const limited = (action: string) => [
      "-f",
      "tables.yaml",
      "--yes",
      ...PLUGIN,
      "--rate-limit",
      `flags.example.com:${action}=5/s`,
    ];
    expect((await cli.exits(1, "apply", ...limited("creat"))).stderr).toContain('Did you mean "create"?');
    await cli.ok("apply", ...limited("create"));
    cli.environment.FLAGS_URL = other.url;
    expect([(await cli.exits(1, "apply", "-f", "tables.yaml", "--yes", ...PLUGIN)).stdout, other.flags.size]).toEqual([
      expect.stringContaining("was made in"),
      0,
    ]);
  });
});

describe("the conformance suite", () => {
  const things = new Map();
  const api = {
    reset: () => things.clear(),
    list: () => [...things].map(([id, { size }]) => `${id.replace(/#.*/, "")} ${size}`),
  };
  const sound = {
    group: "things.example.com",
    kind: "Thing",
    fields: { size: { type: "integer" } },
    read: async ({ id }) => things.get(id) && { id, fields: things.get(id) },
    create: async ({ name, fields }) => things.set(name, { ...fields }) && { id: name },
    update: async ({ id, changes }) => Object.assign(things.get(id), changes),
    delete: async ({ id }) => things.delete(id),
  };
  const faultsOf = async (change: object) => {
    const Thing = defineKind({ ...sound, ...change });
    const faults = [];
    for (const { run } of conformance({
      kinds: [Thing],
      api,
      versions: [1, 2].map((size) => () => new Thing("a", { size })),
    }))
      await run().catch((error) => faults.push(error.message));
    return faults.join("\n");
  };

  it.for([
    [{ lose: "its data" }, 'write "loses"'],
    [{ findCreate: async () => undefined }, 'write "findCreated"'],
    [{ fields: { size: { imutable: true } } }, 'write "immutable"'],
    [{ fields: { size: { required: true } } }, 'write "mandatory"'],
    [{ showsWithin: "30 seconds" }, 'such as "30s"'],
    [{ callsPerSecond: 0 }, "above 0"],
    [{ fields: { size: "integer" } }, "must be a JSON Schema"],
  ])("is not given a kind with a slip in its definition: %j", ([change, fault]) =>
    expect(() => defineKind({ ...sound, ...change })).toThrow(fault),
  );

  it("passes a sound kind whose names the user chooses", async () => expect(await faultsOf({})).toBe(""));

  it.for([
    [
      "cannot find what it made",
      {
        findCreated: async () => undefined,
        create: async ({ name, fields }) => ({
          id: [...things.set(`${name}#${things.size}`, { ...fields }).keys()].at(-1),
        }),
      },
      "no orphan and no duplicate",
    ],
    ["drops its updates", { update: async () => undefined }, "size did not change"],
    [
      "has an output that changes by itself",
      { read: async ({ id }) => things.get(id) && { id, fields: things.get(id), outputs: { at: performance.now() } } },
      "stores nothing",
    ],
    ["is refused", { delete: () => Promise.reject(new ApiError("no", { class: "permanent" })) }, "destroy finishes"],
  ])("fails one that %s", async ([, change, fault]) => expect(await faultsOf(change)).toContain(fault));
});

describe("a kind whose server chooses the ids", () => {
  /** The first create takes effect, and then ends as `first` does. */
  async function applied(first: (id: string) => unknown) {
    const made = new Map();
    const find = (id?: string) => (made.has(id) ? { id, fields: {} } : undefined);
    const Thing = defineKind({
      group: "things.example.com",
      kind: "Thing",
      fields: {},
      read: async ({ id }) => find(id),
      findCreated: async ({ token }) => find([...made.keys()].find((id) => made.get(id) === token)),
      create: async ({ token }) => {
        const id = String(made.size + 1);
        made.set(id, token);
        return id === "1" ? first(id) : { id };
      },
      update: async () => undefined,
      delete: async ({ id }) => made.delete(id),
    });
    const thing = { ...flag({}), apiVersion: Thing.apiVersion, kind: "Thing" };
    return { ...(await new Rig().apply([thing], { kinds: [Thing] })), ids: [...made.keys()] };
  }

  it("makes no duplicate after a transient error", async () =>
    expect(await applied(() => Promise.reject(new ApiError("timed out", { class: "passing" })))).toMatchObject({
      ids: ["1"],
      problems: "",
    }));

  it("makes no duplicate when the id is a number", async () =>
    expect(await applied((id) => ({ id: Number(id) }))).toMatchObject({ ids: ["1"], problems: "" }));

  it("is not stopped by an ApiError with no such class", async () =>
    expect(await applied(() => Promise.reject(new ApiError("slow down", { class: "throttle" })))).toMatchObject({
      ids: ["1"],
      problems: "",
    }));

  it.for([
    ["2h", "11:00"],
    [3_600_000, "10:00"],
  ])("waits for an ApiError's retryAfter of %s", async ([retryAfter, due]) => {
    const { outcome } = await applied(() => Promise.reject(new ApiError("spent", { class: "quota", retryAfter })));
    expect(new Date(outcome.at).toISOString()).toContain(`T${due}`);
  });

  it("goes by the class of an ApiError that has a name of its own", async () => {
    class Forbidden extends ApiError {
      override name = "Forbidden";
    }
    const { problems } = await applied(() => Promise.reject(new Forbidden("not yours", { class: "permanent" })));
    expect(problems).toContain("not yours");
  });
});
