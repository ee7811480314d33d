import { expect, it } from "vitest";
import { catalogue } from "../../src/kinds/registry.ts";
import { load } from "../support/rig.ts";
import { SAMPLES } from "./samples.ts";

// A Workspace makes no call that the sandbox could count, and is killed at every point in test/workspace.
const kinds = new Set(catalogue.dialects.filter(({ provider }) => provider !== "tf").map(({ target }) => target));

it.each([...kinds])("%s has conformance samples", (kind) => {
  const resources = SAMPLES.flatMap(({ versions }) => versions.flatMap(load));
  expect(resources.map((resource) => resource.kind)).toContain(kind);
});
