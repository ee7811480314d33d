import type { RunEvent } from "../engine/events.ts";
import type { Address } from "../model/address.ts";
import type { Clock } from "../model/clock.ts";
import { formatDuration, formatTime } from "../model/duration.ts";
import { describeCall } from "../model/step.ts";
import { columns, type Line, printLog, render } from "./terminal.ts";

const FRAME_INTERVAL = 200;

interface Activity {
  readonly startedAt: number;
  step?: string;
  detail?: string;
}

/** Shows a run on standard error: a live table on a terminal, and plain lines anywhere else. */
interface Progress {
  onEvent(event: RunEvent): void;
  /** Runs `print` with the live table out of the way. */
  aside(print: () => void): void;
  close(): void;
}

/** What an event changes about a resource's activity, and the line that reports it. */
function follow(activity: Activity, event: RunEvent, now: number): Line | undefined {
  const say = (detail: string): Line | undefined => {
    if (detail === activity.detail) return undefined;
    activity.detail = detail;
    return `${event.address}: ${detail}`;
  };
  if (event.type === "planned") return undefined;
  if (event.type === "progress") return say(event.text);
  if (event.type === "wrote") {
    const { summary, error } = event.write;
    activity.step = summary;
    if (error !== undefined) return undefined;
    activity.detail = undefined;
    return `${event.address}: ${describeCall(event.write)}`;
  }
  const { outcome, final } = event;
  if (outcome.type === "waiting") return say(`waiting for ${outcome.reason}`);
  if (outcome.type === "retry" && !final)
    return say(`${outcome.problems[0]?.cause}; next try at ${formatTime(outcome.at)}`);
  if (outcome.type !== "settled") return { text: `${event.address}: did not settle`, style: "red" };
  const worked = activity.step !== undefined || activity.detail !== undefined;
  return worked
    ? { text: `${event.address}: done in ${formatDuration(now - activity.startedAt)}`, style: "green" }
    : undefined;
}

function tracker(clock: Clock): { active: Map<Address, Activity>; track(event: RunEvent): Line | undefined } {
  const active = new Map<Address, Activity>();
  const track = (event: RunEvent): Line | undefined => {
    const activity = active.get(event.address) ?? { startedAt: clock.now() };
    if (event.type === "outcome" && event.final) active.delete(event.address);
    else active.set(event.address, activity);
    return follow(activity, event, clock.now());
  };
  return { active, track };
}

function plainProgress(clock: Clock): Progress {
  const { track } = tracker(clock);
  const startedAt = clock.now();
  return {
    onEvent: (event) => {
      const line = track(event);
      const text = typeof line === "object" ? line.text : line;
      if (text !== undefined) printLog([`[${formatDuration(clock.now() - startedAt).padStart(6)}] ${text}`]);
    },
    aside: (print) => print(),
    close: () => undefined,
  };
}

async function liveProgress(clock: Clock): Promise<Progress> {
  const { stderr } = process;
  // Hiding the cursor would install exit hooks that take over Ctrl-C.
  const display = (await import("log-update")).createLogUpdate(stderr, { showCursor: true });
  const { active, track } = tracker(clock);
  const fit = (row: string): string => (row.length < stderr.columns ? row : `${row.slice(0, stderr.columns - 2)}…`);
  const draw = (): void => {
    const room = Math.max(1, Math.min(20, (stderr.rows || 24) - 3));
    const rows = [...active].slice(0, room).map(([address, { startedAt, step, detail }]) => {
      const doing = [step, detail].filter(Boolean).join("; ") || "reading";
      return [formatDuration(clock.now() - startedAt).padStart(6), address, doing];
    });
    const more = active.size > room ? [`and ${active.size - room} more`] : [];
    if (rows.length > 0) display(render([...columns(rows).map(fit), ...more], stderr).trimEnd());
    else display.clear();
  };
  const timer = setInterval(draw, FRAME_INTERVAL);
  const aside = (print: () => void): void => {
    display.clear();
    print();
  };
  return {
    onEvent: (event) => {
      const line = track(event);
      const lasting = event.type === "wrote" || (event.type === "outcome" && event.final);
      if (line !== undefined && lasting) aside(() => printLog([line]));
    },
    aside,
    close: () => {
      clearInterval(timer);
      display.clear();
    },
  };
}

export async function showProgress(clock: Clock): Promise<Progress> {
  return process.stderr.isTTY && process.env.TERM !== "dumb" ? liveProgress(clock) : plainProgress(clock);
}
