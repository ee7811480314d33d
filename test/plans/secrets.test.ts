import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { forPrompt } from "../../src/engine/review/prompt.ts";
import { apply, plan } from "../../src/library/api.ts";
import { table, withSandbox } from "../support/cli.ts";
import { database, LINK, link, propertiesOf, ref, rigWithTypes } from "../support/cloud-control.ts";
import { Rig } from "../support/rig.ts";
import { hostOf, prefix, repositoryIn, secret, workspace } from "../workspace/setup.ts";
import { save } from "./saved.ts";

const FROM_SECRET = `\${secret:db#value}`;
const withSecret = (value: string, ...manifests: object[]) => [secret("db", { value }), ...manifests];

describe.for([
  ["a write-only value in a manifest", (value: string) => [database({ Password: value })]],
  ["a Secret in a write-only property", (value: string) => withSecret(value, database({ Password: FROM_SECRET }))],
  ["a Secret in a property that AWS returns", (value: string) => withSecret(value, link({ Target: FROM_SECRET }))],
] as const)("%s", ([, manifestsWith]) => {
  it("is not in the plan, which still notices that it has changed", async () => {
    const rig = rigWithTypes();
    for (const [reviewed, call] of [
      ["hush-first", "CreateResource"],
      ["hush-second", "UpdateResource"],
    ] as const) {
      const saved = await save(rig, manifestsWith(reviewed));
      const run = await saved.apply(manifestsWith("hush-other"));
      expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("a secret value")]);
      expect(saved.text + run.problems).not.toContain("hush");
      expect((await saved.apply()).writes).toEqual([call]);
    }
  });

  it("leaves no trace in a plan whose state has no key", async () => {
    const rig = rigWithTypes();
    rig.store.metadata = async () => ({ tombstones: new Map() });
    const [one, other] = [await save(rig, manifestsWith("hush-a")), await save(rig, manifestsWith("hush-b"))];
    expect(one.confined.reviewed.resources).toEqual(other.confined.reviewed.resources);
  });
});

describe("a saved plan", () => {
  it("that was made without the Secret creates with it, but sends no rotation that it did not show", async (test) => {
    const { url, cli, sandbox } = await withSandbox(test);
    const tagged = {
      ...table("orders", { tags: { token: FROM_SECRET } }),
      apiVersion: "dynamodb.evenkeel.dev/v1beta1",
    };
    const [stack, file] = [{ endpointUrl: url, state: join(cli.folder, "state.db") }, join(cli.folder, "plan.json")];
    for (const value of ["hush-first", "hush-second"]) {
      await plan({ ...stack, manifests: [tagged], allowMissingSecrets: true, out: file });
      await apply({ ...stack, manifests: withSecret(value, tagged), plan: file });
      expect(sandbox.tables().map(({ tags }) => tags.token)).toEqual(["hush-first"]);
    }
  });

  it("stops if a write-only property would take another value from its source", async () => {
    const rig = rigWithTypes();
    const db = database({ Password: ref("link#properties.Target") });
    await rig.settle([link({ Target: "one" })]);
    const saved = await save(rig, [link({ Target: "one" }), db]);
    await rig.settle([link({ Target: "other" })]);
    const run = await saved.apply([link({ Target: "other" }), db]);
    expect([run.problems, run.writes]).toEqual([expect.stringContaining("Target has changed"), []]);
  });

  it("lets a value that was known later turn out to be sensitive", async () => {
    const rig = rigWithTypes();
    const user = (Target: string) => link({ Target }, "user");
    await rig.settle([user("plain")]);
    const manifests = withSecret(
      "hush-value",
      link({ Target: FROM_SECRET }),
      user(`to ${ref("link#properties.Target")}`),
    );
    const saved = await save(rig, manifests);
    expect((await saved.apply()).problems).toBe("");
    expect(propertiesOf(rig, LINK)).toContainEqual(expect.objectContaining({ Target: "to hush-value" }));
    expect(saved.text).not.toContain("hush");
  });
});

describe.skipIf(!prefix)("a Workspace's saved plan", () => {
  it("holds no sensitive variable, and stops if one has changed or the module's branch has moved", async (test) => {
    const [rig, { workspaces, cli, runs }] = [new Rig(), hostOf(test)];
    const { url, commit, git } = repositoryIn(cli.folder);
    const moduleOf = (input: string) => ({
      "main.tf": `variable "word" { sensitive = true }\nresource "terraform_data" "a" { input = ${input} }\n`,
    });
    commit(moduleOf("var.word"));
    const app = (value: string) => [workspace(url, { source: "Remote", vars: [{ key: "word", value }] })];
    const saved = await save(rig, app("hush-word"), { workspaces });
    expect(saved.text).not.toContain("hush");

    expect((await saved.apply(app("hush-other"))).problems).toContain("its manifest has been edited");
    commit(moduleOf("upper(var.word)"));
    expect((await saved.apply()).problems).toContain("a value that the plan conceals");
    expect(runs()).not.toContain("apply");
    git("revert", "--no-edit", "HEAD");
    expect([(await saved.apply()).problems, runs().includes("apply")]).toEqual(["", true]);
  });

  it("stops if a Secret in its environment has changed, which OpenTofu's own plan does not show", async (test) => {
    const [rig, { workspaces, runs }] = [new Rig(), hostOf(test, { value: "hush-word" })];
    const app = workspace('resource "terraform_data" "a" {}', { env: [{ name: "WORD", value: FROM_SECRET }] });
    const saved = await save(rig, withSecret("hush-word", app), { workspaces });
    expect((await saved.apply(withSecret("hush-other", app))).problems).toContain("a secret value");
    expect(runs()).not.toContain("apply");
  });

  it("goes on after a failure only with the same commit of the module", async (test) => {
    const [rig, { workspaces, cli, runs }] = [new Rig(), hostOf(test)];
    const { url, commit } = repositoryIn(cli.folder);
    const moduleOf = (body: string) => ({
      "main.tf": `resource "terraform_data" "a" {}\nresource "terraform_data" "b" { ${body} }\n`,
    });
    // This fails once the id is known, so only the first resource is created.
    commit(moduleOf("input = tonumber(terraform_data.a.id)"));
    const app = [workspace(url, { source: "Remote" })];
    const saved = await save(rig, app, { workspaces });
    await saved.apply();
    commit(moduleOf('input = "unreviewed"'));
    const run = await saved.apply(app, { retryNow: true });
    expect(run.problems).toContain("was made from commit");
    expect(runs().filter((command) => command === "apply")).toHaveLength(1);
  });

  it("is applied after the prompt although a value differs in each plan", async (test) => {
    const [rig, { workspaces }] = [new Rig(), hostOf(test)];
    const module =
      'resource "terraform_data" "a" {\n input = plantimestamp()\n lifecycle { ignore_changes = [input] }\n}';
    const { reviewed, resources } = await rig.planForReview([workspace(module)], { workspaces });
    // The timestamp is in whole seconds.
    await setTimeout(1000);
    const run = await rig.apply([workspace(module)], { workspaces, reviewed: forPrompt(reviewed, resources) });
    expect([run.problems, run.settled]).toEqual(["", true]);
  });
});
