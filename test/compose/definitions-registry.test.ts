import { describe, expect, it } from "vitest";
import { configure } from "../../src/compose/definitions/configure.ts";
import { isCompositionInput } from "../../src/compose/definitions/registry.ts";
import { Unknown } from "../../src/compose/value.ts";
import { API_VERSION, composition, load, mapping, TEXT, version, xrd } from "./definitions-support.ts";

const withField = (a) => xrd(mapping({ a }));
const exported = (object) => ({ ...object, metadata: { ...object.metadata, resourceVersion: "7" } });

describe("reading definitions and Compositions", () => {
  const rules = { "x-kubernetes-validations": [{ rule: "true" }] };
  const multiplying = (levels) =>
    levels === 0
      ? { ...TEXT, default: "x" }
      : { type: "array", default: Array(20).fill({}), items: mapping({ a: multiplying(levels - 1) }) };

  it.each([
    [xrd(undefined, { group: "other.org" }), /^error: metadata.name: must be xstores.other.org/],
    [xrd(undefined, { scope: "Namespaced" }), /^error: spec.claimNames: .*has no claims/],
    [xrd(undefined, { versions: [] }), /^error: spec.versions: exactly one/],
    [withField({ type: "strng" }), /^error: .*a.type: .*Did you mean string/],
    [withField({ ...TEXT, pattern: "(?=a)" }), /^error: .*a.pattern: is not a regular expression/],
    [withField({ ...TEXT, default: 1 }), /^error: .*a.default: expected text/],
    [withField(multiplying(5)), /^error: .*default: with the defaults inside it/],
    [withField({ ...TEXT, defualt: "a" }), /^warning: .*Did you mean "default"/],
    [xrd(mapping({}, { default: { a: 1 } })), /^warning: .*spec.default: has no effect/],
    [xrd(mapping({ a: { ...TEXT, ...rules } }, rules)), /^warning: .*CEL rules/],
    [composition("a", {}, { compositeTypeRef: undefined }), /^error: spec.compositeTypeRef: is required/],
    [composition("a", {}, { pipeline: [] }), /^error: spec.pipeline: must have at least one/],
    [composition("a", {}, { mode: "Pipeline", resources: [{}] }), /^warning: spec.resources: has no effect/],
  ])("reports fault %# once", (object, message) => {
    expect(load(object).messages).toEqual([expect.stringMatching(message)]);
  });

  it("refuses two of one name, but prefers a written one to an export", () => {
    expect(load(composition("a"), composition("a")).messages).toEqual([expect.stringContaining("at a.yaml:1")]);
    const pair = [exported(composition("a", { from: "cluster" })), composition("a", { from: "git" })];
    for (const objects of [pair, pair.toReversed()]) {
      const { registry, definition, messages } = load(xrd(), exported(xrd()), ...objects);
      expect([messages, registry.select(definition, {}).composition.labels]).toEqual([[], { from: "git" }]);
    }
  });

  it("tells its inputs from kinds of the same name", () => {
    expect(isCompositionInput({ apiVersion: "pkg.crossplane.io/v1", kind: "Function" })).toBe(true);
    expect(isCompositionInput({ apiVersion: "lambda.aws.upbound.io/v1beta1", kind: "Function" })).toBe(false);
  });

  it("recognises claims, unserved versions and misspelt kinds", () => {
    const versions = [version("v0", mapping({}), { served: false, referenceable: false }), version("v1", mapping({}))];
    const { registry } = load(xrd(undefined, { versions }));
    const recognise = (kind, apiVersion = API_VERSION) => registry.recognise({ apiVersion, kind });
    expect([recognise("Store").isClaim, recognise("XStore").isClaim]).toEqual([true, false]);
    expect(recognise("Store", "example.org/v0").problem.message).toContain("Use example.org/v1.");
    expect(recognise("Stroe").problem.message).toContain('Did you mean "Store"?');
    expect([recognise("Queue"), recognise("Store", "other.org/v1")]).toEqual([undefined, undefined]);
  });
});

describe("choosing a Composition", () => {
  const revision = (name, number, labels) => ({
    ...composition(name, { ...labels, "crossplane.io/composition-name": "a" }, { revision: number }),
    kind: "CompositionRevision",
  });
  const files = [
    composition("c", { tier: "prod" }),
    composition("b", { tier: "dev" }),
    composition("a", { tier: "dev" }, { writeConnectionSecretsToNamespace: "system" }),
    composition("old", { tier: "prod" }, { compositeTypeRef: { apiVersion: "example.org/v0", kind: "XStore" } }),
    revision("a-1", 1, { channel: "stable" }),
    revision("a-2", 2, { channel: "stable" }),
  ];
  function select(settings, spec, current) {
    const { registry, definition } = load(xrd(undefined, settings), ...files);
    return registry.select(definition, { spec }, current);
  }
  const ref = (name) => ({ compositionRef: { name } });
  const tier = (name) => ({ compositionSelector: { matchLabels: { tier: name } } });
  const byDefault = { defaultCompositionRef: { name: "b" } };
  const manual = { ...ref("a"), compositionUpdatePolicy: "Manual" };
  const pin = (name) => ({ compositionRevisionRef: { name } });
  const revisions = (matchLabels) => ({ ...ref("a"), compositionRevisionSelector: { matchLabels } });

  it.each([
    ["the enforced one over all else", { enforcedCompositionRef: { name: "b" } }, ref("a"), "c", "b"],
    ["a reference over a selector and the current one", {}, { ...ref("a"), ...tier("prod") }, "b", "a"],
    ["a selector over the default", byDefault, tier("prod"), undefined, "c"],
    ["the default", byDefault, {}, undefined, "b"],
    ["the first of several", {}, tier("dev"), undefined, "a", /at random.*not b\./],
    ["the current one of several", {}, tier("dev"), "b", "b"],
    ["the current one over a changed selector", {}, tier("prod"), "b", "b", /chooses only once/],
    ["the current one over a changed default", byDefault, {}, "c", "c", /chooses only once/],
    ["a pinned revision", {}, { ...manual, ...pin("a-1") }, undefined, "a-1"],
    ["the Composition if a pinned revision is missing", {}, { ...manual, ...pin("a-9") }, "a", "a", /a-9 is not in/],
    ["the Composition if the revision in use is not known", {}, manual, "a", "a", /is Manual/],
    ["the Composition over a revision under Automatic", {}, { ...ref("a"), ...pin("a-1") }, "a", "a"],
    ["the latest revision that has the labels", {}, revisions({ channel: "stable" }), undefined, "a-2"],
    ["the Composition if it has the revision's labels", {}, revisions({ tier: "dev" }), undefined, "a"],
  ])("takes %s", (...[, settings, spec, current, name, warning]) => {
    const selection = select(settings, spec, current);
    expect(selection.composition.value.metadata.name).toBe(name);
    expect(selection.warning).toEqual(warning && expect.stringMatching(warning));
  });

  it("lists the Compositions and their labels when none fits", () => {
    const { path, message } = select({}, tier("test")).problem;
    expect(path).toEqual(["spec", "compositionSelector"]);
    expect(message).toContain("a (tier=dev); b (tier=dev); c (tier=prod); old (unusable: it is for example.org/v0");
    expect(select({}, ref("old")).problem.path).toEqual(["spec", "compositionRef", "name"]);
    expect(select({}, tier("dev"), "gone").problem.message).toContain('keeps the Composition "gone"');
  });

  it("waits for an unknown value, and does not fall back to the default", () => {
    const origins = [{ from: "x", path: [] }];
    expect(select(byDefault, ref(new Unknown(origins))).unknown.origins).toEqual(origins);
  });

  it("reads and records the choice under spec.crossplane in version 2", () => {
    const { registry, definition } = load(xrd(undefined, {}, "v2"), ...files);
    const composite = { metadata: { name: "x" }, spec: { crossplane: tier("prod") } };
    const configured = configure(definition, composite, registry.select(definition, composite).composition);
    expect(configured.spec).toEqual({
      crossplane: { ...tier("prod"), ...ref("c"), compositionUpdatePolicy: "Automatic" },
    });
  });

  it("labels a legacy composite resource, and names its connection secret after its uid", () => {
    const { registry, definition } = load(xrd(), ...files);
    const composite = { metadata: { name: "x", uid: "u" }, spec: ref("a") };
    expect(configure(definition, composite, registry.select(definition, composite).composition)).toMatchObject({
      metadata: { labels: { "crossplane.io/composite": "x" } },
      spec: { writeConnectionSecretToRef: { name: "u", namespace: "system" } },
    });
  });
});
