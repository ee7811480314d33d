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
  /** Its tests with kills take long, and so belong to `npm run test:long`. */
  isLong?: boolean;
}

export function conform({ name, schemas = [], quirks, speed, isLong, ...testCase }: Sample, inLongRun = false) {
  const newRig = () => LeastPrivilegeRig.create(schemas, { quirks, speed });
  const tests = suiteOf(testCase.versions.length, () => ({ ...testCase, newRig }));
  describe(name, () => {
    // The first is the one without kills.
    for (const test of isLong && !inLongRun ? tests.slice(0, 1) : tests) it(test.name, test.run);
  });
}
