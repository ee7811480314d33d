// Values that pass from one composed resource, through its composite resource, into another.

import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { eventually } from "../support/cli.ts";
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
  REQUIRED,
  table,
  tableBase,
  tagFrom,
} from "./support/stack.ts";

const lastPart = { type: "string", string: { type: "Regexp", regexp: { match: "table/(.*)", group: 1 } } };
const shout = { type: "string", string: { type: "Convert", convert: "ToUpper" } };
const pair = (policy: object = REQUIRED, output = "arn", first: object = {}) => [
  table("second", [tagFrom("status.a", policy)], keyed("second")),
  table("first", [publish(output, "a")], first),
];
const STREAM = { streamEnabled: true, streamViewType: "KEYS_ONLY" };

describe.concurrent.each([
  ["the legacy mode", legacy],
  ["function-patch-and-transform", (resources: object[]) => pipeline([patchStep(resources)])],
])("in %s, a sibling's output", (_mode, composed) => {
  it("is known later in a plan, arrives transformed in one apply, and orders the destroy", async (test) => {
    const stack = await composeStack(test);
    stack.declare(definition(), composed(pair({ ...REQUIRED, transforms: [lastPart, shout] })), claim());
    const second = (await stack.plan()).resources.find(({ address }) => address === addressOf("second"));
    expect(second).toMatchObject({ action: "create", after: [addressOf("first")] });
    expect(JSON.stringify(second?.changes)).toContain("(known later");
    expect(stack.writes()).toEqual([]);

    expect((await stack.apply()).settled).toBe(true);
    expect(stack.writes()).toEqual(["CreateTable", "CreateTable"]);
    const names = [stack.keyedBy("second"), stack.keyedBy("id")];
    expect(await stack.tagsOf(names[0] as string)).toEqual({ from: names[1]?.toUpperCase() });
    expect(actionsOf(await stack.plan())).toEqual({ first: "none", second: "none" });
    await stack.apply();
    expect(stack.writes()).toEqual([]);

    await stack.destroy();
    const deleted = stack.sandbox.calls.filter(({ action }) => action === "DeleteTable");
    expect(deleted.map(({ input }) => input.TableName)).toEqual(names);
  });

  it("is skipped by an optional patch while there is none, and is taken once an edit gives it", async (test) => {
    const stack = await composeStack(test);
    stack.declare(definition(), composed(pair({}, "streamArn")), claim());
    expect((await stack.apply()).settled).toBe(true);
    expect(await stack.tagsOf(stack.keyedBy("second"))).toEqual({});
    expect(actionsOf(await stack.plan())).toEqual({ first: "none", second: "none" });

    stack.declare(definition(), composed(pair({}, "streamArn", STREAM)), claim());
    expect(actionsOf(await stack.plan())).toEqual({ first: "update", second: "update" });
    expect((await stack.apply()).settled).toBe(true);
    expect(await stack.tagsOf(stack.keyedBy("second"))).toEqual({
      from: stack.described(stack.keyedBy("id"))?.LatestStreamArn,
    });
  });

  it("blocks a required patch when it has gone, and its resource is not pruned", async (test) => {
    const stack = await composeStack(test);
    stack.declare(definition(), composed(pair(REQUIRED, "streamArn", STREAM)), claim());
    await stack.apply();
    stack.writes();
    stack.declare(definition(), composed(pair(REQUIRED, "streamArn", { streamEnabled: false })), claim());
    const { resources } = await stack.apply({ prune: true, allowDestroy: ["*"] });
    expect(resources.find(({ address }) => address === addressOf("second"))?.problems[0]?.cause).toContain("streamArn");
    expect(stack.writes()).toEqual(["UpdateTable"]);
    expect(stack.names()).toHaveLength(2);
  });

  it("is added after both exist where two take from each other, and where one takes its own", async (test) => {
    const stack = await composeStack(test);
    const resources = [
      table("first", [publish("arn", "a"), tagFrom("status.b"), tagFrom("status.a", {}, "own")]),
      table("second", [publish("arn", "b"), tagFrom("status.a")], keyed("second")),
    ];
    stack.declare(definition(), composed(resources), claim());
    expect((await stack.apply()).settled).toBe(true);
    const [first = "", second = ""] = [stack.keyedBy("id"), stack.keyedBy("second")];
    const [a, b] = [first, second].map((name) => stack.described(name)?.TableArn);
    expect([await stack.tagsOf(first), await stack.tagsOf(second)]).toEqual([{ from: b, own: a }, { from: a }]);
    stack.writes();
    await stack.apply();
    expect(stack.writes()).toEqual([]);
  });

  it("postpones a resource that cannot be planned without it, and still applies in one run", async (test) => {
    const stack = await composeStack(test);
    const policy = { type: "map", map: { ACTIVE: "Orphan", CREATING: "Delete" } };
    const patch = { fromFieldPath: "status.a", toFieldPath: "spec.deletionPolicy", transforms: [policy] };
    stack.declare(
      definition(),
      composed([table("first", [publish("tableStatus", "a")]), table("second", [patch], keyed("second"))]),
      claim(),
    );
    const planned = await stack.plan();
    expect(actionsOf(planned)).toEqual({ first: "create" });
    expect(planned.composites?.[0]?.waitingFor).toEqual([expect.stringContaining(addressOf("second"))]);
    expect((await stack.apply()).settled).toBe(true);
    const second = stack.keyedBy("second");
    await stack.destroy();
    expect(stack.names()).toEqual([second]);
  });
});

describe.concurrent("a value", () => {
  it("passes out of one nested composite resource and into another", async (test) => {
    const stack = await composeStack(test);
    const nested = (name: string, patch: object) => ({
      name,
      base: { apiVersion: "example.org/v1", kind: "XPart", spec: { key: name } },
      patches: [patch],
    });
    const key = ["hashKey", "attribute[0].name"].map((to) => ({
      fromFieldPath: "spec.key",
      toFieldPath: `spec.forProvider.${to}`,
    }));
    stack.declare(
      definition(),
      definition("Part"),
      legacy([
        nested("left", { type: "ToCompositeFieldPath", fromFieldPath: "status.a", toFieldPath: "status.b" }),
        nested("right", { fromFieldPath: "status.b", toFieldPath: "spec.note", ...REQUIRED }),
      ]),
      legacy([table("table", [...key, publish("arn", "a"), tagFrom("spec.note")])], "Part"),
      claim(),
    );
    const { resources, settled } = await stack.apply();
    expect([settled, resources.map(({ address }) => address)]).toEqual([
      true,
      [addressOf("left.table"), addressOf("right.table")],
    ]);
    expect(stack.writes()).toEqual(["CreateTable", "CreateTable"]);
    expect(await stack.tagsOf(stack.keyedBy("right"))).toEqual({
      from: stack.described(stack.keyedBy("left"))?.TableArn,
    });
  });

  it("comes from an earlier patch's source when a later patch has none", async (test) => {
    const stack = await composeStack(test);
    const resources = [
      table("user", [tagFrom("status.a"), tagFrom("status.b")], keyed("user")),
      table("preferred", [publish("streamArn", "b")]),
      table("fallback", [publish("arn", "a"), tagFrom("status.b")], keyed("fallback")),
    ];
    stack.declare(definition(), legacy(resources), claim());
    expect((await stack.apply()).settled).toBe(true);
    expect(await stack.tagsOf(stack.keyedBy("user"))).toEqual({
      from: stack.described(stack.keyedBy("fallback"))?.TableArn,
    });
  });

  it("that is a whole mapping is shown as known later, and is not reset, while its source is replaced", async (test) => {
    const stack = await composeStack(test);
    const copy = {
      fromFieldPath: "status.all",
      toFieldPath: "spec.forProvider.tags",
      policy: { mergeOptions: { keepMapValues: true } },
    };
    const second = table("second", [copy], { ...keyed("second"), tags: { own: "x" } });
    const declare = (key: string) =>
      stack.declare(definition(), legacy([table("first", [publish("tags", "all")], keyed(key)), second]), claim());
    declare("id");
    await stack.apply();
    stack.writes();
    declare("other");
    expect((await stack.plan()).resources[1]?.changes).toEqual([{ path: "tags.own", from: "x", to: "(known later)" }]);
    await stack.apply({ allowDestroy: ["*"] });
    expect(stack.writes()).toEqual(["DeleteTable", "CreateTable"]);
  });

  it("is awaited where it may hold the external name, or pause the resource", async (test) => {
    const stack = await composeStack(test);
    const toAnnotations = {
      fromFieldPath: "status.all",
      toFieldPath: "metadata.annotations",
      policy: { mergeOptions: { keepMapValues: true } },
    };
    const transforms = [{ type: "map", map: { ACTIVE: "true", CREATING: "true" } }];
    const toPaused = {
      fromFieldPath: "status.a",
      toFieldPath: "metadata.annotations[crossplane.io/paused]",
      transforms,
    };
    const base = tableBase({}, { annotations: { "crossplane.io/external-name": "fixed" } });
    const resources = [
      table("first", [publish("tags", "all"), publish("tableStatus", "a")], { ...keyed("first"), tags: { team: "a" } }),
      { name: "named", base, patches: [toAnnotations] },
      table("paused", [toPaused], keyed("paused")),
    ];
    stack.declare(definition(), legacy(resources), claim());
    await stack.apply();
    expect(stack.names()).toEqual(["fixed", stack.keyedBy("first")]);
  });

  it("is filled in by the apply of a saved plan, which refuses a transform that has changed since", async (test) => {
    const stack = await composeStack(test);
    const out = join(stack.folder, "saved.plan");
    stack.declare(definition(), legacy(pair({ transforms: [lastPart] })), claim());
    await stack.plan({ out });
    stack.declare(definition(), legacy(pair({ transforms: [shout] })), claim());
    expect((await stack.apply({ plan: out })).settled).toBe(false);
    expect(stack.keyedBy("second")).toBe("");

    await stack.plan({ out });
    expect((await stack.apply({ plan: out })).settled).toBe(true);
    expect((await stack.tagsOf(stack.keyedBy("second"))).from).toMatch(/^ARN:AWS:DYNAMODB/);
  });

  it("follows its source in a watch, when that is made again, and when the Composition is edited", async (test) => {
    const stack = await composeStack(test);
    stack.declare(definition(), legacy(pair(REQUIRED, "streamArn", STREAM)), claim());
    const stop = new AbortController();
    const watching = stack.watch({ signal: stop.signal, poll: "1s" });
    const follows = (change = (text?: string) => text) =>
      eventually(async () => {
        const stream = stack.described(stack.keyedBy("id"))?.LatestStreamArn;
        expect(await stack.tagsOf(stack.keyedBy("second"))).toEqual({ from: change(stream) ?? "no stream" });
      });
    await follows();
    await stack.dynamodb.updateTable({ TableName: stack.keyedBy("id"), StreamSpecification: { StreamEnabled: false } });
    await follows();
    stack.declare(definition(), legacy(pair({ ...REQUIRED, transforms: [shout] }, "streamArn", STREAM)), claim());
    await follows((text) => text?.toUpperCase());
    stop.abort();
    await watching;
  });
});
