import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { HOUR, SECOND } from "../../../src/model/clock.ts";
import { openState } from "../../../src/stack/state/open.ts";
import { storedRecords } from "../../../src/stack/state/stored.ts";
import { withStateTable } from "../../stores/dynalite.ts";
import { DB, NAMELESS, Stack, TOKENS } from "./stack.ts";

const CASES = [
  { what: "an automatic name", token: TOKENS.db, typeName: DB.typeName, inputs: { engine: "pg" }, isTagged: true },
  { what: "a unique name", token: TOKENS.queue, typeName: "AWS::SQS::Queue", inputs: {}, isTagged: true },
  {
    what: "only a tag",
    token: TOKENS.vpc,
    typeName: "AWS::EC2::VPC",
    inputs: { cidrBlock: "10.0.0.0/16" },
    isTagged: true,
  },
  {
    what: "neither name nor tag",
    token: TOKENS.link,
    typeName: NAMELESS.typeName,
    inputs: { zone: "a" },
    isTagged: false,
  },
];

describe.each(CASES)("a create of a resource with $what", ({ token, typeName, inputs, isTagged }) => {
  /** Stops it at each point in turn, and then checks what `next` leaves. */
  async function atEachPoint(how: "killAt" | "cancelAt", next: (stack: Stack, point: number) => Promise<void>) {
    const { points } = await new Stack().up("it", token, inputs);
    expect(points).toBeGreaterThan(8);
    for (let point = 0; point < points; point++) {
      const stack = new Stack();
      await stack.up("it", token, inputs, { [how]: point });
      await next(stack, point);
    }
  }

  async function expectOne(stack: Stack, point: number) {
    expect((await stack.up("it", token, inputs)).error, `point ${point}`).toBeUndefined();
    stack.rig.clock.advance(HOUR);
    const made = stack.rig.sandbox.cloudResources(typeName).map(({ identifier }) => identifier);
    expect(made, `point ${point}`).toEqual([stack.old("it").id]);
    expect(await stack.up("it", token, inputs)).toMatchObject({ value: "same", writes: [] });
    expect(stack.store?.records()).toEqual([]);
  }

  it("is finished with no duplicate after a kill at any write", () => atEachPoint("killAt", expectOne));

  if (token === TOKENS.vpc)
    it("is finished with no duplicate after a Cancel at any write", () => atEachPoint("cancelAt", expectOne));

  if (isTagged)
    it("is found again when the store is lost too", () =>
      atEachPoint("killAt", (stack, point) => {
        stack.store = stack.rig.store.emptied();
        return expectOne(stack, point);
      }));

  if (isTagged)
    it("is deleted by evenkeel destroy only if it was never reported", () =>
      atEachPoint("killAt", async (stack, point) => {
        const wasReported = stack.rig.store.records().some(({ policies }) => !policies.delete);
        expect(wasReported || !stack.state.has("it")).toBe(true);
        expect((await stack.rig.destroy()).problems, `point ${point}`).toBe("");
        stack.rig.clock.advance(HOUR);
        expect(stack.properties(typeName), `point ${point}`).toHaveLength(wasReported ? 1 : 0);
      }));

  it("is its own in each of two stacks of one name, and in each replacement", async () => {
    const one = new Stack();
    const other = new Stack(one.rig);
    for (const stack of [one, other, one]) await stack.up("it", token, inputs);
    const ids = [one.old("it").id, other.old("it").id];
    expect((await one.up("it", token, inputs, { replace: true })).writes).toEqual(["CreateResource", "DeleteResource"]);
    expect(new Set([...ids, one.old("it").id]).size).toBe(3);
  });

  it("survives a replacement that cannot be told from a lost checkpoint, which then works when asked for again", async () => {
    const stack = new Stack();
    await stack.up("it", token, inputs);
    expect(await stack.up("it", token, inputs, { replace: true })).toMatchObject({ error: undefined, writes: [] });
    expect(stack.warnings).toEqual([
      expect.stringContaining("not created again"),
      expect.stringContaining("ask again"),
    ]);
    expect((await stack.up("it", token, inputs, { replace: true })).writes).toEqual([
      "CreateResource",
      "DeleteResource",
    ]);
  });
});

it("finishes an update and a deletion after a kill at any write", async () => {
  for (let killAt = 0; killAt < 4; killAt++) {
    const stack = new Stack();
    for (const _ of [1, 2]) await stack.up("db", TOKENS.db, { engine: "pg", size: 1 });
    await stack.up("db", TOKENS.db, { engine: "pg", size: 2 }, { killAt });
    expect((await stack.up("db", TOKENS.db, { engine: "pg", size: 2 })).error).toBeUndefined();
    expect(stack.properties(DB.typeName)).toMatchObject([{ Size: 2 }]);
    await stack.destroy("db", { killAt });
    if (stack.state.has("db")) expect((await stack.destroy("db")).error).toBeUndefined();
    expect(stack.properties(DB.typeName)).toEqual([]);
  }
});

it("finishes a replacement that keeps its name after a kill at any write", async () => {
  for (let killAt = 0, isDone = false; !isDone; killAt++) {
    const stack = new Stack();
    await stack.up("db", TOKENS.db, { name: "shop", engine: "pg" });
    isDone = (await stack.up("db", TOKENS.db, { name: "shop", engine: "my" }, { killAt })).points <= killAt;
    expect((await stack.up("db", TOKENS.db, { name: "shop", engine: "my" })).error, `point ${killAt}`).toBeUndefined();
    expect(stack.properties(DB.typeName)).toMatchObject([{ Engine: "my" }]);
    // A create whose reply was lost is sent again under its own token.
    const creates = stack.rig.sandbox.calls.filter(({ action }) => action === "CreateResource");
    expect(new Set(creates.map(({ input }) => input.ClientToken)).size, `point ${killAt}`).toBe(2);
  }
});

it("keeps evenkeel destroy from an unfinished create that Pulumi has imported", async () => {
  const stack = new Stack();
  const inputs = { cidrBlock: "10.0.0.0/16" };
  await stack.up("net", TOKENS.vpc, inputs, { killAt: 3 });
  stack.rig.clock.advance(HOUR);
  stack.state.set("net", {
    id: String(stack.properties("AWS::EC2::VPC")[0]?.VpcId),
    token: TOKENS.vpc,
    inputs,
    outputs: {},
  });
  expect((await stack.refresh("net")).value?.inputs).toEqual(inputs);
  expect(stack.rig.store.records()).toHaveLength(1);
  expect((await stack.rig.destroy()).writes).toEqual([]);
  expect(await stack.up("net", TOKENS.vpc, inputs)).toMatchObject({ value: "same", writes: [] });
  expect((await stack.destroy("net")).writes).toEqual(["DeleteResource"]);
});

it("warns of an unfinished create whose inputs the program no longer has", async () => {
  const stack = new Stack();
  await stack.up("db", TOKENS.db, { engine: "pg" }, { killAt: 4 });
  const [{ address } = { address: "none" }] = stack.rig.store.records();
  stack.logs.length = 0;
  await stack.up("db", TOKENS.db, { engine: "my" });
  expect(stack.warnings).toEqual([expect.stringContaining(`evenkeel destroy ${address}`)]);
});

it("finds an account again after a kill that also loses the store", async () => {
  const stack = new Stack();
  const inputs = { accountName: "prod", email: "prod@example.com" };
  await stack.up("main", TOKENS.organization, { featureSet: "ALL" });
  expect((await stack.up("prod", TOKENS.account, inputs, { killAt: 3 })).writes).toEqual(["CreateResource"]);
  stack.store = stack.rig.store.emptied();
  expect((await stack.up("prod", TOKENS.account, inputs)).error).toBeUndefined();
  expect(stack.rig.sandbox.organization()?.accounts).toHaveLength(1);
  expect(JSON.stringify(stack.rig.sandbox.organization()?.accounts)).toContain(stack.old("prod").id);
});

function fileState(test) {
  const folder = mkdtempSync(join(tmpdir(), "evenkeel-"));
  test.onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, "state.db");
}

it.for([
  ["file", fileState],
  ["table", async (test) => (await withStateTable(test)).url],
] as const)(
  "lets two providers, and a command that holds the lock, take turns at one %s",
  async ([, stateFor], test) => {
    const state = await stateFor(test);
    const one = new Stack();
    const stacks = [one, new Stack(one.rig)];
    for (const stack of stacks)
      Object.assign(stack, { store: undefined, environment: { EVENKEEL_PULUMI_STATE: state } });
    const command = await openState({ state });
    setTimeout(() => command.close(), SECOND / 4);
    const runs = await Promise.all(stacks.map((stack) => stack.up("db", TOKENS.db, { engine: "pg" })));
    expect(runs.map(({ error }) => error)).toEqual([undefined, undefined]);
    const recorded = (await storedRecords({ state })).map(({ external }) => external?.externalName);
    expect(recorded.sort()).toEqual(
      one
        .properties(DB.typeName)
        .map(({ Name }) => Name)
        .sort(),
    );
    expect(recorded).toHaveLength(2);
    for (const stack of stacks) await stack.up("db", TOKENS.db, { engine: "pg" });
    expect(await storedRecords({ state })).toEqual([]);
  },
);
