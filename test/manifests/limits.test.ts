import { describe, expect, it } from "vitest";
import { catalogue } from "../../src/kinds/registry.ts";
import { valueAt } from "../../src/model/values.ts";
import { Dependents } from "../../src/operator/objects/dependents.ts";
import { managedObjectOf } from "../../src/operator/objects/managed-object.ts";
import { Reader } from "../../src/operator/sync/reader.ts";
import { collect } from "../../src/program/collect.ts";
import { cloudControlClass } from "../../src/program/constructors.ts";
import { CliFolder } from "../support/cli.ts";
import { database, link, ref, resource, rigWithTypes } from "../support/cloud-control.ts";
import { manifest, ON_DEMAND, table } from "../support/manifests.ts";
import { load, loadSources, ORDERS } from "./load.ts";

const nested = (levels: number) => `${'{"a":'.repeat(levels)}1${"}".repeat(levels)}`;
const queue = (state: object | string) => resource("jobs", "AWS::SQS::Queue", state);
/** YAML in which each level is ten aliases of the one before. */
const aliases = (levels: number, leaf = "x") =>
  [
    `a0: &a0 ${leaf}`,
    ...Array.from({ length: levels }, (_, at) => `a${at + 1}: &a${at + 1} [${Array(10).fill(`*a${at}`)}]`),
  ].join("\n");
const doubled = (times: number) => Array.from({ length: times }).reduce((inner) => [inner, inner], 1);

describe("a document within a text", () => {
  const policy = manifest(
    "organizations.evenkeel.dev/v1beta1",
    "Policy",
    { name: "a", content: nested(5000) },
    { name: "a" },
  );

  it.each([
    [
      "desiredState that is too deep",
      queue(nested(5000)),
      /a.yaml:\d+: error: spec.forProvider.desiredState: is nested/,
    ],
    ["a policy that is too deep", policy, /spec.forProvider.content: is nested more than 100/],
    ["JSON within JSON", queue(JSON.stringify({ Policy: nested(5000) })), /desiredState: is nested/],
    ["too many values", queue({ Policy: JSON.stringify(Array(150_000).fill(1)) }), /more than 100,000 values/],
    ["YAML with aliases", queue({ Policy: aliases(12) }), /more than 100,000 values/],
    ["YAML that contains itself", queue({ Policy: "a: &a [*a]" }), /contains itself/],
  ])("is refused for %s", (_name, object, message) => {
    expect(load(object).messages).toEqual([expect.stringMatching(message)]);
  });

  it("is accepted within the limits, as is a text that is no document", () => {
    const texts = [nested(90), JSON.stringify([`a ${"{".repeat(500)}`]), "make && rm *.o & wait", aliases(2)];
    expect(load(queue({ texts })).messages).toEqual([]);
  });

  it("makes an object in a cluster invalid, and no other", () => {
    const dialects = catalogue.dialects.filter(({ apiVersion }) => apiVersion === "cloudcontrol.evenkeel.dev/v1beta1");
    const api = { group: "cloudcontrol.evenkeel.dev", version: "v1beta1", kind: "Resource", dialects };
    const objects = [queue(nested(5000)), link()].map((object) => managedObjectOf(api, object));
    const reader = new Reader({
      settings: { served: { managed: [] } },
      dependents: new Dependents(() => undefined),
      configWatcher: { configsNamed: () => [] },
    });
    for (const object of objects) reader.update(object.address, object);
    expect(objects.map(({ address }) => reader.read(address).fault)).toEqual([
      expect.stringContaining("is nested"),
      undefined,
    ]);
  });

  it("is not looked into by a path if it is too deep", () => {
    expect([50, 5000].map((levels) => typeof valueAt({ text: nested(levels) }, ["text", "a"]))).toEqual([
      "object",
      "undefined",
    ]);
  });

  it("blocks its taker if it comes from another resource", async () => {
    const half = database({ Storage: `text ${nested(5000).slice(0, 10_000)}` });
    const taker = link({ Target: `[${ref("db#properties.Storage")}` });
    const run = await rigWithTypes().apply([half, taker]);
    expect([run.writes, run.problems]).toEqual([
      ["CreateResource"],
      expect.stringContaining("is nested more than 100"),
    ]);
  });
});

describe("a file", () => {
  it.each([
    ["a long list", `[${"1,".repeat(600_000)}1]`, /a.yaml:1: error: this document has more than 500,000 values/],
    ["a long list in a later document", `${ORDERS}---\n${"- 1\n".repeat(600_000)}`, /a.yaml:13: .*500,000 values/],
    ["bad syntax after many blank lines", `${"\n".repeat(500_000)}a: [`, /a.yaml:500001: error: not valid YAML/],
    [
      "a reference that is padded and never closed",
      JSON.stringify(queue({ QueueName: `\${ref:db#id${" ".repeat(500_000)}` })),
      /expected \$\{ref:ADDRESS#PATH\}/,
    ],
    ["very many documents", "---\n".repeat(300_000), /more than 200,000 objects/],
    ["aliases of a long text", aliases(3, "x".repeat(100_000)), /aliases, the file has more than 64 MiB of text/],
  ])("is refused for %s", (_name, text, message) => {
    expect(load(text).messages).toEqual([expect.stringMatching(message)]);
  });

  it("may hold more in a List of many objects than in one object", () => {
    const item = { apiVersion: "a/v1", kind: "A", data: Array(900).fill(1) };
    expect(load(JSON.stringify(Array(600).fill(item))).skipped.get("A")).toBe(600);
  });

  it("that is parsed in parts has the right line for each error", () => {
    const filler = `---\r\napiVersion: a/v1\r\nkind: A\r\ndata: ${"x".repeat(100_000)}\r\n`.repeat(6);
    const lineOf = (last: string) => load(`${filler}---\n${ORDERS}${last}`).diagnostics.map(({ line }) => line);
    expect([lineOf("    tag: {}\n"), lineOf("\ttags: {}\n")]).toEqual([[38], [38]]);
  });

  it("shares its allowance for aliases with the others", () => {
    const sources = Array.from({ length: 12 }, (_, at) => ({
      file: `${at}.yaml`,
      text: `kind: A\napiVersion: a/v1\n${aliases(4)}`,
    }));
    expect(loadSources(sources.slice(0, 1)).messages).toEqual([]);
    expect(loadSources(sources).messages[0]).toMatch(/aliases expand too far/);
  });

  it("may use merge keys in each of many documents", () => {
    const base = Array.from({ length: 100 }, (_, at) => `k${at}: v`);
    const document = `kind: A\napiVersion: a/v1\nbase: &base {${base}}\nspec: {<<: *base}\n`;
    expect(load(Array(110).fill(document).join("---\n")).messages).toEqual([]);
  });

  it("shows only the first errors of an object", () => {
    const tags = Object.fromEntries(Array.from({ length: 500 }, (_, at) => [`k${at}`, at]));
    const { messages } = load(table({ ...ON_DEMAND, tags }));
    expect([messages.length, messages.at(-1)]).toEqual([
      101,
      expect.stringContaining("more errors than the 100 shown"),
    ]);
  });

  it("of 16 MB is refused in 128 MiB of heap, by name or from a pipe", async (test) => {
    const cli = new CliFolder(test);
    cli.environment.NODE_OPTIONS = "--max-old-space-size=128";
    cli.write("list.yaml", `${ORDERS}    tags:\n${"    - a\n".repeat(2_000_000)}`);
    cli.declare(queue(nested(5000)));
    const args = ["validate", "-f", "list.yaml", "-f", "tables.yaml", "-f", "-"];
    const { code, stderr } = await cli.start(args, `[${"1,".repeat(8_000_000)}1]`).ended;
    expect([code, ...stderr.trim().split("\n")]).toEqual([
      1,
      expect.stringMatching(/^list.yaml:1: error: this document has more than 500,000 values/),
      expect.stringMatching(/^tables.yaml:\d+: error: spec.forProvider.desiredState: is nested/),
      expect.stringMatching(/^\(standard input\):1: error: this document has more than 500,000 values/),
      "error: The manifests have 3 errors. Nothing was done.",
    ]);
  });
});

describe("what a program or the library declares", () => {
  const cyclic: Record<string, unknown> = {};
  cyclic.self = cyclic;
  const Queue = cloudControlClass("AWS::SQS::Queue");

  it.each([
    ["contains itself", cyclic, /contains itself/],
    ["repeats a part without end", { parts: doubled(60) }, /has more than [\d,]+ values/],
  ])("is refused if it %s", async (_name, state, message) => {
    const described = [{ value: queue(state), file: "manifests[0]" }];
    expect(loadSources([{ file: "", text: "", described }]).messages).toEqual([expect.stringMatching(message)]);
    await expect(collect(() => new Queue("jobs", state, { region: "eu-west-1" }))).rejects.toThrow(message);
  });

  it("is cut short if it never ends", async () => {
    const Policy = "x".repeat(1024 * 1024);
    const endless = () => {
      for (let at = 0; ; at++) new Queue(`q${at}`, { Policy }, { region: "eu-west-1" });
    };
    await expect(collect(endless)).rejects.toThrow("more than 64 MiB of text");
  });
});
