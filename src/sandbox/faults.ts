import type { Call } from "./call.ts";

export interface Fault {
  match: { service?: string; action?: string; region?: string; when?: (call: Call) => boolean };
  /** How often it fires: once unless given. Infinity is allowed. */
  times?: number;
  effect:
    | { error: { code: string; message: string; status?: number; reason?: string } }
    | "lose-reply"
    | "drop"
    | "ignore";
}

function matches({ match }: Fault, call: Call): boolean {
  return (
    (match.service ?? call.service) === call.service &&
    (match.action ?? call.action) === call.action &&
    (match.region ?? call.region) === call.region &&
    (match.when?.(call) ?? true)
  );
}

/** The scripted faults, in the order they were added. */
export class FaultScript {
  readonly #entries = new Set<{ fault: Fault; left: number }>();

  add(fault: Fault): () => void {
    const entry = { fault, left: fault.times ?? 1 };
    if (entry.left > 0) this.#entries.add(entry);
    return () => {
      this.#entries.delete(entry);
    };
  }

  /** Spends one firing of the first fault that matches. */
  fire(call: Call): Fault["effect"] | undefined {
    for (const entry of this.#entries) {
      if (!matches(entry.fault, call)) continue;
      entry.left--;
      if (entry.left <= 0) this.#entries.delete(entry);
      return entry.fault.effect;
    }
    return undefined;
  }
}
