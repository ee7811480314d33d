import { CloudFormation } from "@aws-sdk/client-cloudformation";
import { describe, expect, it } from "vitest";
import { CliFolder, eventually, table } from "../support/cli.ts";
import { WIDGET, WIDGET_SCHEMA } from "./cloud-harness.ts";
import { REGION } from "./harness.ts";

async function serve(cli: CliFolder, ...flags: string[]): Promise<CloudFormation> {
  const { output } = cli.start(["sandbox", "--json", ...flags]);
  const { url } = await eventually(() => JSON.parse(output.stdout));
  return new CloudFormation({
    region: REGION,
    endpoint: url,
    credentials: { accessKeyId: "test", secretAccessKey: "test" },
  });
}

describe("the built program", () => {
  it("serves the default schemas", async (test) => {
    const registry = await serve(new CliFolder(test));
    const { Schema = "" } = await registry.describeType({ Type: "RESOURCE", TypeName: "AWS::Logs::LogGroup" });
    expect(JSON.parse(Schema).primaryIdentifier).toEqual(["/properties/LogGroupName"]);
  });

  it("serves the schemas in the folder that --schemas names", async (test) => {
    const cli = new CliFolder(test);
    cli.write("Test_Shop_Widget.json", JSON.stringify(WIDGET_SCHEMA));
    const registry = await serve(cli, "--schemas", ".");
    const { Schema = "" } = await registry.describeType({ Type: "RESOURCE", TypeName: WIDGET });
    expect(JSON.parse(Schema)).toEqual(WIDGET_SCHEMA);
  });

  it("refuses --schemas without schemas, or without the sandbox", async (test) => {
    const cli = new CliFolder(test);
    expect((await cli.exits(1, "sandbox", "--schemas", "missing")).stderr).toContain("Give a folder");
    cli.write("Test_Shop_Widget.json", JSON.stringify(WIDGET_SCHEMA));
    cli.declare(table("orders"));
    expect((await cli.exits(1, "plan", "-f", "tables.yaml", "--schemas", ".")).stderr).toContain("needs --sandbox");
  });
});
