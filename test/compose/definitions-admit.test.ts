import { describe, expect, it } from "vitest";
import { admit, admitStatus } from "../../src/compose/definitions/admit.ts";
import { compositeOf } from "../../src/compose/definitions/claim.ts";
import { Unknown } from "../../src/compose/value.ts";
import { API_VERSION, load, mapping, recorder, TEXT, version, xrd } from "./definitions-support.ts";

const LATER = new Unknown([{ from: "a", path: ["status"] }]);

function admitted(definitionObject, object, options = {}) {
  const { definition, messages: faults } = load(definitionObject);
  expect(faults).toEqual([]);
  const { messages, report } = recorder();
  const whole = { apiVersion: API_VERSION, kind: "Store", metadata: { name: "orders" }, ...object };
  const value = admit(definition, whole, { isClaim: true, unknownFields: "refuse", report, ...options });
  return { value, messages, definition };
}

function field(schema, a, options) {
  const { value, messages } = admitted(xrd(mapping({ a: schema })), { spec: { a } }, options);
  return { a: value.spec.a, messages };
}

describe("defaults and pruning", () => {
  const sized = mapping({ size: { type: "integer", default: 5 } });
  const open = { "x-kubernetes-preserve-unknown-fields": true };

  it.each([
    ["in a list's entries", { type: "array", items: sized }, [{}, { size: 0 }], [{ size: 5 }, { size: 0 }]],
    ["in a map's values", { type: "object", additionalProperties: sized }, { k: {} }, { k: { size: 5 } }],
    ["within a default", { ...sized, default: {} }, undefined, { size: 5 }],
    ["not under an absent parent", sized, undefined, undefined],
    ["in place of null", sized, { size: null }, { size: 5 }],
    ["not in place of a nullable null", { ...TEXT, nullable: true, default: "x" }, null, null],
    ["to a field named constructor", mapping({ constructor: { ...TEXT, default: "x" } }), {}, { constructor: "x" }],
    ["beside preserved fields", { ...sized, ...open }, { b: { c: 1 } }, { b: { c: 1 }, size: 5 }],
  ])("applies defaults %s", (_, schema, given, expected) => {
    expect(field(schema, given)).toEqual({ a: expected, messages: [] });
  });

  it("treats __proto__ as an ordinary field", () => {
    const { a, messages } = field(mapping({ ["__proto__"]: sized }), { ["__proto__"]: {} });
    expect([JSON.stringify(a), messages]).toEqual(['{"__proto__":{"size":5}}', []]);
  });

  it("refuses an unknown field that a person wrote, and drops one that a Composition wrote", () => {
    expect(field(sized, { sise: 1 }).messages).toEqual(['error: spec.a.sise: unknown field. Did you mean "size"?']);
    expect(field(sized, { sise: 1 }, { unknownFields: "prune" })).toEqual({
      a: { size: 5 },
      messages: [expect.stringMatching(/^warning: spec.a.sise: .*drops it/)],
    });
  });

  it("prunes again below a declared field of a mapping that preserves unknown ones", () => {
    const { a } = field(mapping({ b: sized }, open), { b: { x: 1 }, c: { x: 1 } });
    expect(a).toEqual({ b: { size: 5 }, c: { x: 1 } });
  });

  it("keeps the type and metadata of an embedded resource, and requires its type", () => {
    const schema = mapping({}, { "x-kubernetes-embedded-resource": true });
    const resource = { apiVersion: "v1", kind: "Pod", metadata: { name: "p" } };
    expect(field(schema, resource)).toEqual({ a: resource, messages: [] });
    expect(field(schema, { apiVersion: "v1" }).messages).toEqual(["error: spec.a.kind: is required"]);
  });

  it("warns of an entry with no value, which it drops", () => {
    expect(field({ type: "object", additionalProperties: TEXT }, { team: null })).toEqual({
      a: {},
      messages: [expect.stringContaining("warning: spec.a.team: has no value")],
    });
  });
});

describe("validation", () => {
  const either = [{ required: ["x"] }, { required: ["y"] }];
  const pair = (more) => mapping({ x: TEXT, y: TEXT }, more);
  const list = (more) => ({ type: "array", items: TEXT, ...more });
  const keyed = list({ items: pair(), "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["x"] });
  const format = (name) => ({ ...TEXT, format: name });

  it.each([
    [TEXT, "1", 1, "expected text, but found 1. Put it in quotes."],
    [{ type: "integer" }, 1, 1.5, "expected a whole number"],
    [{ type: "number" }, 1.5, "1.5", "Remove the quotes"],
    [{ type: "boolean" }, false, "no", "expected true or false"],
    [list(), [], {}, "expected a list"],
    [list(), ["a"], [null], "spec.a[0]: has no value"],
    [{ "x-kubernetes-int-or-string": true }, 1, true, "a whole number or text"],
    [{ ...TEXT, enum: ["small", "large"] }, "small", "smal", "Did you mean small?"],
    [{ type: "integer", minimum: 1 }, 1, 0, "at least 1"],
    [{ type: "integer", maximum: 9, exclusiveMaximum: true }, 8, 9, "less than 9"],
    [{ type: "number", multipleOf: 0.1 }, 0.3, 0.35, "a multiple of 0.1"],
    [{ ...TEXT, maxLength: 2 }, "😀😀", "abc", "at most 2 characters"],
    [{ ...TEXT, pattern: "(?i)[[:alpha:]]b" }, "-AB-", "1b", "must match the pattern"],
    [{ ...TEXT, pattern: "^(a+)+$" }, "aa", `${"a".repeat(200)}b`, "must match the pattern"],
    [list({ minItems: 1 }), ["a"], [], "at least 1 entry"],
    [list({ "x-kubernetes-list-type": "set" }), ["a", "b"], ["a", "a"], "spec.a[1]: repeats entry [0]"],
    [keyed, [{ x: "1" }, { x: "2" }], [{ x: "1" }, { x: "1", y: "2" }], "has the same x as entry [0]"],
    [pair({ required: ["x"] }), { x: "" }, {}, "spec.a.x: is required"],
    [pair({ maxProperties: 1 }), { x: "" }, { x: "", y: "" }, "at most 1 field"],
    [pair({ oneOf: either }), { x: "" }, { x: "", y: "" }, "must match exactly one. It has x, y"],
    [pair({ anyOf: either }), { x: "", y: "" }, {}, "x is required; or y is required"],
    [pair({ allOf: either }), { x: "", y: "" }, { x: "" }, "spec.a.y: is required"],
    [pair({ not: either[0] }), { y: "" }, { x: "" }, "forbids"],
    [format("date-time"), "2024-02-29T01:02:03+01:00", "2023-02-29T01:02:03Z", "must be a time"],
    [format("cidr"), "10.0.0.0/16", "10.0.0.0/33", "a CIDR block"],
    [format("ipv4"), "10.0.0.1", "::1", "an IPv4 address"],
    [format("duration"), "1h30m", "soon", "a duration"],
    [format("byte"), "YQ==", "YQ", "base64"],
    [format("uuid"), "123e4567e89b12d3a456426614174000", "123", "a UUID"],
  ])("checks %j", (schema, good, bad, message) => {
    expect(field(schema, good)).toEqual({ a: good, messages: [] });
    expect(field(schema, bad).messages).toEqual([expect.stringContaining(message)]);
    const unknown = field(schema, LATER);
    expect(unknown.a).toBe(LATER);
    expect(unknown.messages).toEqual([]);
  });

  it("does not hold an unknown value against oneOf, not or a set", () => {
    const is = (x) => ({ properties: { x: { enum: [x] } } });
    expect(field(pair({ oneOf: [is("1"), is("2")], not: is("3") }), { x: LATER }).messages).toEqual([]);
    expect(field(list({ "x-kubernetes-list-type": "set" }), [LATER, LATER]).messages).toEqual([]);
  });

  it("quotes no long value", () => {
    for (const schema of [{ ...TEXT, enum: ["a"] }, { ...TEXT, pattern: "a" }, { type: "integer" }])
      expect(field(schema, "z".repeat(5000)).messages[0].length).toBeLessThan(160);
  });

  it("requires a spec, and a name of at most 63 characters", () => {
    expect(admitted(xrd(), { metadata: {} }).messages).toEqual([
      "error: spec: is required",
      "error: metadata.name: is required",
    ]);
    expect(admitted(xrd(), { metadata: { name: "a".repeat(64) }, spec: {} }).messages).toEqual([
      "error: metadata.name: may have at most 63 characters",
    ]);
  });
});

describe("Crossplane's own fields", () => {
  const composite = { isClaim: false };

  it("are under spec.crossplane in the scopes of version 2", () => {
    const modern = xrd(mapping({}), {}, "v2");
    const compositionRef = { name: "a" };
    expect(admitted(modern, { spec: { crossplane: { compositionRef } } }, composite).messages).toEqual([]);
    expect(admitted(modern, { spec: { compositionRef } }, composite).messages).toEqual([
      "error: spec.compositionRef: unknown field here. It belongs under crossplane.",
    ]);
  });

  it.each([
    ["Namespaced", "team"],
    ["Cluster", undefined],
  ])("leave the scope %s with the namespace %s, and no status", (scope, namespace) => {
    const object = { metadata: { name: "a", namespace: "team" }, spec: {}, status: { a: 1 } };
    const { value } = admitted(xrd(mapping({}), { scope }, "v2"), object, composite);
    expect([value.metadata.namespace, value.status]).toEqual([namespace, undefined]);
  });

  it("reads another version as the referenceable one, unless that takes a webhook", () => {
    const versions = [
      version("v0", mapping({ old: TEXT }), { referenceable: false }),
      version("v1", mapping({ size: { ...TEXT, default: "small" } })),
    ];
    const object = { apiVersion: "example.org/v0", spec: { old: "x" } };
    const { value, messages } = admitted(xrd(undefined, { versions }), object);
    expect([value.apiVersion, value.spec.size, value.spec.old]).toEqual([API_VERSION, "small", undefined]);
    expect(messages).toEqual([expect.stringContaining("warning: spec.old: is not a field of example.org/v1")]);
    const hooked = admitted(xrd(undefined, { versions, conversion: { strategy: "Webhook" } }), object);
    expect(hooked.messages[0]).toContain("error: apiVersion: needs a conversion webhook");
  });

  it("drops the status fields that the schema lacks, with a warning", () => {
    const { definition } = load(xrd(undefined, { versions: [version("v1", mapping({}), {}, mapping({ arn: TEXT }))] }));
    const { messages, report } = recorder();
    const kept = { arn: LATER, conditions: [{ type: "Ready" }] };
    expect(admitStatus(definition, API_VERSION, { ...kept, id: "x" }, report)).toEqual(kept);
    expect(messages).toEqual([expect.stringContaining("warning: status.id: is not in the schema")]);
  });
});

describe("the composite resource of a claim", () => {
  function compositeFor(object) {
    const { definition, value, messages } = admitted(xrd(mapping({ size: TEXT })), object);
    expect(messages).toEqual([]);
    return compositeOf(definition, value, { name: "orders-x1", uid: "u" });
  }

  it("has the claim's spec and metadata, without what belongs to the claim or to Kubernetes", () => {
    const labels = { team: "a", "app.kubernetes.io/name": "b" };
    const annotations = { "crossplane.io/external-name": "e", "kubectl.kubernetes.io/restartedAt": "x" };
    const spec = { size: "s", writeConnectionSecretToRef: { name: "s" }, compositionRevisionRef: { name: "r" } };
    expect(compositeFor({ metadata: { name: "orders", namespace: "shop", labels, annotations }, spec })).toEqual({
      apiVersion: API_VERSION,
      kind: "XStore",
      metadata: {
        name: "orders-x1",
        generateName: "orders-",
        uid: "u",
        labels: {
          team: "a",
          "crossplane.io/composite": "orders-x1",
          "crossplane.io/claim-name": "orders",
          "crossplane.io/claim-namespace": "shop",
        },
        annotations: { "crossplane.io/external-name": "e" },
      },
      spec: {
        size: "s",
        compositionUpdatePolicy: "Automatic",
        claimRef: { apiVersion: API_VERSION, kind: "Store", name: "orders", namespace: "shop" },
      },
    });
  });

  it("has the claim's revision under the policy Manual", () => {
    const spec = { compositionUpdatePolicy: "Manual", compositionRevisionRef: { name: "r" } };
    expect(compositeFor({ spec }).spec).toMatchObject(spec);
  });
});
