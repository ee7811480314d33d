import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

const FENCED_BLOCK = /^ *```(\w*)\n(.*?)^ *```$/gms;

export function read(path: string): string {
  return readFileSync(join(ROOT, path), "utf8");
}

/** The files in these folders, to any depth, as paths from the repository's root. */
export function filesIn(folders: readonly string[], name: RegExp): string[] {
  return folders.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((path) => name.test(path))
      .map((path) => join(folder, path)),
  );
}

export function codeBlocksOf(page: string): { language: string; text: string }[] {
  return [...page.matchAll(FENCED_BLOCK)].map(([, language = "", text = ""]) => ({ language, text }));
}

/** The targets of the page's inline links, apart from those with a scheme such as `https:`. */
export function relativeLinksOf(page: string): string[] {
  const prose = page.replace(FENCED_BLOCK, "").replace(/`[^`\n]*`/g, "");
  return [...prose.matchAll(/\]\(([^)\s]+)\)/g)].map(([, target = ""]) => target).filter((it) => !/^\w+:/.test(it));
}

/** The anchors that GitHub gives to the page's headings. */
export function anchorsOf(page: string): Set<string> {
  const anchors = new Set<string>();
  for (const [, heading = ""] of page.replace(FENCED_BLOCK, "").matchAll(/^#+ (.*)$/gm)) {
    const text = heading.replace(/\]\([^)]*\)/g, "").toLowerCase();
    const slug = text.replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-");
    let anchor = slug;
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.add(anchor);
  }
  return anchors;
}
