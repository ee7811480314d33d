// Claims whose Compositions call a function, through plan, apply and watch.

import { join } from "node:path";
import { describe, expect, it, type TestContext } from "vitest";
import { eventually } from "../support/cli.ts";
import { compose, type Handler, startFunction } from "./support/function-server.ts";
import {
  actionsOf,
  addressOf,
  claim,
  composeStack,
  definition,
  keyed,
  patchStep,
  pipeline,
  publish,
  REQUIRED,
  table,
  tableBase,
  tagFrom,
} from "./support/stack.ts";

const step = { step: "render", functionRef: { name: "mine" } };
const STREAM = { streamEnabled: true, streamViewType: "KEYS_ONLY" };

/** Each table is rendered only once the one before it has a stream. */
const chain: Handler = ({ observed }, response) => {
  const length = Number(observed?.composite?.resource?.spec.size ?? 3);
  let from: string | undefined = "start";
  for (let at = 0; at < length && from !== undefined; at++) {
    compose(response, `t${at}`, tableBase({ ...keyed(`k${at}`), ...STREAM, tags: { from } }));
    from = observed?.resources[`t${at}`]?.resource?.status?.atProvider?.streamArn;
  }
};

async function setUp(test: TestContext, handler = chain) {
  const [stack, server] = await Promise.all([composeStack(test), startFunction(handler)]);
  test.onTestFinished(server.stop);
  stack.declare(definition(), pipeline([step]), claim());
  const streamOf = (at: number) => stack.described(stack.keyedBy(`k${at}`))?.LatestStreamArn;
  const isChained = async () => {
    for (const at of [1, 2])
      expect(await stack.tagsOf(stack.keyedBy(`k${at}`))).toEqual({ from: streamOf(at - 1) ?? "none" });
  };
  return { stack, server, isChained, functions: { mine: server.address } };
}

describe.concurrent("with a function", () => {
  it("one apply creates what is rendered only as values arrive, and is then quiet", async (test) => {
    const { stack, functions, isChained } = await setUp(test);
    const first = await stack.plan({ functions });
    expect([actionsOf(first), first.composites?.[0]?.notes.join()]).toEqual([
      { t0: "create" },
      expect.stringContaining("more may be rendered"),
    ]);
    expect((await stack.apply({ functions })).resources.map(({ calls }) => calls)).toEqual(
      Array(3).fill(["CreateTable"]),
    );
    await isChained();
    stack.writes();
    expect(actionsOf(await stack.plan({ functions, prune: true }))).toEqual({ t0: "none", t1: "none", t2: "none" });
    expect((await stack.apply({ functions, prune: true })).settled).toBe(true);
    expect(stack.writes()).toEqual([]);

    const names = ["k2", "k1", "k0"].map(stack.keyedBy);
    await stack.destroy();
    expect(
      stack.sandbox.calls.filter(({ action }) => action === "DeleteTable").map(({ input }) => input.TableName),
    ).toEqual(names);
  });

  it("a plan with no state reads what exists, and shows all of it", async (test) => {
    const { stack, functions } = await setUp(test);
    await stack.apply({ functions, ownerTag: false });
    const planned = await stack.plan({ functions, ownerTag: false, state: join(stack.folder, "none.db") });
    expect(actionsOf(planned)).toEqual({ t0: "adopt", t1: "adopt", t2: "adopt" });
    expect(planned.resources.flatMap(({ changes }) => changes)).toEqual([]);
  });

  it("a replacement shows its users' values as known later, and they are never sent outdated or pruned", async (test) => {
    const { stack, functions, isChained } = await setUp(test);
    await stack.apply({ functions });
    await stack.dynamodb.deleteTable({ TableName: stack.keyedBy("k0") });
    stack.writes();
    const planned = await stack.plan({ functions, prune: true });
    expect(actionsOf(planned)).toEqual({ t0: "create", t1: "update", t2: "none" });
    expect(planned.resources[1]?.changes[0]?.to).toContain("(known later");
    expect((await stack.apply({ functions, prune: true, allowDestroy: ["*"] })).settled).toBe(true);
    expect(stack.writes()).toEqual(["CreateTable", "TagResource"]);
    await isChained();
  });

  it("what it no longer renders is pruned", async (test) => {
    const { stack, functions } = await setUp(test);
    await stack.apply({ functions });
    stack.declare(definition(), pipeline([step]), claim("orders", { size: "2" }));
    expect(actionsOf(await stack.plan({ functions, prune: true }))).toMatchObject({ t2: "delete" });
    await stack.apply({ functions, prune: true, allowDestroy: ["*"] });
    expect([stack.names().length, stack.keyedBy("k2")]).toEqual([2, ""]);
  });

  it.for(["fails", "has stopped", "has no address"])(
    "that %s, its claim is blocked, nothing is pruned, and the rest goes on",
    async (fault, test) => {
      let isBroken = false;
      const { stack, server, functions } = await setUp(test, (request, response) => {
        if (isBroken) throw new Error("no such template");
        chain(request, response);
      });
      await stack.apply({ functions });
      stack.writes();
      isBroken = true;
      if (fault === "has stopped") server.stop();
      stack.declare(definition(), pipeline([step]), claim(), tableBase({}, { name: "plain" }));
      const result = await stack.apply({
        functions: fault === "has no address" ? {} : functions,
        prune: true,
        allowDestroy: ["*"],
      });
      const cause = { fails: "no such template", "has stopped": server.address, "has no address": "--function mine=" }[
        fault
      ];
      expect([result.settled, result.composites?.[0]?.problems[0]?.cause]).toEqual([
        false,
        expect.stringContaining(cause ?? ""),
      ]);
      expect([stack.writes(), stack.names().length]).toEqual([["CreateTable"], 4]);
    },
  );

  it("a patch after it is planned with a placeholder, which is never sent", async (test) => {
    const { stack, functions } = await setUp(test, (_request, response) => compose(response, "first", tableBase()));
    const patches = patchStep([
      { name: "first", patches: [publish("arn", "a")] },
      table("second", [tagFrom("status.a", REQUIRED)], keyed("second")),
    ]);
    stack.declare(definition(), pipeline([step, patches]), claim());
    expect((await stack.plan({ functions })).resources[1]).toMatchObject({
      action: "create",
      after: [addressOf("first")],
    });
    expect((await stack.apply({ functions })).settled).toBe(true);
    expect(stack.writes()).toEqual(["CreateTable", "CreateTable"]);
    expect(await stack.tagsOf(stack.keyedBy("second"))).toEqual({
      from: stack.described(stack.keyedBy("id"))?.TableArn,
    });
  });

  it("a saved plan makes only what it showed, and says that there is more", async (test) => {
    const { stack, functions } = await setUp(test);
    const out = join(stack.folder, "saved.plan");
    await stack.plan({ functions, out });
    expect(await stack.apply({ functions, plan: out })).toMatchObject({
      settled: false,
      unfinished: expect.stringContaining("Make a new plan"),
    });
    expect(stack.writes()).toEqual(["CreateTable"]);
  });

  it("that never stops adding resources, the apply ends and says so", async (test) => {
    const { stack, functions } = await setUp(test);
    stack.declare(definition(), pipeline([step]), claim("orders", { size: "1000" }));
    expect((await stack.apply({ functions })).unfinished).toContain("after 20 rounds");
    expect(stack.names()).toHaveLength(20);
  });

  it("a watch renders again as values arrive", async (test) => {
    const { stack, functions, isChained } = await setUp(test);
    const stop = new AbortController();
    const watching = stack.watch({ functions, prune: true, signal: stop.signal });
    await eventually(isChained);
    stop.abort();
    await watching;
    expect(stack.writes()).toEqual(Array(3).fill("CreateTable"));
  });
});
