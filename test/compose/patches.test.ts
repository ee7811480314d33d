import { describe, expect, test } from "vitest";
import { ENVIRONMENT_KEY } from "../../src/compose/step.ts";
import { Unknown } from "../../src/compose/value.ts";
import { BASE, combine, FORMS, format, later, patched, queueWith, render } from "./patches-support.ts";

const required = { fromFieldPath: "Required" };
const copy = (fromFieldPath, toFieldPath, more = {}) => ({ fromFieldPath, toFieldPath, ...more });
const composite = { spec: { a: "x", b: "y", tags: { team: "new", app: "shop" } } };
const containing = (part) => expect.stringContaining(part);

describe.each(FORMS)("in the %s form", (form) => {
  const keeping = form === "function" ? { toFieldPath: "MergeObjects" } : { mergeOptions: { keepMapValues: true } };

  test("patches and patch sets apply in order, and each field names the patch that set it", () => {
    const patches = [copy("spec.a"), { type: "PatchSet", patchSetName: "common" }, copy("spec.absent")];
    const set = [
      { type: "CombineFromComposite", combine: combine("%s-%s", "spec.a", "spec.b"), toFieldPath: "spec.a" },
    ];
    const input = { ...queueWith(patches), patchSets: [{ name: "common", patches: set }] };
    const { desired, results } = render(form, input, { composite });
    expect(results).toEqual([]);
    expect(desired.resources.get("queue")).toMatchObject({
      resource: { ...BASE, spec: { a: "x-y" } },
      at: ["spec", "resources", 0, "base"],
      patches: [
        { field: ["spec", "a"], at: ["spec", "resources", 0, "patches", 0] },
        { field: ["spec", "a"], at: ["spec", "patchSets", 0, "patches", 0] },
      ],
    });
  });

  test("a Combine patch with an absent variable is skipped", () => {
    const patch = {
      type: "CombineFromComposite",
      combine: combine("%s%s", "spec.a", "spec.no"),
      toFieldPath: "spec.a",
    };
    expect(patched(form, [patch], { composite, spec: { a: "base" } }).spec).toEqual({ a: "base" });
  });

  test("a policy merges with the base", () => {
    const { spec } = patched(form, [copy("spec.tags", "spec.tags", { policy: keeping })], {
      composite,
      spec: { tags: { team: "old" } },
    });
    expect(spec.tags).toEqual({ team: "old", app: "shop" });
  });

  test("a wildcard sets only fields that exist, and must match one", () => {
    const patches = [copy("spec.a", "spec.rules[*].to")];
    expect(patched(form, patches, { composite, spec: { rules: [{ to: "" }, {}] } }).spec.rules).toEqual([
      { to: "x" },
      {},
    ]);
    expect(patched(form, patches, { composite, spec: { rules: [{}] } }).results).toMatchObject([
      { severity: "invalid", message: containing("matches none") },
    ]);
  });

  test("wildcards that multiply are refused", () => {
    const spec = { a: Array(100).fill(Array(100).fill(0)) };
    expect(patched(form, [copy("spec.a", "spec.a[*][*]")], { composite, spec }).results[0].message).toContain(
      "limit of 1024",
    );
  });

  test("values pass through the environment in both directions", () => {
    const environment = {
      patches: [copy("spec.a", "a"), copy("region", "status.region", { type: "ToCompositeFieldPath" })],
    };
    const patches = [
      { type: "CombineFromEnvironment", combine: combine("%s/%s", "a", "region"), toFieldPath: "spec.both" },
      copy("metadata.name", "name", { type: "ToEnvironmentFieldPath" }),
      copy("name", "spec.name", { type: "FromEnvironmentFieldPath" }),
    ];
    const state = { composite, environment: { region: "eu" }, observed: { queue: { metadata: { name: "q" } } } };
    const { desired, context } = render(form, { ...queueWith(patches), environment }, state);
    expect(desired.resources.get("queue").resource.spec).toEqual({ both: "x/eu", name: "q" });
    expect(desired.composite).toEqual({ status: { region: "eu" } });
    expect(context[ENVIRONMENT_KEY]).toMatchObject({ a: "x", region: "eu", name: "q" });
  });

  test("the environment's numbers are float64 until a patch writes to it", () => {
    const input = queueWith([copy("n", "spec.n", { type: "FromEnvironmentFieldPath", transforms: [format("%v")] })]);
    const printed = (more) =>
      render(form, { ...input, ...more }, { composite, environment: { n: 1e6 } }).desired.resources.get("queue")
        .resource.spec.n;
    expect(printed({})).toBe("1e+06");
    expect(printed({ environment: { patches: [copy("spec.a", "a")] } })).toBe("1000000");
  });

  test("a new resource is withheld while a required field is absent", () => {
    const { desired, results } = patched(form, [copy("status.arn", "spec.arn", { policy: required })]);
    expect(desired.resources.size).toBe(0);
    expect(desired.ready).toBe(false);
    expect(results).toEqual([
      {
        severity: "warning",
        withheld: "queue",
        at: ["spec", "resources", 0, "patches", 0],
        message: containing("spec.arn requires status.arn"),
      },
    ]);
  });

  test("a required unknown is marked, and the resource is rendered", () => {
    const patch = {
      type: "CombineFromComposite",
      combine: combine('{"Resource":%q}', "status.arn"),
      toFieldPath: "spec.policy",
      policy: required,
    };
    const { spec, results } = patched(form, [patch], { composite: { status: { arn: later("key") } } });
    expect(results).toEqual([]);
    expect(spec.policy.text).toBe('{"Resource":"(known later: key)"}');
    expect(spec.policy.origins).toMatchObject([{ from: "key", isRequired: true }]);
  });

  test("a resource that does not exist yet gives the composite resource an unknown", () => {
    const atProvider = new Unknown([], undefined, ([key]) => (key === "arn" ? later("queue") : undefined));
    const patches = ["arn", "absent"].map((key) =>
      copy(`status.atProvider.${key}`, `status.${key}`, { type: "ToCompositeFieldPath" }),
    );
    const { desired } = patched(form, patches, { observed: { queue: { status: { atProvider } } }, existing: [] });
    expect(desired.composite).toEqual({ status: { arn: later("queue") } });
  });

  test.each([
    ["merging with", copy("status.b", "spec.x", { policy: keeping })],
    ["setting a field inside", copy("status.b", "spec.x.inner")],
    ["a wildcard inside", copy("status.b", "spec.x[*].inner")],
  ])("%s an unknown gives an unknown with both origins", (_, patch) => {
    const { spec } = patched(form, [copy("status.a", "spec.x"), patch], {
      composite: { status: { a: later("a"), b: later("b") } },
    });
    expect(spec.x.origins.map(({ from }) => from)).toEqual(["a", "b"]);
  });

  test("a transform that fails on a live value blocks the composite resource, and does not refuse the files", () => {
    const patch = copy("status.state", "status.state", {
      type: "ToCompositeFieldPath",
      transforms: [{ type: "map", map: { a: 1 } }],
    });
    expect(patched(form, [patch], { observed: { queue: { status: { state: "b" } } } }).results).toMatchObject([
      { severity: "fatal" },
    ]);
  });

  test.each([
    [undefined, { conditions: [{ type: "Ready", status: "True" }] }, true],
    [undefined, { conditions: [{ type: "Ready", status: later("a") }] }, false],
    [{ type: "None" }, {}, true],
    [{ type: "NonEmpty", fieldPath: "status.a" }, { a: "" }, true],
    [{ type: "NonEmpty", fieldPath: "status.a" }, { a: later("a") }, false],
    [{ type: "MatchString", fieldPath: "status.a", matchString: "up" }, { a: "up" }, true],
    [{ type: "MatchString", fieldPath: "status.a", matchString: "1" }, { a: 1 }, false],
    [{ type: "MatchInteger", fieldPath: "status.a", matchInteger: 2 }, { a: 2 }, true],
    [{ type: "MatchTrue", fieldPath: "status.a" }, { a: false }, false],
    [{ type: "MatchFalse", fieldPath: "status.a" }, { a: false }, true],
    [{ type: "MatchFalse", fieldPath: "status.a" }, {}, false],
    [{ type: "MatchCondition", matchCondition: { type: "Synced", status: "Unknown" } }, {}, true],
  ])("the readiness check %j on %j gives %s", (check, status, expected) => {
    const input = queueWith([], { readinessChecks: check && [check] });
    const isReady = (existing) =>
      render(form, input, { observed: { queue: { status } }, existing }).desired.resources.get("queue").ready === true;
    expect([isReady(["queue"]), isReady([])]).toEqual([expected, false]);
  });
});

test("when a required field of an existing resource is absent, the function skips the patch and the legacy form the resource", () => {
  const [inFunction, inLegacy] = FORMS.map((form) =>
    patched(form, [copy("spec.no", "spec.a", { policy: required })], { spec: { a: 1 }, observed: { queue: {} } }),
  );
  expect(inFunction.spec).toEqual({ a: 1 });
  expect(inFunction.results.map(({ severity, withheld }) => [severity, withheld])).toEqual([["warning", undefined]]);
  expect(inLegacy.spec).toBeUndefined();
  expect(inLegacy.results).toMatchObject([{ severity: "warning", withheld: "queue" }]);
});

test("the function patches an earlier step's resource if there is no base", () => {
  const input = queueWith([copy("spec.a")], { base: undefined });
  const desired = { queue: { resource: BASE, at: ["earlier"], patches: [] } };
  expect(render("function", input, { composite, desired }).desired.resources.get("queue")).toMatchObject({
    resource: { ...BASE, spec: { a: "x" } },
    at: ["earlier"],
  });
  expect(render("function", input).results).toMatchObject([{ severity: "fatal", message: containing("has no base") }]);
});

test("only in the legacy form does a patch see what the environment has just put on the composite resource", () => {
  const input = {
    ...queueWith([copy("spec.region")]),
    environment: { patches: [copy("region", "spec.region", { type: "ToCompositeFieldPath" })] },
  };
  const specs = FORMS.map(
    (form) => render(form, input, { environment: { region: "eu" } }).desired.resources.get("queue").resource.spec,
  );
  expect(specs).toEqual([undefined, { region: "eu" }]);
});

test("the legacy form names resources by index, and clears the name in a base", () => {
  const { desired } = render("legacy", { resources: [{ base: { ...BASE, metadata: { name: "q", labels: {} } } }] });
  expect(desired.resources.get("0").resource).toEqual({ ...BASE, metadata: { labels: {} } });
});

test("a structure that doubles with each patch is refused", () => {
  const doubling = [
    copy("spec.a", "pair.left"),
    copy("spec.a", "pair.right"),
    copy("pair", "spec.a", { type: "ToCompositeFieldPath" }),
  ];
  const input = { ...queueWith([]), environment: { patches: Array(50).fill(doubling).flat() } };
  const { results } = render("legacy", input, { composite: { spec: { a: "x".repeat(10_000) } } });
  expect(results).toMatchObject([{ severity: "invalid", message: containing("larger than the limit") }]);
});
