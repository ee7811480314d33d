import { expect, it } from "vitest";
import { withSandbox } from "../support/cli.ts";
import { codeBlocksOf, read } from "./markdown.ts";

const ROLE = "AWS::IAM::Role";

it("the page on exclusive lists takes AdministratorAccess off its role", async (test) => {
  const { cli, sandbox, writes } = await withSandbox(test);
  const [manifest, ...commands] = codeBlocksOf(read("docs/how-to/remove-what-others-add.md"));
  cli.write("role.yaml", manifest?.text ?? "");
  await cli.ok("apply", "-f", "role.yaml", "--yes");
  const policies = () => sandbox.cloudResources(ROLE)[0]?.properties.ManagedPolicyArns as string[];
  const declared = [...policies()];
  const ManagedPolicyArns = [...declared, "arn:aws:iam::aws:policy/AdministratorAccess"];
  sandbox.editCloudResource(ROLE, "app", (live) => Object.assign(live, { ManagedPolicyArns }));

  for (const { text } of commands) {
    const [command = "", ...shown] = text.trimEnd().split("\n");
    expect((await cli.ok(...command.split(" ").slice(2))).stdout).toContain(shown.join("\n"));
  }
  expect([policies(), writes()]).toEqual([declared, ["CreateResource", "UpdateResource"]]);
});
