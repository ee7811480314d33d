import { expect, it } from "vitest";
import { catalogue } from "../../src/kinds/registry.ts";
import { load } from "../support/rig.ts";
import { SAMPLES } from "./samples.ts";

it.each([...new Set(catalogue.dialects.map(({ target }) => target))])("%s has conformance samples", (kind) => {
  const resources = SAMPLES.flatMap(({ versions }) => versions.flatMap(load));
  expect(resources.map((resource) => resource.kind)).toContain(kind);
});
