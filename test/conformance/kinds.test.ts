import { describe, expect, it } from "vitest";
import { catalogue } from "../../src/kinds/registry.ts";
import { load } from "../support/rig.ts";
import { conform, type Sample } from "./suite.ts";
import { tableSamples } from "./table.samples.ts";

const SAMPLES: Record<string, Sample[]> = {
  "dynamodb.Table": tableSamples,
};

describe.each([...new Set(catalogue.dialects.map(({ target }) => target))])("%s", (kind) => {
  const samples = SAMPLES[kind] ?? [];

  it("has samples", () => {
    expect(samples.flatMap(({ versions }) => versions.flatMap(load)).map((resource) => resource.kind)).toContain(kind);
  });

  for (const sample of samples) conform(sample);
});
