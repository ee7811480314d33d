import { describe, expect, it } from "vitest";
import {
  fieldsOf,
  observing,
  patching,
  pipeline,
  pipelinesWith,
  queue,
  step,
  unknownFrom,
} from "./support/function-pipelines.ts";

const config = (name, labels, data) => ({
  apiVersion: "apiextensions.crossplane.io/v1alpha1",
  kind: "EnvironmentConfig",
  metadata: { name, labels },
  data,
});
const CONFIGS = [
  config("b", { tier: "prod" }, { rank: 2, out: { from: "b", b: 1, list: [2] } }),
  config("a", { tier: "prod" }, { rank: 10, out: { from: "a", a: 1, list: [1, 1] } }),
  config("c", { tier: "dev" }, { out: { from: "c" } }),
];
const run = (composition, observed = observing(), objects: unknown[] = CONFIGS) =>
  pipelinesWith({}, objects).pipelines.run(composition, observed);

const copyOut = { type: "FromEnvironmentFieldPath", fromFieldPath: "out", toFieldPath: "spec.forProvider" };
const environmentStep = (spec, name = "function-environment-configs") => step(name, { input: { spec } });
const legacy = (environment) => ({
  spec: { environment, resources: [{ name: "main", base: queue(), patches: [copyOut] }] },
});
const withFunction = (spec) => pipeline(environmentStep(spec), patching(copyOut));
const byTier = (more = {}, label = {}) => ({
  type: "Selector",
  selector: { matchLabels: [{ key: "tier", valueFromFieldPath: "spec.tier", ...label }], ...more },
});
const inTier = (tier, more = {}) => observing({ spec: { tier, ...more } });

describe.each([
  ["spec.environment", legacy],
  ["function-environment-configs", withFunction],
])("%s", (_name, composition) => {
  const selected = (source, observed = inTier("prod")) => run(composition({ environmentConfigs: [source] }), observed);

  it("merges EnvironmentConfigs in order, over the default data", () => {
    const environmentConfigs = [{ ref: { name: "a" } }, { ref: { name: "b" } }];
    const result = run(composition({ defaultData: { out: { from: "default", d: 1 } }, environmentConfigs }));
    expect(fieldsOf(result)).toEqual({ from: "b", a: 1, b: 1, d: 1, list: [2] });
  });

  it("selects by labels, sorts, and takes the first few", () => {
    expect(fieldsOf(selected(byTier(), inTier("dev"))).from).toBe("c");
    expect(fieldsOf(selected(byTier({}, { type: "Value", value: "dev" }))).from).toBe("c");
    expect(fieldsOf(selected(byTier({ mode: "Multiple" }))).from).toBe("b");
    expect(fieldsOf(selected(byTier({ mode: "Multiple", maxMatch: 1 }))).from).toBe("a");
    expect(fieldsOf(selected(byTier({ mode: "Multiple", sortByFieldPath: "data.rank" }))).from).toBe("a");
  });

  it.each([
    ['"z" is not in the files', { ref: { name: "z" } }],
    ["exactly one", byTier()],
    ["at least 3", byTier({ mode: "Multiple", minMatch: 3 })],
    ["cannot be sorted", byTier({ mode: "Multiple", sortByFieldPath: "data.out" })],
    ["spec.size, which is not set", byTier({}, { valueFromFieldPath: "spec.size" })],
    ["set type: Selector", { selector: {} }],
    ['Did you mean "maxMatch"', byTier({ maxMach: 1 })],
  ])("is invalid with: %s", (message, source) => {
    expect(selected(source).results).toMatchObject([
      { severity: "invalid", message: expect.stringContaining(message) },
    ]);
  });

  it("passes over a missing EnvironmentConfig if it is optional", () => {
    const environmentConfigs = [{ ref: { name: "c" } }, { ref: { name: "z" } }];
    expect(fieldsOf(run(composition({ environmentConfigs, policy: { resolution: "Optional" } })))).toEqual({
      from: "c",
    });
  });

  it("blocks on a label that is not known yet", () => {
    expect(selected(byTier(), inTier(unknownFrom("x", "id"))).results).toMatchObject([{ severity: "fatal" }]);
  });
});

describe("the environment", () => {
  it("keeps to the EnvironmentConfigs that Crossplane 1 has recorded, unless it resolves always", () => {
    const observed = inTier("dev", { environmentConfigRefs: [{ name: "a" }] });
    const environmentConfigs = [byTier()];
    expect(fieldsOf(run(legacy({ environmentConfigs }), observed)).from).toBe("a");
    expect(fieldsOf(run(legacy({ environmentConfigs, policy: { resolve: "Always" } }), observed)).from).toBe("c");
  });

  it("starts a pipeline's context, which the function merges into at toFieldPath", () => {
    const { spec } = withFunction({ environmentConfigs: [{ ref: { name: "c" }, toFieldPath: "out.inner" }] });
    const result = run({ spec: { ...spec, environment: { environmentRefs: [{ name: "c" }] } } });
    expect(fieldsOf(result)).toEqual({ from: "c", inner: { out: { from: "c" } } });
  });

  it("warns that the function ignores default data when it looks for nothing", () => {
    const environmentConfigs = [byTier({}, { fromFieldPathPolicy: "Optional" })];
    const result = run(withFunction({ environmentConfigs, defaultData: { out: { d: 1 } } }));
    expect(fieldsOf(result)).toEqual({});
    expect(result.results).toMatchObject([{ severity: "warning" }]);
  });

  it("refuses a toFieldPath with a huge index", () => {
    const environmentConfigs = [{ ref: { name: "c" }, toFieldPath: "a[999999999]" }];
    expect(run(withFunction({ environmentConfigs })).results).toMatchObject([{ severity: "invalid" }]);
  });
});

describe("function-auto-ready", () => {
  const withReady = (status) => ({ main: { ...queue(), status: { conditions: [{ type: "Ready", status }] } } });
  const installed = (name, image) => ({
    apiVersion: "pkg.crossplane.io/v1",
    kind: "Function",
    metadata: { name },
    spec: { package: image },
  });
  const readyWith = (name, objects = [], status = "True") =>
    run(pipeline(patching(), step(name)), observing({}, withReady(status)), objects).desired.resources.get("main")
      ?.ready;

  it("is recognised by its name or its package, and follows the Ready condition", () => {
    expect(readyWith("crossplane-contrib-function-auto-ready")).toBe(true);
    expect(readyWith("last", [installed("last", "example.org:5000/x/function-auto-ready:v1@sha256:ab")])).toBe(true);
    expect(readyWith("function-auto-ready", [], "False")).toBeFalsy();
  });

  it("is not taken for a Function of that name with another package", () => {
    const objects = [installed("function-auto-ready", "example.org/other:v1")];
    const { results } = run(pipeline(step("function-auto-ready")), observing(), objects);
    expect(results).toMatchObject([{ severity: "fatal", at: ["spec", "pipeline", 0, "functionRef", "name"] }]);
  });
});

it.each([
  ["invalid spec.pipeline", { mode: "Pipeline" }],
  ["invalid spec.pipeline", { pipeline: [] }],
  ["invalid spec.mode", { mode: "pipeline", pipeline: [step("fn")] }],
  ["invalid spec.pipeline.1.step", { pipeline: [step("fn"), step("fn")] }],
  ["invalid spec.pipeline.0.inputs", { pipeline: [step("fn", { inputs: {} })] }],
  ["invalid spec.pipeline.0.input", { pipeline: [step("function-patch-and-transform")] }],
  ["warning spec.resources", { pipeline: [step("fn")], resources: [] }],
  ["warning spec.pipeline", { ...legacy().spec, mode: "Resources", pipeline: [step("fn")] }],
])("check finds: %s", (expected, spec) => {
  const results = pipelinesWith().pipelines.check({ spec });
  expect(results.map(({ severity, at }) => `${severity} ${at.join(".")}`)).toEqual([expected]);
});
