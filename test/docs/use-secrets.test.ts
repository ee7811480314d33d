import { describe, expect, it } from "vitest";
import { withSandbox } from "../support/cli.ts";
import { follow, run } from "./follow.ts";
import { read } from "./markdown.ts";
import { Terminal } from "./terminal.ts";

describe("the page on secrets", () => {
  it("prints what it shows, and sends each secret to AWS", async (test) => {
    const { url, sandbox, writes } = await withSandbox(test);
    const terminal = new Terminal();
    test.onTestFinished(() => terminal.close());
    terminal.export([`AWS_ENDPOINT_URL=${url}`, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test"]);
    await follow(read("docs/how-to/use-secrets.md"), terminal, async (command, output) =>
      expect(await run(terminal, command, output), command).toBe(0),
    );
    const propertiesOf = (typeName: string) => sandbox.cloudResources(typeName)[0]?.properties;
    expect(["AWS::RDS::DBInstance", "AWS::Lambda::Function", "AWS::SSM::Parameter"].map(propertiesOf)).toMatchObject([
      { MasterUserPassword: "staple-lantern-orbit" },
      { Environment: { Variables: { DATABASE_URL: "postgres://shop:staple-lantern-orbit@db.shop.internal/shop" } } },
      { Value: "Bearer tok-4f9a71c2" },
    ]);
    expect(writes()).toEqual([
      "CreateResource",
      "CreateResource",
      "UpdateResource",
      "UpdateResource",
      "CreateResource",
    ]);
  });
});
