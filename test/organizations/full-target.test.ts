import { describe, expect, it } from "vitest";
import { HOUR, MINUTE } from "../../src/model/clock.ts";
import { manifest } from "../support/manifests.ts";
import { byOutsider, organization, policy, unit } from "../support/organizations.ts";
import { Rig } from "../support/rig.ts";

const SCP = "SERVICE_CONTROL_POLICY";
const range = (from: number, to: number) => Array.from({ length: to - from }, (_, n) => from + n);

const attachment = (name: string, policyName: string) =>
  manifest(
    "organizations.evenkeel.dev/v1beta1",
    "PolicyAttachment",
    { policyIdRef: { name: policyName }, targetIdRef: { name: "prod" } },
    { name },
  );

/** A unit with these policies attached. Those up to `declared` exist, whether attached or not. */
const estate = (type: string, attached: number[], declared = Math.max(...attached) + 1) => [
  organization({ enabledPolicyTypes: [type] }),
  unit("prod"),
  ...range(0, declared).map((n) => policy(`p${n}`, { type })),
  ...attached.map((n) => attachment(`a${n}`, `p${n}`)),
];

async function settled(manifests: object[]) {
  const rig = new Rig();
  await rig.settle(manifests, { adopt: "*" });
  rig.clock.advance(HOUR);
  return rig;
}

const idOf = (rig: Rig, name: string) => rig.record(name)?.external?.externalName;
const attachmentWrites = ({ writes }: { writes: readonly string[] }) =>
  writes.filter((call) => /tachPolicy/.test(call));

async function attachedNames(rig: Rig) {
  const { Policies = [] } = await byOutsider(rig, (client) =>
    client.listPoliciesForTarget({ TargetId: idOf(rig, "prod"), Filter: SCP }),
  );
  return Policies.map(({ Name }) => Name).sort();
}

describe("swapping a policy", () => {
  // AWS's own full-access policy takes one place of the first type.
  it.each([
    ["RESOURCE_CONTROL_POLICY", 4],
    ["TAG_POLICY", 10],
    ["AISERVICES_OPT_OUT_POLICY", 5],
    ["CHATBOT_POLICY", 5],
  ])("of the type %s detaches first when the target is full, once the new policy exists", async (type, room) => {
    const rig = await settled(estate(type, range(0, room)));
    const run = await rig.settle(estate(type, range(1, room + 1)), { prune: true });
    expect([run.writes, run.refused]).toEqual([["CreatePolicy", "DetachPolicy", "AttachPolicy"], []]);
  });

  it("attaches first while the target has room", async () => {
    const rig = await settled(estate("RESOURCE_CONTROL_POLICY", range(0, 3)));
    const run = await rig.settle(estate("RESOURCE_CONTROL_POLICY", range(1, 4)), { prune: true });
    expect(attachmentWrites(run)).toEqual(["AttachPolicy", "DetachPolicy"]);
  });
});

describe("a target with all the service control policies that it may have", async () => {
  const full = await settled(estate(SCP, range(0, 9)));

  it("loses one policy at a time when all are swapped", async () => {
    const rig = full.fork();
    const run = await rig.settle(estate(SCP, range(9, 18)), { prune: true });
    expect(run.refused).toEqual([]);
    expect(attachmentWrites(run)).toEqual(range(0, 9).flatMap(() => ["DetachPolicy", "AttachPolicy"]));
    expect(await attachedNames(rig)).toEqual(["FullAWSAccess", ...range(9, 18).map((n) => `p${n}`)].sort());
  });

  it("keeps the old policy when the new one cannot be made", async () => {
    const rig = full.fork();
    const broken = [policy("p9", { content: "{}" }), attachment("a9", "p9")];
    const run = await rig.apply([...estate(SCP, range(1, 9)), ...broken], { prune: true });
    expect([run.settled, run.writes]).toEqual([false, []]);
  });

  it("detaches first when an attachment's policy is edited", async () => {
    const rig = full.fork();
    const run = await rig.settle([...estate(SCP, range(1, 9), 10), attachment("a0", "p9")], { allowDestroy: "*" });
    expect([attachmentWrites(run), run.refused]).toEqual([["DetachPolicy", "AttachPolicy"], []]);
    expect(await attachedNames(rig)).toContain("p9");
  });

  it.each(["DetachPolicy", "AttachPolicy"])("finishes the swap after a kill at %s", async (action) => {
    const [rig, swapped] = [full.fork(), estate(SCP, range(1, 10))];
    const killed = await rig.apply(swapped, { prune: true, killAfter: (call) => call.action === action });
    expect(killed.killed).toBe(true);
    await rig.settle(swapped, { prune: true });
    expect(await attachedNames(rig)).toEqual(["FullAWSAccess", ...range(1, 10).map((n) => `p${n}`)]);
  });

  it("refuses one more with a remedy, and detaches nothing", async () => {
    const run = await full.fork().apply(estate(SCP, range(0, 10)), { prune: true });
    expect([attachmentWrites(run), run.problems]).toEqual([[], expect.stringContaining("Detach another policy")]);
  });

  it("takes a refused policy as soon as a later edit makes room for it", async () => {
    const rig = full.fork();
    const swapping = async (update: (next: object[]) => Promise<unknown>) => {
      await rig.clock.sleep(5 * MINUTE);
      await update(estate(SCP, range(1, 10)));
      await rig.clock.sleep(15 * MINUTE);
    };
    await rig.watch(estate(SCP, range(0, 10)), swapping, { prune: true });
    expect(await attachedNames(rig)).toEqual(["FullAWSAccess", ...range(1, 10).map((n) => `p${n}`)]);
  });
});

it("sends no detach for a target's last service control policy", async () => {
  const rig = await settled(estate(SCP, [0]));
  await byOutsider(rig, (client) => client.detachPolicy({ PolicyId: "p-FullAWSAccess", TargetId: idOf(rig, "prod") }));
  const run = await rig.apply(estate(SCP, [], 1), { prune: true });
  expect([run.refused, run.problems]).toEqual([[], expect.stringContaining("last service control policy")]);
  expect(await attachedNames(rig)).toEqual(["p0"]);
});
