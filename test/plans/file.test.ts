import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, type TestContext } from "vitest";
import { apply, destroy, plan } from "../../src/library/api.ts";
import type { StackEvent } from "../../src/library/types.ts";
import { readPlanFile, writePlanFile } from "../../src/stack/saved-plan/file.ts";
import { eventually, table, withSandbox } from "../support/cli.ts";
import { secret, workspace } from "../workspace/setup.ts";

async function bed(test: TestContext) {
  const sandbox = await withSandbox(test);
  const at = (name: string) => join(sandbox.cli.folder, name);
  const stack = { endpointUrl: sandbox.url, state: at("state.db"), manifests: [table("orders")] };
  return { ...sandbox, at, stack, file: at("plan.json") };
}

describe("a saved plan, in the library", () => {
  it("is applied from a file that was saved again with a BOM and CRLF", async (test) => {
    const { stack, file, writes } = await bed(test);
    await plan({ ...stack, out: file });
    writeFileSync(file, `\ufeff${readFileSync(file, "utf8").replaceAll("\n", "\r\n")}`);
    const edited = await apply({ ...stack, manifests: [table("orders", { readCapacity: 9 })], plan: file });
    expect([edited.settled, writes()]).toEqual([false, []]);
    expect([(await apply({ ...stack, plan: file })).settled, writes()]).toEqual([true, ["CreateTable"]]);
  });

  it("is refused, before a state is made, if it is damaged, newer, or has a member of its own", async (test) => {
    const { stack, file, writes, at } = await bed(test);
    await plan({ ...stack, out: file });
    const text = readFileSync(file, "utf8");
    const edited = (change: object) => JSON.stringify({ ...JSON.parse(text), ...change }, null, 2);
    const [entry] = JSON.parse(text).resources;
    for (const [content, message] of [
      [text.slice(0, 200), "was cut short"],
      ["[".repeat(100_000), "nested more than"],
      [JSON.stringify({ resources: [] }), "is not a saved plan"],
      [edited({ format: 2 }), /format 2.*Upgrade/],
      [edited({ version: "0.0.1" }), "was made by evenkeel 0.0.1"],
      [edited({ plugin: "./kind.ts" }), /plan.json:\d+: error: plugin: unknown field/],
      [edited({ resources: [{ ...entry, steps: 1 }] }), /plan.json:\d+: error: resources\[0\].steps: expected a list/],
      [edited({ resources: [entry, entry] }), "lists dynamodb.Table/orders twice"],
      [edited({ resources: [{ ...entry, location: undefined }] }), "has been edited or damaged"],
      [edited({ checksum: undefined }), "has been edited or damaged"],
    ] as const) {
      writeFileSync(file, content);
      await expect(apply({ ...stack, plan: file })).rejects.toThrow(message);
    }
    await expect(apply({ ...stack, plan: at("other.json") })).rejects.toThrow("there is no such file");
    await expect(destroy({ ...stack, addresses: ["*"], plan: file } as never)).rejects.toThrow("only apply takes");
    expect([writes(), existsSync(stack.state)]).toEqual([[], false]);
  });

  it("is refused for another state, stack or endpoint", async (test) => {
    const [{ stack, file, writes, at }, other] = [await bed(test), await bed(test)];
    const named = { ...stack, stack: "prod" };
    await plan({ ...named, out: file });
    await expect(apply({ ...named, plan: file, state: at("other.db") })).rejects.toThrow("for the state");
    await expect(apply({ ...named, plan: file, stack: "test" })).rejects.toThrow('for the stack "prod"');
    await expect(apply({ ...named, plan: file, endpointUrl: other.url })).rejects.toThrow("another --endpoint-url");
    expect([writes(), other.writes()]).toEqual([[], []]);
  });

  it("warns that it cannot notice a changed Secret, until the state has its key", async (test) => {
    const { stack, file } = await bed(test);
    const tagged = table("orders", { tags: { token: `\${secret:db#value}` } });
    const manifests = [
      secret("db", { value: "hush-value" }),
      { ...tagged, apiVersion: "dynamodb.evenkeel.dev/v1beta1" },
    ];
    const warnings = async () => {
      const events: StackEvent[] = [];
      await plan({ ...stack, manifests, out: file, onEvent: (event) => events.push(event) });
      return JSON.stringify(events);
    };
    expect(await warnings()).toContain("cannot notice");
    await apply({ ...stack, manifests, plan: file });
    expect(await warnings()).not.toContain("cannot notice");
  });

  it("overwrites no other file", async (test) => {
    const { stack, cli, at } = await bed(test);
    cli.write("notes.json", "{}");
    await expect(plan({ ...stack, out: at("notes.json") })).rejects.toThrow("is not a saved plan");
    expect(readFileSync(at("notes.json"), "utf8")).toBe("{}");
  });
});

it("lets the library's destroy share its options with an apply that has approvals", async (test) => {
  const { stack, tableNames } = await bed(test);
  const shared = { ...stack, approvals: { orders: "0123456789abcdef" } };
  await apply(shared);
  expect(tableNames()).toEqual(["orders"]);
  await destroy({ ...shared, addresses: ["*"] });
  expect(tableNames()).toEqual([]);
});

describe.concurrent("apply --plan with no -f", () => {
  it("takes the plan's files and --prune, which -f does not", async (test) => {
    const { cli, tableNames } = await withSandbox(test);
    cli.declare(table("orders"), table("carts"));
    await cli.apply();
    cli.declare(table("carts"));
    await cli.ok("plan", "-f", "tables.yaml", "--prune", "--out", "plan.json");
    const applying = ["apply", "--plan", "plan.json", "--allow-destroy", "*"];
    expect((await cli.exits(1, ...applying, "-f", "tables.yaml")).stdout).toContain("Pass --prune");
    expect(tableNames()).toEqual(["carts", "orders"]);
    expect((await cli.ok(...applying)).stderr).toContain("-f tables.yaml --prune");
    expect(tableNames()).toEqual(["carts"]);
  });

  it("runs no code and reads nothing outside the working folder, and says what to pass", async (test) => {
    const { stack, file, writes, cli, at } = await bed(test);
    await plan({ ...stack, out: file });
    const saved = readPlanFile(file);
    cli.write("tables.json", JSON.stringify(table("orders")));
    for (const [inputs, message] of [
      [{ files: [] }, "in no file. To apply it, give apply the same input"],
      [{ files: ["stack.ts"], prune: true }, "the program stack.ts. To apply it, pass -f stack.ts --prune."],
      [{ files: ["-"] }, "standard input"],
      [{ files: ["examples"], plugins: ["kind.ts"] }, "pass -f examples --plugin kind.ts."],
      [{ files: [at("tables.json")] }, "outside the working folder"],
    ] as const) {
      writePlanFile(file, { ...saved, inputs });
      await expect(apply({ ...stack, manifests: undefined, plan: file })).rejects.toThrow(message);
    }
    cli.write("app.json", JSON.stringify(workspace('output "a" { value = 1 }')));
    writePlanFile(file, { ...saved, inputs: { files: ["app.json"] } });
    expect((await cli.exits(1, "apply", "--plan", "plan.json")).stderr).toContain("which runs code");
    expect(writes()).toEqual([]);
  });
});

describe.concurrent("approvals on the command line", () => {
  it("reach a watch through the project file, as its log says, and a stale one is reported", async (test) => {
    const { cli, tableNames } = await withSandbox(test);
    cli.declare(table("orders"), table("carts"));
    await cli.apply();
    cli.declare(table("carts"));
    const flags = ["--prune", "--grace-period", "1ms", "--approve", "carts=0123456789abcdef"];
    const { output } = cli.start(["watch", "-f", "tables.yaml", ...flags]);
    await eventually(() => expect(output.stderr).toContain("under approvals"));
    const [, line = ""] = /under approvals in \.evenkeel\.yaml: (\S+ \S+?\\")/.exec(output.stderr) ?? [];
    cli.write(".evenkeel.yaml", `approvals:\n  ${line.replaceAll("\\", "")}\n`);
    await eventually(() => expect(tableNames()).toEqual(["carts"]));
    expect(output.stderr.match(/"unused-approval".*/g)).toEqual([expect.stringContaining("carts loses no data")]);
  });

  it("narrow destroy to the loss that they name", async (test) => {
    const { cli, tableNames } = await withSandbox(test);
    cli.declare(table("orders"));
    await cli.apply();
    const { stdout } = await cli.exits(1, "destroy", "--yes", "--approve", "orders=0123456789abcdef");
    expect(tableNames()).toEqual(["orders"]);
    await cli.ok("destroy", "--yes", ...(/Pass (--approve \S+)\./.exec(stdout)?.[1]?.split(" ") ?? []));
    expect(tableNames()).toEqual([]);
  });
});
