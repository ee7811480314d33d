// What a pull request can do to claims and Compositions, and what the plan then says.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { example, withSandbox } from "../support/cli.ts";
import {
  actionsOf,
  addressOf,
  claim,
  composeStack,
  definition,
  keyed,
  legacy,
  patchStep,
  pipeline,
  publish,
  table,
  tableBase,
  tagFrom,
} from "./support/stack.ts";

const PRUNE = { prune: true, allowDestroy: ["*"] };
const nested = (kind: string, name = "inner", patches: object[] = []) => ({
  name,
  base: { apiVersion: "example.org/v1", kind: `X${kind}`, spec: {} },
  patches,
});

describe.concurrent("a Composition", () => {
  it("whose key schema is edited replaces each of its tables, and only with consent", async (test) => {
    const stack = await composeStack(test);
    const declare = (key: string) =>
      stack.declare(definition(), legacy([table("a", [], keyed(key))]), claim("orders"), claim("returns"));
    declare("id");
    await stack.apply();
    stack.writes();
    declare("sku");
    const { resources, composites } = await stack.plan();
    expect(resources).toMatchObject(Array(2).fill({ action: "replace", destructive: true, approved: false }));
    expect(composites?.map((one) => [one.address, one.resources])).toEqual(
      ["orders", "returns"].map((name) => [`example.Store/shop/${name}`, [addressOf("a", name)]]),
    );
    await stack.apply();
    expect(stack.writes()).toEqual([]);

    const annotations = { "evenkeel.dev/approve": resources[0]?.approvalDigest };
    stack.declare(
      definition(),
      legacy([table("a", [], keyed("sku"))]),
      claim("orders", {}, { annotations }),
      claim("returns"),
    );
    await stack.apply();
    expect([stack.writes(), stack.keyedBy("sku"), stack.keyedBy("id")]).toEqual([
      ["DeleteTable", "CreateTable"],
      expect.stringMatching(/^orders/),
      expect.stringMatching(/^returns/),
    ]);
  });

  it("whose key schema is edited shows Crossplane's table as replaced, and what takes from it as known later", async (test) => {
    const stack = await composeStack(test);
    const composition = (key: string) =>
      legacy([
        table("a", [publish("streamArn", "a")], { ...keyed(key), streamEnabled: true, streamViewType: "KEYS_ONLY" }),
        table("b", [tagFrom("status.a")], keyed("b")),
      ]);
    stack.declare(definition(), composition("id"), claim());
    await stack.apply({ ownerTag: false });
    stack.declare(definition(), composition("sku"), claim());
    expect((await stack.plan({ ownerTag: false, state: join(stack.folder, "none.db") })).resources).toMatchObject([
      { action: "replace", destructive: true, approved: false, awaitsAdoption: true },
      { changes: [{ path: "tags.from", to: expect.stringContaining("(known later") }] },
    ]);
  });

  it("that sets a wrong value is named with its patch, at the first claim's line, once", async (test) => {
    const stack = await composeStack(test);
    const patch = { fromFieldPath: "spec.size", toFieldPath: "spec.forProvider.billingMode" };
    stack.declare(
      claim("orders", { size: "big" }),
      claim("returns", { size: "big" }),
      definition(),
      legacy([table("a", [patch])]),
    );
    const line =
      readFileSync(join(stack.folder, "stack.yaml"), "utf8")
        .split("\n")
        .findIndex((text) => text.includes("fromFieldPath")) + 1;
    const { diagnostics } = await stack.plan().catch((error) => error);
    const message = expect.stringMatching(
      new RegExp(
        `expected one of .*resource "a" of Composition store, at .*stack.yaml:${line}, spec.resources\\[0\\].patches\\[0\\].* 1 more claim`,
      ),
    );
    expect(diagnostics).toMatchObject([{ severity: "error", line: 1, field: "spec.forProvider.billingMode", message }]);
    expect(stack.sandbox.calls).toEqual([]);
  });

  it("may have a field that the kind lacks in the legacy mode, where the API server drops it, but not in a pipeline", async (test) => {
    const stack = await composeStack(test);
    const resources = [table("a", [], { colour: "red" })];
    stack.declare(definition(), legacy(resources), claim());
    expect(actionsOf(await stack.plan())).toEqual({ a: "create" });
    expect(stack.events).toMatchObject([{ diagnostic: { severity: "warning", field: "spec.forProvider.colour" } }]);
    stack.declare(definition(), pipeline([patchStep(resources)]), claim());
    await expect(stack.plan()).rejects.toThrow(/colour: unknown field/);
  });

  const growing = {
    fromFieldPath: "spec.key",
    toFieldPath: "spec.key",
    transforms: [{ type: "string", string: { type: "Format", fmt: "%s+" } }],
  };
  const levels = ["Store", "A", "B", "C", "D"];
  it.for<[string, object[], RegExp]>([
    [
      "a cycle",
      [definition(), definition("Part"), legacy([nested("Part")]), legacy([nested("Store")], "Part")],
      /form a cycle: store -> part -> store/,
    ],
    [
      "endless nesting",
      [definition(), legacy([nested("Store", "a", [growing]), nested("Store", "b", [growing])])],
      /nested 20 deep/,
    ],
    [
      "100,000 resources",
      levels.flatMap((kind, at) => [
        definition(kind),
        legacy(
          [..."0123456789"].map((name) => (levels[at + 1] ? nested(levels[at + 1] as string, name) : table(name))),
          kind,
        ),
      ]),
      /may compose 2,000 resources/,
    ],
  ])("that makes %s is refused", async ([, objects, message], test) => {
    const stack = await composeStack(test);
    stack.declare(...objects, claim());
    await expect(stack.plan()).rejects.toThrow(message);
  });

  it("composes in the namespace of a version 2 composite resource", async (test) => {
    const stack = await composeStack(test);
    const v2 = {
      ...definition("Store", { scope: "Namespaced", claimNames: undefined }),
      apiVersion: "apiextensions.crossplane.io/v2",
    };
    const base = { ...tableBase(), apiVersion: "dynamodb.aws.m.upbound.io/v1beta1" };
    stack.declare(JSON.parse(JSON.stringify(v2)), pipeline([patchStep([{ name: "a", base }])]), {
      ...claim(),
      kind: "XStore",
    });
    expect((await stack.apply()).resources).toMatchObject([
      { address: "dynamodb.Table/shop/xstore.orders.a", outcome: "settled" },
    ]);
    expect(stack.names()).toEqual([expect.stringMatching(/^orders-\w{5}$/)]);
  });
});

describe.concurrent("--prune", () => {
  const files = [definition(), legacy([table("a")]), tableBase({}, { name: "plain" })];

  it("removes the resources of a claim that has gone, unless the claim protects them", async (test) => {
    const stack = await composeStack(test);
    stack.declare(...files, claim(), claim("kept", {}, { annotations: { "evenkeel.dev/protect": "true" } }));
    await stack.apply();
    stack.declare(...files);
    await stack.apply(PRUNE);
    expect(stack.names()).toEqual([expect.stringMatching(/^kept-/), "plain"]);
  });

  it("leaves a resource that is rendered but not served, and what a paused claim has dropped", async (test) => {
    const stack = await composeStack(test);
    stack.declare(...files, claim());
    await stack.apply();
    stack.writes();
    const misspelt = { name: "a", base: { ...tableBase(), apiVersion: "dynamodb.example.org/v1" } };
    stack.declare(definition(), legacy([misspelt]), ...files.slice(2), claim());
    await stack.apply(PRUNE);
    expect(stack.writes()).toEqual([]);
    const paused = claim("orders", {}, { annotations: { "crossplane.io/paused": "true" } });
    stack.declare(definition(), legacy([table("b")]), ...files.slice(2), paused);
    await stack.apply(PRUNE);
    expect(stack.writes()).toEqual([]);
  });

  it("leaves those of a claim that is skipped, excluded or unreadable", async (test) => {
    const stack = await composeStack(test);
    stack.declare(...files, claim());
    await stack.apply();
    stack.writes();
    await stack.apply({ ...PRUNE, compose: false });
    stack.declare(...files.slice(1), claim());
    await stack.apply(PRUNE);
    stack.declare(...files, { ...claim(), apiVersion: "exmaple.org/v1" });
    await stack.apply(PRUNE);

    stack.declare(...files);
    const inFolder = { ...PRUNE, files: [stack.folder] };
    writeFileSync(join(stack.folder, "claim.yaml"), JSON.stringify(claim()));
    await expect(stack.apply({ ...inFolder, exclude: ["claim.yaml"] })).rejects.toThrow(/this file is excluded/);
    writeFileSync(join(stack.folder, "claim.yaml"), JSON.stringify(claim()).slice(0, -1));
    await expect(stack.apply(inFolder)).rejects.toThrow(/claim.yaml.*not valid YAML/);
    expect(stack.writes()).toEqual([]);
  });
});

it("the command groups the example's plan under its claim, prints its resources, and skips it without --compose", async (test) => {
  const { cli, writes } = await withSandbox(test);
  const input = ["-f", example("compositions")];
  const [text, markdown, json, synth, policy, without] = await Promise.all([
    cli.exits(2, "plan", "--compose", "--detailed-exitcode", ...input),
    cli.ok("plan", "--compose", "--markdown", ...input),
    cli.ok("plan", "--compose", "--json", ...input),
    cli.ok("synth", "--compose", "--json", ...input),
    cli.ok("iam-policy", "--compose", "--read-only", ...input),
    cli.exits(1, "plan", ...input),
  ]);
  const grouped =
    /^# example.Store\/shop\/orders, by the Composition store\n[^+]*\+ dynamodb.Table\/store.shop.orders.items: create/m;
  for (const { stdout } of [text, markdown]) expect(stdout).toMatch(grouped);
  expect(JSON.parse(json.stdout).composites).toMatchObject([
    { address: "example.Store/shop/orders", resources: [addressOf("items"), addressOf("checkpoints")] },
  ]);
  expect(JSON.parse(synth.stdout).items[1].spec.forProvider.tags).toEqual({
    team: "checkout",
    stream: "(known later: items#streamArn)",
  });
  expect(policy.stdout).toContain("dynamodb:ListTables");
  expect(without.stderr).toContain("pass --compose");
  expect(writes()).toEqual([]);
});
