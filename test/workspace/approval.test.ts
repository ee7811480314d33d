import { describe, expect, it, type TestContext } from "vitest";
import { Rig } from "../support/rig.ts";
import { hostOf, prefix, secret, setUpCli, traced, workspace } from "./setup.ts";

const replacedBy = (trigger: string) => traced("a", "true", `triggers_replace = ${trigger}`);

async function applied(test: TestContext, manifests: object[], secrets: Record<string, string> = {}) {
  const [rig, { workspaces }] = [new Rig(), hostOf(test, secrets)];
  await rig.settle(manifests, { workspaces });
  const digestOf = async (next: object[], on = rig) => {
    const [{ approvalDigest } = {}] = await on.plan(next, { workspaces, prune: true });
    return approvalDigest ?? expect.unreachable("nothing is lost");
  };
  return { rig, workspaces, digestOf };
}

/** A copy of the rig whose only record has been edited. */
async function withPrivateState(rig: Rig, edit: (privateState: { salt: string; state: string }) => void) {
  const copy = rig.fork();
  const [stored] = await copy.store.list();
  const record = JSON.parse(JSON.stringify(stored?.record));
  edit(record.external.privateState);
  await copy.store.put(record, stored?.revision);
  return copy;
}

describe.skipIf(!prefix).concurrent("a Workspace's approval digest", () => {
  it("approves the replacement that was planned, and no other", async (test) => {
    const { cli, plan, fails, trace } = setUpCli(test);
    cli.declare(workspace(replacedBy('"a"')));
    await cli.apply();
    cli.declare(workspace(replacedBy('"b"')));
    const annotations = { "evenkeel.dev/approve": (await plan())[0].approvalDigest };
    cli.declare(workspace(replacedBy('"c"'), {}, { annotations }));
    expect([(await fails()).stdout, trace()]).toEqual([expect.stringContaining("consent is needed"), ["+a"]]);
    cli.declare(workspace(`# A comment changes nothing.\n${replacedBy('"b"')}`, {}, { annotations }));
    await cli.apply();
    expect(trace()).toEqual(["+a", "-a", "+a"]);
  });

  it("covers a value that is not known yet, and the rest of the plan", async (test) => {
    const module = (suffix: string, other = "x") => [
      workspace(`
        locals { name = "\${terraform_data.source.output}-${suffix}" }
        resource "terraform_data" "source" { input = "${suffix === "a" ? "old" : "new"}" }
        resource "terraform_data" "other" { input = "${other}" }
        ${replacedBy("local.name")}`),
    ];
    const { digestOf } = await applied(test, module("a"));
    expect(
      new Set([await digestOf(module("b")), await digestOf(module("c")), await digestOf(module("b", "y"))]).size,
    ).toBe(3);
  });

  it("covers a secret, and cannot be computed from what is shown", async (test) => {
    const secrets = { word: "first" };
    const env = [{ name: "TF_VAR_word", secretKeyRef: { name: "keys", key: "word" } }];
    const app = [
      workspace(`variable "word" { sensitive = true }\n${replacedBy("var.word")}`, { env }),
      secret("keys", {}),
    ];
    const { rig, digestOf } = await applied(test, app, secrets);
    secrets.word = "second";
    const second = await digestOf(app);

    // Someone who knows everything but the salt, and has guessed right.
    const guesser = await withPrivateState(rig, (privateState) => {
      privateState.salt = "guessed";
    });
    expect(await digestOf(app, guesser)).not.toBe(second);
    secrets.word = "third";
    expect(await digestOf(app)).not.toBe(second);
  });

  it("for its destruction does not cover other instances", async (test) => {
    const app = [workspace('resource "terraform_data" "a" { count = 2 }')];
    const { rig, digestOf } = await applied(test, app);
    const fewer = await withPrivateState(rig, (privateState) => {
      const state = JSON.parse(privateState.state);
      state.resources[0].instances.pop();
      privateState.state = JSON.stringify(state);
    });
    expect(await digestOf([], fewer)).not.toBe(await digestOf([]));
  });
});
