import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { describe, expect, it, type TestContext } from "vitest";
import { withStateTable } from "../stores/dynalite.ts";
import { CliFolder, table, withSandbox } from "../support/cli.ts";
import { follow, run } from "./follow.ts";
import { codeBlocksOf, read } from "./markdown.ts";
import { Terminal } from "./terminal.ts";

const DIGEST_ON_PAGE = "5f0c7d1e9ab34c26";

/** The exit status of each of the page's commands. The first digest that is printed takes the place of the page's. */
async function statusesOf(test: TestContext, name: string) {
  const terminal = new Terminal();
  test.onTestFinished(() => terminal.close());
  const statuses: unknown[] = [];
  let digest: string | undefined;
  for (const section of read(`docs/how-to/${name}.md`).split(/^## /m)) {
    await follow(section.replaceAll(DIGEST_ON_PAGE, digest ?? "..."), terminal, async (command, output) => {
      if (digest !== undefined) return statuses.push(await run(terminal, command, output));
      const job = terminal.start(command.split(" "));
      statuses.push(await job.ended);
      expect(job.printed(), command).toMatch(output);
      digest = /--approve \S+=(\w+)/.exec(job.printed())?.[1];
    });
  }
  return statuses;
}

describe.concurrent("the pages on reviewed plans", () => {
  it("apply a saved plan, but for the table that was edited", async (test) => {
    expect(await statusesOf(test, "apply-a-reviewed-plan")).toEqual([0, 1, 0, 0]);
  });

  it("approve a removal", async (test) => {
    expect(await statusesOf(test, "approve-data-loss")).toEqual([0, 0, 0, 0, 0]);
  });

  it("take a removal from one runner's comment to another runner's apply", async (test) => {
    // The sandbox stores no items, so it serves all but DynamoDB.
    const [{ url }, { location, client }] = [await withSandbox(test), await withStateTable(test)];
    const [project = "", ...workflows] = codeBlocksOf(read("docs/how-to/run-in-ci.md")).map(({ text }) => text);
    const [planning = [], applying = []] = workflows.map((text) => {
      const [{ steps }] = Object.values<never>((load(text) as { jobs: object }).jobs) as [
        { steps: { run?: string }[] },
      ];
      const command = steps.find((step) => step.run?.startsWith("evenkeel "))?.run ?? "";
      return command
        .replace(/ > .*/, "")
        .replace(/"\$RUNNER_TEMP\/(.*?)"/g, "$1")
        .split(" ")
        .slice(1);
    });
    const runnerWith = (names: readonly string[], approvals = "") => {
      const runner = new CliFolder(test, url);
      runner.environment.AWS_ENDPOINT_URL_DYNAMODB = location.endpoint;
      for (const folder of ["infra", "reviewed"]) mkdirSync(join(runner.folder, folder));
      runner.write(".evenkeel.yaml", project + approvals);
      for (const name of names) runner.write(`infra/${name}.json`, JSON.stringify(table(name)));
      return runner;
    };
    const merge = async (planner: CliFolder, applier: CliFolder) => {
      copyFileSync(join(planner.folder, "plan.json"), join(applier.folder, "reviewed/plan.json"));
      await applier.ok(...applying);
      return (await client.listTables({})).TableNames;
    };

    const first = runnerWith(["carts", "orders"]);
    await first.ok(...planning);
    expect(await merge(first, runnerWith(["carts", "orders"]))).toEqual(["carts", "evenkeel-state", "orders"]);

    const { stdout: comment } = await runnerWith(["carts"]).ok(...planning);
    expect(comment).not.toMatch(/annotation|--allow-destroy/);
    const approvals = `approvals:\n  ${/under approvals in \.evenkeel\.yaml: (.*)/.exec(comment)?.[1]}\n`;
    const second = runnerWith(["carts"], approvals);
    expect((await second.ok(...planning)).stdout).toContain("**1 would lose data**, with approval.");
    expect(await merge(second, runnerWith(["carts"], approvals))).toEqual(["carts", "evenkeel-state"]);
  });
});
