import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { readSources } from "../../src/manifests/sources.ts";
import { table } from "../support/cli.ts";
import { load, loadSources, ORDERS } from "./load.ts";

function folderWith(files: Record<string, string | Buffer>): string {
  const folder = mkdtempSync(join(tmpdir(), "evenkeel-manifests-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

describe("encodings", () => {
  const text = `${ORDERS}    tags:\n      city: Zürich\n`;

  it.each([
    ["UTF-8", Buffer.from(text)],
    ["UTF-8 with a byte order mark", Buffer.from(`\ufeff${text}`)],
    ["CRLF", Buffer.from(text.replaceAll("\n", "\r\n"))],
    ["UTF-16LE", Buffer.from(text, "utf16le")],
    ["UTF-16LE with a byte order mark", Buffer.from(`\ufeff${text}`, "utf16le")],
    ["UTF-16BE", Buffer.from(text, "utf16le").swap16()],
    ["UTF-16BE with a byte order mark", Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
  ])("reads %s", (_name, bytes) => {
    const { messages, specs } = loadSources(readSources([folderWith({ "a.yaml": bytes })]).sources);
    expect([messages, specs]).toMatchObject([[], [{ attributes: { id: "N" }, tags: { city: "Zürich" } }]]);
  });

  it("refuses Latin-1 rather than guess", () => {
    expect(readSources([folderWith({ "a.yaml": Buffer.from(text, "latin1") })])).toMatchObject({
      sources: [],
      diagnostics: [{ severity: "error", message: expect.stringContaining("save it as UTF-8") }],
    });
  });
});

describe("paths", () => {
  it("finds each manifest in a folder once, in name order, and nothing hidden", () => {
    const folder = folderWith({ "z.yml": "", "deep/b.JSON": "", "a.yaml": "", "notes.md": "", ".git/c.yaml": "" });
    symlinkSync(folder, join(folder, "loop"));
    const { sources, diagnostics } = readSources([folder, join(folder, "a.yaml")]);
    expect([sources.map(({ file }) => relative(folder, file)), diagnostics]).toEqual([
      ["a.yaml", "deep/b.JSON", "z.yml"],
      [],
    ]);
  });

  it("names a path that is not there", () => {
    const file = join(folderWith({}), "gone");
    expect(readSources([file]).diagnostics).toMatchObject([{ severity: "error", file }]);
  });
});

describe("YAML", () => {
  it("opens a List, and finds the line of an error inside it", () => {
    const item = (text: string) => `- ${text.trimEnd().replaceAll("\n", "\n  ")}\n`;
    const { resources, diagnostics } = load(
      `apiVersion: v1\nkind: List\nitems:\n${item(ORDERS)}${item(ORDERS.replace("type: N", "type: X"))}`,
    );
    expect(resources.map(({ address }) => address)).toEqual(["dynamodb.Table/orders"]);
    expect(diagnostics).toMatchObject([{ line: 26, field: "spec.forProvider.attribute[0].type" }]);
  });

  it("takes an object as kubectl exports it", () => {
    const exported = {
      ...table("orders"),
      metadata: { name: "orders", uid: "1", creationTimestamp: null },
      status: { atProvider: {} },
    };
    expect(load(exported)).toMatchObject({ messages: [], specs: [{ name: "orders" }] });
  });

  it("skips empty documents, and still counts their lines", () => {
    expect(load(`---\n# nothing\n---\n${ORDERS}    tag: {}\n---\n`).diagnostics).toMatchObject([{ line: 16 }]);
  });

  it("follows anchors and merge keys", () => {
    const text = `${ORDERS}    tags:\n      <<: *labels\n      stage: live\n`.replace(
      "spec:",
      "  labels: &labels { team: shop, stage: dev }\nspec:",
    );
    expect(load(text)).toMatchObject({ messages: [], specs: [{ tags: { team: "shop", stage: "live" } }] });
  });

  it("reads a date, no and on as text", () => {
    expect(load(`${ORDERS}    tags: { made: 2025-01-02, country: no, on: call }\n`).specs).toMatchObject([
      { tags: { made: "2025-01-02", country: "no", on: "call" } },
    ]);
  });

  const bomb = Array.from({ length: 30 }, (_, at) => `a${at + 1}: &a${at + 1} [${Array(9).fill(`*a${at}`)}]`);

  it.each([
    ["an alias bomb", ["a0: &a0 [x]", ...bomb].join("\n")],
    ["an alias that holds itself", "a: &a [*a]"],
  ])("refuses %s", (_name, text) => {
    expect(load(text).messages).toEqual([expect.stringMatching(/^a\.yaml(:\d+)?: error: .*alias/)]);
  });
});
