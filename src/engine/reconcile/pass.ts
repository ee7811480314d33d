import type { Outcome } from "../../model/outcome.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { PlanGuard } from "../review/guard.ts";
import type { Pass } from "./context.ts";
import { type DecisionInput, decide } from "./decide.ts";
import { execute } from "./execute.ts";
import { lastDependencyChange, observe } from "./observe.ts";

/**
 * One pass over one resource, which sends at most one write. Returns undefined when another pass should follow at
 * once: after a write, or when the run was stopped in the middle of a read.
 */
export async function runPass(pass: Pass, record: ResourceRecord, guard?: PlanGuard): Promise<Outcome | undefined> {
  const { runtime, state, tracker, job, authorization, memory } = pass;
  const observed = await observe(pass, record);
  if (observed.type === "failure" && runtime.signal.aborted) return undefined;

  const input: DecisionInput = {
    job,
    record,
    observed,
    authorization,
    memory,
    successor: job.successor === undefined ? undefined : state.get(job.successor),
    dependencyChangedAt: lastDependencyChange(pass),
    obstacleTo: (step) => tracker.obstacleTo(job, step, memory.startTick),
    now: runtime.clock.now(),
    random: runtime.random,
  };
  let decision = decide(input);
  if (decision.action.type === "ask") {
    const isAgreed = await authorization.consent.ask?.();
    decision = decide({ ...input, isAgreed: isAgreed ?? false, now: runtime.clock.now() });
  }

  const checked = guard?.check(pass, decision) ?? decision;
  return "action" in checked ? execute(pass, checked, input.now) : checked;
}
