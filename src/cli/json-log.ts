import type { RunEvent } from "../engine/events.ts";
import { type Clock, NEVER } from "../model/clock.ts";
import { formatTime } from "../model/duration.ts";
import { digestOf } from "../model/json.ts";
import { describeProblems } from "../model/outcome.ts";
import type { Log } from "../operator/settings.ts";
import { printLog } from "./terminal.ts";

/** The log of a command that never ends. */
export function jsonLog(clock: Clock): Log {
  return (level, event, fields) =>
    printLog([JSON.stringify({ time: new Date(clock.now()).toISOString(), level, event, ...fields })]);
}

/** Logs each write, and each outcome that differs from the resource's last. A quiet poll logs nothing. */
export function eventLogger(log: Log): (event: RunEvent) => void {
  const last = new Map<string, string>();
  return (event) => {
    const { address } = event;
    if (event.type === "wrote") {
      const { call, summary, changes, error, requestId } = event.write;
      last.delete(address);
      log(error === undefined ? "info" : "warn", "write", {
        address,
        call,
        summary,
        changes: changes.map((change) => ({ ...change })),
        error,
        requestId,
      });
    }
    if (event.type === "progress") log("info", "progress", { address, message: event.text });
    if (event.type !== "outcome") return;
    const { outcome } = event;
    const message =
      outcome.type === "waiting"
        ? outcome.reason
        : "problems" in outcome
          ? describeProblems(outcome.problems)
          : outcome.note;
    const nextAttemptAt = outcome.type === "retry" && outcome.at !== NEVER ? formatTime(outcome.at) : undefined;
    const digest =
      (message ?? nextAttemptAt) === undefined ? outcome.type : digestOf([outcome.type, message, nextAttemptAt]);
    if (last.get(address) === digest) return;
    last.set(address, digest);
    log("problems" in outcome ? "error" : "info", outcome.type, { address, message, nextAttemptAt });
  };
}
