import { expect, it } from "vitest";
import { eventually, table, withSandbox } from "../support/cli.ts";

it("watch logs JSON lines, follows edits, keeps the last good set, and ends cleanly on SIGTERM", async (test) => {
  const { cli, tableNames, sandbox } = await withSandbox(test);
  cli.declare(table("orders"));
  const { child, output, ended } = cli.start(["watch", "-f", "tables.yaml", "--poll", "1s"]);
  const log = () =>
    output.stderr
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  await eventually(() => expect(tableNames()).toEqual(["orders"]));

  cli.declare(table("orders"), table("users"));
  await eventually(() =>
    expect(log()).toContainEqual(expect.objectContaining({ event: "settled", address: "dynamodb.Table/users" })),
  );
  expect(tableNames()).toEqual(["orders", "users"]);

  cli.declare(table("orders", { readCapacity: "many" }));
  await eventually(() => expect(log().at(-1)).toMatchObject({ level: "error", event: "not-loaded" }));
  expect(log().at(-2).message).toMatch(/tables.yaml:\d+: error: spec.forProvider.readCapacity/);
  const before = sandbox.calls.length;
  await eventually(() => expect(sandbox.calls.slice(before).map(({ input }) => input.TableName)).toContain("users"));

  child.kill("SIGTERM");
  expect([(await ended).code, log().at(-1).event]).toEqual([0, "stopped"]);
  expect(
    log()
      .filter(({ event }) => event === "write")
      .map(({ call }) => call),
  ).toEqual(["CreateTable", "CreateTable"]);
  await cli.ok("destroy", "--yes");
});

it("watch writes nothing to another account when the credentials change beside a broken manifest", async (test) => {
  const { cli, sandbox } = await withSandbox(test);
  const useAccount = (id: string) =>
    cli.write("credentials", `[default]\naws_access_key_id=${id}\naws_secret_access_key=x\n`);
  Object.assign(cli.environment, {
    AWS_ACCESS_KEY_ID: undefined,
    AWS_SECRET_ACCESS_KEY: undefined,
    AWS_SHARED_CREDENTIALS_FILE: "credentials",
  });
  useAccount("111111111111");
  cli.declare(table("orders"));
  const { output } = cli.start(["watch", "-f", "tables.yaml", "--poll", "1s"]);
  await eventually(() => expect(output.stderr).toContain('"settled"'));
  cli.write("tables.yaml", "{");
  useAccount("222222222222");
  await eventually(() => expect(output.stderr).toContain("would look for it in account 222222222222"));
  expect(sandbox.calls.filter(({ write }) => write).map(({ account }) => account)).toEqual(["111111111111"]);
});
