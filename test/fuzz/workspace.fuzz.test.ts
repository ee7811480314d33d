// What evenkeel reads of a Workspace: its HCL, and the address of its module.

import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { itemsIn, stringsIn } from "../../src/kinds/workspace/tofu/hcl.ts";
import { parseGitSource } from "../../src/kinds/workspace/working-dir/git-source.ts";
import { withoutCredentials } from "../../src/model/credentials-in-text.ts";
import { damagedText, fuzz, SECRET, textOf } from "../support/fuzz.ts";

describe("HCL", () => {
  const SYNTAX = [...'a"\\{}[]()#=: \né', "${", "%{", "//", "/*", "*/", "<<EOT"];
  const text = textOf(SYNTAX, 5);
  const escaped = (value: string) => value.replace(/[$%]\{/g, (sign) => sign[0] + sign);
  /** Pairs of an expression and the strings in it. */
  const expression = fc.oneof(
    text.map((value) => [escaped(JSON.stringify(value)), [value]]),
    text.map((value) => [`<<EOT\n${escaped(value)}.\nEOT`, [`${value}.\n`]]),
    text.map((value) => [`f([\n{ "key" = ${escaped(JSON.stringify(value))} },\n])`, [value]]),
  );
  const comment = text.chain((value) =>
    fc.constantFrom("", `# ${value.replaceAll("\n", "")}\n`, `/* ${value.replaceAll("/", "")} */\n`),
  );
  const attributes = fc.array(fc.tuple(comment, expression), { maxLength: 3 });
  const bodyOf = (all) => all.map(([note, [written]], at) => `${note}name${at} = ${written}\n`).join("");

  it("gives each string and each attribute, whatever the strings and the comments hold", () =>
    fuzz(
      200,
      fc.property(attributes, (all) => {
        expect(stringsIn(bodyOf(all))).toEqual(all.flatMap(([, [, strings]]) => strings));
        const [block, ...others] = itemsIn(`module "a" {\n${bodyOf(all)}}\n`);
        expect([block.name, block.labels, others]).toEqual(["module", ["a"], []]);
        expect(itemsIn(block.text)).toEqual(
          all.map(([, [written]], at) => ({ name: `name${at}`, labels: [], text: written })),
        );
      }),
    ));

  it("that is damaged gives only what is in it", () =>
    fuzz(
      200,
      fc.property(damagedText(attributes.map(bodyOf), [...SYNTAX, "\\U00110000", "\\u12"]), (body) => {
        expect(stringsIn(body).join("").length).toBeLessThanOrEqual(body.length);
        for (const item of itemsIn(body)) expect(body).toContain(item.text);
      }),
    ));
});

describe("a Git source", () => {
  const url = fc.constantFrom(
    "https://git.test/a/b.git",
    "ssh://git@git.test:22/a",
    "git@git.test:a/b.git",
    "file:///a/b",
  );
  const source = fc.record({
    url,
    folder: fc.constantFrom("", "a", "a/b"),
    ref: textOf([..."a/?&=+%é"]).map((ref) => ref || undefined),
  });
  const written = ({ url, folder, ref }) =>
    `git::${url}${folder && `//${folder}`}${ref ? `?ref=${encodeURIComponent(ref)}` : ""}`;

  it("gives the URL, the folder and the ref that it is made of", () =>
    fuzz(
      200,
      fc.property(source, (parts) => {
        expect(parseGitSource(written(parts))).toEqual(parts);
      }),
    ));

  it("that is damaged is refused, or has a URL, and nothing that git would take for an option", () =>
    fuzz(
      300,
      fc.property(damagedText(source.map(written), [..."-?/:& ", "?ref=-"]), (address) => {
        const parsed = parseGitSource(address);
        if (typeof parsed !== "string")
          expect([parsed.url, parsed.ref ?? "main"]).toEqual([
            expect.stringMatching(/^[^-]/),
            expect.stringMatching(/^[^-]/),
          ]);
      }),
    ));

  it("has its password in no refusal, and in no URL that is shown", () =>
    fuzz(
      200,
      fc.property(textOf([..."?@:%&=#a", SECRET], 4), (password) => {
        const parsed = parseGitSource(`git::https://user:${password}@git.test/a.git`);
        expect(typeof parsed === "string" ? parsed : withoutCredentials(parsed.url)).not.toContain(SECRET);
      }),
    ));
});
