import { expect, it } from "vitest";
import { CliFolder, example } from "../support/cli.ts";
import { patternOf } from "./follow.ts";
import { codeBlocksOf, read } from "./markdown.ts";

it("the guide to planning a claim shows what its command prints", async (test) => {
  const block = codeBlocksOf(read("docs/how-to/plan-a-claim.md")).find(({ language }) => language === "console");
  const [command = "", ...shown] = block?.text.trimEnd().split("\n") ?? [];
  const args = command
    .split(" ")
    .slice(2)
    .map((word) => word.replace(/^examples\/(.*)/, (_, name) => example(name)));
  expect((await new CliFolder(test).ok(...args)).stdout).toMatch(patternOf(shown));
});
