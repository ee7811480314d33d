import { rmSync } from "node:fs";
import { apply } from "evenkeel";
import { startSandbox } from "evenkeel/testing";
import { describe, expect, it } from "vitest";
import { stampOfSources } from "../../src/stack/input/sources.ts";
import { table } from "../support/cli.ts";
import { read, workIn, write } from "./working-folder.ts";

const FILES = {
  "infra/a.yaml": table("aaa"),
  "infra/dev/b.yaml": table("bbb"),
  "infra/dev/c.json": table("ccc"),
  "infra/prod/dev/d.yaml": table("ddd"),
  "../other/dev/e.yaml": table("eee"),
  "../other/f.yaml": table("fff"),
};
const TEMPLATE = "apiVersion: dynamodb.aws.upbound.io/v1beta2\nkind: Table\nmetadata:\n  name: {{ .Values.name }}\n";

describe("--exclude", () => {
  it.for([
    ["a name at any depth", "infra", ["dev/"], ["aaa"]],
    ["a path from the working folder", "infra", ["infra/dev"], ["aaa", "ddd"]],
    ["the same, however the folder is written", "./infra/", ["/infra/dev/"], ["aaa", "ddd"]],
    ["stars", ".", ["**/dev/*.yaml"], ["aaa", "ccc"]],
    ["all but what a later pattern brings back", "infra", ["*.yaml", "!b.yaml"], ["bbb", "ccc"]],
    ["all but one kind of file", "infra", ["*", "!*/", "!*.json"], ["ccc"]],
    ["from the named folder, if that is outside", "../other", ["/dev"], ["fff"]],
    ["from the named folder, if that is excluded itself", "infra/dev", ["dev/", "*.json"], ["bbb"]],
  ])("leaves out %s", async ([, folder, exclude, names]) => {
    workIn(FILES);
    expect((await read({ file: [folder], exclude })).names).toEqual(names);
  });

  it.for(["dev/b.yaml", "A.yaml", "a.yaml/", "f.yaml"])("warns that %s excludes nothing", async (pattern) => {
    workIn(FILES);
    const { names, messages } = await read({ file: ["infra", "../other/f.yaml"], exclude: [pattern] });
    expect([names?.length, messages]).toEqual([5, [expect.stringContaining(`"${pattern}" excludes nothing`)]]);
  });

  it.for([
    ["", "is empty"],
    ["./dev", "Begin it with /"],
    ["../dev", "matches nothing"],
    ["#dev", "would be a comment"],
    ["a\nb", "line break"],
    ["dev\\", "not a gitignore pattern"],
    ["*a".repeat(30), "at most 8 stars"],
  ])("refuses the pattern %j", async ([pattern, message]) => {
    workIn(FILES);
    await expect(read({ file: ["infra"], exclude: [pattern] })).rejects.toThrow(message);
  });

  it("does not look into an excluded folder, and a watch sees no change there", async () => {
    workIn({ ...FILES, "infra/dev/broken.yaml": { link: "nowhere" }, "app/infra.ts": "" });
    const settings = { file: ["infra"], exclude: ["dev/"] };
    expect(await read(settings)).toEqual({ names: ["aaa"], messages: [] });
    const stamp = () => stampOfSources({ ...settings, file: ["infra", "app/infra.ts"] });
    const before = stamp();
    write({ "infra/dev/b.yaml": "edited", "app/dev/data.json": "{}" });
    expect(stamp()).toBe(before);
    write({ "infra/a.yaml": "edited" });
    expect(stamp()).not.toBe(before);
  });

  it("never makes --prune delete what an excluded file declares, and prunes what is really gone", async (test) => {
    const sandbox = await startSandbox();
    test.onTestFinished(() => sandbox.close());
    workIn(FILES);
    const options = { files: ["infra"], endpointUrl: sandbox.url, prune: true, allowDestroy: ["*"] };
    await apply(options);
    const calls = sandbox.calls.length;
    for (const pattern of ["/infra/dev", "b.yaml", "*.*"])
      await expect(apply({ ...options, exclude: [pattern] })).rejects.toThrow(
        "b.yaml:1: error: this file is excluded, so --prune would remove dynamodb.Table/bbb",
      );
    expect(sandbox.calls.length).toBe(calls);

    write({ "infra/drafts/new.yaml": table("new"), "infra/drafts/template.yaml": TEMPLATE });
    rmSync("infra/dev", { recursive: true });
    await apply({ ...options, exclude: ["drafts/"] });
    expect(sandbox.list()).toEqual([expect.stringContaining("table/aaa"), expect.stringContaining("table/ddd")]);
  });
});

describe("the error for a template", () => {
  it.for([
    ["in a chart", "infra", "infra/app", "infra/app/"],
    ["in a chart at the top", ".", "app", "/app/"],
    ["in a chart that is the named folder", "infra", "infra", "infra/templates/"],
    ["in a chart outside the working folder", "../other", "../other/app", "/app/"],
    ["in a chart with an awkward name", "infra", "infra/it's [a]*", "infra/it?s ?a??/"],
    ["in no chart", "infra", undefined, "infra/t.yaml"],
  ])("gives a pattern that works, %s", async ([, folder, chart, pattern]) => {
    const quoted = TEMPLATE.replace(/\{\{.*/, '"$&"');
    const inChart = { "Chart.yaml": "name: app", "templates/t.yaml": TEMPLATE, "templates/more/q.yaml": quoted };
    const files = Object.entries(chart ? inChart : { "t.yaml": TEMPLATE });
    workIn({ ...FILES, ...Object.fromEntries(files.map(([path, text]) => [`${chart ?? folder}/${path}`, text])) });
    const { messages } = await read({ file: [folder] });
    expect(messages.at(-1)?.match(/--exclude .*/)?.[0]).toBe(`--exclude '${pattern}'`);
    const { names, messages: after } = await read({ file: [folder], exclude: [pattern] });
    expect([names?.length, after]).toEqual([folder === "../other" ? 2 : 4, []]);
  });

  it("says to render a template that is named itself, since no pattern applies to that", async () => {
    workIn({ "app/templates/a.yaml": table("{{ .Release.Name }}") });
    const { messages } = await read({ file: ["app/templates/a.yaml"] });
    expect(messages.at(-1)).toContain('pipe "helm template" into -f -');
  });
});

describe("generateName", () => {
  it("is refused with a remedy where it stands for the name, and accepted beside one", async () => {
    const config = { apiVersion: "aws.upbound.io/v1beta1", kind: "ProviderConfig" };
    workIn({
      "bad/a.yaml": { ...table("orders"), metadata: { generateName: "orders-" } },
      "bad/b.yaml": { ...config, metadata: { generateName: "a-" }, spec: { credentials: { source: "IRSA" } } },
      "good.yaml": { ...table("orders"), metadata: { generateName: "orders-", name: "orders-x7k2p" } },
    });
    const refusal = expect.stringMatching(
      /yaml:1: error: metadata\.generateName: .*Replace it with a fixed metadata\.name/,
    );
    expect((await read({ file: ["bad"] })).messages).toEqual([refusal, refusal, expect.stringContaining("2 errors")]);
    expect(await read({ file: ["good.yaml"] })).toEqual({ names: ["orders-x7k2p"], messages: [] });
  });
});
