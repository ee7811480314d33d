// Finding what Crossplane has already made for a claim, under names that it chose at random.

import { describe, expect, it, type TestContext } from "vitest";
import { idOf, suffixOf } from "../../src/compose/identity/names.ts";
import {
  actionsOf,
  addressOf,
  claim,
  composeStack,
  definition,
  keyed,
  legacy,
  patchStep,
  pipeline,
  publish,
  REGION,
  table,
  tableBase,
  tagFrom,
} from "./support/stack.ts";

const UID = "0b1c2d3e-0000-4000-8000-123456789abc";
const XR = "orders-x7k2p";
const labels = {
  "crossplane.io/composite": XR,
  "crossplane.io/claim-name": "orders",
  "crossplane.io/claim-namespace": "shop",
};

function exported(resource: string, name: string, owner = { kind: "XStore", name: XR }, rest: object = {}) {
  const annotations = { "crossplane.io/composition-resource-name": resource, "crossplane.io/external-name": name };
  const ownerReferences = [{ apiVersion: "example.org/v1", ...owner, uid: UID, controller: true }];
  return { ...tableBase({}, { name, uid: `uid-${name}`, labels, annotations, ownerReferences }), ...rest };
}

const nameFromUid = {
  fromFieldPath: "metadata.uid",
  toFieldPath: "metadata.annotations[crossplane.io/external-name]",
  transforms: [{ type: "string", string: { type: "Format", fmt: "orders-%s" } }],
};
const causeOf = (planned: { resources: readonly { problems: readonly { cause: string }[] }[] }) =>
  planned.resources[0]?.problems[0]?.cause;

describe.concurrent("a composed table", () => {
  it("is found in an export of managed resources, and keeps its names once the export has gone", async (test) => {
    const stack = await composeStack(test);
    const names = [`${XR}-aaaaa`, `${XR}-bbbbb`] as const;
    await Promise.all([stack.create(names[0]), stack.create(names[1], "other")]);
    const files = [
      definition(),
      legacy([table("a", [tagFrom("metadata.uid")]), table("b", [tagFrom("metadata.name")], keyed("other"))]),
      claim(),
    ];
    stack.declare(...files, exported("a", names[0]), exported("b", names[1]));
    expect(actionsOf(await stack.plan())).toEqual({ a: "adopt", b: "adopt" });
    expect((await stack.apply({ adopt: ["*"] })).settled).toBe(true);
    expect([await stack.tagsOf(names[0]), await stack.tagsOf(names[1])]).toEqual([{ from: UID }, { from: XR }]);

    stack.writes();
    stack.declare(...files);
    expect((await stack.apply({ prune: true })).settled).toBe(true);
    expect([stack.writes(), stack.names()]).toEqual([[], names]);
  });

  it.for([`${XR}-9zq4w`, `${XR}-0123456789ab`])(
    "is found in AWS as %s, beside another claim's, and is not taken without consent",
    async (name, test) => {
      const stack = await composeStack(test);
      await Promise.all([name, "orders-audit-bcdfg-bcdfg"].map((one) => stack.create(one)));
      stack.writes();
      stack.declare(definition(), legacy([table("a", [tagFrom("metadata.name")])]), claim());
      expect((await stack.plan()).resources).toMatchObject([
        { address: addressOf("a"), action: "adopt", awaitsAdoption: true },
      ]);
      await stack.apply();
      expect(stack.writes()).toEqual([]);
      await stack.apply({ adopt: ["*"] });
      expect(await stack.tagsOf(name)).toEqual({ from: XR });
    },
  );

  it("is found by an external name that is made from the composite's", async (test) => {
    const stack = await composeStack(test);
    await stack.create(`orders-${XR}`);
    stack.declare(definition(), legacy([table("a", [{ ...nameFromUid, fromFieldPath: "metadata.name" }])]), claim());
    expect(actionsOf(await stack.plan())).toEqual({ a: "adopt" });
  });

  it.for<[string, object[], string[]]>([
    ["two resources could be it", [legacy([table("a"), table("b")]), claim()], [`${XR}-aaaaa`]],
    [
      "two claims could own it",
      [legacy([table("a")]), claim(), claim("orders", {}, { namespace: "other" })],
      [`${XR}-aaaaa`],
    ],
    ["two composites could be its own", [legacy([table("a")]), claim()], [`${XR}-aaaaa`, "orders-qqqqq-aaaaa"]],
    [
      "its name may have been cut short",
      [legacy([table("a")]), claim("o".repeat(56))],
      [`${"o".repeat(50)}-0123456789ab`],
    ],
  ])("is blocked, at every run, when %s", async ([, objects, existing], test) => {
    const stack = await composeStack(test);
    await Promise.all(existing.map((name) => stack.create(name)));
    stack.writes();
    stack.declare(definition(), ...objects);
    for (let run = 0; run < 2; run++) {
      const { resources } = await stack.apply({ adopt: ["*"] });
      expect(new Set(resources.map(({ outcome }) => outcome))).toEqual(new Set(["blocked"]));
      expect(resources[0]?.problems[0]).toMatchObject({
        cause: expect.stringContaining(existing[0] ?? ""),
        remedy: expect.stringContaining("kubectl get"),
      });
    }
    expect(stack.writes()).toEqual([]);
  });

  it("is blocked while the search is denied, unless its name is fixed", async (test) => {
    const stack = await composeStack(test);
    const fixed = { name: "fixed", base: tableBase({}, { annotations: { "crossplane.io/external-name": "fixed" } }) };
    const error = { code: "AccessDeniedException", message: "denied" };
    stack.sandbox.addFault({ match: { action: "ListTables" }, times: Infinity, effect: { error } });
    stack.declare(definition(), legacy([table("a"), fixed]), claim());
    const { resources } = await stack.apply();
    expect(resources[0]?.problems[0]?.remedy).toContain("dynamodb:ListTables");
    expect(stack.names()).toEqual(["fixed"]);
  });

  it("is blocked when its name is a hash of a generated one", async (test) => {
    const stack = await composeStack(test);
    const transforms = [{ type: "string", string: { type: "Convert", convert: "ToSha256" } }];
    stack.declare(
      definition(),
      legacy([table("a", [{ ...nameFromUid, fromFieldPath: "metadata.name", transforms }])]),
      claim(),
    );
    expect(causeOf(await stack.plan())).toContain("needs a name that Crossplane generates");
  });

  it("is blocked by a uid that is not known, until the claim gives one", async (test) => {
    const stack = await composeStack(test);
    const files = [definition(), legacy([table("a", [nameFromUid])])];
    stack.declare(...files, claim());
    expect(causeOf(await stack.plan())).toMatch(
      /needs the uid of its composite .*stack.yaml:\d+, spec.resources\[0\].patches\[0\]/,
    );
    await stack.apply();
    expect(stack.writes()).toEqual([]);
    stack.declare(...files, claim("orders", {}, { annotations: { "evenkeel.dev/uid": UID } }));
    await stack.apply();
    expect(stack.names()).toEqual([`orders-${UID}`]);
  });

  it("has the same name after the state is lost, and is not mistaken for that of a namesake", async (test) => {
    const stack = await composeStack(test);
    const files = [definition(), legacy([table("a"), table("b")]), claim()];
    stack.declare(...files);
    await stack.apply();
    stack.declare(...files, claim("orders", {}, { namespace: "other" }));
    const actions = async (state?: string) =>
      (await stack.plan(state ? { state } : {})).resources.map(({ action }) => action);
    expect(await actions()).toEqual(["none", "none", "create", "create"]);
    expect(await actions(`${stack.folder}/lost.db`)).toEqual([
      ...Array(2).fill(expect.stringMatching(/adopt|blocked/)),
      "create",
      "create",
    ]);
  });

  describe("that a named stack has made for a namesake, before it lost its state,", () => {
    const files = [definition(), legacy([table("a", [tagFrom("spec.claimRef.namespace")])])];
    const namesake = (metadata: object = {}) => claim("orders", {}, { namespace: "depot", ...metadata });

    async function afterLoss(test: TestContext, ...claims: object[]) {
      const stack = await composeStack(test);
      stack.declare(...files, ...claims);
      await stack.apply({ stack: "shops" });
      stack.writes();
      const applyOnly = (one: object, more: object = {}) => {
        stack.declare(...files, one);
        return stack.apply({ stack: "shops", state: `${stack.folder}/lost.db`, ...more });
      };
      const owners = async () => (await Promise.all(stack.names().map(stack.tagsOf))).map(({ from }) => from).sort();
      return { ...stack, applyOnly, owners };
    }

    it("is left alone at every run, until it is adopted", async (test) => {
      const { applyOnly, writes, owners } = await afterLoss(test, claim());
      for (let run = 0; run < 2; run++)
        expect((await applyOnly(namesake())).resources[0]?.problems[0]).toMatchObject({
          cause: expect.stringContaining("has this stack's owner tag"),
          remedy: expect.stringMatching(/--adopt.*evenkeel.dev\/uid/),
        });
      expect(writes()).toEqual([]);
      await applyOnly(namesake(), { adopt: ["*"] });
      expect((await applyOnly(namesake())).settled).toBe(true);
      expect(await owners()).toEqual(["depot"]);
    });

    it("is left alone by a claim that is then given a uid", async (test) => {
      const { applyOnly, owners } = await afterLoss(test, claim());
      await applyOnly(namesake());
      await applyOnly(namesake({ annotations: { "evenkeel.dev/uid": UID } }));
      expect(await owners()).toEqual(["depot", "shop"]);
    });

    it("does not keep a claim from finding its own", async (test) => {
      const { applyOnly, writes } = await afterLoss(test, claim(), namesake());
      expect([(await applyOnly(namesake())).settled, writes()]).toEqual([true, []]);
    });
  });

  it("has a name of its own where a sibling's would be derived the same", async (test) => {
    const stack = await composeStack(test);
    const names = ["t1679", "t6235"] as const;
    const [first, second] = names.map((name) => suffixOf(idOf("example.Store/shop/orders", [name])));
    expect(first).toBe(second);
    stack.declare(definition(), legacy([table(names[1])]), claim());
    await stack.apply();
    stack.declare(definition(), legacy(names.map((name) => table(name))), claim());
    await stack.apply();
    expect(stack.names()).toHaveLength(2);
  });

  it("is not duplicated because of a generateName, which version 1 of Crossplane ignores", async (test) => {
    const stack = await composeStack(test);
    await stack.create(`${XR}-aaaaa`);
    const resources = [{ name: "a", base: tableBase({}, { generateName: "data-" }) }];
    stack.declare(definition(), legacy(resources), claim());
    expect(actionsOf(await stack.plan())).toEqual({ a: "adopt" });
    stack.declare(definition(), pipeline([patchStep(resources)]), claim());
    expect(causeOf(await stack.plan())).toContain(`${XR}-aaaaa`);
  });

  it("does not take the names of another kind of resource that had its place in the Composition", async (test) => {
    const stack = await composeStack(test);
    await stack.create(`${XR}-aaaaa`);
    stack.declare(definition(), legacy([table("a")]), claim(), exported("a", `${XR}-aaaaa`));
    await stack.apply({ adopt: ["*"] });
    const forProvider = {
      region: REGION,
      tableName: `${XR}-aaaaa`,
      streamArn: `arn:aws:kinesis:${REGION}:123456789012:stream/s`,
    };
    const base = {
      apiVersion: "dynamodb.aws.upbound.io/v1beta1",
      kind: "KinesisStreamingDestination",
      spec: { forProvider },
    };
    const readBack = { type: "ToCompositeFieldPath", fromFieldPath: "metadata.name", toFieldPath: "status.a" };
    stack.declare(
      definition(),
      legacy([{ name: "a", base, patches: [readBack] }, table("b", [tagFrom("status.a")])]),
      claim("orders", {}, { annotations: { "evenkeel.dev/uid": UID } }),
    );
    await stack.apply();
    const [created = ""] = stack.names().filter((name) => name !== `${XR}-aaaaa`);
    expect((await stack.tagsOf(created)).from).toMatch(new RegExp(`^${XR}-(?!aaaaa)`));
  });

  it("is not taken for new when a sibling has been adopted, and its composite resource has no claim", async (test) => {
    const stack = await composeStack(test);
    await stack.create("orders-aaaaa");
    const composite = { ...claim(), kind: "XStore", metadata: { name: "orders" } };
    stack.declare(definition(), legacy([table("a")]), composite);
    await stack.apply({ adopt: ["*"] });
    const transforms = [{ type: "string", string: { type: "Convert", convert: "ToSha256" } }];
    const readBack = { type: "ToCompositeFieldPath", fromFieldPath: "metadata.name", toFieldPath: "status.a" };
    const release = {
      name: "chart",
      base: { apiVersion: "helm.crossplane.io/v1beta1", kind: "Release" },
      patches: [readBack],
    };
    const hashed = table("c", [{ ...nameFromUid, fromFieldPath: "status.a", transforms }]);
    stack.declare(definition(), legacy([table("a"), table("b"), hashed, release]), composite);
    expect(actionsOf(await stack.plan())).toEqual({ a: "none", b: "create", c: "blocked" });
  });

  it("is not created under a guessed name when the sibling that should name it has no value", async (test) => {
    const stack = await composeStack(test);
    await stack.create(`${XR}-aaaaa`);
    const fixed = tableBase({}, { annotations: { "crossplane.io/external-name": "fixed" } });
    const resources = [
      table("a", [{ fromFieldPath: "status.a", toFieldPath: "metadata.name" }]),
      { name: "fixed", base: fixed, patches: [publish("streamLabel", "a")] },
    ];
    stack.declare(definition(), legacy(resources), claim());
    await stack.apply();
    expect(stack.names()).toEqual(["fixed", `${XR}-aaaaa`]);
  });

  it("is listed for Crossplane to delete when its Composition drops it", async (test) => {
    const stack = await composeStack(test);
    await stack.create(`${XR}-aaaaa`);
    const orphaned = { spec: { ...tableBase().spec, deletionPolicy: "Orphan" } };
    stack.declare(
      definition(),
      legacy([table("a")]),
      claim(),
      exported("a", `${XR}-aaaaa`),
      exported("old", `${XR}-bbbbb`),
      exported("kept", `${XR}-ccccc`, undefined, orphaned),
    );
    const planned = await stack.plan();
    expect(actionsOf(planned)).toEqual({ a: "adopt" });
    expect(planned.composites?.[0]?.deletions).toMatchObject([
      { name: `${XR}-bbbbb`, destructive: true },
      { name: `${XR}-ccccc`, destructive: false },
    ]);
  });

  it("is found below a nested composite that the export lacks, unless there are two of that kind", async (test) => {
    const stack = await composeStack(test);
    await stack.create(`${XR}-aaaaa`);
    const part = (name: string) => ({ name, base: { apiVersion: "example.org/v1", kind: "XPart", spec: {} } });
    const files = [
      definition(),
      definition("Part"),
      legacy([table("a")], "Part"),
      claim(),
      exported("a", `${XR}-aaaaa`, { kind: "XPart", name: `${XR}-ppppp` }),
    ];
    stack.declare(...files, legacy([part("one")]));
    expect(actionsOf(await stack.plan())).toEqual({ a: "adopt" });
    stack.declare(...files, legacy([part("one"), part("two")]));
    const { resources, composites } = await stack.plan();
    expect([resources, composites?.[0]?.problems[0]?.cause]).toEqual([[], expect.stringContaining("nested XPart")]);
  });

  it("takes a skipped sibling's output from the export, and says so when there is none", async (test) => {
    const stack = await composeStack(test);
    const release = { apiVersion: "helm.crossplane.io/v1beta1", kind: "Release", spec: {} };
    const patches = [
      { type: "ToCompositeFieldPath", fromFieldPath: "status.atProvider.state", toFieldPath: "status.a" },
    ];
    const files = [
      definition(),
      legacy([table("a", [tagFrom("status.a")]), { name: "chart", base: release, patches }]),
      claim(),
    ];
    stack.declare(...files);
    const planned = await stack.plan();
    expect(planned.composites?.[0]?.skipped).toEqual([
      { apiVersion: release.apiVersion, kind: "Release", name: "chart" },
    ]);
    expect(causeOf(planned)).toContain('status.atProvider.state of the Release "chart"');
    stack.declare(
      ...files,
      exported("chart", `${XR}-hhhhh`, undefined, { ...release, status: { atProvider: { state: "deployed" } } }),
    );
    await stack.apply();
    expect(await stack.tagsOf(stack.keyedBy("id"))).toEqual({ from: "deployed" });
  });

  it("is what its own claim's selectors and references lead to", async (test) => {
    const stack = await composeStack(test);
    const nameFromClaim = (toFieldPath: string) => ({ fromFieldPath: "spec.claimRef.name", toFieldPath });
    const streams = { streamEnabled: true, streamViewType: "NEW_AND_OLD_IMAGES" };
    const replica = (name: string, forProvider: object, patches: object[] = []) => ({
      name,
      base: {
        apiVersion: "dynamodb.aws.upbound.io/v1beta1",
        kind: "TableReplica",
        spec: { forProvider: { region: name, ...forProvider } },
      },
      patches,
    });
    const resources = [
      table("a", [nameFromClaim("metadata.name")], streams),
      replica("us-east-1", { globalTableArnSelector: { matchControllerRef: true } }),
      replica("us-west-2", {}, [nameFromClaim("spec.forProvider.globalTableArnRef.name")]),
    ];
    stack.declare(definition(), legacy(resources), claim("orders"), claim("returns"));
    expect((await stack.apply()).settled).toBe(true);
    for (const name of ["orders", "returns"]) {
      const regions = stack.described(name)?.Replicas?.map(({ RegionName }) => RegionName);
      expect(regions?.filter((region) => region !== REGION).sort()).toEqual(["us-east-1", "us-west-2"]);
    }
  });
});
