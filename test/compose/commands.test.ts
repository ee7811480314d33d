// What the commands and the library say of claims, and what they do when one is named.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { UserError } from "../../src/model/user-error.ts";
import { inRounds } from "../../src/stack/compose/rounds.ts";
import { CliFolder, withSandbox } from "../support/cli.ts";
import {
  addressOf,
  claim,
  composeStack,
  definition,
  keyed,
  legacy,
  patchStep,
  pipeline,
  table,
  tableBase,
} from "./support/stack.ts";

const ORDERS = "example.Store/shop/orders";
const annotated = (annotations: object, spec = {}) => claim("orders", spec, { annotations });
const warningsOf = ({ events }) =>
  events
    .flatMap(({ diagnostic }) => diagnostic ?? [])
    .map(({ file, field, message }) => `${field ?? file}: ${message}`);

describe.concurrent("a claim's input", () => {
  it.for<[object, RegExp]>([
    [{ "evenkeel.dev/protekt": "true" }, /unknown annotation. Did you mean "evenkeel.dev\/protect"/],
    [{ "evenkeel.dev/uuid": "1" }, /unknown annotation. Did you mean "evenkeel.dev\/uid"/],
    [{ "evenkeel.dev/uid": "" }, /must be a UUID/],
  ])("is refused with the annotations %j", async ([annotations, message], test) => {
    const stack = await composeStack(test);
    stack.declare(definition(), legacy([table("a")]), annotated(annotations));
    await expect(stack.apply()).rejects.toThrow(message);
    expect(stack.sandbox.calls).toEqual([]);
  });

  it("with its kind in the wrong case is told the claim's kind, and not the composite resource's", async (test) => {
    const stack = await composeStack(test);
    stack.declare(definition(), legacy([table("a")]), { ...claim(), kind: "store" });
    await expect(stack.plan()).rejects.toThrow('Did you mean "Store"?');
  });

  it("gets a warning for each part that has no effect", async (test) => {
    const stack = await composeStack(test);
    const annotations = { "evenkeel.dev/depends-on": "other", "crossplane.io/pased": "true" };
    stack.declare(
      definition(),
      pipeline([patchStep([table("a")])]),
      annotated(annotations, { writeConnectionSecretToRef: { name: "orders" } }),
      claim("deleted", {}, { resourceVersion: "7" }),
    );
    const functions = { "function-patch-and-transfrom": "127.0.0.1:1" };
    await stack.plan({ functions });
    expect(warningsOf(stack)).toEqual(
      [
        /^--function: no step uses .* Did you mean "function-patch-and-transform"/,
        /depends-on.*has no effect here/,
        /pased.*Did you mean "crossplane.io\/paused"/,
        /^spec.writeConnectionSecretToRef: .*writes no Secrets/,
        /only the export has example.Store\/shop\/deleted\./,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  it("gets a warning for an annotation that a nested composite resource does not pass on", async (test) => {
    const stack = await composeStack(test);
    const metadata = { annotations: { "evenkeel.dev/protect": "true" } };
    const inner = { name: "inner", base: { apiVersion: "example.org/v1", kind: "XPart", metadata, spec: {} } };
    stack.declare(definition(), definition("Part"), legacy([inner]), legacy([table("a")], "Part"), claim());
    await stack.plan();
    expect(warningsOf(stack)).toEqual([expect.stringMatching(/protect has no effect on the nested .* "inner"/)]);
  });

  it("is not buried in repeated warnings, or in those about other Compositions", async (test) => {
    const stack = await composeStack(test);
    const named = ["a", "b", "c"].map((name) => ({ name, base: tableBase({}, { name }) }));
    for (const kind of ["Part", "Tool"])
      writeFileSync(
        join(stack.folder, `${kind}.yaml`),
        [definition(kind), legacy(named, kind)].map((one) => JSON.stringify(one)).join("\n---\n"),
      );
    stack.declare(definition(), legacy(named), claim());
    await stack.plan({ files: [stack.folder] });
    expect(warningsOf(stack)).toEqual([
      expect.stringMatching(/^spec.resources\[0\].base.metadata.name: .* in 2 more places/),
      expect.stringMatching(/^--compose: 2 warnings are about .* run validate/),
    ]);
  });
});

it("a refusal of a later round does not say that nothing was changed", async () => {
  const request = { resources: [], nextRound: async () => ({ composites: [], request: { resources: [] } }) };
  const round = vi.fn().mockResolvedValueOnce({}).mockRejectedValue(new UserError("Cancelled. Nothing was changed."));
  const { unfinished } = await inRounds(request, new AbortController().signal, round);
  expect(unfinished).toBe("Cancelled. Nothing more was changed.");
});

describe.concurrent("the command", () => {
  it("keeps the tables of a claim or a resource that is renamed and moved, and destroys one claim's", async (test) => {
    const { cli, writes, tableNames } = await withSandbox(test);
    cli.write(".evenkeel.yaml", "compose: true\n");
    cli.declare(definition(), legacy([table("a"), table("b")]), claim(), claim("other"));
    await cli.apply();
    const [before, made] = [tableNames(), writes().length];

    await cli.ok("move", ORDERS, "sales");
    await cli.ok("move", addressOf("b", "sales"), addressOf("c", "sales"));
    cli.declare(definition(), legacy([table("a"), table("c")]), claim("sales"));
    await cli.apply();
    expect([before.length, tableNames(), writes().slice(made)]).toEqual([4, before, []]);

    await cli.ok("destroy", "example.Store/shop/sales", "--yes");
    expect(tableNames()).toEqual(before.filter((name) => name.startsWith("other-")));
  });

  it("shows a key that is edited as a loss of Crossplane's table, and only names the tables that match", async (test) => {
    const stack = await composeStack(test);
    const cli = new CliFolder(test, stack.url);
    await Promise.all([stack.create("orders-x7k2p-b4n8z"), stack.create("returns-q2w4r-t6v8x", "sku")]);
    stack.writes();
    cli.declare(definition(), legacy([table("a", [], keyed("sku"))]), claim(), claim("returns"));
    const { stdout } = await cli.ok("plan", "-f", "tables.yaml", "--compose", "--markdown");
    expect(stdout).toContain("**1 would lose data**");
    expect(stdout).toMatch(/hashKey: "id" -> "sku"\n.*delete table orders-x7k2p-b4n8z.*LOSES DATA.*\n.*CreateTable/);
    expect(stdout).toMatch(new RegExp(`the annotation evenkeel.dev/approve: "\\w+" on ${ORDERS}\n`));
    expect(stdout.split("\n").filter((line) => line.includes("returns"))).toEqual([
      `Already as composed, but not managed by this stack: ${addressOf("a", "returns")}.`,
    ]);
    expect(stack.writes()).toEqual([]);
  });
});
