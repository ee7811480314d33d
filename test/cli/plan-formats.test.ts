import { describe, expect, it } from "vitest";
import { markdownErrorLines, markdownLines } from "../../src/cli/render/markdown.ts";
import { requestOf } from "../../src/stack/request.ts";
import { MemoryStore } from "../../src/testing/memory-store.ts";
import { callsDuring } from "../support/call-count.ts";
import { CliFolder, table, withSandbox } from "../support/cli.ts";
import { database, link, rigWithTypes } from "../support/cloud-control.ts";
import { Rig } from "../support/rig.ts";

const other = (apiVersion: string, kind: string, name = "a") => ({ apiVersion, kind, metadata: { name } });
const SKIPPED = [
  other("kyverno.io/v1", "Policy"),
  other("v1", "Service"),
  other("iam.aws.upbound.io/v1beta1", "Policy"),
  other("iam.aws.upbound.io/v1beta1", "Policy", "b"),
];
const PLAN = ["plan", "-f", "tables.yaml"];

describe.concurrent("a plan", () => {
  it("has skipped kinds, warnings, notes and left-alone records in every format", async (test) => {
    const { cli, writes } = await withSandbox(test);
    const state = ["--state", "my state.db"];
    cli.declare(table("orders"));
    await cli.apply(...state);
    const warned = { spec: { writeConnectionSecretToRef: { name: "a" } } };
    cli.declare(...SKIPPED, table("shop-orders", {}, warned));
    const [text, markdown, json] = await Promise.all(
      [[], ["--markdown"], ["--json"]].map((format) => cli.ok(...PLAN, ...state, ...format)),
    );
    const move = "evenkeel move dynamodb.Table/orders dynamodb.Table/shop-orders --state 'my state.db'";
    for (const shown of [`${text?.stdout}${text?.stderr}`, markdown?.stdout]) {
      expect(shown).toMatch(/2 Policy \(iam.aws.upbound.io\)\W+1 Policy \(kyverno.io\)\W+1 Service\b/);
      expect(shown).toMatch(/tables.yaml:\d+: warning: spec.writeConnectionSecretToRef/);
      expect(shown).toContain("left alone: dynamodb.Table/orders.");
      expect(shown).toContain(`name table orders again, and keep the resource with: ${move}\n`);
    }
    expect(JSON.parse(json?.stdout ?? "")).toMatchObject({
      resources: [{ notes: [expect.stringContaining(move)] }],
      leftAlone: ["dynamodb.Table/orders"],
      diagnostics: [{ severity: "warning" }],
      skipped: { Policy: 3, Service: 1 },
      skippedKinds: [
        { group: "iam.aws.upbound.io", kind: "Policy", count: 2 },
        { group: "kyverno.io", kind: "Policy", count: 1 },
        { group: "", kind: "Service", count: 1 },
      ],
    });
    expect(writes()).toEqual(["CreateTable"]);
  });

  it("that fails is printed as Markdown, with its errors in a fence that they cannot close", async (test) => {
    const cli = new CliFolder(test);
    cli.declare(...SKIPPED, table("orders", { billingMode: "```\u202e<img>" }));
    const { stdout } = await cli.exits(1, ...PLAN, "--markdown");
    expect(stdout).toMatch(
      /^### Plan failed.\n\n````text\nThe manifests have 1 error.*\n.*billingMode.*\\u202e<img>.*\n````\n/,
    );
    expect(stdout).toContain("**4 objects skipped.**");

    cli.declare(table("orders"));
    cli.write("state.db", "not a database, though long enough to be read as one");
    const broken = await cli.exits(1, ...PLAN, "--markdown", "--state", "state.db");
    expect(broken.stdout).toMatch(/^### Plan failed.\n\n```text\n.*state.db/);
    const unknown = await cli.exits(1, ...PLAN, "--markdown", "--profile", "absent");
    expect(unknown.stdout).toMatch(/^### Plan failed.\n\n```text\n.*absent/);
    const misspelt = await cli.exits(1, ...PLAN, "--markdown", "--prun");
    expect(misspelt.stdout).toMatch(/^### Plan failed.\n\n```text\n.*--prun/);
  });

  it("fits one comment, however many errors, warnings and skipped kinds there are", async () => {
    const many = Array.from({ length: 3000 }, (_, at) => `${at}`.padEnd(60, "x"));
    const findings = {
      diagnostics: many.flatMap((message) =>
        (["error", "warning"] as const).map((severity) => ({ severity, file: "a.yaml", message })),
      ),
      skippedKinds: many.map((kind) => ({ group: "a.io", kind, count: 1 })),
    };
    const [planned] = await new Rig().plan([table("orders")]);
    const resources = many.flatMap((address) => (planned ? { ...planned, address } : []));
    const stackPlan = { resources, locations: [], leftAlone: many, observed: new Map() };
    for (const lines of [markdownErrorLines("Failed.", findings), markdownLines(stackPlan, findings, false)]) {
      expect(lines.join("\n").length).toBeLessThan(65_536);
      expect(lines).toEqual(expect.arrayContaining(["**3000 warnings:**", expect.stringMatching(/^\*\*3000 objects/)]));
    }
  });
});

describe("a move", () => {
  const commandsIn = (plans: readonly { notes: readonly string[] }[]) =>
    plans.map(({ notes }) => /evenkeel move (.*)/.exec(notes.join())?.[1]?.replaceAll("cloudcontrol.Resource/", ""));

  it("is suggested on both a delete and a create of one type, and for no other type", async () => {
    const rig = rigWithTypes();
    await rig.settle([link({ Target: "a" }, "first"), link({ Target: "b" }, "second")]);
    const renamed = [link({ Target: "b" }, "beta"), link({ Target: "a" }, "alpha"), database()];
    expect(commandsIn(await rig.plan(renamed, { prune: true }))).toEqual([
      "second beta",
      "first alpha",
      undefined,
      "first alpha",
      "second beta",
    ]);
  });

  it("is suggested with work that grows as the plan does", async () => {
    const workFor = async (size: number) => {
      const tables = (prefix: string) => Array.from({ length: size }, (_, at) => table(`${prefix}-orders-${at}`));
      const rig = new Rig({ rateLimits: false });
      await rig.settle([table("old-orders-0")]);
      const [record] = rig.store.records();
      for (let at = 1; record && at < size; at++) {
        const copy = JSON.parse(JSON.stringify(record).replaceAll("old-orders-0", `old-orders-${at}`));
        await rig.store.put(copy, undefined);
      }
      return callsDuring(async () => {
        const commands = commandsIn(await rig.plan(tables("odd")));
        expect(commands.filter((command) => /old-orders-(\d+) .*odd-orders-\1$/.test(command ?? ""))).toHaveLength(
          size,
        );
      });
    };
    expect((await workFor(160)) / (await workFor(40))).toBeLessThan(4.8);
  });

  it("names a shared state without its password", async () => {
    const state = "dynamodb://states/prod?region=eu-west-1&endpoint=http%3A%2F%2Fme%3Asecret%40127.0.0.1";
    expect(
      (await requestOf({ resources: [], skippedAddresses: new Set() }, new MemoryStore("a"), { state })).stateFlags,
    ).toBe(" --state 'dynamodb://states/prod?region=eu-west-1&endpoint=http://127.0.0.1'");
  });
});
