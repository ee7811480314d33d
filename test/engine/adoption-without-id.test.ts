import { describe, expect, it } from "vitest";
import { HOUR } from "../../src/model/clock.ts";
import { database, LINK, resource, rigWithTypes } from "../support/cloud-control.ts";
import { table } from "../support/manifests.ts";
import { account, policy, unit } from "../support/organizations.ts";
import { dropAndDie, Rig } from "../support/rig.ts";
import { thing, thingsApi } from "../support/things.ts";

const ADOPTING = { annotations: { "evenkeel.dev/adopt": "true" } };
const link = (extras = {}, Zone = "a") => resource("link", LINK.typeName, { Zone }, extras);
const ids = (rig: Rig) => rig.sandbox.cloudResources().map(({ identifier }) => identifier);

describe("a resource whose id AWS chooses, and that has no unique name,", () => {
  it.for([
    ["the annotation", ADOPTING, {}, "remove the annotation evenkeel.dev/adopt"],
    ["--adopt", {}, { adopt: "link" }, "apply with no --adopt that matches cloudcontrol.Resource/link"],
    ["a pattern", {}, { adopt: "*" }, "apply with no --adopt that matches cloudcontrol.Resource/link"],
    ["the annotation and a pattern", ADOPTING, { adopt: "*" }, "evenkeel.dev/adopt and apply with no --adopt"],
  ] as const)("is blocked when %s asks to adopt it without its id", async ([, extras, options, remedy]) => {
    const rig = rigWithTypes();
    await rig.settle([link()]);
    const [id = ""] = ids(rig);
    await rig.forget("cloudcontrol.Resource/link");
    expect((await rig.plan([link(extras)], options))[0]?.action).toBe("blocked");
    for (const _ of [1, 2]) {
      const run = await rig.apply([link(extras)], options);
      expect([run.writes, run.problems]).toEqual([[], expect.stringContaining(remedy)]);
    }
    await rig.settle([link({ annotations: { ...ADOPTING.annotations, "crossplane.io/external-name": id } })], options);
    expect([ids(rig), rig.record("link")?.external?.externalName]).toEqual([[id], id]);
  });

  it("is blocked too if only its name is left to AWS, or it is a plugin's", async () => {
    const { kinds, calls } = thingsApi();
    const manifests = [database({ Name: undefined }, ADOPTING), thing({}, ADOPTING.annotations)];
    const run = await rigWithTypes().apply(manifests, { kinds });
    expect([run.writes, calls, run.outcomes.map((outcome) => outcome?.type)]).toEqual([[], [], ["blocked", "blocked"]]);
  });

  it("is blocked after a create that failed", async () => {
    const rig = rigWithTypes();
    rig.sandbox.failNextRequest({ errorCode: "InvalidRequest" });
    await rig.apply([link()]);
    const run = await rig.apply([link(ADOPTING)], { retryNow: true });
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("is to be adopted")]);
  });

  it("is created once the pattern no longer matches it, and any pattern may match it from then on", async () => {
    const rig = rigWithTypes();
    await rig.settle([database()]);
    const manifests = [database(), link()];
    const run = await rig.apply(manifests, { adopt: "*" });
    expect([run.writes, run.outcomes.map((outcome) => outcome?.type)]).toEqual([[], ["settled", "blocked"]]);
    expect((await rig.settle(manifests, { adopt: "d*" })).writes).toEqual(["CreateResource"]);
    expect((await rig.settle(manifests, { adopt: "*" })).writes).toEqual([]);
    const replaced = await rig.settle([database(), link({}, "b")], { adopt: "*", allowDestroy: "*" });
    expect(replaced.writes).toEqual(["CreateResource", "DeleteResource"]);
  });

  it("is still replaced, and made again, with the annotation left on, once it is in the state", async () => {
    const rig = rigWithTypes();
    await rig.settle([link()]);
    const [id] = ids(rig);
    await rig.forget("cloudcontrol.Resource/link");
    await rig.settle([link({ annotations: { "crossplane.io/external-name": id } })]);
    const replaced = await rig.settle([link(ADOPTING, "b")], { allowDestroy: "*" });
    expect(replaced.writes).toEqual(["CreateResource", "DeleteResource"]);
    const other = rig.store.copy();
    await rig.destroy({ store: other });
    rig.clock.advance(HOUR);
    expect((await rig.settle([link(ADOPTING, "b")])).writes).toEqual(["CreateResource"]);
  });

  it.for(["link", "*"])("finishes a create whose reply was lost, with --adopt %s", async (adopt) => {
    const rig = rigWithTypes();
    await dropAndDie(rig, "CreateResource", [link()]);
    await rig.settle([link(ADOPTING)], { adopt });
    expect(ids(rig)).toHaveLength(1);
  });
});

describe("a resource that its name can find", () => {
  const queue = (_name: string, _fields: object, extras = {}) =>
    resource("one", "AWS::SQS::Queue", { QueueName: "one" }, extras);
  const orders = (_name: string, _fields: object, extras = {}) => table(undefined, { name: "one", ...extras });

  it.for([queue, unit, policy, account, orders])(
    "is created with a note if it is missing, and else adopted (%#)",
    async (declare) => {
      const [rig, manifests] = [new Rig(), [declare("one", {}, ADOPTING)]];
      expect((await rig.plan(manifests))[0]?.notes).toContain(
        "nothing with its name was found to adopt, so it is created",
      );
      await rig.settle(manifests);
      const { address = "", external } = rig.record("one") ?? {};
      await rig.forget(address);
      expect((await rig.plan(manifests))[0]?.action).toBe("adopt");
      const { writes } = await rig.settle(manifests);
      expect([
        writes.filter((action) => action.startsWith("Create")),
        rig.record("one")?.external?.externalName,
      ]).toEqual([[], external?.externalName]);
    },
  );
});
