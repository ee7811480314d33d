import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, type TestContext } from "vitest";
import { MINUTE, SECOND } from "../../../src/model/clock.ts";
import { LEASES, pathOf } from "../../../src/operator/kube/objects.ts";
import { Bed, EvenkeelProcess } from "../../simulation/evenkeel-process.ts";
import type { Child } from "../../simulation/workspaces/child.ts";
import { manifestsIn } from "../../simulation/workspaces/declared.ts";
import { ScriptedMachine } from "../../simulation/workspaces/machine.ts";
import { TofuError } from "../../simulation/workspaces/planning.ts";
import { Tofu } from "../../simulation/workspaces/tofu.ts";
import { World } from "../../simulation/workspaces/world.ts";
import { HOME } from "../operator-rig.ts";
import { tableIn } from "./accounts.ts";
import { running, SHARDED } from "./rigs.ts";

const [workspace] = manifestsIn({ network: {} });

/** Two replicas, each with a scripted tofu in which every change takes this long. The first has the Workspaces. */
async function start(test: TestContext, changeTime = 0) {
  const [folder, world] = [mkdtempSync(join(tmpdir(), "evenkeel-shards-")), new World()];
  test.onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const started = await running(test, 0, [tableIn(1, "first"), tableIn(2, "second")]);
  const { clock } = started.rig;
  clock.inRealTime = (work) => work;
  /** The most that have run at once. */
  const applies = { running: 0, most: 0 };
  const run = async (child: Child) => {
    const { signal } = child.interruption;
    const point = async (name: string) => {
      if (name === "change") await child.sleep(changeTime, signal);
      if (name !== "save" && signal.aborted) throw new TofuError("execution halted");
      return undefined;
    };
    const count = Number(child.args[0] === "apply");
    applies.running += count;
    applies.most = Math.max(applies.most, applies.running);
    const code = await new Tofu(child, { world, clock, who: "tofu", point, onAct: () => undefined }).run();
    applies.running -= count;
    child.end(code);
  };
  for (const name of ["a", "b"]) {
    const parent = new EvenkeelProcess(Object.assign(new Bed(), { clock }));
    const host = new ScriptedMachine(name, folder, clock, true).hostFor(parent, true, run);
    const workspaces = { ...host, timeout: 30 * MINUTE, versions: undefined };
    await started.change(() => started.rig.spawn({ ...SHARDED, workspaces }), 10 * SECOND);
  }
  return { ...started, world, applies };
}

describe("under sharded replicas, a Workspace", () => {
  it("gives its output to an account's object, moves with its state, and is destroyed last", async (test) => {
    const { rig, change, states, world } = await start(test);
    const user = tableIn(2, "user", { tags: { network: `\${ref:workspace/network#outputs.id}` } });
    await change(() => rig.apply(user, workspace));
    expect([rig.holderOf(2).name, ...states(workspace, user)]).toEqual(["b", "settled", "settled"]);
    const ids = world.things.map(({ attributes }) => attributes.id);
    expect(rig.sandbox.tables().flatMap(({ tags }) => tags.network ?? [])).toEqual([ids[0]]);

    await change(() => rig.remove(workspace));
    await change(() => rig.processes[0].stop());
    expect(world.things.map(({ attributes }) => attributes.id)).toEqual(ids);
    await change(() => rig.remove(user), 2 * MINUTE);
    expect([...states(workspace, user), ...world.things]).toEqual(["gone", "gone"]);
  });

  it("is interrupted when its shard's Lease is taken away, before another replica applies it", async (test) => {
    const { rig, change, applies } = await start(test, 2 * MINUTE);
    await change(() => rig.apply(workspace), 20 * SECOND);
    expect(applies.running).toBe(1);
    await change(() => rig.kube.handle("DELETE", pathOf(LEASES, HOME, "evenkeel-account-none")), 15 * MINUTE);
    expect([applies.most, rig.stateOf(workspace)]).toEqual([1, "settled"]);
  });
});
