import { HOUR, MINUTE, SECOND } from "./clock.ts";

const UNITS: Readonly<Record<string, number>> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: SECOND,
  m: MINUTE,
  h: HOUR,
};
// Go's own limit, about 292 years. It keeps every sum of a time and a duration a valid date.
const LONGEST = 2 ** 63 / 1e6;

/** Reads a Go duration such as `90s` or `1h30m` as milliseconds. Anything else, or a negative one, is undefined. */
export function parseDuration(text: string): number | undefined {
  if (text === "0") return 0;
  const term = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/y;
  let total = 0;
  do {
    const [, amount, unit = ""] = term.exec(text) ?? [];
    const scale = UNITS[unit];
    if (scale === undefined) return undefined;
    total += Number(amount) * scale;
  } while (term.lastIndex < text.length);
  return total <= LONGEST ? total : undefined;
}

/** For people: `0.4s`, `42s`, `3m5s`, `26h10m`. */
export function formatDuration(milliseconds: number): string {
  if (milliseconds < 9950) return `${Number((milliseconds / SECOND).toFixed(1))}s`;
  const seconds = Math.round(milliseconds / SECOND);
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${seconds % 60 ? `${seconds % 60}s` : ""}`;
  const minutes = Math.round(seconds / 60);
  return `${Math.floor(minutes / 60)}h${minutes % 60 ? `${minutes % 60}m` : ""}`;
}

/** RFC 3339 to the second, as Kubernetes writes times. Rounds up, so "not before" stays true. */
export function formatTime(instant: number): string {
  return new Date(Math.ceil(instant / SECOND) * SECOND).toISOString().replace(".000", "");
}

/** For settings in code, which may be a number of milliseconds or a duration such as `30s`. Undefined for anything else. */
export function millisecondsOf(given: unknown): number | undefined {
  const milliseconds = typeof given === "string" ? parseDuration(given) : given;
  return typeof milliseconds === "number" && milliseconds >= 0 ? milliseconds : undefined;
}
