import { describe, it } from "vitest";
import type { SandboxOptions } from "../../src/sandbox/index.ts";
import { type ConformanceCase, suiteOf } from "../../src/testing/checks.ts";
import { LeastPrivilegeRig } from "../support/least-privilege.ts";

export interface Sample extends Omit<ConformanceCase, "newRig"> {
  name: string;
  /** Cloud Control types that the sandbox does not have by itself. */
  schemas?: readonly object[];
  quirks?: SandboxOptions["quirks"];
  speed?: number;
}

export function conform({ name, schemas = [], quirks, speed, ...testCase }: Sample) {
  const newRig = () => LeastPrivilegeRig.create(schemas, { quirks, speed });
  describe(name, () => {
    for (const test of suiteOf(testCase.versions.length, () => ({ ...testCase, newRig }))) it(test.name, test.run);
  });
}
