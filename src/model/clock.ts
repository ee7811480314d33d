import { Heap } from "heap-js";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** The last instant that a date can hold, which stands for "not at all". */
export const NEVER = 8.64e15;

/** The only source of time. Instants are milliseconds since the epoch. */
export interface Clock {
  now(): number;
  /** Resolves after the delay, or as soon as the signal aborts. It never rejects. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
  /** The same for a delay that is nearly always cancelled, without the cost of a signal. Returns what cancels it. */
  setTimer(milliseconds: number, wake: () => void): () => void;
  /** Marks work that waits on the outside world, so that a virtual clock stands still until it ends. */
  hold<T>(work: Promise<T>): Promise<T>;
  /** Suspends the `hold` that it is called within, for a wait that only the passing of time can end. */
  release<T>(waiting: Promise<T>): Promise<T>;
  /** Marks long work in the outside world, during which a virtual clock keeps to real time. */
  inRealTime<T>(work: Promise<T>): Promise<T>;
}

// Node fires a longer timer at once.
const LONGEST_TIMER = 2 ** 31 - 1;

/** Calls `start` with the function that ends the sleep; `start` returns the function that cancels its timer. */
function abortableSleep(signal: AbortSignal | undefined, start: (wake: () => void) => () => void): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = (): void => {
      cancel();
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const cancel = start(wake);
    signal?.addEventListener("abort", wake);
  });
}

function setSystemTimer(milliseconds: number, wake: () => void): () => void {
  let timer: NodeJS.Timeout;
  const waitFor = (left: number): void => {
    const next = left > LONGEST_TIMER ? () => waitFor(left - LONGEST_TIMER) : wake;
    timer = setTimeout(next, Math.min(left, LONGEST_TIMER));
  };
  waitFor(Math.max(0, milliseconds));
  return () => clearTimeout(timer);
}

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (milliseconds, signal) => abortableSleep(signal, (wake) => setSystemTimer(milliseconds, wake)),
  setTimer: setSystemTimer,
  hold: (work) => work,
  release: (waiting) => waiting,
  inRealTime: (work) => work,
};

const TICK = 20;

interface Sleeper {
  readonly at: number;
  readonly order: number;
  wake: (() => void) | undefined;
}

/** A clock that jumps to the next sleeper whenever nothing else can run, so a day passes in moments. */
export class VirtualClock implements Clock {
  #now: number;
  #holds = 0;
  #realTimeWork = 0;
  #ticker: NodeJS.Timeout | undefined;
  #sleepsStarted = 0;
  #jumpQueued = false;
  readonly #sleepers = new Heap<Sleeper>((a, b) => a.at - b.at || a.order - b.order);

  constructor(start: number) {
    this.#now = start;
  }

  now(): number {
    return this.#now;
  }

  /** Moves time on at once. */
  advance(milliseconds: number): void {
    this.#now += milliseconds;
  }

  sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
    return abortableSleep(signal, (wake) => this.setTimer(milliseconds, wake));
  }

  setTimer(milliseconds: number, wake: () => void): () => void {
    const sleeper: Sleeper = { at: this.#now + Math.max(0, milliseconds), order: this.#sleepsStarted++, wake };
    this.#sleepers.push(sleeper);
    this.#queueJump();
    return () => {
      sleeper.wake = undefined;
    };
  }

  async hold<T>(work: Promise<T>): Promise<T> {
    this.#holds++;
    try {
      return await work;
    } finally {
      this.#holds--;
      this.#queueJump();
    }
  }

  async release<T>(waiting: Promise<T>): Promise<T> {
    this.#holds--;
    this.#queueJump();
    try {
      return await waiting;
    } finally {
      this.#holds++;
      this.#queueJump();
    }
  }

  async inRealTime<T>(work: Promise<T>): Promise<T> {
    this.#realTimeWork++;
    this.#ticker ??= setInterval(() => {
      this.#now += TICK;
      this.#queueJump();
    }, TICK);
    try {
      return await work;
    } finally {
      if (--this.#realTimeWork === 0) {
        clearInterval(this.#ticker);
        this.#ticker = undefined;
      }
      this.#queueJump();
    }
  }

  #mayWake(): boolean {
    const next = this.#sleepers.peek();
    return next !== undefined && this.#holds === 0 && (this.#realTimeWork === 0 || !next.wake || next.at <= this.#now);
  }

  // An immediate runs only after every ready promise has, which is how "nothing else can run" is known.
  #queueJump(): void {
    if (this.#jumpQueued || !this.#mayWake()) return;
    this.#jumpQueued = true;
    setImmediate(() => {
      this.#jumpQueued = false;
      while (this.#sleepers.peek()?.wake === undefined && !this.#sleepers.isEmpty()) this.#sleepers.pop();
      if (this.#mayWake()) this.#wakeNext();
      this.#queueJump();
    });
  }

  #wakeNext(): void {
    const next = this.#sleepers.pop();
    if (!next) return;
    this.#now = Math.max(this.#now, next.at);
    next.wake?.();
  }
}
