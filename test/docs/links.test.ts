import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { anchorsOf, filesIn, ROOT, read, relativeLinksOf } from "./markdown.ts";

const PAGES = [
  ...readdirSync(ROOT).filter((name) => name.endsWith(".md")),
  ...filesIn(["bench", "charts", "docs", "examples", "src", "test"], /\.md$/),
];

function resolves(page: string, link: string): boolean {
  const [path, anchor] = link.split("#");
  const target = path ? join(dirname(page), path) : page;
  if (!existsSync(join(ROOT, target))) return false;
  return anchor === undefined || (target.endsWith(".md") && anchorsOf(read(target)).has(anchor));
}

describe("the docs", () => {
  it("have no relative link to a missing file or heading", () => {
    const links = PAGES.flatMap((page) => relativeLinksOf(read(page)).map((link) => ({ page, link })));
    expect(links).toContainEqual({ page: "README.md", link: "docs/tutorial.md" });
    expect(links.filter(({ page, link }) => !resolves(page, link))).toEqual([]);
  });

  it("have every page that the code, the scripts and the chart name", () => {
    const files = filesIn(["bench", "charts", "examples", "scripts", "src", "test"], /\.(ts|mjs|yaml|txt)$/);
    const links = files.flatMap((file) =>
      [...read(file).matchAll(/(?<![\w-]\/)\bdocs\/[\w/-]+\.md(#[\w-]+)?/g)].map(([link]) => ({ file, link })),
    );
    expect(links.some(({ file }) => file.startsWith("src"))).toBe(true);
    expect(links.filter(({ link }) => !resolves("README.md", link))).toEqual([]);
  });

  it("are all in the README's index or the simulation's, apart from the generated pages", () => {
    const suites = relativeLinksOf(read("docs/explanation/simulation.md")).map((link) => `docs/explanation/${link}`);
    const indexed = new Set([...relativeLinksOf(read("README.md")), ...suites]);
    const written = PAGES.filter((page) => page.startsWith("docs/") && !page.startsWith("docs/reference/kinds/"));
    expect(written.filter((page) => !indexed.has(page))).toEqual([]);
  });
});
