import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { encodeRecord } from "../../src/model/record-format.ts";
import { lockState, openState, readUnsealedState } from "../../src/stack/state/open.ts";
import { storedRecords } from "../../src/stack/state/stored.ts";
import { withStateTable } from "../stores/dynalite.ts";
import { record } from "../stores/records.ts";
import { CliFolder, table, withSandbox } from "../support/cli.ts";

const [first, second] = [record(1), record(1, "dynamodb.Table/users")].map(encodeRecord);
const backup = (fields = {}) =>
  JSON.stringify({ kind: "evenkeel-state", format: 1, stackId: "abc", records: [first, second], ...fields });

describe("state export and import", () => {
  it("move a stack to DynamoDB and back, with its id, and leave apply nothing to do", async (test) => {
    const { cli, writes } = await withSandbox(test);
    const { url } = await withStateTable(test);
    cli.declare(table("orders"), table("users"));
    await cli.apply();
    cli.write("backup.json", "an older backup, which others can read");
    await cli.ok("state", "export", "-o", "backup.json");
    const file = join(cli.folder, "backup.json");
    expect(statSync(file).mode & 0o777).toBe(0o600);

    await cli.ok("state", "import", "backup.json", "--state", url);
    const { stdout } = await cli.ok("state", "export", "--state", url);
    expect(JSON.parse(stdout)).toEqual(JSON.parse(readFileSync(file, "utf8")));
    await cli.apply("--state", url);
    expect((await cli.start(["state", "import", "-", "--state", "back.db"], stdout).ended).code).toBe(0);
    await cli.apply("--state", "back.db");
    expect(writes()).toEqual(["CreateTable", "CreateTable"]);
  });

  it.for(["SQLite", "DynamoDB"])("resume an import into %s, and overwrite nothing", async (store, test) => {
    const cli = new CliFolder(test);
    const flags = ["--json", "--state", store === "SQLite" ? "state.db" : (await withStateTable(test)).url];
    const importing = async (code: number, fields = {}) => {
      cli.write("backup.json", backup(fields));
      return JSON.parse((await cli.exits(code, "state", "import", "backup.json", ...flags)).stdout);
    };
    await importing(0, { stackId: "empty", records: [] });
    await importing(0, { records: [first] });
    expect((await importing(1, { records: [second, encodeRecord(record(2))] })).error).toContain(
      "orders, which differs",
    );
    expect((await importing(1, { records: [second] })).error).toContain("orders, which is not in the export");
    expect((await importing(1, { stackId: "other" })).error).toContain('holds stack "abc"');
    expect(await importing(0)).toEqual({ stackId: "abc", records: 2, written: 1 });
    expect(JSON.parse((await cli.ok("state", "export", ...flags)).stdout)).toEqual(JSON.parse(backup()));
  });

  it.for([
    ["a newer format", backup({ format: 3 }), /format 3.*Upgrade/],
    ["a file that was cut short", backup().slice(0, 100), "cut short"],
    ["another tool's state", '{"version":4}', "not written by"],
    ["a malformed record", backup({ records: [{ ...first, history: 3 }] }), "Table/orders is malformed (history"],
    ["a repeated address", backup({ records: [first, first] }), "twice"],
  ])("refuse %s, and make no state", async ([, text, message], test) => {
    const cli = new CliFolder(test);
    cli.write("backup.json", text);
    expect((await cli.exits(1, "state", "import", "backup.json")).stderr).toMatch(message);
    expect(existsSync(join(cli.folder, ".evenkeel"))).toBe(false);
  });

  it("do not write an export over the state itself", async (test) => {
    const cli = new CliFolder(test);
    cli.write("backup.json", backup());
    await cli.ok("state", "import", "backup.json");
    expect((await cli.exits(1, "state", "export", "-o", ".evenkeel/state.db")).stderr).toContain("the state itself");
    expect((await cli.ok("status")).stdout).toContain(first.address);
  });
});

describe("a sealed state", () => {
  const left = {
    id: "1",
    at: 0,
    destination: "operator",
    from: "here",
    to: "the operator",
    operator: "x",
    namespace: "shop",
  } as const;

  it.for(["SQLite", "DynamoDB"])(
    "in %s is refused, by earlier releases too, until it is unsealed",
    async (store, test) => {
      const table = store === "DynamoDB" ? await withStateTable(test) : undefined;
      const options = { state: table?.url ?? join(new CliFolder(test).folder, "state.db") };
      const formatWith = async (seal) => {
        const state = await lockState(options);
        if (seal) await state.put(record(1), undefined);
        await state.setSeal(seal);
        await state.close();
        const meta = await table?.client.getItem({
          TableName: "states",
          Key: { stack: { S: "shop" }, key: { S: "meta" } },
        });
        // SQLite keeps user_version at this offset of its header.
        return meta ? Number(meta.Item.format.N) : readFileSync(options.state).readInt32BE(60);
      };
      expect(await formatWith({ left, isReserved: true })).toBe(2);
      await expect(openState(options)).rejects.toThrow("its resources were moved to the operator");
      await expect(openState(options, "another")).rejects.toThrow("is sealed");
      const reader = await readUnsealedState(options);
      await expect(reader.list().finally(() => reader.close())).rejects.toThrow("is sealed");
      expect(await formatWith(undefined)).toBe(1);
      expect((await storedRecords(options)).map(({ address }) => address)).toEqual([first.address]);
    },
  );
});

describe("a move to or from the operator", () => {
  it("is refused where the import cannot reach the source, which would leave two managers", async (test) => {
    const cli = new CliFolder(test);
    cli.write("kubeconfig", "{}");
    cli.environment.KUBECONFIG = join(cli.folder, "kubeconfig");
    cli.write("state.json", backup());
    cli.write("operator.json", backup({ kind: "evenkeel-operator-state", operator: "the operator" }));
    const [toCluster, toState] = await Promise.all([
      cli.exits(1, "state", "import", "state.json", "--cluster"),
      cli.exits(1, "state", "import", "operator.json"),
    ]);
    expect([toCluster.stderr, toState.stderr, existsSync(join(cli.folder, ".evenkeel"))]).toEqual([
      expect.stringContaining("Pass its --state"),
      expect.stringContaining("Pass its --kubeconfig"),
      false,
    ]);
    expect((await cli.ok("state", "import", "operator.json", "--force")).stdout).toContain("Imported 2 records");
  });

  it("looks for the state that the project file names", async (test) => {
    const cli = new CliFolder(test);
    cli.write(".evenkeel.yaml", "state: shop.db\n");
    cli.write("state.json", backup());
    expect((await cli.exits(1, "state", "import", "state.json", "--cluster")).stderr).toContain("in the state shop.db");
  });

  it.for([
    ["forget orders --context prod", "--context needs --cluster"],
    ["status --cluster --state x.db", "--state cannot be used with --cluster"],
  ])("is not guessed at: %s", async ([line, message], test) => {
    expect((await new CliFolder(test).exits(1, ...line.split(" "))).stderr).toContain(message);
  });
});

describe("a local state", () => {
  it("comes with a warning when it is started in CI, and only then", async (test) => {
    const { cli } = await withSandbox(test);
    cli.declare(table("orders"));
    const warns = async (...flags: string[]) => (await cli.apply(...flags)).stderr.includes("may not outlast");
    cli.environment.CI = "true";
    expect([await warns(), await warns(), await warns("--sandbox")]).toEqual([true, false, false]);
    cli.environment.CI = undefined;
    cli.declare(table("users"));
    expect(await warns("--state", "other.db")).toBe(false);
  });

  it("is an error before any write to AWS when it cannot be made", async (test) => {
    const { cli, writes } = await withSandbox(test);
    cli.declare(table("orders"));
    const { stderr } = await cli.exits(1, "apply", "-f", "tables.yaml", "--yes", "--state", "tables.yaml/state.db");
    expect([stderr, writes()]).toEqual([expect.stringContaining("Cannot open the state"), []]);
  });
});
