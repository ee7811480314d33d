import { inspect, isDeepStrictEqual } from "node:util";
import { SECOND } from "../../src/model/clock.ts";
import { describeError, isDenial, isThrottle, isTransient, type Refusal, refusalOf } from "./errors.ts";
import { type Call, LONG_WAIT, type Session, SHORT_WAIT } from "./session.ts";
import { isIdle, Table, type TableSettings } from "./table.ts";

export type Finding = { readonly rule: string; readonly claim: string } & (
  | { readonly verdict: "held" }
  | { readonly verdict: "broken"; readonly expected: string; readonly seen: string }
  | { readonly verdict: "unchecked"; readonly reason: string }
);

/** Checks that share tables, and so run in order. Probes share nothing, and run side by side. */
export interface ProbeDefinition {
  readonly name: string;
  /** Those that are left unchecked if it ends early. */
  readonly rules: readonly string[];
  run(probe: Probe): Promise<void>;
}

/** An error code, and a part of the message where the sandbox claims to know it. */
export interface Expected {
  readonly code: string;
  readonly fragment: string;
}

export const error = (code: string, fragment = ""): Expected => ({ code, fragment });
export const invalid = (fragment = ""): Expected => error("ValidationException", fragment);
export const inUse = (fragment = ""): Expected => error("ResourceInUseException", fragment);
export const overLimit = (fragment = ""): Expected => error("LimitExceededException", fragment);

/** For a rule that holds only for a while. Asked after a call, it says whether that call was surely in time. */
export type Window = () => boolean | Promise<boolean>;

class WindowMissed extends Error {}

const MOST_ATTEMPTS = 3;

export const show = (value: unknown): string => inspect(value, { depth: 5, breakLength: Number.POSITIVE_INFINITY });

/** Undefined if the call was accepted. An error that says nothing about a rule is thrown. */
async function refusalTo(call: Call): Promise<Refusal | undefined> {
  try {
    await call();
    return undefined;
  } catch (thrown) {
    const refusal = refusalOf(thrown);
    if (!refusal || isDenial(refusal) || isThrottle(refusal)) throw thrown;
    return refusal;
  }
}

function fits(seen: Refusal | undefined, expected: Expected | undefined): boolean {
  if (!seen || !expected) return seen === expected;
  return seen.code === expected.code && seen.message.includes(expected.fragment);
}

/** One attempt at a probe. */
export class Probe {
  readonly session: Session;
  readonly findings: Finding[] = [];
  /** Of its table, and of whatever else needs one. */
  readonly name: string;
  readonly table: Table;
  #lastSentAt = 0;

  constructor(session: Session, name: string) {
    this.session = session;
    this.name = name;
    this.table = new Table(session, name);
  }

  /** Creates its table, and waits for it. */
  async ready(settings: TableSettings): Promise<Table> {
    await this.must(this.table.create(settings));
    await this.table.idle();
    return this.table;
  }

  /** A write that only prepares for a check. If it fails, the probe ends. */
  must<T>(call: Call<T>): Promise<T> {
    return this.session.write(this.#timed(call));
  }

  /** The window that the last write opened, which lasts at least this long. */
  within(milliseconds: number): Window {
    const { clock, speed } = this.session;
    const end = this.#lastSentAt + milliseconds / speed;
    return () => clock.now() < end;
  }

  async refuses(rule: string, claim: string, call: Call, expected: Expected, window?: Window): Promise<void> {
    const seen = await this.#expect(rule, claim, call, expected, window);
    // The next check must not be blamed for the work that this call has started.
    if (!seen) await this.session.poll(this.table.read, (table) => !table || isIdle(table), LONG_WAIT);
  }

  async accepts(rule: string, claim: string, call: Call, window?: Window): Promise<boolean> {
    return (await this.#expect(rule, claim, call, undefined, window)) === undefined;
  }

  equal(rule: string, claim: string, seen: unknown, expected: unknown): void {
    this.#record(rule, claim, isDeepStrictEqual(seen, expected), show(expected), show(seen));
  }

  /** Reads until it sees what is expected, since reads lag. */
  async sees(rule: string, claim: string, read: Call, expected: unknown, deadline = SHORT_WAIT): Promise<void> {
    const seen = await this.session.poll(read, (value) => isDeepStrictEqual(value, expected), deadline);
    this.equal(rule, claim, seen, expected);
  }

  /** Reads once, for a state that passes. */
  async glimpses(rule: string, claim: string, read: Call, expected: unknown, window: Window): Promise<void> {
    const seen = await read();
    if (!isDeepStrictEqual(seen, expected) && !(await window())) throw new WindowMissed(claim);
    this.equal(rule, claim, seen, expected);
  }

  async #expect(
    rule: string,
    claim: string,
    call: Call,
    expected?: Expected,
    window?: Window,
  ): Promise<Refusal | undefined> {
    const timed = this.#timed(call);
    const inTurn = (): Promise<Refusal | undefined> => this.session.turn().then(() => refusalTo(timed));
    const isFinal = (seen: Refusal | undefined): boolean => !seen || fits(seen, expected) || !isTransient(seen);
    // A call in a window cannot wait for its turn, and there a busy resource is the point.
    const seen = await (window ? refusalTo(timed) : this.session.poll(inTurn, isFinal, 90 * SECOND));
    // The expected refusal is its own proof of having been in time. An acceptance is not.
    if (window && !(seen && fits(seen, expected)) && !(await window())) throw new WindowMissed(claim);
    const wanted = expected ? `${expected.code}${expected.fragment && `: ...${expected.fragment}...`}` : "success";
    this.#record(rule, claim, fits(seen, expected), wanted, seen ? `${seen.code}: ${seen.message}` : "success");
    return seen;
  }

  #timed<T>(call: Call<T>): Call<T> {
    return () => {
      this.#lastSentAt = this.session.clock.now();
      return call();
    };
  }

  #record(rule: string, claim: string, held: boolean, expected: string, seen: string): void {
    this.findings.push(held ? { rule, claim, verdict: "held" } : { rule, claim, verdict: "broken", expected, seen });
  }
}

/** A probe that is too slow for a window starts again with a new table. That is never held against a rule. */
export async function runProbe(session: Session, { name, rules, run }: ProbeDefinition): Promise<Finding[]> {
  const findings = new Map<string, Finding>();
  for (let attempt = 1; ; attempt++) {
    const probe = new Probe(session, `${session.prefix}-${name}-${attempt}`);
    const failure = await run(probe).then(
      () => undefined,
      (thrown: unknown) => ({ thrown }),
    );
    for (const finding of probe.findings) {
      const key = `${finding.rule} ${finding.claim}`;
      if (findings.get(key)?.verdict !== "broken") findings.set(key, finding);
    }
    if (!failure) return [...findings.values()];
    const { thrown } = failure;
    const isMissed = thrown instanceof WindowMissed;
    if (isMissed && attempt < MOST_ATTEMPTS) continue;
    const cause = isMissed ? `the client was too slow to check that ${thrown.message}` : describeError(thrown);
    const reason = session.stop.aborted ? "interrupted" : cause;
    const claim = `probe ${name} ended early`;
    return [...findings.values(), ...rules.map((rule) => ({ rule, claim, verdict: "unchecked" as const, reason }))];
  }
}
