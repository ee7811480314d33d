import { expect, test } from "vitest";
import { checkPatches } from "../../src/compose/patches/index.ts";
import { formatPath } from "../../src/manifests/diagnostic.ts";
import { BASE, combine, queueWith, render, text } from "./patches-support.ts";

const patch = (more) => queueWith([{ fromFieldPath: "spec.a", ...more }]);
const transform = (one) => patch({ transforms: [one] });
const named = (...names) => ({ resources: names.map((name) => ({ name, base: BASE })) });
const combined = (string) =>
  queueWith([{ type: "CombineFromComposite", toFieldPath: "a", combine: { ...combine("", "a"), string } }]);
const withSet = (patches, used) => ({ ...queueWith(used), patchSets: [{ name: "common", patches }] });
const common = { type: "PatchSet", patchSetName: "common" };

// The field, part of the message, the severity in the function and in the legacy form, and the input.
test.each([
  ["toFeildPath", 'Did you mean "toFieldPath"?', "invalid", "warning", patch({ toFeildPath: "a" })],
  ["type", 'Did you mean "ToCompositeFieldPath"?', "invalid", "invalid", patch({ type: "toCompositeFieldPath" })],
  ["fromFieldPath", "is required", "invalid", "invalid", queueWith([{ toFieldPath: "a" }])],
  ["toFieldPath", 'unexpected "." at character 2', "invalid", "invalid", patch({ toFieldPath: "a..b" })],
  ["toFieldPath", "limit of 1024", "invalid", "invalid", patch({ toFieldPath: "a[999999999]" })],
  ["toFieldPath", "must be text", "invalid", "invalid", patch({ toFieldPath: 1 })],
  ["transforms", "must be a list", "invalid", "invalid", patch({ transforms: {} })],
  ["fromFieldPath", "only in toFieldPath", "warning", "warning", patch({ fromFieldPath: "a[*]" })],
  ["combine", "is ignored", "warning", "warning", patch({ combine: combine("%s", "a") })],
  ["policy.mergeOptions", "refuses since", "warning", undefined, patch({ policy: { mergeOptions: {} } })],
  ["policy.toFieldPath", "Use mergeOptions", undefined, "warning", patch({ policy: { toFieldPath: "Replace" } })],
  ["string.type", "Remove it", "warning", "warning", combined({ fmt: "%s", type: "Format" })],
  ["patchSetName", 'Did you mean "common"?', "invalid", "invalid", withSet([], [{ ...common, patchSetName: "comon" }])],
  ["type", "cannot include another", "invalid", "invalid", withSet([common], [])],
  [
    "patches",
    "limit of 2000",
    "invalid",
    "invalid",
    withSet(Array(50).fill({ fromFieldPath: "a" }), Array(50).fill(common)),
  ],
  ["string.type", 'Add "type: Format"', "invalid", undefined, transform({ type: "string", string: { fmt: "%s" } })],
  ["regexp.match", "Go's syntax", "invalid", "invalid", transform(text("Regexp", { regexp: { match: "(?=a)" } }))],
  ["separator", "after the last item", "warning", undefined, transform(text("Join", { join: { separator: ", " } }))],
  ["map", "must not be empty", "invalid", "invalid", transform({ type: "map", map: {} })],
  [
    "multiply",
    "whole number",
    "invalid",
    "invalid",
    transform({ type: "math", math: { type: "Multiply", multiply: 0.5 } }),
  ],
  [
    "patterns[0].type",
    "type: literal",
    "warning",
    undefined,
    transform({ type: "match", match: { patterns: [{ literal: "a", result: 1 }] } }),
  ],
  ["type", "has no status", undefined, "warning", patch({ type: "ToEnvironmentFieldPath", fromFieldPath: "status.a" })],
  ["resources[1].name", 'named "a" too', "warning", "invalid", named("a", "a")],
  ["resources[1].name", "", "invalid", "invalid", named("a", undefined)],
  ["resources", "must not be empty", "invalid", "invalid", named()],
  ["base", "is required", undefined, "invalid", { resources: [{ name: "a" }] }],
  ["metadata.name", "clears it", undefined, "warning", queueWith([], { base: { ...BASE, metadata: { name: "a" } } })],
  ["fieldPath", "is required", "invalid", "invalid", queueWith([], { readinessChecks: [{ type: "NonEmpty" }] })],
  [
    "connectionDetails[0].type",
    "is required",
    "invalid",
    undefined,
    queueWith([], { connectionDetails: [{ name: "a", value: "b" }] }),
  ],
])("%s: %s (%s in the function, %s in the legacy form)", (field, message, inFunction, inLegacy, input) => {
  for (const [form, severity] of Object.entries({ function: inFunction, legacy: inLegacy })) {
    const found = checkPatches(input, ["spec"], form).map((result) => [
      result.severity,
      formatPath(result.at).slice(-field.length),
      result.message,
    ]);
    expect(found).toEqual(severity ? [[severity, field, expect.stringContaining(message)]] : []);
  }
});

test("a faulty input renders nothing", () => {
  const { desired, results } = render("function", patch({ toFieldPath: "a[" }));
  expect(desired.resources.size).toBe(0);
  expect(results).toMatchObject([{ severity: "invalid", at: ["spec", "resources", 0, "patches", 0, "toFieldPath"] }]);
});

test("one input in two steps has its faults reported at each", () => {
  const input = named();
  expect([0, 1].map((step) => checkPatches(input, [step], "function")[0].at[0])).toEqual([0, 1]);
});
