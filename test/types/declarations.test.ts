import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { summaryOf } from "../../scripts/typings/aws/docs.ts";
import { type Files, writeFiles } from "../../scripts/typings/files.ts";
import { handWrittenDeclarations } from "../../scripts/typings/hand-written.ts";
import { documented } from "../../scripts/typings/syntax.ts";

const TSC = createRequire(import.meta.url).resolve("typescript/bin/tsc");
const services = readdirSync("dist/aws").flatMap((name) => /^(.+)\.js$/.exec(name)?.[1] ?? []);

function node(...args: string[]) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

/** Through the package's own exports, in a process that vitest has no hand in. */
function evaluate(code: string) {
  return JSON.parse(node("--input-type=module", "--eval", `console.log(JSON.stringify(${code}))`));
}

function classesIn(path: string) {
  return [...readFileSync(path, "utf8").matchAll(/^export declare class (\w+)/gm)].map(([, name]) => name).sort();
}

describe("the package", () => {
  it("compiles sound programs, and refuses each kind of mistake", () => {
    node(TSC, "-p", "test/types/fixtures");
  });

  it("has declarations that compile for every service", () => {
    const files = services.map((service) => `dist/aws/${service}.d.ts`);
    node(TSC, "--ignoreConfig", "--noEmit", "--strict", "--module", "nodenext", "--lib", "es2023", ...files);
  });

  it("exports exactly the classes that it declares for each service", () => {
    const load = "async (name) => Object.keys(await import('evenkeel/aws/' + name)).sort()";
    const exported = evaluate(`await Promise.all(${JSON.stringify(services)}.map(${load}))`);
    expect(exported).toEqual(services.map((service) => classesIn(`dist/aws/${service}.d.ts`)));
    expect(services).toContain("applicationautoscaling");
  });

  it("exports exactly the classes that it declares for each of its own groups", () => {
    const groups = ["appautoscaling", "aws", "cloudcontrol", "dynamodb", "organizations", "tf"];
    const list = `(all) => ${JSON.stringify(groups)}.map((group) => Object.keys(all[group]).sort())`;
    expect(evaluate(`await import("evenkeel").then(${list})`)).toEqual(
      groups.map((group) => classesIn(`dist/types/namespaces/${group}.d.ts`)),
    );
  });

  it("keeps the code that finds its root one folder below it", () => {
    const holders = readdirSync("dist", { recursive: true, encoding: "utf8" }).filter(
      (path) => path.endsWith(".js") && readFileSync(join("dist", path), "utf8").includes('for("evenkeel.program")'),
    );
    expect(holders).toEqual([expect.stringMatching(/^chunks.[\w-]+\.js$/)]);
  });
});

describe("the hand-written declarations", () => {
  function declare(sources: Files) {
    const [home, folder] = [process.cwd(), mkdtempSync(join(tmpdir(), "evenkeel-types-"))];
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFiles(join(folder, "src"), sources);
    process.chdir(folder);
    try {
      return handWrittenDeclarations(["src/index.ts"]);
    } finally {
      process.chdir(home);
    }
  }

  it("follow only the imports that public types need", () => {
    const files = declare({
      "index.ts": 'export { name } from "./inner/name.ts";',
      "inner/name.ts": `import { z } from "zod";
        export const name: string = z.string().type;
        /** @internal */
        export const schema: z.ZodType = z.string();`,
    });
    expect(files).toEqual({
      "types/index.d.ts": 'export { name } from "./inner/name.js";\n',
      "types/inner/name.d.ts": "export declare const name: string;\n",
    });
  });

  it.each(["zod", "node:stream"])("may not reach %s, and say by which route they do", (name) => {
    const sources = { "index.ts": 'export * from "./a.ts";', "a.ts": `export type A = import("${name}").A;` };
    expect(() => declare(sources)).toThrow(`"${name}", which users may not have: src/index.ts -> src/a.ts`);
  });

  it("need explicit types", () => {
    expect(() => declare({ "index.ts": "export const now = Date.now();" })).toThrow("src/index.ts(1,");
  });
});

describe("AWS's documentation", () => {
  it("is cut to its first paragraph, without links", () => {
    const markdown = "> A note.\n\nA [queue](page.html) . For more information, see [Queues](page.html) .\n\nMore.";
    expect(summaryOf(markdown)).toBe("A queue.");
    expect(summaryOf("A sentence. ".repeat(100))).toMatch(/^(A sentence\. ){20,30}A sentence\.$/);
  });

  it("cannot end its comment early", () => {
    expect(documented("Such as */*.", "type A = 1;")).toBe("/** Such as *\\/*. */\ntype A = 1;");
  });
});
