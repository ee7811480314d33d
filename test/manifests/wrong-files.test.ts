import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { CliFolder } from "../support/cli.ts";
import { loadSources, ORDERS } from "./load.ts";

const TEMPLATE = "Resources:\n  Jobs:\n    Type: AWS::SQS::Queue\n    Properties:\n      QueueName: !Ref Name\n";

describe("a file that is not a manifest", () => {
  it.each([
    ["stack.yaml", TEMPLATE, /a CloudFormation template.*desiredState/],
    ["stack.template.json", '{"Resources":{"Jobs":{"Type":"AWS::SQS::Queue"}}}', /a CloudFormation template/],
    ["infra/Pulumi.yaml", "name: shop\nruntime: nodejs\n", /a Pulumi project.*evenkeel import/],
    ["Pulumi.dev.yaml", "config:\n  aws:region: eu-west-1\n", /a Pulumi stack/],
    ["main.tf", 'variable "a" {}\n', /Terraform or OpenTofu configuration.*Workspace/],
    ["(standard input)", 'resource "aws_sqs_queue" "jobs" {\n  name = "jobs"\n}\n', /Terraform or OpenTofu/],
    ["terraform.tfstate", '{"version": 4, "terraform_version": "1.9.0"}', /a Terraform state/],
    ["cdk.json", '{"app": "npx ts-node bin/app.ts"}', /an AWS CDK app/],
    ["Chart.yaml", "apiVersion: v2\nname: shop\n", /a Helm chart.*helm template/],
    ["__main__.py", "import pulumi\n", /a Pulumi program/],
    ["backup.json", '{"kind": "evenkeel-state", "format": 1, "records": []}', /state import/],
    ["table.yaml", "<!DOCTYPE html>\n<html></html>", /a web page/],
  ])("is named for what it is: %s", (file, text, message) => {
    expect(loadSources([{ file, text }]).messages).toEqual([expect.stringMatching(message)]);
  });

  it("is told from a manifest of such a name, or with such a text in it", () => {
    const holder = JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", data: { Resources: TEMPLATE } });
    const sources = [
      { file: "values.yaml", text: ORDERS },
      { file: "a.json", text: holder },
    ];
    expect(loadSources(sources).messages).toEqual([]);
    expect(loadSources([{ file: "values.yaml", text: `${ORDERS}  [` }]).messages[0]).toContain("not valid YAML");
  });

  it("is not run if it is another tool's program", async (test) => {
    const cli = new CliFolder(test);
    const marking = 'import { writeFileSync } from "node:fs"; writeFileSync("ran", "");';
    cli.write("index.ts", `${marking}\nimport * as aws from "@pulumi/aws";\nnew aws.s3.Bucket("a");`);
    cli.write("app.js", `${marking}\nconst cdk = require("aws-cdk-lib");\nnew cdk.App();`);
    cli.write("outer.ts", 'import "./inner.ts";');
    cli.write("inner.ts", 'import * as pulumi from "@pulumi/pulumi";\nnew pulumi.Config();');
    writeFileSync(join(cli.folder, "state.db"), Buffer.from("SQLite format 3\0\xff\xfe", "latin1"));
    mkdirSync(join(cli.folder, "module"));
    cli.write("module/main.tf", "");
    const files = ["index.ts", "app.js", "outer.ts", "state.db"].flatMap((file) => ["-f", file]);
    const { stderr } = await cli.exits(1, "validate", ...files);
    expect(stderr).toMatch(/^index.ts: error: is a Pulumi program, which evenkeel does not run\. Declare/m);
    expect(stderr).toMatch(/^app.js: error: is an AWS CDK app/m);
    expect(stderr).toMatch(/^outer.ts: error: is a Pulumi program/m);
    expect(stderr).toMatch(/^state.db: error: is an SQLite database.*--state/m);
    expect(readdirSync(cli.folder)).not.toContain("ran");
    expect((await cli.exits(1, "plan", "-f", "module")).stderr).toMatch(/main.tf: warning: is Terraform/);
  });
});
