import { expect, type TestContext, test } from "vitest";
import type { Admitted } from "./guard.ts";
import type { Finding } from "./probe.ts";
import type { Outcome } from "./scenarios/command.ts";
import { runScenarios } from "./scenarios/run.ts";
import { startSetup } from "./setup.ts";
import { PROVISIONED, Table } from "./table.ts";
import { between, Target } from "./target.ts";

type Flaw = "blocked" | "creates nothing" | "writes again" | "ignores the edit" | "ignores drift" | "destroys nothing";

/** Runs the scaling scenario with a fake command, which has one flaw. Gives the finding that failed. */
async function failureOf(context: TestContext, flaw: Flaw): Promise<Finding | undefined> {
  const { session } = (await startSetup(context)).connect();
  const table = new Table(session, `${session.prefix}-run-scaling`);
  const target = new Target(table, "Read");
  const writes: Admitted[] = [];
  const scale = async (version: number): Promise<void> => {
    await session.write(target.register(between(2, 2 + version)));
    await session.write(target.putPolicy("reads", 50 + 10 * version));
  };
  const applies = [
    async () =>
      flaw !== "creates nothing" &&
      table
        .create(PROVISIONED)()
        .then(() => table.idle().then(() => scale(1))),
    () => flaw === "writes again" && writes.push({ action: "UpdateTable", names: [table.name], isWrite: true }),
    () => flaw !== "ignores the edit" && scale(2),
    () => flaw !== "ignores drift" && scale(2),
  ];
  const outcomes: Outcome[] = [{ address: table.name, outcome: flaw === "blocked" ? "blocked" : "settled" }];
  const command = {
    apply: async () => Promise.resolve(applies.shift()?.()).then(() => outcomes),
    destroy: async () => outcomes,
  };
  const findings = await runScenarios(session, command, { writes }, ["scaling"], () => undefined);
  return findings.find(({ verdict }) => verdict !== "held");
}

test.for([
  ["blocked", "apply", "is blocked"],
  ["creates nothing", "apply", "{}"],
  ["writes again", "quiet second apply", "UpdateTable"],
  ["ignores the edit", "edit", "[ 2, 3 ]"],
  ["ignores drift", "drift", "[ 2, 5 ]"],
  ["destroys nothing", "destroy", "reads: 2"],
] as const)("a command whose flaw is '%s' fails the stage '%s'", async ([flaw, claim, seen], context) => {
  expect(await failureOf(context, flaw)).toMatchObject({
    claim,
    verdict: "broken",
    seen: expect.stringContaining(seen),
  });
});
