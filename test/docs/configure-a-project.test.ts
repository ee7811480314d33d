import { describe, expect, it } from "vitest";
import { withStateTable } from "../stores/dynalite.ts";
import { withSandbox } from "../support/cli.ts";
import { follow, run } from "./follow.ts";
import { read } from "./markdown.ts";
import { Terminal } from "./terminal.ts";

describe("the page on configuring a project", () => {
  it("prints what it shows, and keeps the project's state away from --sandbox", async (test) => {
    // The sandbox stores no items, so it serves all but DynamoDB.
    const { url } = await withSandbox(test);
    const { location, calls, client } = await withStateTable(test);
    const terminal = new Terminal();
    test.onTestFinished(() => terminal.close());
    terminal.export([`AWS_ENDPOINT_URL=${url}`, `AWS_ENDPOINT_URL_DYNAMODB=${location.endpoint}`]);
    terminal.export(["AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test"]);
    const results: unknown[] = [];
    await follow(read("docs/how-to/configure-a-project.md"), terminal, async (command, output) => {
      const before = calls.length;
      results.push([await run(terminal, command, output), calls.length > before ? "calls" : "offline"]);
    });
    expect(results).toEqual([
      [1, "offline"],
      [0, "offline"],
      [0, "calls"],
      [0, "calls"],
      [0, "offline"],
    ]);
    expect((await client.listTables({})).TableNames).toEqual(["evenkeel-state", "orders"]);
  });
});
