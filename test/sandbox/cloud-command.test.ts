import { CloudFormation } from "@aws-sdk/client-cloudformation";
import { describe, expect, it } from "vitest";
import { eventually, table, Workspace } from "../support/cli.ts";
import { WIDGET, WIDGET_SCHEMA } from "./cloud-harness.ts";
import { REGION } from "./harness.ts";

async function serve(workspace: Workspace, ...flags: string[]): Promise<CloudFormation> {
  const { output } = workspace.start(["sandbox", "--json", ...flags]);
  const { url } = await eventually(() => JSON.parse(output.stdout));
  return new CloudFormation({
    region: REGION,
    endpoint: url,
    credentials: { accessKeyId: "test", secretAccessKey: "test" },
  });
}

describe("the built program", () => {
  it("serves the default schemas", async (test) => {
    const registry = await serve(new Workspace(test));
    const { Schema = "" } = await registry.describeType({ Type: "RESOURCE", TypeName: "AWS::Logs::LogGroup" });
    expect(JSON.parse(Schema).primaryIdentifier).toEqual(["/properties/LogGroupName"]);
  });

  it("serves the schemas in the folder that --schemas names", async (test) => {
    const workspace = new Workspace(test);
    workspace.write("Test_Shop_Widget.json", JSON.stringify(WIDGET_SCHEMA));
    const registry = await serve(workspace, "--schemas", ".");
    const { Schema = "" } = await registry.describeType({ Type: "RESOURCE", TypeName: WIDGET });
    expect(JSON.parse(Schema)).toEqual(WIDGET_SCHEMA);
  });

  it("refuses --schemas without schemas, or without the sandbox", async (test) => {
    const workspace = new Workspace(test);
    expect((await workspace.exits(1, "sandbox", "--schemas", "missing")).stderr).toContain("Give a folder");
    workspace.write("Test_Shop_Widget.json", JSON.stringify(WIDGET_SCHEMA));
    workspace.declare(table("orders"));
    expect((await workspace.exits(1, "plan", "-f", "tables.yaml", "--schemas", ".")).stderr).toContain(
      "needs --sandbox",
    );
  });
});
