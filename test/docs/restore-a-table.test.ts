import { describe, expect, it } from "vitest";
import { follow, run } from "./follow.ts";
import { read } from "./markdown.ts";
import { Terminal } from "./terminal.ts";

describe("the page on restoring a table", () => {
  it("has a rehearsal that prints what it shows, and ends with both tables in both regions", async (test) => {
    const terminal = new Terminal();
    test.onTestFinished(() => terminal.close());
    const sections = read("docs/how-to/restore-a-table.md").split(/^## /m);
    const statuses: unknown[] = [];
    await follow(sections.find((text) => text.startsWith("Rehearse it")) ?? "", terminal, async (command, output) => {
      statuses.push(await run(terminal, command, output));
    });
    expect(statuses).toEqual([0, 0]);
    const both = /name: orders\n.*region: us-east-1.*name: orders-2\n.*region: us-east-1/s;
    await run(terminal, "evenkeel import tables --sandbox --region us-west-2", both);
  });
});
